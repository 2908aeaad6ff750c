"""A managed MPI job loses nothing when it is asked to leave a host, and ends only when it must."""

import json
import os
import signal

from harness import wait_until
from managed import AWAIT_GATE, RANK, Job, built
from parallel import wait_until_gone

actor = built("actor.c")
restless = built("restless.c")


def test_what_ranks_do_about_an_eviction_is_no_part_of_the_run(pool, restless):
    job = Job(pool.start(NUM_CPUS=2), 2, f"exec {restless} abort")
    job.wait_for_lines("out", 2)
    os.kill(next(pid for (level, _), pid in job.managers().items() if level == "machine"),
            signal.SIGTERM)
    job.wait_for_lines("births", 4)
    pool.open_gate()
    assert sorted(job.succeed()) == ["0 one", "0 two", "1 one", "1 two"]


def test_a_hold_splits_no_line(pool):
    job = Job(pool.start(NUM_CPUS=2), 2, f'printf "{RANK} works... "; echo >>begun\n'
                                         f"{AWAIT_GATE}; echo done")
    job.wait_for_lines("begun", 2)
    pids = job.managers().values()
    pool.run("xhold", job.cluster)
    wait_until_gone(pids)
    pool.open_gate()
    pool.run("xrelease", job.cluster)
    assert sorted(job.succeed(starts=2)) == ["0 works... done", "1 works... done"]


def test_a_job_that_no_longer_fits_waits_for_the_slots_that_it_had(head, add_host, actor):
    add_host("first", SITE="north")
    second = add_host("second", SITE="south")
    job = Job.acting(head, actor, 14, f"0-13 sh {AWAIT_GATE}\n0-13 barrier", mpi_max_blocked=8)
    job.wait_for_lines("births", 2)
    second.run("xpool", "drain", "-now")
    wait_until(lambda: head.queue(job.cluster)[0]["CurrentHosts"] == 1, "the host to leave")
    head.open_gate()
    wait_until(lambda: "waits for the slots that it had" in head.read("err"), "the job to wait")
    second.run("xpool", "drain", "-cancel")
    job.succeed()


def test_a_job_that_lacked_room_resumes_with_more(pool, actor):
    play = "5-11 send 4 1\n4 recv 5-11\n4 send 5-11 1\n5-11 recv 4"
    job = Job.acting(pool.start(NUM_CPUS=1), actor, 12, play, mpi_max_blocked=3, mpi_rescue="r")
    assert "a host can hold no more" in job.fail()
    job = Job.acting(pool, actor, 12, play, mpi_rescue="r")
    job.succeed()
    assert sorted(job.lives()) == list(range(4, 12))


def test_a_host_that_cannot_leave_hides_no_deadlock(head, add_host, actor):
    hosts = {name: add_host(name) for name in ("first", "second")}
    job = Job.acting(head, actor, 2, f"0-1 sh {AWAIT_GATE}\n0 recv 1\n1 recv 0", mpi_recovery=False)
    job.wait_for_lines("births", 2)
    del hosts[next(host for level, host in job.managers() if level == "site")]
    hosts.popitem()[1].run("xpool", "drain")
    job.wait_for_tree("(leaving)")
    head.open_gate()
    assert job.fail().startswith("deadlock: rank 0 waits in MPI_Recv for rank 1")


def test_a_graph_that_does_not_fit_is_set_aside_though_a_rank_polls(pool, restless):
    pool.write("graph", json.dumps({"tasks": [{"name": name, "cost": 1} for name in "ab"],
                                    "edges": [{"from": "a", "to": "b"}]}))
    Job(pool, 2, f"exec {restless} poll", mpi_graph="graph").succeed()
    assert "the graph does not fit" in pool.read("err")


def test_no_rank_runs_again_if_the_global_manager_dies_with_its_verdict_untold(pool):
    job = Job(pool.start(NUM_CPUS=2), 2, f"{AWAIT_GATE}; echo {RANK}")
    pids = {level: pid for (level, _), pid in job.managers().items()}
    schedd = pool.daemons()["schedd"]
    os.kill(schedd, signal.SIGSTOP)
    try:
        pool.open_gate()
        wait_until_gone([pids["machine"]])
        os.kill(pids["global"], signal.SIGKILL)
        os.kill(schedd, signal.SIGKILL)
    except BaseException:
        os.kill(schedd, signal.SIGCONT)
        raise
    assert sorted(job.succeed(starts=2)) == ["0", "1"]
    assert job.lives() == {0: 1, 1: 1} and not list(pool.work.glob("*.rescue*"))
