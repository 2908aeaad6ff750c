"""The parallel universe means what it does in HTCondor, for programs that know nothing of MPI."""

import contextlib
import os
import signal

import pytest

from harness import HELD, RUNNING, wait_until
from parallel import finish, managers, submit, wait_until_gone

ALL = '+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
AWAIT = "until [ -e gate ]; do sleep 0.05; done"


def test_each_node_has_its_number_its_streams_and_its_input(head, add_host):
    for name in "one", "two":
        add_host(name, NUM_CPUS=2)
    text = os.urandom(150_000).hex()
    head.write("in", text)
    head.script("node.sh", 'echo $1 $_CONDOR_PROCNO $_CONDOR_NPROCS $MINE >&2; cat')
    ad = finish(head, submit(head, "node.sh", 3, f"{ALL}\narguments = $(Node)\ninput = in\n"
                             "environment = MINE=n$(Node)\n"
                             "output = out.$(Node)\nerror = err.$(Node)"))
    assert ad["ExitCode"] == 0
    for node in range(3):
        assert head.read(f"out.{node}") == text
        assert head.read(f"err.{node}") == f"{node} {node} 3 n{node}\n"


def test_the_job_ends_with_node_0_whatever_the_others_do(pool):
    pool.start(NUM_CPUS=3).script("node.sh", """case $_CONDOR_PROCNO in
        0) until [ -e failed ] && [ -e waits ]; do sleep 0.05; done; exit 3;;
        1) touch failed; exit 9;;
        2) touch waits; exec sleep 600;;
    esac""")
    ad = finish(pool, submit(pool, "node.sh", 3))
    assert ad["ExitCode"] == 3 and pool.read("err") == "" and "ExitReason" not in ad


def test_it_may_wait_for_all(pool):
    pool.start(NUM_CPUS=2).script("node.sh", f"[ $_CONDOR_PROCNO = 0 ] && exit; {AWAIT}; echo last")
    cluster = submit(pool, "node.sh", 2, ALL)
    wait_until(lambda: "(1 ended)" in pool.queue(cluster)[0].get("MpiTree", ""))
    pool.open_gate()
    assert finish(pool, cluster)["ExitCode"] == 0 and pool.read("out") == "last\n"


def submit_leader_and_workers(pool):
    pool.script("node.sh", f"echo $_CONDOR_PROCNO $_CONDOR_NPROCS $1 $OMP_NUM_THREADS; {AWAIT}")
    return pool.submit(f"""universe = parallel\nexecutable = node.sh\noutput = out\n{ALL}
        machine_count = 1\nrequest_cpus = 2\narguments = leader
        requirements = Machine == "big"\nqueue
        machine_count = 2\nrequest_cpus = 1\narguments = worker\nrequirements = true\nqueue""")


def test_the_jobs_of_a_cluster_run_as_one(head, add_host):
    add_host("big", NUM_CPUS=3)
    cluster = submit_leader_and_workers(head)
    head.run("xhold", f"{cluster}.1")
    add_host("small")
    head.run("xrelease", f"{cluster}.1")
    head.wait_for_status(cluster, RUNNING, 2)

    head.run("xhold", f"{cluster}.1")
    wait_until(lambda: [ad["JobStatus"] for ad in head.queue(cluster)] == [1, HELD])
    head.open_gate()
    head.run("xrelease", f"{cluster}.1")
    head.wait(cluster)
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in head.history(cluster)] == [(0, 2)] * 2
    assert sorted(head.read("out").splitlines()) == ["0 3 leader 2", "1 3 worker 1", "2 3 worker 1"]


