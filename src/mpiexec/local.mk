# The tree, and all else that is no one manager's alone or that makes decisions.
noinst_LIBRARIES += %D%/libmpiexec.a
%C%_libmpiexec_a_SOURCES = \
	%D%/contact.c %D%/contact.h \
	%D%/dial.c %D%/dial.h \
	%D%/door.c %D%/door.h \
	%D%/gather.c %D%/gather.h \
	%D%/hub.c %D%/hub.h \
	%D%/judge.c %D%/judge.h \
	%D%/manager.c %D%/manager.h \
	%D%/node_command.c %D%/node_command.h \
	%D%/post.c %D%/post.h \
	%D%/roster.c %D%/roster.h \
	%D%/streams.c %D%/streams.h \
	%D%/tls.c %D%/tls.h \
	%D%/tree_link.c %D%/tree_link.h \
	%D%/uplink.c %D%/uplink.h

# The decisions of managed mode.
noinst_LIBRARIES += %D%/libmanaged.a
%C%_libmanaged_a_SOURCES = \
	%D%/managed/balance.c %D%/managed/balance.h \
	%D%/managed/broker.c %D%/managed/broker.h \
	%D%/managed/company.c %D%/managed/company.h \
	%D%/managed/conductor.c %D%/managed/conductor.h \
	%D%/managed/conductor_ends.c \
	%D%/managed/conductor_internal.h \
	%D%/managed/conductor_log.c \
	%D%/managed/conductor_output.c \
	%D%/managed/conductor_plan.c \
	%D%/managed/dealer.c %D%/managed/dealer.h \
	%D%/managed/echo.c %D%/managed/echo.h \
	%D%/managed/floor.c %D%/managed/floor.h \
	%D%/managed/floor_internal.h \
	%D%/managed/floor_reports.c \
	%D%/managed/floor_turns.c \
	%D%/managed/hosts.c %D%/managed/hosts.h \
	%D%/managed/journal.c %D%/managed/journal.h \
	%D%/managed/lag.c %D%/managed/lag.h \
	%D%/managed/load.c %D%/managed/load.h \
	%D%/managed/lobby.c %D%/managed/lobby.h \
	%D%/managed/mailbox.c %D%/managed/mailbox.h \
	%D%/managed/piece.c %D%/managed/piece.h \
	%D%/managed/porter.c %D%/managed/porter.h \
	%D%/managed/rank_plan.c %D%/managed/rank_plan.h \
	%D%/managed/record.c %D%/managed/record.h \
	%D%/managed/recorder.c %D%/managed/recorder.h \
	%D%/managed/roll_call.c %D%/managed/roll_call.h \
	%D%/managed/spool.c %D%/managed/spool.h \
	%D%/managed/stall.c %D%/managed/stall.h \
	%D%/managed/tenant.c %D%/managed/tenant.h \
	%D%/managed/ticket.c %D%/managed/ticket.h \
	%D%/managed/trace.c %D%/managed/trace.h
MPIEXEC_LIBS = %D%/libmanaged.a %D%/libmpiexec.a $(STORE_LIBS) $(EVENT_TLS_LIBS) $(OPENSSL_LIBS)

daemon_PROGRAMS += libexec/xpool/xpool-mpi-global
libexec_xpool_xpool_mpi_global_SOURCES = \
	%D%/global.h \
	%D%/global_course.c \
	%D%/global_main.c \
	%D%/global_managed.c %D%/global_managed.h \
	%D%/global_members.c \
	%D%/global_posts.c \
	%D%/global_schedd.c \
	%D%/managed/depot.c %D%/managed/depot.h \
	%D%/managed/papers.c %D%/managed/papers.h \
	%D%/sinks.c %D%/sinks.h \
	%D%/sources.c %D%/sources.h
libexec_xpool_xpool_mpi_global_LDADD = $(MPIEXEC_LIBS)

daemon_PROGRAMS += libexec/xpool/xpool-mpi-site
libexec_xpool_xpool_mpi_site_SOURCES = %D%/site_main.c
libexec_xpool_xpool_mpi_site_LDADD = $(MPIEXEC_LIBS)

daemon_PROGRAMS += libexec/xpool/xpool-mpi-machine
libexec_xpool_xpool_mpi_machine_SOURCES = \
	%D%/machine.h \
	%D%/machine_main.c \
	%D%/child.c %D%/child.h \
	%D%/inlet.c %D%/inlet.h \
	%D%/managed/house.c %D%/managed/house.h \
	%D%/managed/keeper.c %D%/managed/keeper.h \
	%D%/managed/outfit.c %D%/managed/outfit.h \
	%D%/managed/resident.c %D%/managed/resident.h \
	%D%/open_mpi.c %D%/open_mpi.h \
	%D%/outlets.c %D%/outlets.h \
	%D%/pmix_calls.c %D%/pmix_calls.h \
	%D%/pmix_host.c %D%/pmix_host.h \
	%D%/rank.c %D%/rank.h \
	%D%/ranks.c %D%/ranks.h \
	%D%/strays.c %D%/strays.h
libexec_xpool_xpool_mpi_machine_LDADD = $(MPIEXEC_LIBS) $(PMIX_LIBS)
