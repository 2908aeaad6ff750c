check_PROGRAMS += %D%/test_job
%C%_test_job_SOURCES = %D%/test_event_reader.c %D%/test_event_text.c %D%/test_job_command.c \
	%D%/test_job_state.c %D%/test_match_macros.c %D%/test_published.c
%C%_test_job_LDADD = $(UNIT_LIBS)
