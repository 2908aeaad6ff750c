"""The benchmarks of workflows."""

import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path

from measure import (BenchmarkError, Pool, Setup, alternate, expect, report_figure, report_ratio,
                     started_pool)

Edge = tuple[list[str], list[str]]  # parents, and their children


def write_graph(pool: Pool, name: str, nodes: list[str], edges: Iterable[Edge]) -> None:
    """As NAME.dag, and as NAME.mk for make."""
    (pool.work / "true.sub").write_text("executable = /bin/true\nqueue\n")
    dag = [f"JOB {node} true.sub" for node in nodes]
    makefile = [f"all: {' '.join(nodes)}", f"{' '.join(nodes)}:\n\t@/bin/true"]
    for parents, children in edges:
        dag.append(f"PARENT {' '.join(parents)} CHILD {' '.join(children)}")
        makefile.append(f"{' '.join(children)}: {' '.join(parents)}")
    (pool.work / f"{name}.dag").write_text("\n".join(dag) + "\n")
    (pool.work / f"{name}.mk").write_text("\n".join(makefile) + "\n")


def run_workflow(pool: Pool, name: str, count: int) -> float:
    log = pool.work / f"{name}.dag.nodes.log"
    log.unlink(missing_ok=True)
    seconds = pool.time("xdag", "-wait", f"{name}.dag")[0]
    expect("jobs that succeeded", log.read_text().count("(return value 0)"), count)
    return seconds


def time_commits(folder: Path, count: int) -> float:
    """Each changes one row, as durably as the schedd's do."""
    database = sqlite3.connect(folder / "floor.db", isolation_level=None)
    database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
                           "PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS t (n INTEGER)")
    began = time.perf_counter()
    for number in range(count):
        database.execute("INSERT INTO t VALUES (?)", (number,))
    seconds = time.perf_counter() - began
    database.close()
    return seconds


def chain(setup: Setup) -> None:
    """What one edge of a workflow costs, against make and two durable commits."""
    nodes = [f"n{number}" for number in range(setup.scaled(2000))]
    print(f"  a chain of {len(nodes)} nodes, against: make -r, plus two SQLite commits a node")

    with started_pool(setup, NUM_CPUS=2) as pool:
        write_graph(pool, "chain", nodes, (([a], [b]) for a, b in zip(nodes, nodes[1:])))

        def floor() -> float:
            return (pool.time("make", "-r", "-f", "chain.mk")[0]
                    + time_commits(pool.work / "pool/spool", 2 * len(nodes)))

        timings = alternate(setup, {"floor": floor,
                                    "xpool": lambda: run_workflow(pool, "chain", len(nodes))})
    report_ratio(setup, f"a chain of {len(nodes):,} nodes", timings["xpool"],
                 "`make -r` and two commits", timings["floor"], 1.3,
                 per=(len(nodes), "node"), topic="chain")


def large_graph(setup: Setup) -> None:
    """How soon a large workflow starts its first job, against make -n, and what it takes."""
    count, width = max(setup.scaled(100_000), 2), 100
    nodes = [f"n{number}" for number in range(count)]
    print(f"  {count} nodes in rows of {width}, each below two others, against: make -r -n")

    def edges() -> Iterable[Edge]:
        yield [nodes[0]], nodes[1:width + 1]
        for number in range(width + 1, count):
            yield [nodes[number - width], nodes[number - width + 1]], [nodes[number]]

    bytes_a_node = []

    def first_job() -> float:
        with started_pool(setup, NUM_CPUS=2) as fresh:
            write_graph(fresh, "large", nodes, edges())
            text = (fresh.work / "large.dag").read_text()
            (fresh.work / "large.dag").write_text(text.replace("true.sub", "first.sub", 1))
            (fresh.work / "first.sub").write_text(
                "shell = date +%s.%N > began; sleep 1000\nqueue\n")
            began, empty_mb = fresh.work / "began", fresh.peak_memory_mb()["schedd"]
            submitted = time.time()
            fresh.run("xdag", "large.dag")
            while not began.exists() or not began.read_text():
                if time.time() > submitted + 600:
                    raise BenchmarkError("the first job does not start")
                time.sleep(0.01)
            bytes_a_node.append((fresh.peak_memory_mb()["schedd"] - empty_mb) * 1e6 / count)
            return float(began.read_text()) - submitted

    with started_pool(setup, NUM_CPUS=0) as pool:
        write_graph(pool, "large", nodes, edges())
        timings = alternate(setup, {
            "make": lambda: pool.time("make", "-r", "-n", "-f", "large.mk")[0], "xpool": first_job})
    report_ratio(setup, f"a workflow of {count:,} nodes, until its first job starts",
                 timings["xpool"], "`make -r -n`", timings["make"], 3)
    report_figure(setup, "the schedd's memory for one of those nodes", bytes_a_node, "bytes", 1000)


def many_to_many(setup: Setup) -> None:
    """What a million edges on one line cost, against 2,000 that have the same effect."""
    count = max(setup.scaled(1000), 2)
    parents, children = ([f"{side}{number}" for number in range(count)] for side in "pc")
    print(f"  {count} parents of {count} children, against: the same by way of one NOOP node")

    with started_pool(setup, NUM_CPUS=2) as pool:
        write_graph(pool, "dense", parents + children, [(parents, children)])
        write_graph(pool, "sparse", parents + children, [(parents, ["via"]), (["via"], children)])
        with (pool.work / "sparse.dag").open("a") as file:
            file.write("JOB via true.sub NOOP\n")
        timings = alternate(setup, {"sparse": lambda: run_workflow(pool, "sparse", 2 * count),
                                    "dense": lambda: run_workflow(pool, "dense", 2 * count)})
    report_ratio(setup, f"{count:,} parents of {count:,} children", timings["dense"],
                 "by way of one NOOP node", timings["sparse"], 1, per=(2 * count, "node"))
