check_PROGRAMS += %D%/test_config
%C%_test_config_SOURCES = %D%/test_config.c %D%/test_host.c %D%/test_macros.c
%C%_test_config_LDADD = $(UNIT_LIBS)
