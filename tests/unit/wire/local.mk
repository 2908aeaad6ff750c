check_PROGRAMS += %D%/test_wire
%C%_test_wire_SOURCES = %D%/test_turns.c
%C%_test_wire_LDADD = $(UNIT_LIBS)
