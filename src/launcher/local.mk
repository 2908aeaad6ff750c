daemon_PROGRAMS += libexec/xpool/xpool-launcher
libexec_xpool_xpool_launcher_SOURCES = \
	%D%/agents.c %D%/agents.h \
	%D%/cgroup.c %D%/cgroup.h \
	%D%/disk.c %D%/disk.h \
	%D%/family.c %D%/family.h \
	%D%/main.c \
	%D%/peer.c %D%/peer.h \
	%D%/powers.h \
	%D%/run_leases.c %D%/run_reports.c %D%/run_usage.c \
	%D%/runs.c %D%/runs.h %D%/runs_internal.h \
	%D%/scratch.c %D%/scratch.h \
	%D%/spares.c %D%/spares.h \
	%D%/spawn.c %D%/spawn.h \
	%D%/ushers.c %D%/ushers.h
libexec_xpool_xpool_launcher_LDADD = src/base/libbase.a $(EVENT_LIBS)
