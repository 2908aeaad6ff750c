# A CUnit program for each folder of src/ that has unit tests.
check_LIBRARIES += %D%/unit/libunit.a
%C%_unit_libunit_a_SOURCES = %D%/unit/ads.c %D%/unit/ads.h %D%/unit/frames.c \
	%D%/unit/frames.h %D%/unit/scratch.c %D%/unit/scratch.h \
	%D%/unit/round_trips.c %D%/unit/round_trips.h \
	%D%/unit/seeds.c %D%/unit/seeds.h %D%/unit/unit.c %D%/unit/unit.h
UNIT_LIBS = %D%/unit/libunit.a $(LDADD) $(CUNIT_LIBS)
AM_CPPFLAGS += -I$(srcdir)/tests $(CUNIT_CFLAGS)

# Where tests find their cases and the programs.
AM_TESTS_ENVIRONMENT = export XP_SOURCE_DIR='$(abs_srcdir)' XP_BUILD_DIR='$(abs_builddir)';

include %D%/unit/agent/local.mk
include %D%/unit/base/local.mk
include %D%/unit/classad/local.mk
include %D%/unit/config/local.mk
include %D%/unit/flow/local.mk
include %D%/unit/forecast/local.mk
include %D%/unit/job/local.mk
include %D%/unit/launcher/local.mk
include %D%/unit/match/local.mk
include %D%/unit/matchmaker/local.mk
include %D%/unit/mpiexec/local.mk
include %D%/unit/mpiexec/managed/local.mk
include %D%/unit/mpirank/local.mk
include %D%/unit/plan/local.mk
include %D%/unit/planner/local.mk
include %D%/unit/properties/local.mk
include %D%/unit/relay/local.mk
include %D%/unit/schedd/local.mk
include %D%/unit/startd/local.mk
include %D%/unit/store/local.mk
include %D%/unit/submit/local.mk
include %D%/unit/tools/local.mk
include %D%/unit/transfer/local.mk
include %D%/unit/workflow/local.mk
include %D%/unit/wire/local.mk
include %D%/conformance/local.mk
include %D%/simulation/local.mk
include %D%/system/local.mk
include %D%/fuzz/local.mk
