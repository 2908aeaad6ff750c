dist_doc_DATA =

# Ads
dist_man_MANS += %D%/man/xclassad.1
dist_doc_DATA += %D%/classad.md

# Submitting and settings
dist_doc_DATA += %D%/files.md %D%/graphs.md %D%/jdl.md %D%/submit.md
dist_doc_DATA += %D%/managed.md %D%/mpi.md %D%/mpi-calls.md
dist_man_MANS += %D%/man/xconfig.1 %D%/man/xmpiexec.1 %D%/man/xsubmit.1

# The page of settings gets its entries from the table that the programs use.
nodist_man_MANS = %D%/xpool.conf.5
CLEANFILES += %D%/xpool.conf.5
EXTRA_DIST += %D%/man/xpool.conf.5.in
%D%/xpool.conf.5: $(srcdir)/%D%/man/xpool.conf.5.in src/config/settings_manual$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) %D% && \
		src/config/settings_manual$(EXEEXT) <$(srcdir)/%D%/man/xpool.conf.5.in >$@.new && mv $@.new $@

# Jobs and machines
dist_man_MANS += %D%/man/xhistory.1 %D%/man/xhold.1 %D%/man/xpool.1 %D%/man/xqueue.1 \
	%D%/man/xrelease.1 %D%/man/xrm.1 %D%/man/xstatus.1 %D%/man/xwait.1

dist_doc_DATA += %D%/machines.md %D%/why.md

dist_man_MANS += %D%/man/xjob.1 %D%/man/xqedit.1 %D%/man/xvacate.1

# Workflows
dist_man_MANS += %D%/man/xdag.1 %D%/man/xplan.1
dist_doc_DATA += %D%/flow-reference.md %D%/flows.md
dist_doc_DATA += %D%/planning.md %D%/planning.svg %D%/workflows.md

# Sharing
dist_man_MANS += %D%/man/xuserprio.1
dist_doc_DATA += %D%/sharing.md

# HTCondor's names
dist_man_MANS += %D%/man/xpool-compat.7
dist_doc_DATA += %D%/htcondor.md

# The pool
dist_doc_DATA += %D%/architecture.md %D%/jobs.md %D%/performance.md %D%/policy.md
dist_doc_DATA += %D%/fuzzing.md %D%/simulation.md
dist_doc_DATA += %D%/admin.md %D%/performance.svg %D%/reliability.md %D%/scaling.md %D%/security.md
EXTRA_DIST += README.md
