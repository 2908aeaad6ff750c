"""What benchmarks share: a pool to measure, and a fair way to compare two timings."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PATIENCE_S = 300


class BenchmarkError(Exception):
    """The measurement would mean nothing."""


class Skipped(Exception):
    """The benchmark cannot run here, for this reason."""


Timings = dict[str, list[float]]  # the seconds of each run, by what was timed


@dataclass
class Result:
    """A row of the table. Each list has a value for each run."""

    work: str
    figures: list[float]  # what the aim is about: xpool over its baseline, or else in the unit
    at_most: float | None  # the aim
    unit: str = ""
    ours: list[float] = field(default_factory=list)  # in seconds
    baseline_name: str = ""
    baseline: list[float] = field(default_factory=list)
    per: str = ""  # such as "job", if the times are those of one
    topic: str = ""  # what peers call the same work
    peer: str = ""  # the system that was measured, if not xpool
    size: str = ""  # of the peer's work


@dataclass
class Setup:
    build: Path
    folder: Path  # where pools and their jobs' files go
    runs: int
    scale: float
    results: list[Result] = field(default_factory=list)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass
class Pool:
    work: Path
    env: dict[str, str]
    prefix: Sequence[str] = field(default=(), kw_only=True)  # runs each command elsewhere

    def run(self, *command: str) -> str:
        """Run a command in the working directory, and return its output."""
        done = subprocess.run([*self.prefix, *command], cwd=self.work, env=self.env,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode != 0:
            raise BenchmarkError(f"{' '.join(command)} failed: {done.stderr.strip()}")
        return done.stdout

    def time(self, *command: str) -> tuple[float, str]:
        """The same, after the seconds that it took."""
        began = time.perf_counter()
        output = self.run(*command)
        return time.perf_counter() - began, output

    def peak_memory_mb(self) -> dict[str, float]:
        """The most that each of its running daemons has had resident."""
        peaks = {}
        for daemon in json.loads(self.run("xpool", "status", "-json")):
            status = Path(f"/proc/{daemon['pid']}/status").read_text()
            peaks[daemon["name"]] = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        return peaks


def file_system(folder: Path) -> str:
    return subprocess.check_output(["df", "--output=fstype", folder], text=True).split()[-1]


@contextlib.contextmanager
def started_pool(setup: Setup, token: str = "", prefix: Sequence[str] = (), /,
                 **settings: int | str) -> Iterator[Pool]:
    """With a token, it is a host that has joined another."""
    with tempfile.TemporaryDirectory(prefix="bench-", dir=setup.folder) as name:
        work = Path(name).resolve()
        path = f"{setup.build.resolve() / 'bin'}{os.pathsep}{os.environ['PATH']}"
        pool = Pool(work, {**os.environ, "XPOOL_DIR": str(work / "pool"), "PATH": path},
                    prefix=prefix)
        try:
            pool.run("xpool", *(["join", token] if token else ["start"]),
                     *(f"-set={key}={value}" for key, value in settings.items()))
            yield pool
        finally:
            pool.run("xpool", "stop")


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise BenchmarkError(f"the pool is not as it should be after {PATIENCE_S} s")
        time.sleep(0.05)


def expect(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise BenchmarkError(f"expected {expected} {what}, but found {found}")


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})"


def alternate(setup: Setup, timers: dict[str, Callable[[], float]], turns: int = 1) -> Timings:
    """Run timings in turn, so that a slow spell hits all, and several can share a baseline.

    A run's timing is the mean of that many turns.
    """
    timings: Timings = {name: [] for name in timers}
    for number in range(1, setup.runs + 1):
        seconds = [{name: timer() for name, timer in timers.items()} for _ in range(turns)]
        for name in timers:
            timings[name].append(statistics.mean(turn[name] for turn in seconds))
        times = ", ".join(f"{name} {values[-1]:.4g} s" for name, values in timings.items())
        print(f"  run {number}: {times}", flush=True)
    return timings


def report(setup: Setup, result: Result) -> None:
    setup.results.append(result)
    print(f"  {result.work}: {spread(result.figures)} {result.unit}".rstrip(), flush=True)


def report_ratio(setup: Setup, work: str, ours: list[float], baseline_name: str,
                 baseline: list[float], at_most: float | None, *,
                 per: tuple[int, str] = (1, ""), topic: str = "") -> None:
    """With per=(1000, "job"), both timings are of 1,000 jobs, and the row shows one job's time."""
    count, thing = per
    ratios = [mine / theirs for mine, theirs in zip(ours, baseline, strict=True)]
    report(setup, Result(work, ratios, at_most, "", [seconds / count for seconds in ours],
                         baseline_name, [seconds / count for seconds in baseline], thing, topic))


def report_figure(setup: Setup, work: str, figures: list[float], unit: str,
                  at_most: float | None, *, topic: str = "") -> None:
    report(setup, Result(work, figures, at_most, unit, topic=topic))
