check_PROGRAMS += %D%/test_matchmaker
%C%_test_matchmaker_SOURCES = %D%/test_negotiator.c %D%/test_sets.c %D%/test_sharing.c \
	%D%/test_choices.c %D%/test_costly.c \
	%D%/test_elastic.c %D%/test_orders.c %D%/simulation.c %D%/simulation.h
%C%_test_matchmaker_LDADD = src/matchmaker/libmatchmaker.a src/store/libstore.a $(UNIT_LIBS) \
	$(SQLITE_LIBS)
