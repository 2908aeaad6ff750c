"""The benchmarks of jobs that do nothing, so that only their overhead is left."""

import statistics
from collections import Counter
from pathlib import Path

from measure import Pool, Setup, alternate, expect, report_ratio, started_pool

SLOTS = 2
XARGS = f"`xargs -P{SLOTS}`"


def time_xargs(pool: Pool, count: int) -> float:
    return pool.time("sh", "-c", f"seq {count} | xargs -n1 -P{SLOTS} /bin/true")[0]


def verify_jobs_ran(pool: Pool, cluster: str, log: Path, count: int) -> None:
    history = pool.run("xhistory", cluster, "-af", "JobStatus", "ExitCode", "NumJobStarts")
    expect("jobs that ran once and succeeded", history.splitlines().count("4 0 1"), count)
    events = Counter(line[:5] for line in log.read_text().splitlines())
    for code in "000", "001", "005":
        expect(f"events {code} in the log", events[f"{code} ("], count)


def write_sweep(pool: Pool, count: int) -> Path:
    """As true.sub. Returns its event log, which is not there yet."""
    log = pool.work / "true.log"
    log.unlink(missing_ok=True)
    (pool.work / "true.sub").write_text(f"executable = /bin/true\nlog = {log}\nqueue {count}\n")
    return log


def time_sweep(pool: Pool, count: int) -> float:
    log = write_sweep(pool, count)
    seconds, ids = pool.time("xsubmit", "-terse", "-wait", "true.sub")
    verify_jobs_ran(pool, ids.partition(".")[0], log, count)
    return seconds


def short_jobs(setup: Setup) -> None:
    """What a durable, matched, logged job costs, against a bare fork and exec."""
    count = setup.scaled(100_000)
    with started_pool(setup, NUM_CPUS=SLOTS) as pool:
        timings = alternate(setup, {"xargs": lambda: time_xargs(pool, count),
                                    "xpool": lambda: time_sweep(pool, count)})
    report_ratio(setup, f"a sweep of {count:,} jobs on {SLOTS} slots", timings["xpool"],
                 XARGS, timings["xargs"], 1.3, per=(count, "job"), topic="sweep")


def time_one_job(pool: Pool) -> float:
    log = write_sweep(pool, 1)
    submitting, ids = pool.time("xsubmit", "-terse", "true.sub")
    cluster = ids.partition(".")[0]
    waiting = pool.time("xwait", cluster)[0]
    verify_jobs_ran(pool, cluster, log, 1)
    return submitting + waiting


def one_job(setup: Setup) -> None:
    """How long one job takes on an idle pool, against one job of a run of xargs."""
    turns, count = setup.scaled(100), setup.scaled(2000)
    print(f"  a run is the median of {turns} jobs, against one of {count} in xargs")
    with started_pool(setup, NUM_CPUS=SLOTS) as pool:
        timings = alternate(setup, {
            "xargs": lambda: time_xargs(pool, count) / count,
            "xpool": lambda: statistics.median(time_one_job(pool) for _ in range(turns))})
    report_ratio(setup, "one job on an idle pool, `xsubmit` then `xwait`", timings["xpool"],
                 f"one job of {XARGS}", timings["xargs"], 15, topic="one job")
