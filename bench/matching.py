"""The benchmarks of the matcher and the negotiator, without their daemon. Times are of the CPU."""

import contextlib
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pool_ads
from measure import BenchmarkError, Pool, Setup, alternate, expect, report_figure, report_ratio
from peers import UNPACKED

SAMPLE = 1000  # machines, and classes


@dataclass
class Outcome:
    seconds: float
    count: int
    checksum: float


@dataclass
class Bench:
    """A folder with the files of ads, where bench/matcher.c and its rival run."""

    pool: Pool
    matcher: str

    def run(self, command: list[str], machines: int, classes: int, *more: int) -> Outcome:
        seconds, count, checksum = self.pool.run(*command, "machines", str(machines), "classes",
                                                 *map(str, (classes, *more))).split()
        return Outcome(float(seconds), int(count), float(checksum))

    def ours(self, work: str, machines: int, classes: int, *more: int) -> Outcome:
        return self.run([self.matcher, work], machines, classes, *more)

    def rival(self) -> tuple[str, list[str]]:
        """The name and the command of what matches pairs the slow way."""
        if not (prefix := find_libclassad()):
            return "xpool's plain evaluator, for want of libclassad", [self.matcher, "plain-pairs"]
        self.pool.run("g++", "-std=c++20", "-O2", f"-I{prefix}/include", "-o", "rival",
                      str(Path(__file__).resolve().with_name("libclassad_pairs.cpp")),
                      f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lclassad")
        return "libclassad", ["./rival"]


def find_libclassad() -> Path | None:
    """Where scripts/install-peers puts it, or else the system's. It takes g++ to use it."""
    prefixes = UNPACKED / "libclassad", os.environ.get("CONDA_PREFIX"), "/usr/local", "/usr"
    return next((Path(prefix).resolve() for prefix in prefixes if prefix and shutil.which("g++")
                 and Path(prefix, "include/classad/classad_distribution.h").exists()), None)


@contextlib.contextmanager
def bench_of(setup: Setup, machines: int, classes: int) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="bench-", dir=setup.folder) as name:
        for file_name, ads in (("machines", pool_ads.machines(machines)),
                               ("classes", pool_ads.job_classes(classes))):
            with Path(name, file_name).open("w") as file:
                file.writelines(f"{ad}\n" for ad in ads)
        matcher = setup.build.resolve() / "bench/matcher"
        yield Bench(Pool(Path(name), dict(os.environ)), str(matcher))


def seconds_if_like(outcome: Outcome, model: Outcome) -> float:
    if outcome.count != model.count or not math.isclose(outcome.checksum, model.checksum):
        raise BenchmarkError(f"expected a result like {model}, but found {outcome}")
    return outcome.seconds


def match_pairs(setup: Setup) -> None:
    """What it costs to match and rank a pair of ads, against libclassad."""
    side = max(setup.scaled(SAMPLE), 30)
    with bench_of(setup, side, side) as bench:
        name, rival = bench.rival()
        model = bench.ours("plain-pairs", side, side)
        print(f"  {side * side:,} distinct pairs, of which {model.count / side**2:.0%} match")
        timings = alternate(setup, {
            "xpool": lambda: seconds_if_like(bench.ours("pairs", side, side), model),
            name: lambda: seconds_if_like(bench.run(rival, side, side), model)})
    report_ratio(setup, "match and rank one pair of ads", timings["xpool"], name, timings[name],
                 0.1 if name == "libclassad" else None, per=(side * side, "pair"))


def place_jobs(setup: Setup) -> None:
    """How long the negotiator takes to place a large queue, against libclassad on every pair."""
    machines, classes = max(setup.scaled(100_000), 1000), max(setup.scaled(1000), 10)
    sizes = machines, classes, max(classes // 10, 1), machines // classes
    jobs = classes * (machines // classes)
    with bench_of(setup, machines, classes) as bench:
        name, rival = bench.rival()
        sample = bench.ours("plain-pairs", SAMPLE, classes)
        model = bench.ours("check", *sizes)
        expect("jobs placed", model.count, jobs)
        timings = alternate(setup, {
            "xpool": lambda: seconds_if_like(bench.ours("place", *sizes), model),
            name: lambda: seconds_if_like(bench.run(rival, SAMPLE, classes), sample)
            * machines / SAMPLE,
            "intake": lambda: bench.ours("intake", *sizes).seconds})
    report_ratio(setup, f"place {jobs:,} jobs of {classes:,} classes on {machines:,} machines",
                 timings["xpool"], f"{name} on every pair", timings[name],
                 0.01 if name == "libclassad" else None)
    report_figure(setup, "take in one of those machines beforehand",
                  [1e6 * seconds / machines for seconds in timings["intake"]], "µs", None)


def many_wishes(setup: Setup) -> None:
    """Whether a job costs the negotiator more among 1,000 users or classes than among 100."""
    few = max(setup.scaled(100), 2)
    jobs, machines = 200 * few, 100 * few

    def place(work: str, classes: int, users: int) -> float:
        outcome = bench.ours(work, machines, classes, users, jobs // classes)
        expect("jobs placed", outcome.count, jobs)
        return outcome.seconds / jobs

    def refill(users: int) -> float:
        """Each has more jobs than the pool can hold."""
        outcome = bench.ours("refill", machines // 10, users, users, jobs)
        return outcome.seconds / outcome.count

    costs: dict[str, Callable[[int], float]] = {
        "users": lambda count: place("place", count, count),
        "classes of one user": lambda count: place("place", count, 1),
        "users who come one by one": lambda count: place("place-singly", count, count),
        "users who wait at a full pool": refill}
    with bench_of(setup, machines, 10 * few) as bench:
        for kind, cost in costs.items():
            timings = alternate(setup, {"few": lambda: cost(few), "many": lambda: cost(10 * few)})
            report_ratio(setup, f"the negotiator's CPU for a job among {10 * few:,} {kind}",
                         timings["many"], f"among {few:,}", timings["few"], 3, per=(1, "job"))
