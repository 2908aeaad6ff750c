"""A fault ends an MPI job's attempt, is named, leaves nothing behind, and may be retried."""

import os
import re
import shutil
import signal

import pytest

from harness import HELD, wait_until
from parallel import finish, managers, rank_pids, shared_memory_of, submit, wait_until_gone


class Running:
    """probe on both sites, waiting for its gate."""

    def __init__(self, head, probe, commands="", nodes=8):
        self.head = head
        self.cluster = submit(head, probe, nodes,
                              f"mpi_sites = many\narguments = none 0\n{commands}")
        self.ranks = rank_pids(head, nodes)
        self.tree = managers(head, self.cluster)
        self.folders = shared_memory_of(self.ranks)
        self.hosts = head.queue(self.cluster)[0]["AllRemoteHosts"].split(",")

    def check_gone(self):
        wait_until_gone([*self.ranks, *self.tree.values()], self.folders)

    def reason(self):
        ad = finish(self.head, self.cluster)
        self.check_gone()
        assert ad["ExitBySignal"] and ad["NumJobStarts"] == 1
        return ad["ExitReason"]


@pytest.mark.parametrize("deed, status, words", [
    ("crash", ("ExitSignal", 11), "was killed by signal 11 (Segmentation fault)"),
    ("abort", ("ExitCode", 42), "called MPI_Abort with code 42"),
    ("exit", ("ExitCode", 1), "exited with status 0 without calling MPI_Finalize"),
])
def test_a_rank_that_leaves_early_ends_the_job(head, grid, probe, deed, status, words):
    job = Running(head, probe, f"arguments = {deed} 7")
    head.open_gate()
    ad = finish(head, job.cluster)
    host = job.hosts[3]
    assert ad[status[0]] == status[1] and ad["ExitReason"] == f"rank 7 on {host} {words}"
    assert head.read("err").endswith(f"xpool: {ad['ExitReason']}\n")
    job.check_gone()
    assert [event.code for event in head.events("log")] == [0, 1, 5]


def test_what_a_rank_printed_before_it_aborts_is_kept(pool, probe):
    pool.start(NUM_CPUS=2).open_gate()
    ad = finish(pool, submit(pool, probe, 2, "mpi_ranks = 2\narguments = abort 1"))
    assert ad["ExitCode"] == 42 and pool.read("out") == "bad input\n"


def test_a_failure_after_mpi_finalize_lets_the_others_finish(pool, probe):
    pool.start(NUM_CPUS=2).open_gate()
    ad = finish(pool, submit(pool, probe, 2, "arguments = fail 1"))
    assert ad["ExitCode"] == 7 and pool.read("out") == "ok 2\n"


def test_the_death_of_a_machine_manager(head, grid, probe):
    job = Running(head, probe)
    os.kill(job.tree["machine", job.hosts[1]], signal.SIGKILL)
    assert job.reason().startswith(f"the machine manager of ranks 2-3 on {job.hosts[1]} ")


def test_the_death_of_the_machine_manager_beside_a_site_manager(head, grid, probe):
    job = Running(head, probe)
    os.kill(job.tree["machine", job.hosts[2]], signal.SIGKILL)
    assert job.reason().startswith(f"the machine manager of ranks 4-5 on {job.hosts[2]} ")


def test_the_death_of_a_site_manager(head, grid, probe):
    job = Running(head, probe)
    os.kill(job.tree["site", job.hosts[2]], signal.SIGKILL)
    assert job.reason() == (f"the site manager of ranks 4-7 in {job.hosts[2][:5]} "
                            f"died on {job.hosts[2]}")


def test_the_death_of_the_global_manager(head, grid, probe):
    job = Running(head, probe)
    os.kill(job.tree["global", "chief"], signal.SIGKILL)
    assert job.reason() == "the global manager was killed by signal 9"


def test_a_frozen_host_is_given_up_and_the_retry_avoids_it(head, grid, probe):
    head.run("xconfig", "-set", "MPI_HEARTBEAT_LIMIT=3")
    job = Running(head, probe, "max_retries = 1", nodes=4)
    lost = job.hosts[1]
    grid[lost].signal_all(signal.SIGSTOP)
    try:
        wait_until(lambda: head.queue(job.cluster)[0]["NumJobStarts"] == 2, "the retry")
        assert head.queue(job.cluster)[0]["ExitReason"] == (
            f"the host {lost}, which ran ranks 2-3, stopped answering")
    finally:
        grid[lost].signal_all(signal.SIGCONT)
    job.check_gone()
    head.open_gate()
    ad = finish(head, job.cluster)
    assert ad["ExitCode"] == 0 and "ExitReason" not in ad and head.read("out") == "ok 4\n"
    assert lost not in ad["AllRemoteHosts"]


