noinst_LIBRARIES += %D%/libschedd.a
%C%_libschedd_a_SOURCES = \
	%D%/admission.c %D%/admission.h \
	%D%/agents.c %D%/agents.h \
	%D%/attempts.c %D%/claims.c %D%/local.c %D%/dispatch.h %D%/dispatch_internal.h \
	%D%/avoidance.c %D%/avoidance.h \
	%D%/blame.c \
	%D%/budgets.c %D%/budgets.h \
	%D%/piles.c %D%/piles.h \
	%D%/changes.c %D%/changes.h \
	%D%/classes.c %D%/classes.h \
	%D%/cluster_draft.c %D%/cluster_draft.h \
	%D%/demands.c %D%/demands.h \
	%D%/ending.c %D%/ending.h \
	%D%/flow_rows.c %D%/flow_rows.h %D%/flows.c \
	%D%/gang.c %D%/gang_elastic.c %D%/gang_orders.c %D%/gang_rows.c %D%/gang_watch.c \
	%D%/gang.h %D%/managers.c %D%/musters.c \
	%D%/growth.c %D%/growth.h \
	%D%/intake.c %D%/intake.h \
	%D%/lessons.c %D%/lessons.h \
	%D%/lifecycle.c %D%/lifecycle.h \
	%D%/listing.c %D%/listing.h \
	%D%/notices.c %D%/notices.h \
	%D%/outbox.c %D%/outbox.h \
	%D%/policy.c %D%/policy.h \
	%D%/publishing.c \
	%D%/queue.c %D%/queue.h \
	%D%/retention.c %D%/retention.h \
	%D%/rivals.c %D%/rivals.h \
	%D%/roll.c %D%/roll.h \
	%D%/room.c %D%/room.h \
	%D%/rules.c %D%/rules.h \
	%D%/schedd.c %D%/schedd.h \
	%D%/schema.c %D%/schema.h \
	%D%/scope.c %D%/scope.h \
	%D%/sessions.c %D%/sessions.h \
	%D%/site_clauses.c %D%/site_clauses.h \
	%D%/variety.c %D%/variety.h \
	%D%/waiting.c %D%/waiting.h \
	%D%/workflow_rows.c %D%/workflow_rows.h \
	%D%/workflows.c %D%/workflow_jobs.c %D%/workflow_requests.c %D%/errands.c %D%/journal.c \
	%D%/planners.c %D%/steering.c %D%/steward_answers.c %D%/workflows.h %D%/workflows_internal.h

daemon_PROGRAMS += libexec/xpool/xpool-schedd
libexec_xpool_xpool_schedd_SOURCES = %D%/main.c %D%/tunnels.c %D%/tunnels.h
libexec_xpool_xpool_schedd_LDADD = %D%/libschedd.a $(STORE_LIBS)
