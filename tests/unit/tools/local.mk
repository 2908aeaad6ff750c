check_PROGRAMS += %D%/test_tools
%C%_test_tools_SOURCES = %D%/capture.c %D%/capture.h %D%/test_ad_output.c \
	%D%/test_listings.c %D%/test_progress_text.c %D%/test_table.c
%C%_test_tools_LDADD = src/tools/libtools.a $(UNIT_LIBS)
