check_PROGRAMS += %D%/test_startd
%C%_test_startd_SOURCES = %D%/rig.c %D%/rig.h %D%/test_assets.c %D%/test_glue.c \
	%D%/test_overlap.c %D%/test_owner.c %D%/test_slots.c %D%/test_watching.c %D%/test_users.c \
	%D%/test_gauge.c %D%/test_spending.c %D%/test_publishing.c %D%/test_value_log.c
%C%_test_startd_LDADD = src/startd/libstartd.a $(UNIT_LIBS)
%C%_test_startd_SOURCES += tests/unit/faults.c
%C%_test_startd_LDFLAGS = $(AM_LDFLAGS) $(FAULTY_CALLS)
