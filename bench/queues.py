"""The benchmarks of a deep queue: what it costs to fill, to keep, and to work beside."""

import contextlib
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from footprint import all_pids, cpu_seconds, memory_mb, processes
from measure import Pool, Setup, alternate, expect, report_figure, report_ratio, started_pool
from sweeps import SLOTS, time_one_job, time_sweep

BATCHES = 100
GLANCES = 21  # a command that takes milliseconds is timed as the median of so many

WAITING = """executable = /bin/true
arguments = --batch $(batch) $(item)
batch_name = part$(batch)
requirements = Memory > 100000000
{log}
queue item from items
"""


def depth(setup: Setup) -> int:
    return setup.scaled(1_000_000 // BATCHES) * BATCHES


def write_items(pool: Pool, count: int) -> None:
    (pool.work / "items").write_text(
        "".join(f"input-{number:06}.dat\n" for number in range(count // BATCHES)))


def expect_total(pool: Pool, command: str, count: int, state: str) -> None:
    totals = pool.run(command, "-totals")
    expect(f"totals with {count} {state} jobs", totals.count(f" {count} {state}"), 1)


def fill(pool: Pool, count: int, logged: bool = False) -> float:
    """With jobs that no machine suits. Each batch is one `xsubmit`."""
    write_items(pool, count)
    (pool.work / "waiting.sub").write_text(WAITING.format(log="log = deep.log" * logged))
    seconds = sum(pool.time("xsubmit", "-terse", f"batch={batch}", "waiting.sub")[0]
                  for batch in range(1, BATCHES + 1))
    expect_total(pool, "xqueue", count, "idle")
    if logged:
        expect("events", (pool.work / "deep.log").read_bytes().count(b"\n...\n"), count)
    return seconds


def time_bare_insert(setup: Setup, count: int) -> float:
    with started_pool(setup) as pool:
        write_items(pool, count)
        program = setup.build.resolve() / "bench/bare-insert"
        return pool.time(str(program), "floor.db", str(BATCHES), "items")[0]


def time_glance(pool: Pool, *command: str) -> float:
    return statistics.median(pool.time(*command)[0] for _ in range(GLANCES))


def time_summaries(setup: Setup, deep: Pool) -> list[float]:
    """Of an empty pool and of the deep one, in turn, so that a slow spell hits both."""
    with started_pool(setup, NUM_CPUS=SLOTS) as empty:
        pairs = [[pool.time("xqueue")[0] for pool in (empty, deep)] for _ in range(5 * GLANCES)]
    return [statistics.median(seconds) for seconds in zip(*pairs)]


def time_restart(pool: Pool, count: int) -> float:
    """Until the pool has counted its queue and has run a new job."""
    pool.run("xpool", "stop")
    (pool.work / "probe.sub").write_text("executable = /bin/true\nqueue\n")
    began = time.perf_counter()
    pool.run("xpool", "start")
    expect_total(pool, "xqueue", count, "idle")
    pool.run("xsubmit", "-wait", "probe.sub")
    return time.perf_counter() - began


def deep_queue(setup: Setup) -> None:
    """Submitting a million jobs, against a bare insert; their memory, summary and restart."""
    count = depth(setup)
    found: dict[str, list[float]] = defaultdict(list)

    def with_log() -> float:
        with started_pool(setup, NUM_CPUS=SLOTS) as pool:
            empty_mb = memory_mb(all_pids(pool))
            seconds = fill(pool, count, logged=True)
            found["bytes"].append((memory_mb(all_pids(pool)) - empty_mb) * 1e6 / count)
            expect("batches with a reason", pool.run("xqueue").count("no machine"), BATCHES)
            empty_s, deep_s = time_summaries(setup, pool)
            found["empty"].append(empty_s)
            found["summary"].append(deep_s)
            found["restart"].append(time_restart(pool, count))
            return seconds

    def without_log() -> float:
        with started_pool(setup, NUM_CPUS=SLOTS) as pool:
            return fill(pool, count)

    timings = alternate(setup, {"insert": lambda: time_bare_insert(setup, count),
                                "logged": with_log, "unlogged": without_log})
    for name, work, topic in ("logged", "", "submit"), ("unlogged", ", without a log", ""):
        report_ratio(setup, f"submitting {count:,} jobs in {BATCHES} batches{work}", timings[name],
                     "a bare SQLite insert, in C", timings["insert"], 3, per=(count, "job"),
                     topic=topic)
    report_figure(setup, "memory for an idle job", found["bytes"], "bytes", 200, topic="memory")
    report_ratio(setup, f"the queue's summary at {count:,} jobs", found["summary"],
                 "that of an empty queue", found["empty"], 2, topic="summary")
    report_ratio(setup, f"a restart with {count:,} jobs queued, until one more has run",
                 found["restart"], "submitting them", timings["logged"], 1)


@contextlib.contextmanager
def stalled_listing(pool: Pool) -> Iterator[None]:
    """Its output goes to a pipe that nobody reads."""
    with subprocess.Popen(["xqueue", "-long"], env=pool.env, stdout=subprocess.PIPE) as listing:
        assert listing.stdout
        listing.stdout.readline()
        yield
        listing.kill()


def time_jobs_during_listing(pool: Pool, count: int) -> list[float]:
    """Of jobs that run one after another, for as long as all of the queue is being listed."""
    path = pool.work / "listing"
    with path.open("w") as file, subprocess.Popen(
            ["xqueue", "-constraint", "JobBatchName isnt undefined", "-af", "Args"],
            env=pool.env, stdout=file) as listing:
        seconds = [time_one_job(pool)]
        while listing.poll() is None:
            seconds.append(time_one_job(pool))
    expect("jobs in the listing", len(set(path.read_text().splitlines())), count)
    return seconds


def report_listings(setup: Setup, pool: Pool, count: int) -> None:
    slowest = []

    def one_job() -> float:
        return statistics.median(time_one_job(pool) for _ in range(GLANCES))

    def beside_listing() -> float:
        seconds = time_jobs_during_listing(pool, count)
        slowest.append(max(seconds) * 1000)
        return statistics.median(seconds)

    def beside_stalled() -> float:
        with stalled_listing(pool):
            return one_job()

    before_mb = pool.peak_memory_mb()["schedd"]
    timings = alternate(setup, {"alone": one_job, "listed": beside_listing,
                                "stalled": beside_stalled})
    for name, work in (("listed", f"while {count:,} are being listed"),
                       ("stalled", "while a listing's reader has stopped")):
        report_ratio(setup, f"one job {work}", timings[name], "one job alone", timings["alone"],
                     None)
    report_figure(setup, "the slowest job during such a listing", slowest, "ms", None)
    report_figure(setup, "growth of the schedd's peak memory in those listings",
                  [pool.peak_memory_mb()["schedd"] - before_mb], "MB", None)


def report_lookups(setup: Setup, pool: Pool, count: int) -> None:
    middle = BATCHES // 2
    ways = {"the newest": ("-limit", "1"), "its id": (f"{middle}.0",),
            "its batch": ("-batch-name", f"part{middle}", "-limit", "1")}

    def timer(way: tuple[str, ...]) -> Callable[[], float]:
        command = "xhistory", *way, "-af", "ProcId"
        expect("jobs that are found", len(pool.run(*command).split()), 1)
        return lambda: time_glance(pool, *command)

    timings = alternate(setup, {name: timer(way) for name, way in ways.items()})
    for name in "its id", "its batch":
        report_ratio(setup, f"finding a job by {name} in a history of {count:,}", timings[name],
                     "finding the newest", timings["the newest"], None)


def crowded_queue(setup: Setup) -> None:
    """Sweeps, lookups and listings beside a million idle jobs and a million in the history."""
    count, jobs = depth(setup), setup.scaled(20_000)

    with started_pool(setup, NUM_CPUS=SLOTS) as deep:
        fill(deep, count)
        for command, source, state in ("xhold", "xqueue", "held"), ("xrm", "xhistory", "removed"):
            seconds = deep.time(command, "-all")[0]
            expect_total(deep, source, count, state)
            report_figure(setup, f"`{command}` of {count:,} jobs", [seconds], "s", None)
        report_lookups(setup, deep, count)
        fill(deep, count)
        with started_pool(setup, NUM_CPUS=SLOTS) as empty:
            timings = alternate(setup, {"empty": lambda: time_sweep(empty, jobs),
                                        "deep": lambda: time_sweep(deep, jobs)})
        report_ratio(setup, f"a sweep beside {count:,} idle jobs and {count:,} in the history",
                     timings["deep"], "the sweep on an empty pool", timings["empty"], 1.1,
                     per=(jobs, "job"))
        report_listings(setup, deep, count)


KINDS = {"classes": "request_disk = 1000 + $(item)", "users": "accounting_group_user = user$(item)"}
JOBS_A_KIND = 10


def schedd_seconds(pool: Pool, work: Callable[[], object]) -> float:
    pids = processes(pool)["schedd"]
    before = cpu_seconds(pids)
    work()
    return cpu_seconds(pids) - before


def cost_of_a_job(setup: Setup, line: str, kinds: int) -> float:
    with started_pool(setup, NUM_CPUS=SLOTS) as pool:
        (pool.work / "items").write_text("".join(f"{number}\n" for number in range(kinds)))
        (pool.work / "kinds.sub").write_text(
            f"executable = /bin/true\n{line}\nlog = kinds.log\nqueue {JOBS_A_KIND} from items\n")
        seconds = schedd_seconds(pool, lambda: pool.run("xsubmit", "-wait", "kinds.sub"))
        expect_total(pool, "xhistory", kinds * JOBS_A_KIND, "succeeded")
        return seconds / (kinds * JOBS_A_KIND)


def many_kinds(setup: Setup) -> None:
    """Whether a job costs the schedd more among 1,000 classes or users than among 100."""
    few = setup.scaled(100)
    for name, line in KINDS.items():
        timings = alternate(setup, {"few": lambda: cost_of_a_job(setup, line, few),
                                    "many": lambda: cost_of_a_job(setup, line, 10 * few)})
        report_ratio(setup, f"the schedd's CPU for a job among {10 * few:,} {name}",
                     timings["many"], f"among {few:,}", timings["few"], 1.5, per=(1, "job"))


def many_submits(setup: Setup) -> None:
    """Whether the last of 10,000 one-job submits cost more than the first, or their jobs to run."""
    tenth = setup.scaled(1000)
    last_tenths: dict[int, list[float]] = defaultdict(list)

    def cost_of_a_run(jobs: int) -> float:
        with started_pool(setup, NUM_CPUS=0) as pool:
            def run_all() -> None:
                pool.run("xconfig", "-set", f"NUM_CPUS={SLOTS}")
                pool.run("xwait", "one.log")

            (pool.work / "one.sub").write_text("executable = /bin/true\nlog = one.log\nqueue\n")
            submits = [pool.time("xsubmit", "one.sub")[0] for _ in range(jobs)]
            last_tenths[jobs].append(sum(submits[-tenth:]))
            seconds = schedd_seconds(pool, run_all)
            expect_total(pool, "xhistory", jobs, "succeeded")
            return seconds / jobs

    timings = alternate(setup, {"few": lambda: cost_of_a_run(tenth),
                                "many": lambda: cost_of_a_run(10 * tenth)})
    report_ratio(setup, f"the last tenth of {10 * tenth:,} one-job submits",
                 last_tenths[10 * tenth], "the first tenth", last_tenths[tenth], 1.5,
                 per=(tenth, "submit"))
    report_ratio(setup, "the schedd's CPU to run one of those jobs", timings["many"],
                 f"one of {tenth:,}", timings["few"], 1.5, per=(1, "job"))
