noinst_LIBRARIES += %D%/libjob.a
%C%_libjob_a_SOURCES = \
	%D%/event_reader.c %D%/event_reader.h \
	%D%/job_command.c %D%/job_command.h \
	%D%/job_id.c %D%/job_id.h \
	%D%/job_selection.c %D%/job_selection.h \
	%D%/job_summary.c %D%/job_summary.h
