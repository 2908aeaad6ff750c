check_PROGRAMS += %D%/test_planner
%C%_test_planner_SOURCES = %D%/test_replan.c tests/unit/forecast/rig.c tests/unit/forecast/rig.h
%C%_test_planner_LDADD = src/planner/libplanner.a $(UNIT_LIBS)
