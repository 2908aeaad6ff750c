# What commands share. Each command is one more file.
noinst_LIBRARIES += %D%/libtools.a
%C%_libtools_a_SOURCES = \
	%D%/ad_output.c %D%/ad_output.h \
	%D%/batch_table.c %D%/batch_table.h \
	%D%/cli.c %D%/cli.h \
	%D%/compat.c %D%/compat.h \
	%D%/daemon_table.c %D%/daemon_table.h \
	%D%/dag_run.c %D%/dag_run.h \
	%D%/dag_status.c %D%/dag_status.h \
	%D%/drain.c %D%/drain.h \
	%D%/failure_report.c %D%/failure_report.h \
	%D%/flow_json.c %D%/flow_json.h \
	%D%/flow_status.c %D%/flow_status.h \
	%D%/flow_tree.c %D%/flow_tree.h \
	%D%/job_action.c %D%/job_action.h \
	%D%/job_failure.c %D%/job_failure.h \
	%D%/job_listing.c %D%/job_listing.h \
	%D%/job_table.c %D%/job_table.h \
	%D%/json_output.c %D%/json_output.h \
	%D%/log_wait.c %D%/log_wait.h \
	%D%/lookup.c %D%/lookup.h \
	%D%/mpi_fit.c %D%/mpi_fit.h \
	%D%/phrase.c %D%/phrase.h \
	%D%/progress.c %D%/progress.h \
	%D%/progress_text.c %D%/progress_text.h \
	%D%/schedd_table.c %D%/schedd_table.h \
	%D%/selection_option.c %D%/selection_option.h \
	%D%/share_table.c %D%/share_table.h \
	%D%/slot_table.c %D%/slot_table.h \
	%D%/status_parts.c %D%/status_parts.h \
	%D%/survey.c %D%/survey.h \
	%D%/table.c %D%/table.h \
	%D%/value_format.c %D%/value_format.h \
	%D%/watch.c %D%/watch.h \
	%D%/why.c %D%/why.h %D%/why_set.c %D%/why_set.h
TOOL_LIBS = %D%/libtools.a $(LDADD)

# Ads
bin_PROGRAMS += bin/xclassad
bin_xclassad_SOURCES = %D%/xclassad.c
bin_xclassad_LDADD = $(TOOL_LIBS)

# Submitting and settings
bin_PROGRAMS += bin/xconfig bin/xsubmit
bin_xconfig_SOURCES = %D%/xconfig.c
bin_xconfig_LDADD = $(TOOL_LIBS)
bin_xsubmit_SOURCES = %D%/xsubmit.c %D%/submit_check.c %D%/submit_check.h \
	%D%/submit_run.c %D%/submit_run.h
bin_xsubmit_LDADD = $(TOOL_LIBS)

# MPI
bin_PROGRAMS += bin/xmpiexec
bin_xmpiexec_SOURCES = %D%/xmpiexec.c %D%/mpi_console.c %D%/mpi_console.h %D%/mpi_events.c \
	%D%/mpi_events.h %D%/mpi_report.c %D%/mpi_report.h %D%/mpi_run.c %D%/mpi_run.h \
	%D%/mpi_submit.c %D%/mpi_submit.h
bin_xmpiexec_LDADD = $(TOOL_LIBS)

# Workflows
bin_PROGRAMS += bin/xdag
bin_xdag_SOURCES = %D%/xdag.c %D%/dag_retry.c %D%/dag_retry.h %D%/flow_check.c %D%/flow_check.h
bin_xdag_LDADD = $(TOOL_LIBS)

# Planning
bin_PROGRAMS += bin/xplan
bin_xplan_SOURCES = %D%/xplan.c \
	%D%/plan_batch.c %D%/plan_batch.h \
	%D%/plan_chart.c %D%/plan_chart.h \
	%D%/plan_input.c %D%/plan_input.h \
	%D%/plan_json.c %D%/plan_json.h \
	%D%/plan_lanes.c %D%/plan_lanes.h \
	%D%/plan_notes.c %D%/plan_notes.h \
	%D%/plan_schedule.c %D%/plan_schedule.h \
	%D%/plan_table.c %D%/plan_table.h
