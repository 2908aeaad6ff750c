"""A managed MPI job runs its ranks where the planner says, and a lost host's at their backups."""

import json
import signal
from collections import Counter

import pytest

from harness import wait_until
from managed import AWAIT_GATE, TASKGRAPH, Job, built, write_graph

HOSTS = "ash", "elm", "oak"

taskgraph = built(TASKGRAPH / "taskgraph.c")


@pytest.fixture
def grove(head, add_host):
    """Three hosts of one site, with a processor each."""
    return {name: add_host(name, NUM_CPUS=1) for name in HOSTS}


def write_tasks(pool, costs, **rest):
    tasks = [{"name": f"t{rank}", "cost": cost} for rank, cost in enumerate(costs)]
    pool.write("graph.json", json.dumps({"tasks": tasks, **rest}))
    return "graph.json"


def hosts_by_rank(job):
    """Where each was last created."""
    return [host for _, host in sorted({birth.rank: birth.host for birth in job.births()}.items())]


def test_ranks_stay_on_their_planned_hosts_though_others_are_idle(head, grove):
    homes = ["oak"] * 7 + ["elm"]
    costs = [{name: 0.1 if name == home else 9 for name in HOSTS} for home in homes]
    job = Job(head, len(homes), "sleep 0.1", mpi_graph=write_tasks(head, costs))
    job.succeed()
    assert hosts_by_rank(job) == homes


def test_failure_rates_keep_primaries_on_the_most_reliable_host(head, grove):
    machines = [{"name": name, "failure_rate": 0.001 if name == "elm" else 0.1} for name in HOSTS]
    graph = write_tasks(head, [0.01] * 6, machines=machines)
    ran = head.run("xmpiexec", "-managed", "-graph", graph, "-backups",
                   "-append", "environment=HOST=$$(Machine)", "sh", "-c", "echo $HOST")
    assert ran.stdout.split() == ["elm"] * 6


def run_graph(pool, graph, *options):
    """Returns how many ranks ran on each host, and stderr."""
    ran = pool.run("xmpiexec", "-managed", "-graph", graph, "-balance", "static", *options,
                   "-append", "environment=HOST=$$(Machine)", "sh", "-c", "echo $HOST")
    return Counter(ran.stdout.split()), ran.stderr


def test_a_cost_may_name_a_slot_for_its_host(head, grove):
    hosts, said = run_graph(head, write_tasks(head, [{"slot1@oak": 1, "Slot1@ELM": 20}] * 6))
    assert hosts == {"oak": 6} and "none of the job's hosts" not in said


def test_a_host_has_the_speed_that_it_states_unless_the_graph_lists_it(head, add_host):
    add_host("fast", Speed=2.5, STARTD_ATTRS="Speed")
    add_host("plain")
    assert run_graph(head, write_tasks(head, [1] * 7))[0] == {"fast": 5, "plain": 2}
    listed = write_tasks(head, [1] * 6, machines=[{"name": "fast", "speed": 0.5}])
    assert run_graph(head, listed)[0] == {"fast": 2, "plain": 4}


@pytest.mark.parametrize("rest, used", [
    ({}, 3), ({"bandwidth": 1}, 1), ({"machines": [{"name": name} for name in HOSTS]}, 1)])
def test_a_graph_for_the_pool_needs_no_bandwidth_to_be_spread(head, grove, rest, used):
    edges = [{"from": "t0", "to": f"t{rank}", "bytes": 1000} for rank in range(1, 7)]
    assert len(run_graph(head, write_tasks(head, [1] * 7, edges=edges, **rest))[0]) == used


def test_a_graph_for_other_machines_is_named_and_runs(head, grove):
    hosts, said = run_graph(head, write_tasks(head, [1, {"ash": 1}, {"p1": 1, "p2": 1}]))
    assert len(hosts) == 3 and "task \"t2\" names none of the job's hosts" in said
    hosts, said = run_graph(head, write_tasks(head, [1] * 3, machines=[{"name": "p1"}]))
    assert len(hosts) == 3 and "the graph lists none of the job's hosts" in said


