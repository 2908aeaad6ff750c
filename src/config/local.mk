noinst_LIBRARIES += %D%/libconfig.a
%C%_libconfig_a_SOURCES = \
	%D%/config.h \
	%D%/pool_dir.c %D%/pool_dir.h
