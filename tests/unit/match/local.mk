check_PROGRAMS += %D%/test_match
%C%_test_match_SOURCES = %D%/test_explain.c %D%/test_layout.c %D%/test_match.c \
	%D%/test_placement.c %D%/test_shares.c
%C%_test_match_LDADD = $(UNIT_LIBS)
