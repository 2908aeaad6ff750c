noinst_LIBRARIES += %D%/libjob.a
%C%_libjob_a_SOURCES = \
	%D%/event_reader.c %D%/event_reader.h \
	%D%/event_text.c %D%/event_text.h \
	%D%/job_attributes.c %D%/job_attributes.h \
	%D%/job_command.c %D%/job_command.h \
	%D%/job_id.c %D%/job_id.h \
	%D%/job_selection.c %D%/job_selection.h \
	%D%/job_state.c %D%/job_state.h \
	%D%/job_summary.c %D%/job_summary.h \
	%D%/job_usage.c %D%/job_usage.h \
	%D%/managed.c %D%/managed.h \
	%D%/manager.h \
	%D%/match_macros.c %D%/match_macros.h \
	%D%/parallel.c %D%/parallel.h \
	%D%/public_ad.c %D%/public_ad.h \
	%D%/published.c %D%/published.h \
	%D%/reserved.c %D%/reserved.h \
	%D%/rivalry.h \
	%D%/run_id.c %D%/run_id.h \
	%D%/search_path.c %D%/search_path.h \
	%D%/traffic.c %D%/traffic.h