@pytest.mark.parametrize("options", [[], ["-backups"]])
def test_a_deadline_that_cannot_be_met_is_named(pool, options):
    pool.start(NUM_CPUS=2).write("graph.json", json.dumps(
        {"tasks": [{"name": "a", "cost": 1}, {"name": "b", "cost": 2, "deadline": 1}]}))
    assert 'task "b" cannot meet its deadline of 1' in run_graph(pool, "graph.json", *options)[1]


def start_with_backups(head):
    """Each host has four primaries, whose backups are on the next host but for one."""
    plan = [(HOSTS[rank % 3], HOSTS[(rank + 1 + (rank < 3)) % 3]) for rank in range(12)]
    costs = [{primary: 1, backup: 30} for primary, backup in plan]
    job = Job(head, len(plan), AWAIT_GATE, mpi_graph=write_tasks(head, costs), mpi_backups="true",
              mpi_trace="trace")
    job.wait_for_lines("births", 3)
    return job, plan


def leader_of(job):
    return next(host for level, host in job.managers() if level == "site")


@pytest.mark.parametrize("leads", [False, True])
@pytest.mark.parametrize("blow", ["kill", "stop"])
def test_the_ranks_of_a_lost_host_run_as_their_backups(head, grove, blow, leads):
    job, plan = start_with_backups(head)
    leader = leader_of(job)
    lost = next(name for name in HOSTS if (name == leader) == leads)
    if blow == "kill":
        grove[lost].signal_all(signal.SIGSTOP)
        grove[lost].signal_all(signal.SIGKILL)
    else:
        grove[lost].stop()
    wait_until(lambda: f"ranks of {lost} start as their planned backups" in head.read("err"))
    head.open_gate()
    job.succeed()
    assert hosts_by_rank(job) == [backup if home == lost else home for home, backup in plan]
    traced = {event["name"] for event in job.trace_so_far() if event.get("cat") == "backup"}
    assert traced == {f"backup of rank {rank}" for rank in range(12) if plan[rank][0] == lost}


def test_a_second_loss_falls_back_on_plain_recovery(head, grove):
    job, _ = start_with_backups(head)
    leader = leader_of(job)
    for name, news in zip(sorted(set(HOSTS) - {leader}), ["planned backups", "is gone too"]):
        grove[name].signal_all(signal.SIGKILL)
        wait_until(lambda: news in head.read("err"), news)
    head.open_gate()
    job.succeed()
    assert hosts_by_rank(job) == [leader] * 12


def test_backups_are_given_the_messages_of_ranks_that_finished_on_the_lost_host(
        head, grove, taskgraph):
    expected = write_graph(head, "gauss", "gauss", 8, "--cost", 0.1)
    job = Job(head, len(expected), f'[ "$OMPI_COMM_WORLD_RANK" -lt 15 ] || {{ {AWAIT_GATE}; }}\n'
              f"exec {taskgraph} -sleep gauss.work", mpi_graph="gauss.json", mpi_backups="true")
    lost = wait_until(lambda: [birth.host for birth in job.births() if birth.rank >= 15])[0]
    grove[lost].signal_all(signal.SIGKILL)
    wait_until(lambda: "planned backups" in head.read("err"), "the backups to start")
    head.open_gate()
    assert sorted(job.succeed()) == expected


def test_a_job_on_one_host_says_that_it_has_no_backups(pool):
    pool.start(NUM_CPUS=2, MACHINE_NAME="here")
    ran = pool.run("xmpiexec", "-managed", "-graph", write_tasks(pool, [1, 1]), "-backups", "true")
    assert "the job has no backups, as all its slots are on here" in ran.stderr


def test_a_small_job_with_backups_takes_slots_on_two_hosts(head, add_host):
    add_host("large", NUM_CPUS=8)
    add_host("small", NUM_CPUS=1)
    graph = write_tasks(head, [1, 1, 1])
    ran = head.run("xmpiexec", "-managed", "-graph", graph, "-backups", "true")
    assert "no backups" not in ran.stderr
