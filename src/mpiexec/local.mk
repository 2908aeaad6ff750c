# The tree, and all else that is no one manager's alone or that makes decisions.
noinst_LIBRARIES += %D%/libmpiexec.a
%C%_libmpiexec_a_SOURCES = \
	%D%/contact.c %D%/contact.h \
	%D%/dial.c %D%/dial.h \
	%D%/door.c %D%/door.h \
	%D%/gather.c %D%/gather.h \
	%D%/hub.c %D%/hub.h \
	%D%/judge.c %D%/judge.h \
	%D%/managed/record.h \
	%D%/managed/recorder.c %D%/managed/recorder.h %D%/managed/trace.c %D%/managed/trace.h \
	%D%/manager.c %D%/manager.h \
	%D%/node_command.c %D%/node_command.h \
	%D%/post.c %D%/post.h \
	%D%/roster.c %D%/roster.h \
	%D%/streams.c %D%/streams.h \
	%D%/tls.c %D%/tls.h \
	%D%/tree_link.c %D%/tree_link.h \
	%D%/uplink.c %D%/uplink.h
MPIEXEC_LIBS = %D%/libmpiexec.a $(LDADD) $(EVENT_TLS_LIBS) $(OPENSSL_LIBS)

daemon_PROGRAMS += libexec/xpool/xpool-mpi-global
libexec_xpool_xpool_mpi_global_SOURCES = \
	%D%/global.h \
	%D%/global_course.c \
	%D%/global_main.c \
	%D%/global_posts.c \
	%D%/global_schedd.c \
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
	%D%/open_mpi.c %D%/open_mpi.h \
	%D%/outlets.c %D%/outlets.h \
	%D%/pmix_calls.c %D%/pmix_calls.h \
	%D%/pmix_host.c %D%/pmix_host.h \
	%D%/ranks.c %D%/ranks.h \
	%D%/strays.c %D%/strays.h
libexec_xpool_xpool_mpi_machine_LDADD = $(MPIEXEC_LIBS) $(PMIX_LIBS)
