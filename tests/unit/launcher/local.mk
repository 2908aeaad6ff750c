check_PROGRAMS += %D%/test_launcher
%C%_test_launcher_SOURCES = %D%/test_cgroup.c %D%/test_spares.c \
	src/launcher/cgroup.c src/launcher/scratch.c src/launcher/spares.c
%C%_test_launcher_LDADD = $(UNIT_LIBS)
