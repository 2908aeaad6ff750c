# What commands share. Each command is one more file.
noinst_LIBRARIES += %D%/libtools.a
%C%_libtools_a_SOURCES = \
	%D%/ad_output.c %D%/ad_output.h \
	%D%/batch_table.c %D%/batch_table.h \
	%D%/cli.c %D%/cli.h \
	%D%/daemon_table.c %D%/daemon_table.h \
	%D%/job_action.c %D%/job_action.h \
	%D%/job_listing.c %D%/job_listing.h \
	%D%/job_table.c %D%/job_table.h \
	%D%/log_wait.c %D%/log_wait.h \
	%D%/phrase.c %D%/phrase.h \
	%D%/progress.c %D%/progress.h \
	%D%/progress_text.c %D%/progress_text.h \
	%D%/selection_option.c %D%/selection_option.h \
	%D%/slot_table.c %D%/slot_table.h \
	%D%/table.c %D%/table.h
TOOL_LIBS = %D%/libtools.a $(LDADD)

# Ads
bin_PROGRAMS += bin/xclassad
bin_xclassad_SOURCES = %D%/xclassad.c
bin_xclassad_LDADD = $(TOOL_LIBS)

# Submitting and settings

# Jobs and machines
