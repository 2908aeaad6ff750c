# One Makefile; each folder adds to these lists in its local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -include autoconf.h -I$(srcdir)/src -I$(builddir)/src \
	$(GLIB_CFLAGS) $(EVENT_CFLAGS) $(SQLITE_CFLAGS) $(PCRE2_CFLAGS) $(JANSSON_CFLAGS) \
	$(OPENSSL_CFLAGS) $(CURL_CFLAGS) $(PMIX_CFLAGS:-I%=-isystem %)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# Commands find the daemons from their own place, so the build tree has the installed layout
# (bin/, libexec/xpool/) and either may be moved.
daemondir = $(bindir)/../libexec/xpool

bin_PROGRAMS =
daemon_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LIBRARIES =
noinst_LIBRARIES =
dist_man_MANS =
BUILT_SOURCES =
CLEANFILES =
MAINTAINERCLEANFILES =
EXTRA_DIST =
TESTS = $(check_PROGRAMS)

# Every program links the shared folders, upper rows first; the linker keeps what it uses.
SHARED_LIBS = src/forecast/libforecast.a src/workflow/libworkflow.a src/flow/libflow.a \
	src/submit/libsubmit.a src/transfer/libtransfer.a src/client/libclient.a \
	src/plan/libplan.a \
	src/wire/libwire.a src/match/libmatch.a src/job/libjob.a src/config/libconfig.a src/classad/libclassad.a \
	src/base/libbase.a
LDADD = $(SHARED_LIBS) $(GLIB_LIBS) $(EVENT_LIBS) $(PCRE2_LIBS) $(JANSSON_LIBS) -lm

include src/base/local.mk
include src/classad/local.mk
include src/config/local.mk
include src/job/local.mk
include src/match/local.mk
include src/wire/local.mk
include src/store/local.mk
include src/plan/local.mk
include src/client/local.mk
include src/submit/local.mk
include src/transfer/local.mk
include src/flow/local.mk
include src/flow/language/local.mk
include src/workflow/local.mk
include src/forecast/local.mk
include src/tools/local.mk
include src/supervisor/local.mk
include src/matchmaker/local.mk
include src/schedd/local.mk
include src/startd/local.mk
include src/launcher/local.mk
include src/relay/local.mk
include src/agent/local.mk
include src/steward/local.mk
include src/planner/local.mk
include src/fetch/local.mk
include src/mpiexec/local.mk
include src/mpirank/local.mk
include tests/local.mk
include bench/local.mk
include doc/local.mk
include share/local.mk
include scripts/local.mk
