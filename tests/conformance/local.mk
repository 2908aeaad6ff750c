# ClassAds
check_PROGRAMS += %D%/test_classad
%C%_test_classad_SOURCES = %D%/test_classad.c
%C%_test_classad_LDADD = $(UNIT_LIBS)
EXTRA_DIST += %D%/README-classad.md %D%/classad-corners.jsonl %D%/classad-eval.jsonl \
	%D%/classad-match.jsonl %D%/classad-old.jsonl

# Submit files
