"""Runs xpool's benchmarks, and prints one table. Nothing else should be using the machine."""

import argparse
import os
import platform
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import chart
import records
import table
from crowd import crowd
from flows import parfor
from idle import idle_pool, pool_start
from inputs import large_input
from managed import managed_balance, managed_loss, managed_many_ranks, managed_short_ranks
from matching import many_wishes, match_pairs, place_jobs
from measure import BenchmarkError, Setup, Skipped, file_system
from mpi import mpi_bandwidth, mpi_hello, mpi_latency
from peer_htcondor import htcondor, htcondor_queue
from peer_slurm import slurm
from peer_tools import gnu_parallel, makeflow
from planned import planned_slowdown, planned_workflow
from plans import plan_lengths, plan_speed
from queues import crowded_queue, deep_queue, many_kinds, many_submits
from records import Record, Records
from sandboxes import sandboxed_jobs
from sweeps import one_job, short_jobs
from workflows import chain, large_graph, many_to_many

# In the order of the table.
BENCHMARKS: dict[str, Callable[[Setup], None]] = {function.__name__: function for function in (
    short_jobs, sandboxed_jobs, one_job,
    deep_queue, crowded_queue, many_kinds, many_submits,
    match_pairs, place_jobs, many_wishes,
    chain, large_graph, many_to_many, parfor,
    plan_lengths, plan_speed, planned_workflow, planned_slowdown,
    crowd, idle_pool, pool_start,
    large_input,
    mpi_hello, mpi_latency, mpi_bandwidth,
    managed_short_ranks, managed_many_ranks, managed_balance, managed_loss,
    htcondor, htcondor_queue, slurm, gnu_parallel, makeflow,
)}


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="what to run (default: all)")
    parser.add_argument("--list", action="store_true", help="only list the benchmarks")
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--folder", type=Path, help="where to work (default: the build folder)")
    parser.add_argument("--runs", type=int, default=5, help="of each timing (default: 5)")
    parser.add_argument("--scale", type=float, default=1.0, help="of the sizes, for a quick trial")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=Path, metavar="FILE",
                       help="keep the results there, beside those of other benchmarks")
    files.add_argument("--show", type=Path, metavar="FILE", help="run nothing: show saved results")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="with --show: draw them too")
    options = parser.parse_args()
    if options.chart and not options.show:
        parser.error("--chart draws saved results, so it needs --show")
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}; see --list")
    if not options.scale > 0:
        parser.error("the scale must be above 0")
    if options.runs < (5 if options.scale >= 1 else 1):
        parser.error("it takes at least 5 runs, or 1 at a smaller scale")
    return options


def describe_machine(folder: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"Linux {platform.release()}, {file_system(folder)}")


def run_one(name: str, setup: Setup) -> Record:
    """Whatever goes wrong is recorded, so that it does not cost the other benchmarks' rows."""
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    setup = replace(setup, results=[])
    record = Record(describe_machine(setup.folder), setup.results)
    try:
        BENCHMARKS[name](setup)
    except Skipped as reason:
        record.skipped = str(reason)
        print(f"  skipped: {reason}")
    except Exception as error:
        expected = isinstance(error, BenchmarkError)
        record.failure = " ".join((str(error) if expected else repr(error)).split())
        print(f"  failed: {error if expected else traceback.format_exc()}", file=sys.stderr)
    return record


def run_all(options: argparse.Namespace) -> Records:
    setup = Setup(options.build, options.folder or options.build, options.runs, options.scale)
    if not setup.folder.is_dir():
        raise BenchmarkError(f"{setup.folder} is not a folder")
    if file_system(setup.folder) in ("tmpfs", "ramfs") and setup.scale >= 1:
        raise BenchmarkError(f"{setup.folder} is in memory, where a commit is free; use --folder")
    if options.save:
        records.save(options.save, {})  # a bad file should not come to light an hour from now
    print(f"{describe_machine(setup.folder)}, load average {os.getloadavg()[0]:.2f}")
    found: Records = {}
    for name in options.names or BENCHMARKS:
        found[name] = run_one(name, setup)
        if options.save:
            records.save(options.save, found)
    print()
    return found


def main() -> int:
    options = read_arguments()
    if options.list:
        for name, function in BENCHMARKS.items():
            print(f"{name:24}{(function.__doc__ or '').splitlines()[0]}")
        return 0
    found = records.load(options.show) if options.show else run_all(options)
    found = {name: found[name] for name in BENCHMARKS
             if name in found and name in (options.names or BENCHMARKS)}
    print(table.markdown(found))
    if options.chart:
        chart.draw(found, options.chart)
    return int(any(record.failure for record in found.values()))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchmarkError as error:
        sys.exit(f"bench: {error}")
