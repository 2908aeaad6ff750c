# The parts that do no I/O, which the unit tests build too.
RANK_PURE_SOURCES = \
	%D%/datatype.c %D%/datatype.h %D%/datatype_predefined.c \
	%D%/group.c %D%/group.h \
	%D%/history.c %D%/history.h \
	%D%/op.c %D%/op.h
RANK_CPPFLAGS = $(AM_CPPFLAGS) $(OMPI_CFLAGS:-I%=-isystem %)
RANK_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden -fwrapv

EXTRA_DIST += %D%/exports.sh

if HAVE_OPEN_MPI
noinst_LIBRARIES += %D%/libmpirank.a
%C%_libmpirank_a_SOURCES = $(RANK_PURE_SOURCES) \
	src/base/channel.c src/base/error.c src/base/frame.c \
	%D%/allocation.c \
	%D%/attributes.c %D%/attributes.h \
	%D%/await.c %D%/await.h \
	%D%/call.c %D%/call.h \
	%D%/collective.c %D%/collective.h \
	%D%/comm.c %D%/comm.h \
	%D%/fault.c %D%/fault.h \
	%D%/link.c %D%/link.h \
	%D%/mpi_cartesian.c \
	%D%/mpi_collective.c \
	%D%/mpi_comm.c \
	%D%/mpi_completion.c \
	%D%/mpi_datatype.c \
	%D%/mpi_environment.c \
	%D%/mpi_error.c \
	%D%/mpi_group.c \
	%D%/mpi_immediate.c \
	%D%/mpi_info.c \
	%D%/mpi_probe.c \
	%D%/mpi_reduction.c \
	%D%/mpi_transfer.c \
	%D%/request.c %D%/request.h
%C%_libmpirank_a_CPPFLAGS = $(RANK_CPPFLAGS)
%C%_libmpirank_a_CFLAGS = $(RANK_CFLAGS)

daemon_PROGRAMS += libexec/xpool/xpool-mpi-rank.so
nodist_libexec_xpool_xpool_mpi_rank_so_SOURCES = %D%/stubs.c
libexec_xpool_xpool_mpi_rank_so_CFLAGS = $(RANK_CFLAGS)
libexec_xpool_xpool_mpi_rank_so_LDFLAGS = -shared -Wl,-soname,libmpi.so.40,-z,defs \
	-Wl,--whole-archive,%D%/libmpirank.a,--no-whole-archive
libexec_xpool_xpool_mpi_rank_so_LDADD = %D%/aliases.ld

CLEANFILES += %D%/aliases.ld %D%/stubs.c
%D%/aliases.ld %D%/stubs.c: $(srcdir)/%D%/exports.sh %D%/libmpirank.a
	$(AM_V_GEN)$(SHELL) $(srcdir)/%D%/exports.sh $(@F) %D%/libmpirank.a \
		'$(OMPI_LIBDIR)' '$(OMPI_INCLUDEDIR)' >$@.new && mv $@.new $@

# A sanitizer's runtime must be the first library of a process, and the process is the user's.
RANK_PRODUCTS = %D%/libmpirank.a libexec/xpool/xpool-mpi-rank.so$(EXEEXT)
$(RANK_PRODUCTS): override CFLAGS += -fno-sanitize=all
endif
