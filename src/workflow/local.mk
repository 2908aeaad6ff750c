noinst_LIBRARIES += %D%/libworkflow.a
%C%_libworkflow_a_SOURCES = \
	%D%/activity_check.c %D%/activity_check.h \
	%D%/activity_dag.c %D%/activity_dag.h \
	%D%/activity_jobs.c %D%/activity_jobs.h \
	%D%/activity_node.c %D%/activity_node.h \
	%D%/charter.c %D%/charter.h \
	%D%/dag_file.c %D%/dag_nodes.c %D%/dag_rules.c %D%/dag_whole.c %D%/dag_words.c \
	%D%/dag_pins.c %D%/dag_file.h %D%/dag_reader.h \
	%D%/dag_settings.c %D%/dag_settings.h \
	%D%/engine.c %D%/lanes.c %D%/open_nodes.c %D%/engine.h %D%/engine_internal.h \
	%D%/errand.c %D%/errand.h \
	%D%/flow_file.c %D%/flow_file.h \
	%D%/flow_outline.c %D%/flow_outline.h \
	%D%/flow_parameters.c %D%/flow_parameters.h \
	%D%/flow_picture.c %D%/flow_picture.h \
	%D%/flow_rescue.c %D%/flow_rescue.h \
	%D%/graph.c %D%/graph.h \
	%D%/itinerary.c %D%/itinerary.h \
	%D%/jdl_dag.c %D%/jdl_dag.h \
	%D%/node.c %D%/node.h \
	%D%/node_jobs.c %D%/node_jobs.h \
	%D%/picture.c %D%/picture.h \
	%D%/record.c %D%/record.h \
	%D%/rescue.c %D%/rescue.h \
	%D%/snapshot.c %D%/snapshot.h \
	%D%/routes.c %D%/tracks.c %D%/timetable.h %D%/timetable_internal.h \
	%D%/workflow.c %D%/workflow.h