def test_a_job_whose_partner_is_held_is_told_so(pool):
    cluster = pool.start(NUM_CPUS=3).submit("""universe = parallel\nexecutable = /bin/true
        machine_count = 1\non_exit_hold = NumJobStarts == 1\nqueue 3""")
    pool.wait_for_status(cluster, HELD)
    words = f"runs as one with job {cluster}.0, which is held"
    assert f"is idle: {words}" in pool.run("xqueue", "-why", f"{cluster}.2").stdout
    assert f"Job {cluster}.0 is held" in pool.run("xqueue", "-why", cluster).stdout
    assert words in pool.run("xqueue").stdout


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_listed_output_must_come_from_some_node(head, add_host, hosts):
    for number in range(hosts):
        add_host(f"host{number}", NUM_CPUS=2 // hosts)
    files = f"{ALL}\nshould_transfer_files = yes\ntransfer_output_files = res"
    head.script("node.sh", "[ $_CONDOR_PROCNO = 0 ] || echo made > res")
    assert finish(head, submit(head, "node.sh", 2, files))["ExitCode"] == 0
    assert head.read("res") == "made\n"

    cluster = submit(head, "/bin/true", 2, files)
    head.wait_for_status(cluster, HELD)
    ad = head.queue(cluster)[0]
    assert "did not make res" in ad["HoldReason"] and ad["HoldReasonCode"] == 12


def test_each_node_hears_its_kill_signal_once(head, add_host):
    for name in "one", "two":
        add_host(name)
    head.script("node.sh", "trap 'echo heard $_CONDOR_PROCNO; exit' USR1\n"
                           "touch up.$_CONDOR_PROCNO; while :; do sleep 0.05; done")
    cluster = submit(head, "node.sh", 2, "kill_sig = SIGUSR1")
    wait_until(lambda: len(list(head.work.glob("up.*"))) == 2)
    head.run("xrm", cluster)
    head.wait(cluster)
    assert sorted(head.read("out").splitlines()) == ["heard 0", "heard 1"]


def test_each_node_gets_devices_of_its_own(pool):
    pool.start(NUM_CPUS=2, MACHINE_RESOURCE_Probes="p0 p1")
    pool.script("node.sh", "echo $_CONDOR_AssignedProbes")
    finish(pool, submit(pool, "node.sh", 2, f"{ALL}\nrequest_probes = 1"))
    assert sorted(pool.read("out").split()) == ["p0", "p1"]


def test_a_stalled_reader_holds_up_the_nodes_and_loses_nothing(pool):
    pool.start(NUM_CPUS=2, MPI_HEARTBEAT_LIMIT=3)
    os.mkfifo(pool.work / "pipe")
    reader = os.open(pool.work / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    pool.script("node.sh", "echo $$ > pid.$_CONDOR_PROCNO; exec seq 1 2000000")
    cluster = submit(pool, "node.sh", 2, f"{ALL}\noutput = pipe\nskip_filechecks = true")
    managers(pool, cluster)

    def is_blocked(node):
        path = pool.work / f"pid.{node}"
        pid = path.exists() and path.read_text().strip()
        return pid and open(f"/proc/{pid}/stat").read().split()[1:3] == ["(seq)", "S"]
    wait_until(lambda: is_blocked(0) and is_blocked(1))
    os.set_blocking(reader, True)
    with open(reader) as lines:
        assert sum(map(int, lines)) == 2000000 * 2000001
    assert finish(pool, cluster)["ExitCode"] == 0


@pytest.mark.parametrize("thaws", [False, True])
def test_a_frozen_global_manager_ends_the_job(pool, thaws):
    pool.start(NUM_CPUS=2, MPI_HEARTBEAT_LIMIT=2).script("node.sh", AWAIT)
    cluster = submit(pool, "node.sh", 2)
    tree, here = managers(pool, cluster), pool.machines()[0]
    os.kill(tree["global", here], signal.SIGSTOP)
    if thaws:
        wait_until_gone([tree["machine", here]])
        with contextlib.suppress(ProcessLookupError):  # the schedd may have been quicker
            os.kill(tree["global", here], signal.SIGCONT)
    ad = finish(pool, cluster)
    assert (ad["ExitSignal"], ad["ExitReason"]) == (9, "the global manager stopped answering")
    assert "AvoidedHosts" not in ad


def test_a_stopped_pool_gives_the_job_back(pool):
    pool.start(NUM_CPUS=2).script("node.sh", AWAIT)
    cluster = submit(pool, "node.sh", 2)
    managers(pool, cluster)
    pool.stop()
    pool.start()
    wait_until(lambda: pool.queue(cluster)[0]["NumJobStarts"] == 2)
    os.kill(managers(pool, cluster)["global", pool.machines()[0]], signal.SIGTERM)
    wait_until(lambda: pool.queue(cluster)[0]["NumJobStarts"] == 3)
    pool.open_gate()
    assert finish(pool, cluster)["NumJobCompletions"] == 1
