noinst_LIBRARIES += %D%/libplan.a
%C%_libplan_a_SOURCES = \
	%D%/cycle.c %D%/cycle.h \
	%D%/json_cursor.c %D%/json_cursor.h \
	%D%/json_values.c %D%/json_values.h \
	%D%/rounds.c %D%/rounds.h \
	%D%/samples.c %D%/samples.h \
	%D%/task_graph.c %D%/task_graph.h \
	%D%/task_graph_read.c \
	%D%/task_graph_write.c \
	%D%/wfformat.c %D%/wfformat.h \
	%D%/wfformat_instance.c %D%/wfformat_instance.h

# What is behind backup_plan.h
%C%_libplan_a_SOURCES += \
	%D%/backup_draft.c %D%/backup_draft.h \
	%D%/backup_lanes.c %D%/backup_lanes.h \
	%D%/backup_losses.c %D%/backup_losses.h \
	%D%/backup_plan.c %D%/backup_plan.h \
	%D%/backup_score.c %D%/backup_score.h \
	%D%/backup_search.c %D%/backup_search.h \
	%D%/backup_validate.c \
	%D%/machine_set.h

# What is behind plan.h
%C%_libplan_a_SOURCES += \
	%D%/algorithms.h \
	%D%/best_plan.c %D%/best_plan.h \
	%D%/bounds.c %D%/bounds.h \
	%D%/cost_table.c %D%/cost_table.h \
	%D%/gaps.c %D%/gaps.h \
	%D%/link_table.c %D%/link_table.h \
	%D%/list_plan.c \
	%D%/path_clustering.c \
	%D%/placer.c %D%/placer.h \
	%D%/plan.c %D%/plan.h \
	%D%/plan_measure.c \
	%D%/plan_validate.c \
	%D%/problem.c %D%/problem.h \
	%D%/task_order.c %D%/task_order.h \
	%D%/timeline.c %D%/timeline.h

# The search of PLAN_BEST
%C%_libplan_a_SOURCES += \
	%D%/dice.h \
	%D%/guide.c %D%/guide.h \
	%D%/leaning_plan.c \
	%D%/mirror.c %D%/mirror.h \
	%D%/search.h \
	%D%/standings.c %D%/standings.h \
	%D%/starts.c \
	%D%/sweep.c \
	%D%/window.c %D%/window.h \
	%D%/window_moves.c \
	%D%/window_pass.c
