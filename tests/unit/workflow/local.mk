check_PROGRAMS += %D%/test_workflow
%C%_test_workflow_SOURCES = %D%/test_engine.c %D%/test_flow_files.c \
	%D%/test_graph.c %D%/test_timetable.c
%C%_test_workflow_SOURCES += %D%/test_activity_check.c %D%/test_activity_jobs.c \
	%D%/test_activity_node.c tests/unit/flow/texts.c
%C%_test_workflow_LDADD = $(UNIT_LIBS)
