check_PROGRAMS += %D%/test_tools
%C%_test_tools_SOURCES = %D%/capture.c %D%/capture.h %D%/test_ad_output.c \
	%D%/test_backup_files.c %D%/test_listings.c %D%/test_progress_text.c %D%/test_table.c \
	src/tools/backup_files.c tests/unit/faults.c tests/unit/faults.h
%C%_test_tools_LDFLAGS = $(AM_LDFLAGS) $(FAULTY_CALLS)
%C%_test_tools_LDADD = src/tools/libtools.a src/store/libstore.a $(UNIT_LIBS) $(SQLITE_LIBS)
