# What commands share. Each command is one more file.
noinst_LIBRARIES += %D%/libtools.a
%C%_libtools_a_SOURCES = %D%/cli.c %D%/cli.h
TOOL_LIBS = %D%/libtools.a $(LDADD)

# Ads

# Submitting and settings

# Jobs and machines
