noinst_LIBRARIES += %D%/libconfig.a
%C%_libconfig_a_SOURCES = \
	%D%/condition.c %D%/condition.h \
	%D%/config.c %D%/config.h %D%/config_store.c %D%/config_text.h \
	%D%/expansion.c %D%/expansion.h %D%/macro_functions.c %D%/macro_path.c \
	%D%/host.c %D%/host.h \
	%D%/lines.c %D%/lines.h \
	%D%/macros.c %D%/macros.h \
	%D%/membership.c %D%/membership.h \
	%D%/pool_dir.c %D%/pool_dir.h \
	%D%/setting_guess.c %D%/setting_guess.h \
	%D%/settings.c %D%/settings.h %D%/settings_tables.h %D%/settings_machine.c \
	%D%/settings_mpi.c \
	%D%/settings_pool.c %D%/settings_queue.c %D%/settings_sharing.c %D%/settings_transfer.c %D%/settings_workflow.c \
	%D%/statements.c %D%/statements.h \
	%D%/value_text.c %D%/value_text.h

noinst_PROGRAMS += %D%/settings_manual
%C%_settings_manual_SOURCES = %D%/settings_manual.c
