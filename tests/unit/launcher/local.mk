check_PROGRAMS += %D%/test_launcher
%C%_test_launcher_SOURCES = %D%/test_cgroup.c src/launcher/cgroup.c
%C%_test_launcher_LDADD = $(UNIT_LIBS)
