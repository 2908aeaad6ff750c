check_PROGRAMS += %D%/test_properties
%C%_test_properties_SOURCES = %D%/random_text.c %D%/random_text.h %D%/test_texts.c \
	%D%/test_wire.c %D%/test_workflows.c tests/unit/classad/random_ads.c
%C%_test_properties_LDADD = src/relay/librelay.a $(UNIT_LIBS)
