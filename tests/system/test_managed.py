"""A managed MPI job creates its ranks on demand, places and moves them, and says why it stalls."""

import itertools
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import wait_until
from managed import AWAIT_GATE, FARM, RANK, Job, built, frozen
from parallel import needs

actor = built("actor.c")


def write_tasks(pool, costs, edges):
    pool.write("graph.json", json.dumps({
        "tasks": [{"name": str(rank), "cost": cost} for rank, cost in enumerate(costs)],
        "edges": [{"from": str(tail), "to": str(head)} for tail, head in edges]}))
    return "graph.json"


def test_the_example_runs_in_both_modes(pool):
    needs("mpicc")
    shutil.copytree(FARM, pool.start(NUM_CPUS=2).work, dirs_exist_ok=True)
    pool.run("mpicc", "-O2", "-o", "farm", "farm.c")
    assert "warning" not in pool.run("xsubmit", "-wait", "farm.sub").stderr
    assert pool.read("farm.out") == "500 workers found 78498 primes below 1000000.\n"
    assert pool.run("xmpiexec", "-n", 4, "./farm", 100).stdout == (
        "3 workers found 25 primes below 100.\n")


# Creating ranks

@pytest.mark.parametrize("commands, cap", [({}, 2), ({"mpi_max_running": 3}, 3)])
def test_no_more_ranks_run_on_a_host_than_its_cap(pool, commands, cap):
    job = Job(pool.start(NUM_CPUS=2), 30, f"echo 1 >>runs; {AWAIT_GATE}; echo -1 >>runs",
              **commands)
    job.wait_for_lines("runs", cap)
    job.wait_for_tree(f"{cap} running, 0 blocked, {30 - cap} waiting")
    pool.open_gate()
    job.succeed()
    assert max(itertools.accumulate(map(int, job.lines("runs")))) == cap
    assert job.lives() == Counter(range(30))


def test_a_blocked_rank_gives_up_its_turn_and_messages_wait_for_their_rank(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=1), actor, 20, f"""
        0 send 1-19 1000
        0 send 1-19 1000
        0 recv 1-19
        1-19 recv 0
        1-19 recv 0
        1-19 send 0 1000
        0-19 barrier
        0-19 sh echo {RANK}""")
    assert sorted(map(int, job.succeed())) == list(range(20))


def test_a_rank_that_has_its_message_goes_before_new_ones(pool, actor):
    """However long the rank before it has run."""
    job = Job.acting(pool.start(NUM_CPUS=1), actor, 6, """
        0 recv 1
        0 sh wc -l <births
        1 send 0 1
        1-5 sh sleep 0.05""")
    assert job.succeed() == ["2"]


@pytest.mark.parametrize("order, first, state", [
    ("ready", {0, 2, 3}, "1 running, 0 blocked, 1 waiting"),
    ("strict", {0, 3}, "1 running, 0 blocked, 2 waiting")])
def test_a_rank_is_created_after_its_inputs_and_only_ready_lets_others_pass_it(
        pool, actor, order, first, state):
    """The plan has ranks 0 and 1 on one processor, and 3 and 2 on the other."""
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 4, f"""
        0 sh {AWAIT_GATE}
        0 send 1 1
        1 recv 0""", mpi_graph=write_tasks(pool, [1, 9, 1, 5], [(0, 1)]), mpi_order=order,
                     machine_count=1, mpi_max_running=2)
    job.wait_for_lines("births", len(first))
    job.wait_for_tree(state)
    assert set(job.lives()) == first
    pool.open_gate()
    job.succeed()
    assert job.lives() == Counter(range(4))


def test_a_graph_that_does_not_fit(pool, actor):
    graph = write_tasks(pool.start(NUM_CPUS=2), [1, 1, 1], [(0, 1), (1, 2)])
    job = Job.acting(pool, actor, 3, "2 send 0 1\n0 recv 2\n0 sh echo done", mpi_graph=graph)
    assert job.succeed() == ["done"]
    assert "rank 1 waits for the message that the graph promises from rank 0" in pool.read("err")
    assert "the graph does not fit, so ranks no longer wait for their inputs" in pool.read("err")


# Placing and moving them

def test_static_deals_the_ranks_round_the_hosts(head, grid):
    def hosts_if_all_came_in_time():
        job = Job(head, 40, "true", mpi_balance="static")
        job.succeed()
        hosts = [birth.host for birth in sorted(job.births())]
        return set(hosts[:4]) == set(grid) and hosts

    hosts = wait_until(hosts_if_all_came_in_time, "a job whose first ranks are on all hosts")
    assert hosts == hosts[:4] * 10


def test_with_two_levels_ranks_wait_at_their_site_and_not_on_a_host(pool):
    job = Job(pool.start(NUM_CPUS=2), 30, AWAIT_GATE, mpi_levels=2)
    job.wait_for_tree("2 running, 0 blocked, 0 waiting")
    pool.open_gate()
    job.succeed()
    assert job.lives() == Counter(range(30))


