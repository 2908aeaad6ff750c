check_PROGRAMS += %D%/test_transfer
%C%_test_transfer_SOURCES = %D%/rig.c %D%/rig.h %D%/test_bequest.c %D%/test_convoy.c \
	%D%/test_crates.c %D%/test_faults.c %D%/test_plan.c %D%/test_serve.c %D%/test_staging.c \
	tests/unit/faults.c tests/unit/faults.h
%C%_test_transfer_LDFLAGS = $(AM_LDFLAGS) $(FAULTY_CALLS) -Wl,--wrap=xp_wall_ms,--wrap=g_usleep
# What faults.c stands in for.
FAULTY_CALLS = -Wl,--wrap=readdir,--wrap=stat,--wrap=sendfile,--wrap=sync_file_range,--wrap=fsync \
	-Wl,--wrap=getpwnam,--wrap=getpwuid
%C%_test_transfer_LDADD = $(UNIT_LIBS)
