check_PROGRAMS += %D%/test_submit
%C%_test_submit_SOURCES = %D%/collect.c %D%/collect.h %D%/test_file_text.c \
	%D%/test_size_text.c %D%/test_submit.c
%C%_test_submit_LDADD = $(UNIT_LIBS)