def test_each_policy_moves_work_off_slow_hosts_and_sites(head, grid):
    """A slow host ends no rank until all that it has not begun have run elsewhere."""
    for policy, levels, (slow, turns) in itertools.product(
            ["steal", "on-demand", "predictive"], [2, 3], [("north2", 2), ("north*", 4)]):
        (head.work / "gate").unlink(missing_ok=True)
        job = Job(head, 60, f"case $HOST in {slow}) {AWAIT_GATE};; esac; echo {RANK}",
                  mpi_balance=policy, mpi_levels=levels)
        print(policy, levels, slow)
        job.wait_for_lines("out", 60 - turns)
        head.open_gate()
        assert sorted(map(int, job.succeed())) == list(range(60))
        assert job.lives() == Counter(range(60))


@pytest.mark.parametrize("policy", ["steal", "predictive"])
def test_a_rank_that_moves_takes_its_messages_along(head, add_host, actor, policy):
    add_host("fast", SITE="north")
    add_host("slow", SITE="south")
    job = Job.acting(head, actor, 21, f"""
        0 send 1-20 100000
        0 send 1-20 10
        1-20 sh [ $HOST = fast ] || {AWAIT_GATE}
        1-20 recv 0
        1-20 recv 0
        1-20 sh echo {RANK}""", mpi_balance=policy)
    job.wait_for_lines("out", 19)
    head.open_gate()
    assert sorted(map(int, job.succeed())) == list(range(1, 21))


# Flow control

def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10


def test_messages_that_wait_take_little_of_the_managers_memory(head, add_host, actor):
    """They wait on disk for a rank that is busy. A host that takes none holds the sender."""
    hosts = {name: add_host(name, SITE=name) for name in ("one", "two")}
    job = Job.acting(head, actor, 2, "\n".join([
        "0 sh until [ -e go ]; do sleep 0.02; done", *["0 send 1 1048576"] * 150, "0 sh echo sent",
        f"1 sh {AWAIT_GATE}", *["1 recv 0"] * 150]))
    job.wait_for_lines("births", 2)
    sender, receiver = sorted(job.births())
    pids = wait_until(lambda: len(found := job.managers()) == 5 and found.values(), "all managers")
    if any(b"libasan" in Path(f"/proc/{pid}/maps").read_bytes() for pid in pids):
        pytest.skip("the address sanitizer keeps freed memory")
    with frozen(hosts[receiver.host]):
        head.write("go", "")
        wait_until_still(sender.pid)
        assert not job.lines("out")
    job.wait_for_lines("out", 1)
    assert max(map(peak_mib, pids)) < 75
    head.open_gate()
    job.succeed()


def wait_until_still(pid):
    """Until a process that has begun to write sleeps, and has written nothing between two looks."""
    def look():
        looks.append(Path(f"/proc/{pid}/io").read_text() + Path(f"/proc/{pid}/stat").read_text())
        has_child = Path(f"/proc/{pid}/task/{pid}/children").read_text()
        return not has_child and len(looks) > 10 and len(set(looks[-5:])) == 1

    looks = []
    wait_until(look, "the sender to be held")


# Jobs that cannot go on

def test_a_deadlock_says_who_waits_for_whom(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 5, """
        0 recv 1
        1 recv 0
        2 recv 4
        3 recv-any""")
    assert job.fail() == (
        "deadlock: rank 0 waits in MPI_Recv for rank 1 (tag 5); "
        "rank 1 waits in MPI_Recv for rank 0 (tag 5); "
        "rank 2 waits in MPI_Recv for rank 4 (tag 5), which has finished; "
        "rank 3 waits in MPI_Recv for any rank (tag 5)")
    assert not list(pool.work.glob("*rescue*"))


def test_a_deadlock_between_sites_is_found_but_not_while_a_rank_works(head, grid, actor):
    job = Job.acting(head, actor, 12, f"11 sh {AWAIT_GATE}\n0-10 barrier")
    job.wait_for_lines("births", 12)
    job.wait_for_tree("1 running")
    head.open_gate()
    assert re.match(r"deadlock: rank 0 waits in MPI_Barrier for rank 11, which has finished; .*"
                    r"; \d more wait$", job.fail())


def test_too_many_blocked_ranks_end_the_job_with_their_call_and_no_retry(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=1), actor, 50, "0-49 barrier", mpi_max_blocked=10,
                     max_retries=3)
    assert re.match("10 ranks are blocked .* raise mpi_max_blocked: rank 0 waits in MPI_Barrier",
                    job.fail())
    assert len(job.births()) == 10


def test_an_unsupported_call_ends_the_job_with_no_retry(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 3, "1 spawn\n0-2 barrier", max_retries=3)
    assert job.fail() == ("rank 1 called MPI_Comm_spawn, which managed mode does not have; "
                          "run the program in native mode")
    assert job.lives()[1] == 1 and not list(pool.work.glob("*rescue*"))
