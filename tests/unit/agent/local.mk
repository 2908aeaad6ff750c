check_PROGRAMS += %D%/test_agent
%C%_test_agent_SOURCES = %D%/test_lanes.c %D%/test_log_file.c tests/unit/transfer/rig.c \
	tests/unit/faults.c
%C%_test_agent_LDFLAGS = $(AM_LDFLAGS) $(FAULTY_CALLS)
%C%_test_agent_LDADD = src/agent/libagent.a $(UNIT_LIBS)
