"""What a pool costs to start, and while it has nothing to do."""

import shutil
import time

from footprint import all_pids, cpu_seconds, memory_mb
from measure import Setup, alternate, expect, report_figure, report_ratio, started_pool

JOB = "executable = /bin/true\nlog = true.log\nqueue\n"


def pool_start(setup: Setup) -> None:
    """How long `xpool start` takes, against 300 jobs of xargs."""
    xargs = "seq 300 | xargs -n1 -P2 /bin/true"

    with started_pool(setup) as pool:
        def start(is_first: bool) -> float:
            pool.run("xpool", "stop")
            if is_first:
                shutil.rmtree(pool.env["XPOOL_DIR"])
            seconds = pool.time("xpool", "start")[0]
            expect("slots that take jobs", len(pool.run("xstatus", "-available", "-af", "Name")
                                               .split()), 1)
            return seconds

        timings = alternate(setup, {"xargs": lambda: pool.time("sh", "-c", xargs)[0],
                                    "first": lambda: start(True), "later": lambda: start(False)})
    for name, work in ("first", "the first `xpool start`"), ("later", "a later `xpool start`"):
        report_ratio(setup, work, timings[name], "300 jobs of `xargs -P2`", timings["xargs"], 1)


def idle_pool(setup: Setup) -> None:
    """The memory and CPU of all processes of a pool that has run a job, and has no more."""
    seconds = max(60 * setup.scale, 0.1)  # the startd samples its machine every 30

    with started_pool(setup) as pool:
        (pool.work / "true.sub").write_text(JOB)
        print(f"  before any job: {memory_mb(all_pids(pool)):.1f} MB")
        pool.run("xsubmit", "-wait", "true.sub")
        pids = all_pids(pool)
        time.sleep(min(seconds, 2))  # for the last of the job's work
        before = cpu_seconds(pids)
        time.sleep(seconds)
        used = cpu_seconds(pids) - before
        report_figure(setup, "an idle pool's memory", [memory_mb(pids)], "MB", 40)
        report_figure(setup, "an idle pool's CPU", [100 * used / seconds], "% of a core", 0.1)
