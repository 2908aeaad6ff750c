# A CUnit program for each folder of src/ that has unit tests.
check_LIBRARIES += %D%/unit/libunit.a
%C%_unit_libunit_a_SOURCES = %D%/unit/scratch.c %D%/unit/scratch.h \
	%D%/unit/unit.c %D%/unit/unit.h
UNIT_LIBS = %D%/unit/libunit.a $(LDADD) $(CUNIT_LIBS)
AM_CPPFLAGS += -I$(srcdir)/tests $(CUNIT_CFLAGS)

# Where tests find their cases and the programs.
AM_TESTS_ENVIRONMENT = export XP_SOURCE_DIR='$(abs_srcdir)' XP_BUILD_DIR='$(abs_builddir)';

include %D%/unit/base/local.mk
include %D%/unit/classad/local.mk
include %D%/unit/config/local.mk
include %D%/unit/job/local.mk
include %D%/unit/submit/local.mk
include %D%/unit/tools/local.mk
include %D%/conformance/local.mk
include %D%/system/local.mk
