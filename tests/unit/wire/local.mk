check_PROGRAMS += %D%/test_wire
%C%_test_wire_SOURCES = %D%/test_turns.c %D%/test_quota.c \
	%D%/test_folders.c %D%/test_handoff.c \
	%D%/test_trust.c %D%/test_workers.c tests/unit/faults.c
%C%_test_wire_LDADD = $(UNIT_LIBS)
%C%_test_wire_LDFLAGS = $(AM_LDFLAGS) $(FAULTY_CALLS)
