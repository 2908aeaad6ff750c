"""Runs xpool's benchmarks. Nothing else should be using the machine."""

import argparse
import os
import platform
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from measure import BenchmarkError, Pool, Setup, compare, expect, file_system, started_pool

BENCHMARKS: dict[str, Callable[[Setup], None]] = {}


def benchmark(function: Callable[[Setup], None]) -> Callable[[Setup], None]:
    BENCHMARKS[function.__name__] = function
    return function


def verify_jobs_ran(pool: Pool, cluster: str, log: Path, count: int) -> None:
    history = pool.run("xhistory", cluster, "-af", "JobStatus", "ExitCode", "NumJobStarts")
    expect("jobs that ran once and succeeded", history.splitlines().count("4 0 1"), count)
    events = Counter(line[:5] for line in log.read_text().splitlines())
    for code in "000", "001", "005":
        expect(f"events {code} in the log", events[f"{code} ("], count)


@benchmark
def short_jobs(setup: Setup) -> None:
    """What a durable, matched, logged job costs, against a bare fork and exec."""
    count, slots = setup.scaled(10_000), 2
    xargs = f"seq {count} | xargs -n1 -P{slots} /bin/true"
    print(f"  {count} jobs of /bin/true on {slots} slots, event log on, against: {xargs}")

    with started_pool(setup, NUM_CPUS=slots) as pool:
        log = pool.work / "true.log"
        (pool.work / "true.sub").write_text(f"executable = /bin/true\nlog = {log}\nqueue {count}\n")

        def sweep() -> float:
            log.unlink(missing_ok=True)
            seconds, ids = pool.time("xsubmit", "-terse", "-wait", "true.sub")
            verify_jobs_ran(pool, ids.partition(".")[0], log, count)
            return seconds

        compare(setup, sweep, lambda: pool.time("sh", "-c", xargs)[0], "xargs")


def read_arguments() -> tuple[Setup, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"any of: {', '.join(BENCHMARKS)} (default: all)")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--folder", type=Path, help="where to work (default: the build folder)")
    parser.add_argument("--runs", type=int, default=5, help="of each timing (default: 5)")
    parser.add_argument("--scale", type=float, default=1.0, help="of the sizes, for a quick trial")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if options.runs < 5:
        parser.error("a median needs at least 5 runs")
    setup = Setup(options.build, options.folder or options.build, options.runs, options.scale)
    if not setup.folder.is_dir():
        parser.error(f"{setup.folder} is not a folder")
    return setup, options.names or list(BENCHMARKS)


def main() -> None:
    setup, names = read_arguments()
    disk = file_system(setup.folder)
    if disk in ("tmpfs", "ramfs") and setup.scale >= 1:
        raise BenchmarkError(f"{setup.folder} is in memory, where a commit is free; use --folder")
    print(f"{len(os.sched_getaffinity(0))} cores, {platform.machine()}, "
          f"Linux {platform.release()}, {disk}, load average {os.getloadavg()[0]:.2f}")
    for name in names:
        print(f"\n{name}: {BENCHMARKS[name].__doc__}")
        BENCHMARKS[name](setup)


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