bin_xplan_LDADD = $(TOOL_LIBS)

# Jobs and machines
bin_PROGRAMS += bin/xhistory bin/xhold bin/xpool bin/xqueue bin/xrelease bin/xrm bin/xstatus \
	bin/xwait
bin_xhistory_SOURCES = %D%/xhistory.c
bin_xhistory_LDADD = $(TOOL_LIBS)
bin_xhold_SOURCES = %D%/xhold.c
bin_xhold_LDADD = $(TOOL_LIBS)
bin_xpool_SOURCES = %D%/xpool.c %D%/host_actions.c %D%/host_actions.h %D%/system_pool.c \
	%D%/system_pool.h %D%/backup.c %D%/backup.h %D%/backup_files.c %D%/backup_files.h
bin_xpool_LDADD = %D%/libtools.a $(STORE_LIBS)
bin_xqueue_SOURCES = %D%/xqueue.c
bin_xqueue_LDADD = $(TOOL_LIBS)
bin_xrelease_SOURCES = %D%/xrelease.c
bin_xrelease_LDADD = $(TOOL_LIBS)
bin_xrm_SOURCES = %D%/xrm.c
bin_xrm_LDADD = $(TOOL_LIBS)
bin_xstatus_SOURCES = %D%/xstatus.c
bin_xstatus_LDADD = $(TOOL_LIBS)
bin_xwait_SOURCES = %D%/xwait.c
bin_xwait_LDADD = $(TOOL_LIBS)
bin_PROGRAMS += bin/xqedit bin/xvacate
bin_xqedit_SOURCES = %D%/xqedit.c
bin_xqedit_LDADD = $(TOOL_LIBS)
bin_xvacate_SOURCES = %D%/xvacate.c
bin_xvacate_LDADD = $(TOOL_LIBS)

# Inside a job
bin_PROGRAMS += bin/xjob
bin_xjob_SOURCES = %D%/xjob.c
bin_xjob_LDADD = $(TOOL_LIBS)

# Users
bin_PROGRAMS += bin/xuserprio
bin_xuserprio_SOURCES = %D%/xuserprio.c
bin_xuserprio_LDADD = $(TOOL_LIBS)

# HTCondor's names for the commands, as LINK:COMMAND. compat.h says what a link changes.
COMPAT_LINKS = \
	condor_chirp:xjob \
	condor_config_val:xconfig \
	condor_history:xhistory \
	condor_hold:xhold \
	condor_q:xqueue \
	condor_qedit:xqedit \
	condor_release:xrelease \
	condor_rm:xrm \
	condor_status:xstatus \
	condor_submit:xsubmit \
	condor_submit_dag:xdag \
	condor_userprio:xuserprio \
	condor_vacate_job:xvacate \
	condor_version:xpool \
	condor_wait:xwait

# Below the daemons' folder: those, and what src/job/search_path.h puts on a job's PATH.
COMMAND_LINKS = $(COMPAT_LINKS:%=compat/%) job/xjob:xjob \
	job-with-chirp/xjob:xjob job-with-chirp/condor_chirp:xjob
LINK_FOLDERS = compat job job-with-chirp

# $(call link_commands,DAEMONS' FOLDER,FOLDER OF COMMANDS). Relative, so that the tree may be moved.
link_commands = $(MKDIR_P) $(LINK_FOLDERS:%="$1/%") && for row in $(COMMAND_LINKS); do \
	ln -sfr "$2/$$(echo $$row | cut -d: -f2)" "$1/$${row%:*}" || exit; done

all-local:
	$(AM_V_at)$(call link_commands,libexec/xpool,bin)
clean-local:
	rm -rf $(LINK_FOLDERS:%=libexec/xpool/%)
install-exec-local:
	$(call link_commands,$(DESTDIR)$(daemondir),$(DESTDIR)$(bindir))
uninstall-local:
	for row in $(COMMAND_LINKS); do rm -f "$(DESTDIR)$(daemondir)/$${row%:*}"; done
