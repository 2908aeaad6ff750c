check_PROGRAMS += %D%/test_plan
%C%_test_plan_SOURCES = %D%/graphs.c %D%/graphs.h %D%/test_list_plan.c %D%/test_task_graph.c \
	%D%/test_wfformat.c
%C%_test_plan_LDADD = $(UNIT_LIBS)

%C%_test_plan_SOURCES += %D%/seeded_graphs.c %D%/seeded_graphs.h %D%/test_seeded_graphs.c
%C%_test_plan_SOURCES += %D%/plans.c %D%/plans.h %D%/test_gaps.c %D%/test_path_clustering.c \
	%D%/test_plan_properties.c %D%/test_plan_rules.c %D%/test_plan_validate.c \
	%D%/test_best_plan.c %D%/test_large_plans.c
%C%_test_plan_SOURCES += %D%/loss_replay.c %D%/loss_replay.h %D%/test_backup_plan.c %D%/trial.c \
	%D%/trial.h
%C%_test_plan_SOURCES += %D%/test_rounds.c
