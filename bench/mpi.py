"""The benchmarks of MPI jobs, against Open MPI's own launcher with its defaults."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from measure import Pool, Setup, Skipped, alternate, expect, report_ratio, started_pool


def need_open_mpi() -> None:
    if not (shutil.which("mpicc") and shutil.which("mpirun")):
        raise Skipped("Open MPI is not installed")


def cores() -> int:
    """As mpirun counts them: without hardware threads."""
    table = subprocess.check_output(["lscpu", "--parse=CPU,CORE"], text=True)
    rows = (line.split(",") for line in table.splitlines() if not line.startswith("#"))
    return len({core for cpu, core in rows if int(cpu) in os.sched_getaffinity(0)})


def mpirun(ranks: int) -> list[str]:
    """With only the options without which it would refuse to run."""
    return ["mpirun", "-n", str(ranks), *["--oversubscribe"] * (ranks > cores()),
            *["--allow-run-as-root"] * (os.geteuid() == 0)]


def xmpiexec(ranks: int) -> list[str]:
    return ["xmpiexec", "-n", str(ranks)]


@contextlib.contextmanager
def pool_with(setup: Setup, program: str) -> Iterator[Pool]:
    """A pool with default settings, and that program of this folder built in it."""
    source = Path(__file__).resolve().with_name(f"{program}.c")
    with started_pool(setup) as pool:
        pool.run("mpicc", "-O2", "-o", program, str(source))
        yield pool


def compare_hellos(setup: Setup, pool: Pool, ranks: int, at_most: float) -> None:
    count = setup.scaled(10)
    expected = {f"rank {rank} of {ranks}" for rank in range(ranks)}
    print(f"  {count} jobs of {ranks} ranks in turn, against: {' '.join(mpirun(ranks))}")

    def one(launcher: list[str]) -> float:
        seconds, output = pool.time(*launcher, "./hello")
        expect("ranks of one world", len(expected & set(output.splitlines())), ranks)
        return seconds

    timings = alternate(setup, {"mpirun": lambda: one(mpirun(ranks)),
                                "xpool": lambda: one(xmpiexec(ranks))}, count)
    report_ratio(setup, f"MPI hello world on {ranks} ranks", timings["xpool"],
                 "`mpirun`", timings["mpirun"], at_most)


def mpi_hello(setup: Setup) -> None:
    """How long hello world takes from submit to exit, against mpirun."""
    need_open_mpi()
    with pool_with(setup, "hello") as pool:
        compare_hellos(setup, pool, 2, 0.5)
        compare_hellos(setup, pool, 8, 0.7)


def compare_messages(setup: Setup, size: int, count: int) -> None:
    """The ranks time themselves, so starting them does not count.

    In a virtual machine these times jump between levels that last for seconds, under either
    launcher. So a run is many short jobs, which alternate one by one.
    """
    command = ["./ping_pong", str(size), str(count)]
    print(f"  {count} messages of {size} bytes between 2 ranks, against: {' '.join(mpirun(2))}")
    with pool_with(setup, "ping_pong") as pool:
        timings = alternate(setup, {"mpirun": lambda: float(pool.run(*mpirun(2), *command)),
                                    "xpool": lambda: float(pool.run(*xmpiexec(2), *command))},
                            setup.scaled(15))
    report_ratio(setup, f"MPI messages of {size:,} bytes between 2 ranks", timings["xpool"],
                 "under `mpirun`", timings["mpirun"], 1.05, per=(count, "message"))


def mpi_latency(setup: Setup) -> None:
    """How long small messages take, against the same ranks under mpirun."""
    need_open_mpi()
    compare_messages(setup, 8, setup.scaled(500_000))


def mpi_bandwidth(setup: Setup) -> None:
    """How long large messages take, against the same ranks under mpirun."""
    need_open_mpi()
    compare_messages(setup, 1 << 20, setup.scaled(1_000))
