EXTRA_DIST += %D%/chart.py %D%/measure.py %D%/records.py %D%/run.py %D%/table.py
EXTRA_DIST += %D%/flows.py %D%/inputs.py %D%/sweeps.py %D%/tls_server.py %D%/workflows.py
EXTRA_DIST += %D%/hello.c %D%/mpi.py %D%/ping_pong.c
EXTRA_DIST += %D%/chore.c %D%/managed.py
EXTRA_DIST += %D%/sandboxes.py
EXTRA_DIST += %D%/planned.py %D%/planned_pool.py
EXTRA_DIST += %D%/peers.py %D%/peer_htcondor.py %D%/peer_slurm.py %D%/peer_tools.py
EXTRA_DIST += %D%/crowd.py %D%/footprint.py %D%/idle.py

noinst_PROGRAMS += %D%/simulate-hosts
%C%_simulate_hosts_SOURCES = \
	%D%/hosts/caller.c %D%/hosts/crowd.h %D%/hosts/host.c %D%/hosts/machine.c %D%/hosts/main.c
%C%_simulate_hosts_LDADD = $(RELAY_LIBS)

EXTRA_DIST += %D%/queues.py
noinst_PROGRAMS += %D%/bare-insert
%C%_bare_insert_SOURCES = %D%/bare_insert.c
%C%_bare_insert_LDADD = $(SQLITE_LIBS)

EXTRA_DIST += %D%/libclassad_pairs.cpp %D%/matching.py %D%/pool_ads.py
noinst_PROGRAMS += %D%/matcher
%C%_matcher_SOURCES = %D%/matcher.c %D%/matcher.h %D%/placements.c
%C%_matcher_LDADD = src/matchmaker/libmatchmaker.a $(LDADD)

EXTRA_DIST += %D%/plans.py
noinst_PROGRAMS += %D%/seeded-plans
%C%_seeded_plans_SOURCES = %D%/seeded_plans.c tests/unit/plan/seeded_graphs.c

# For instance: make bench BENCH_FLAGS='--runs 9 short_jobs'
.PHONY: bench
bench: all
	$${PYTHON:-/usr/bin/python3} -B $(srcdir)/%D%/run.py --build $(builddir) $(BENCH_FLAGS)
