noinst_LIBRARIES += %D%/libplan.a
%C%_libplan_a_SOURCES = \
	%D%/backup_plan.h \
	%D%/cycle.c %D%/cycle.h \
	%D%/json_cursor.c %D%/json_cursor.h \
	%D%/json_values.c %D%/json_values.h \
	%D%/list_plan.c %D%/list_plan.h \
	%D%/plan.h \
	%D%/problem.h \
	%D%/task_graph.c %D%/task_graph.h \
	%D%/task_graph_read.c \
	%D%/task_graph_write.c \
	%D%/wfformat.c %D%/wfformat.h \
	%D%/wfformat_instance.c %D%/wfformat_instance.h
