"""The example that acts out a task graph is a correct MPI program."""

import json
import sys

import pytest

from harness import SOURCE_DIR
from parallel import compile_program, needs

EXAMPLE = SOURCE_DIR / "share/examples/taskgraph"


def workload(pool, *words, **options):
    return pool.run(sys.executable, EXAMPLE / "workload.py", *words, **options)


def test_under_mpirun_each_rank_prints_the_expected_checksum(pool):
    needs("mpirun")
    program = compile_program("mpicc", EXAMPLE / "taskgraph.c", pool.work)
    pool.write("graph", workload(pool, "gauss", 3, "--bytes", 20000, "--spread", 0.5).stdout)
    pool.write("work", workload(pool, "write", "graph").stdout)
    expected = workload(pool, "expect", "graph").stdout.splitlines()
    assert len({line.split()[-1] for line in expected}) == 5
    for options in [], ["-sleep", "-any-source", "-ledger", "ledger"]:
        done = pool.run("mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
                        "--mca", "btl", "self,vader", "-n", 5, program, *options, "work")
        assert sorted(done.stdout.splitlines()) == expected
    assert sorted(line.split()[:2] for line in pool.read("ledger").splitlines()) == [
        [word, str(rank)] for word in ("end", "start") for rank in range(5)]


@pytest.mark.parametrize("shape, tasks, edges", [
    ("gauss", 14, 19), ("fork-join", 7, 10), ("independent", 5, 0)])
def test_a_seed_fixes_a_graph(pool, shape, tasks, edges):
    first, again, other = (
        json.loads(workload(pool, shape, 5, "--spread", 1, "--seed", seed).stdout)
        for seed in (1, 1, 2))
    assert (len(first["tasks"]), len(first["edges"])) == (tasks, edges)
    assert first == again != other


@pytest.mark.parametrize("to, fault", [
    ("a", "the edges make a cycle: a -> a"), ("b", "'b' is missing")])
def test_a_bad_graph_gives_no_workload(pool, to, fault):
    pool.write("graph", json.dumps({"tasks": [{"name": "a", "cost": 1}],
                                    "edges": [{"from": "a", "to": to}]}))
    assert workload(pool, "write", "graph", status=1).stderr == f"graph: {fault}\n"
