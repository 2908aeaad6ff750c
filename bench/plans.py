"""The benchmarks of the planner: how short its plans are, and how fast it makes them."""

import json
import os
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from measure import Pool, Setup, alternate, expect, report_figure, report_ratio
from sweeps import XARGS, time_xargs

SEEDED_GRAPHS = 500
# Each with the mean number of a task's parents, and the form of its cost.
LARGE_GRAPHS = {"with speeds": ("3", "speeds"), "with a time for each machine": ("3", "times"),
                "with 20 parents each": ("20", "speeds")}
AIMS = {"heft": 1, "best": 10}


@contextmanager
def workplace(setup: Setup) -> Iterator[Pool]:
    """No pool is started: a graph that lists its machines needs none."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=setup.folder) as name:
        work, build = Path(name).resolve(), setup.build.resolve()
        path = os.pathsep.join([str(build / "bin"), str(build / "bench"), os.environ["PATH"]])
        yield Pool(work, {**os.environ, "XPOOL_DIR": str(work / "pool"), "PATH": path})


def plan_lengths(setup: Setup) -> None:
    """Each algorithm's makespan over HEFT's, on the seeded graphs. No clock has a say in it."""
    count = min(setup.scaled(SEEDED_GRAPHS), SEEDED_GRAPHS)
    with workplace(setup) as pool:
        lines = pool.run("seeded-plans", "lengths", "0", str(count)).splitlines()
    graphs = [json.loads(line) for line in lines]
    expect("graphs", len(graphs), count)

    def ratios(algorithm: str, key: str = "", value: object = None) -> list[float]:
        return [each[algorithm] / each["heft"] for each in graphs if each.get(key) == value]

    for key in "family", "ccr", "machines":
        for value in sorted({each[key] for each in graphs}):
            means = ", ".join(f"{name} {statistics.mean(ratios(name, key, value)):.3f}"
                              for name in ("round-robin", "list", "pch", "best"))
            print(f"  {key} {value}: {means}")
    work = f"`best` over HEFT on {count} graphs"
    report_figure(setup, f"{work}: the mean", [statistics.mean(ratios("best"))], "", 0.93)
    report_figure(setup, f"{work}: the worst", [max(ratios("best"))], "", 1)


def time_xplan(pool: Pool, algorithm: str, tasks: int) -> float:
    seconds, output = pool.time("xplan", "-json", "-algorithm", algorithm, "graph.json")
    expect("planned tasks", len(json.loads(output)["tasks"]), tasks)
    return seconds


def plan_speed(setup: Setup) -> None:
    """How long xplan takes for a large layered graph, from JSON to JSON, against bare jobs."""
    tasks, jobs = setup.scaled(10_000), setup.scaled(2000)
    for kind, shape in LARGE_GRAPHS.items():
        with workplace(setup) as pool:
            graph = pool.run("seeded-plans", "graph", "8", str(tasks), "100", *shape)
            (pool.work / "graph.json").write_text(graph)
            timings = alternate(setup, {
                "xargs": partial(time_xargs, pool, jobs),
                **{name: partial(time_xplan, pool, name, tasks) for name in AIMS}})
        for name, aim in AIMS.items():
            report_ratio(setup, f"`{name}` plans {tasks:,} tasks {kind} on 100 machines",
                         timings[name], f"{jobs:,} jobs of {XARGS}", timings["xargs"], aim)
