# What commands share. Each command is one more file.
noinst_LIBRARIES += %D%/libtools.a
%C%_libtools_a_SOURCES = \
	%D%/ad_output.c %D%/ad_output.h \
	%D%/cli.c %D%/cli.h \
	%D%/phrase.c %D%/phrase.h \
	%D%/progress.c %D%/progress.h \
	%D%/progress_text.c %D%/progress_text.h \
	%D%/table.c %D%/table.h
TOOL_LIBS = %D%/libtools.a $(LDADD)

# Ads

# Submitting and settings

# Jobs and machines
