noinst_LIBRARIES += %D%/libsubmit.a
%C%_libsubmit_a_SOURCES = \
	%D%/draft.c %D%/draft.h \
	%D%/file_text.c %D%/file_text.h \
	%D%/item_slips.c %D%/item_slips.h \
	%D%/jdl.c %D%/jdl.h \
	%D%/jdl_ad.c %D%/jdl_ad.h \
	%D%/jdl_graph.c %D%/jdl_graph.h \
	%D%/jdl_job.c %D%/jdl_job.h \
	%D%/jdl_sandbox.c %D%/jdl_sandbox.h \
	%D%/job_builder.c %D%/job_builder.h \
	%D%/joined_cluster.c %D%/joined_cluster.h \
	%D%/queue_items.c %D%/queue_items.h \
	%D%/queue_statement.c %D%/queue_statement.h \
	%D%/size_text.c %D%/size_text.h \
	%D%/slips.c %D%/slips.h \
	%D%/step_files.c %D%/step_managed.c %D%/step_parallel.c %D%/step_plain.c %D%/step_policy.c \
	%D%/step_program.c %D%/step_requirements.c %D%/step_resources.c %D%/step_rivals.c \
	%D%/step_transfer.c %D%/step_unhonoured.c %D%/step_universe.c %D%/steps.h \
	%D%/submit.c %D%/submit.h
