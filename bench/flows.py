"""The benchmark of flows."""

from measure import Setup, alternate, expect, report_figure, report_ratio, started_pool
from sweeps import SLOTS, time_sweep

FLOW = """\
activity nothing(item) {{
    executable = /bin/true
}}
parfor item in 1 .. {count} {manner} {{
    run nothing(item)
}}
"""


def run_parfor(setup: Setup, count: int, manner: str = "") -> tuple[float, float]:
    """On a new pool. Returns the seconds, and the MB by which the schedd's peak memory grew."""
    with started_pool(setup, NUM_CPUS=SLOTS) as pool:
        (pool.work / "true.flow").write_text(FLOW.format(count=count, manner=manner))
        empty_mb = pool.peak_memory_mb()["schedd"]
        seconds = pool.time("xdag", "-wait", "true.flow")[0]
        grown_mb = pool.peak_memory_mb()["schedd"] - empty_mb
        log = (pool.work / "true.flow.nodes.log").read_text()
    expect("jobs that succeeded", log.count("(return value 0)"), count)
    return seconds, grown_mb


def parfor(setup: Setup) -> None:
    """What an activity of a parfor costs, against a job of a sweep, and the schedd's memory."""
    count = max(setup.scaled(100_000), 10)
    grown_mb = []

    def sweep() -> float:
        with started_pool(setup, NUM_CPUS=SLOTS) as pool:
            return time_sweep(pool, count)

    def flow() -> float:
        seconds, megabytes = run_parfor(setup, count)
        grown_mb.append(megabytes)
        return seconds

    timings = alternate(setup, {"sweep": sweep, "parfor": flow})
    report_ratio(setup, f"a `parfor` of {count:,} activities on {SLOTS} slots", timings["parfor"],
                 "the plain sweep", timings["sweep"], 1.5, per=(count, "job"))
    report_figure(setup, "growth of the schedd's peak memory in it", grown_mb, "MB", None)
    fewer = count // 5
    for manner in "", f"width {fewer}":
        work = f"the same with {fewer:,} activities" + (manner and f" and `{manner}`")
        report_figure(setup, work, [run_parfor(setup, fewer, manner)[1]], "MB", None)
