"""Runs xpool's benchmarks. Nothing else should be using the machine."""

import argparse
import os
import platform
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from managed import managed_balance, managed_loss, managed_many_ranks, managed_short_ranks
from measure import (BenchmarkError, Pool, Setup, compare, expect, file_system, started_pool,
                     wait_for)
from mpi import mpi_bandwidth, mpi_hello, mpi_latency
from tls_server import served
from workflows import chain, large_graph, many_to_many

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


def write_noise(path: Path, megabytes: int) -> None:
    block = os.urandom(1_000_000)
    with path.open("wb") as file:
        for _ in range(megabytes):
            file.write(block)


@benchmark
def large_input(setup: Setup) -> None:
    """How long an input takes to reach another host, against curl over TLS."""
    megabytes = setup.scaled(2000)
    print(f"  {megabytes} MB over loopback, never from the cache, against: curl -o FILE URL")

    with started_pool(setup, NUM_CPUS=0, NETWORK_INTERFACE="127.0.0.1") as head, \
            started_pool(setup, head.run("xpool", "invite"), FILESYSTEM_DOMAIN="far") as node:
        data, copy = head.work / "data", head.work / "copy"
        write_noise(data, megabytes)
        (head.work / "size.sub").write_text(
            "shell = wc -c < data\ntransfer_input_files = data\noutput = size\nqueue\n")

        def settle() -> None:
            """Neither side should pay for the files that the other left."""
            copy.unlink(missing_ok=True)
            for path in (node.work / "pool/cache").rglob("*"):
                if path.is_file():
                    path.unlink()
            wait_for(lambda: not any((node.work / "pool/execute").rglob("data")))
            os.sync()

        def job() -> float:
            settle()
            data.touch()
            seconds = head.time("xsubmit", "-wait", "size.sub")[0]
            expect("bytes in the sandbox", int((head.work / "size").read_text()), megabytes * 10**6)
            return seconds

        def curl() -> float:
            settle()
            seconds = head.time("curl", "-sS", "--noproxy", "*", "--cacert", str(pem), "-o", "copy",
                                url)[0]
            expect("bytes from curl", copy.stat().st_size, megabytes * 10**6)
            return seconds

        with served(data) as (url, pem):
            compare(setup, job, curl, "curl")
        for name, host in ("submit", head), ("execute", node):
            peaks = ", ".join(f"{daemon} {mb:.0f}" for daemon, mb in host.peak_memory_mb().items())
            print(f"  peak MB on the {name} host: {peaks}")


for each in (chain, large_graph, many_to_many, mpi_hello, mpi_latency, mpi_bandwidth,
             managed_short_ranks, managed_many_ranks, managed_balance, managed_loss):
    benchmark(each)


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