def test_a_host_that_is_cut_off_kills_its_own_ranks(lab, probe):
    server = lab.host("server").start(NUM_CPUS=0, MPI_HEARTBEAT_LIMIT=3, FILESYSTEM_DOMAIN="lab")
    hosts = {name: lab.host(name).join(server.invite(), NUM_CPUS=1, FILESYSTEM_DOMAIN="lab")
             for name in ("one", "two")}
    job = Running(server, shutil.copy(probe, server.work), nodes=2)
    lab.cut_off(hosts[job.hosts[0]])
    try:
        assert job.reason().startswith(f"the host {job.hosts[0]} stopped answering")
    finally:
        lab.reconnect(hosts[job.hosts[0]])


def test_a_crash_is_retried_on_other_hosts(head, grid, probe):
    job = Running(head, probe, "max_retries = 1", nodes=4)
    os.kill(job.ranks[3], signal.SIGKILL)
    job.check_gone()
    head.open_gate()
    ad = finish(head, job.cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 2)
    assert job.hosts[1] not in ad["AllRemoteHosts"]


def test_a_host_that_is_stopped_costs_no_try(head, grid, probe):
    job = Running(head, probe, nodes=4)
    grid[job.hosts[1]].stop()
    job.check_gone()
    head.open_gate()
    ad = finish(head, job.cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"], ad["NumJobCompletions"]) == (0, 2, 1)
    assert [event.code for event in head.events("log")] == [0, 1, 4, 1, 5]


def test_holding_and_removing_end_all_ranks(head, grid, probe):
    job = Running(head, probe)
    head.run("xhold", job.cluster)
    job.check_gone()
    wait_until(lambda: all(ad["State"] == "Unclaimed" for ad in head.json("xstatus")))
    head.run("xrelease", job.cluster)
    wait_until(lambda: head.queue(job.cluster)[0]["NumJobStarts"] == 2)
    tree = managers(head, job.cluster)
    head.run("xrm", job.cluster)
    assert finish(head, job.cluster)["JobStatus"] == 3
    wait_until_gone(tree.values())


@pytest.mark.parametrize("script, words", [
    ("exec env -i PATH=$PATH TMPDIR=$PWD OMPI_MCA_btl=self {probe}", "an MPI job of its own"),
    ('[ $MPIR_CVAR_PMI_VERSION = 1 ] && echo cmd=init >&$PMI_FD && exec sleep 600', "uses MPICH"),
    ('[ $_CONDOR_PROCNO = 1 ] || exec {probe}', "rank 1 on .* status 0 without calling MPI_Init"),
])
def test_ranks_never_pass_as_jobs_of_their_own(pool, probe, script, words):
    pool.start(NUM_CPUS=2).script("run.sh", script.format(probe=probe))
    ad = finish(pool, submit(pool, "run.sh", 2))
    assert ad["ExitCode"] == 1 and re.search(words, ad["ExitReason"])


def test_a_singleton_that_lived_between_two_looks_is_caught_by_its_daemon(pool):
    """The daemon is a stand-in that is orphaned at once, so that no look can meet it."""
    shutil.copy("/bin/sh", pool.start(NUM_CPUS=2).work / "orted")
    pool.script("run.sh", """mkfifo up.$$
        (./orted -c "echo >up.$$; sleep 600; :" --singleton-died-pipe >/dev/null 2>&1 &)
        read line <up.$$""")
    ad = finish(pool, submit(pool, "run.sh", 2))
    assert ad["ExitCode"] == 1 and "an MPI job of its own" in ad["ExitReason"]


@pytest.mark.parametrize("commands, words", [
    ("executable = /nowhere\ntransfer_executable = false", "on one: cannot run /nowhere"),
    ("output = nowhere/out.$(Node)", "cannot write .*/nowhere/out.0"),
    ("input = nothing", "cannot read the input file .*/nothing"),
    ("transfer_input_files = nothing\nshould_transfer_files = yes", "on one: .*nothing"),
])
def test_a_job_that_cannot_run_is_held(head, add_host, commands, words):
    add_host("one", NUM_CPUS=2)
    cluster = submit(head, "/bin/cat", 2, f"skip_filechecks = true\n{commands}")
    assert re.search(words, head.wait_for_status(cluster, HELD)[0]["HoldReason"])
