"""A managed MPI job's trace and recorded graph show what its ranks did."""

import json
import subprocess
from collections import Counter

import pytest

from harness import LOOPBACK, wait_until
from managed import FARM, TASKGRAPH, Job, built, finished_lives, write_graph

# Two hosts' clocks agree to within half the round trips of the links between them.
SKEW_US = 20_000

farm = built(FARM / "farm.c")
taskgraph = built(TASKGRAPH / "taskgraph.c")


def edges_of(pool, name):
    """The bytes between each pair of ranks."""
    graph = json.loads(pool.read(name))
    ranks = {task["name"]: rank for rank, task in enumerate(graph["tasks"])}
    return {(ranks[edge["from"]], ranks[edge["to"]]): edge["bytes"] for edge in graph["edges"]}


def run_gauss(pool, taskgraph, **commands):
    """Return the events of its trace, if it has one."""
    expected = write_graph(pool, "gauss", "gauss", 6, "--cost", 0.02, "--spread", 0.5)
    job = Job(pool, 20, f"exec {taskgraph} -sleep gauss.work", **commands)
    assert sorted(job.succeed()) == expected
    return "mpi_trace" in commands and json.loads(pool.read("trace"))


def calls_of(events, name):
    """Each such event, by the rank in whose life it lies, and its peer."""
    return {(rank, event["args"].get("peer")): event
            for rank, life in finished_lives(events) for event in events
            if event["name"] == name and event["tid"] == life["tid"]
            and life["ts"] <= event["ts"] <= life["ts"] + life["dur"]}


def check_messages(pool, events):
    """Each edge of the graph is a send, and then a receive. Return the pairs of events."""
    edges = edges_of(pool, "gauss.json")
    sends, receives = calls_of(events, "send"), calls_of(events, "receive")
    assert len(sends) == len(receives) == len(edges)
    pairs = [(sends[tail, head], receives[head, tail]) for tail, head in edges]
    for (send, receive), size in zip(pairs, edges.values()):
        assert (send["args"]["bytes"], send["args"]["tag"]) == (size, 1)
        assert (receive["args"]["bytes"], receive["args"]["tag"]) == (size, 1)
        assert send["ts"] <= receive["ts"] + (0 if send["pid"] == receive["pid"] else SKEW_US)
    return pairs


def test_each_level_of_the_trace_adds_to_the_one_before(head, grid, taskgraph):
    for level, categories in ("off", {"rank"}), ("ranks", {"rank", "mpi"}), (
            "all", {"rank", "mpi", "manager"}):
        events = run_gauss(head, taskgraph, mpi_trace="trace", mpi_monitor=level)
        assert {event.get("cat") for event in events} - {None, "wait"} == categories
        assert Counter(rank for rank, _ in finished_lives(events)) == Counter(range(20))
        hosts = {event["args"]["name"] for event in events if event["name"] == "process_name"}
        assert hosts and hosts <= {f"{name} ({name[:-1]})" for name in grid}
        if level != "off":
            check_messages(head, events)
            assert len(calls_of(events, "init")) == len(calls_of(events, "finalize")) == 20


def shifted_clock(seconds):
    """What runs a command as if its host had been up for so much longer."""
    words = ["unshare", "--time", "--boottime", str(seconds), "--monotonic", str(seconds)]
    if subprocess.run([*words, "true"], capture_output=True).returncode != 0:
        pytest.skip("this machine lacks time namespaces, or keeps them for root")
    return words


def test_the_trace_corrects_the_clocks_of_hosts(head, make_pool, taskgraph):
    for name, site, days in ("one", "north", 1), ("two", "north", 30), ("three", "south", 9):
        host = make_pool(name)
        host.prefix = shifted_clock(days * 86400)
        host.join(head.invite(), MACHINE_NAME=name, SITE=site, NUM_CPUS=1,
                  NETWORK_INTERFACE=LOOPBACK, FILESYSTEM_DOMAIN="chief")

    def check_a_run():
        events = run_gauss(head, taskgraph, mpi_trace="trace", mpi_balance="static")
        assert max(event.get("ts", 0) for event in events) < 3600e6
        return {send["pid"] for send, receive in check_messages(head, events)
                if send["pid"] != receive["pid"]}

    wait_until(lambda: len(check_a_run()) == 3, "a run in which each host sends to another")


def test_a_recorded_graph_has_the_runs_messages_and_guides_the_next(pool, taskgraph):
    run_gauss(pool.start(NUM_CPUS=2), taskgraph, mpi_record_graph="seen.json")
    assert edges_of(pool, "seen.json") == edges_of(pool, "gauss.json")
    planned, seen = (json.loads(pool.read(name))["tasks"] for name in ("gauss.json", "seen.json"))
    assert all(took["cost"] >= slept["cost"] for slept, took in zip(planned, seen, strict=True))

    done = pool.run("xmpiexec", "-managed", "-graph", "seen.json", "-trace", "trace",
                    taskgraph, "-sleep", "gauss.work")
    assert sorted(done.stdout.splitlines()) == sorted(pool.read("out").splitlines())
    events = json.loads(pool.read("trace"))
    starts = calls_of(events, "init")
    assert all(send["ts"] <= starts[peer, None]["ts"]
               for (_, peer), send in calls_of(events, "send").items())


def test_a_recorded_graph_leaves_out_the_answers_to_a_master(pool, farm):
    pool.start(NUM_CPUS=2)
    for options in ("-n", 9, "-record-graph"), ("-graph",):
        done = pool.run("xmpiexec", "-managed", *options, "seen.json", farm, 1000)
        assert done.stdout == "8 workers found 168 primes below 1000.\n"
        assert "does not fit" not in done.stderr
    assert set(edges_of(pool, "seen.json")) == {(0, worker) for worker in range(1, 9)}
