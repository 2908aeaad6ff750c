check_PROGRAMS += %D%/test_matchmaker
%C%_test_matchmaker_SOURCES = %D%/test_negotiator.c
%C%_test_matchmaker_LDADD = src/matchmaker/libmatchmaker.a $(UNIT_LIBS)
