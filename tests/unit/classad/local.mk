check_PROGRAMS += %D%/test_classad
%C%_test_classad_SOURCES = %D%/helpers.c %D%/helpers.h %D%/test_ad.c %D%/test_limits.c \
	%D%/test_plain.c %D%/test_parse.c %D%/test_print.c %D%/test_reads.c
%C%_test_classad_SOURCES += %D%/test_overlay.c %D%/test_compiled.c %D%/random_ads.c %D%/random_ads.h
%C%_test_classad_LDADD = $(UNIT_LIBS)
