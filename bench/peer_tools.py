"""The benchmarks of peers that have no daemon."""

from measure import Setup, expect
from peers import installed, island_for, report_basics
from sweeps import SLOTS

# Debian's Makeflow starts MPI, which would otherwise spend its time looking for company.
MPI_ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}


def gnu_parallel(setup: Setup) -> None:
    """A sweep and one job in GNU parallel, with its job log."""
    program = installed("parallel")
    with island_for(setup, program) as island:
        def sweep(count: int) -> float:
            (island.work / "numbers").write_text("".join(f"{n}\n" for n in range(count)))
            seconds = island.time(str(program), "--plain", f"-j{SLOTS}", "--joblog", "job.log",
                                  "/bin/true", "::::", "numbers")[0]
            statuses = [line.split("\t")[6] for line in island.lines("job.log")]
            expect("jobs that succeeded", statuses.count("0"), count)
            return seconds

        report_basics(setup, f"GNU parallel {island.version(str(program), '--version')}",
                      sweep, 5000)


def makeflow(setup: Setup) -> None:
    """A sweep, one job and a chain in Makeflow, on this host alone."""
    program = installed("makeflow")
    with island_for(setup, program, **MPI_ALONE) as island:
        def flow(sources: list[str]) -> float:
            """A rule has to make its target, which the shell does for it."""
            for path in *island.work.glob("node*"), *island.work.glob("flow*"):
                path.unlink()
            (island.work / "flow").write_text("".join(
                f"node{number}: {source}\n\t/bin/true > node{number}\n"
                for number, source in enumerate(sources)))
            seconds = island.time(str(program), "-T", "local", f"--max-local={SLOTS}", "flow")[0]
            expect("targets", len(list(island.work.glob("node*"))), len(sources))
            return seconds

        report_basics(setup, f"Makeflow {island.version(str(program), '--version')}",
                      lambda count: flow([""] * count), 2000,
                      lambda count: flow(["", *(f"node{n}" for n in range(count - 1))]), 2000)
