"""Sweeps whose jobs run in sandboxes, on a host that has joined over TLS."""

import shutil

from measure import Pool, Setup, alternate, expect, report_ratio, started_pool, wait_for
from sweeps import SLOTS, XARGS, time_xargs, verify_jobs_ran

COMMON = "should_transfer_files = YES\nlog = sweep.log\n"
BARE = "executable = /bin/true\n"  # the program is its one input, and nothing comes back
WITH_FILES = """executable = /bin/cat
arguments = $(Process)
transfer_input_files = in/$(Process)
output = out/$(Process)
"""


def sweep(head: Pool, node: Pool, description: str, count: int) -> float:
    log = head.work / "sweep.log"
    log.unlink(missing_ok=True)
    (head.work / "sweep.sub").write_text(f"{description}{COMMON}queue {count}\n")
    seconds, ids = head.time("xsubmit", "-terse", "-wait", "sweep.sub")
    verify_jobs_ran(head, ids.partition(".")[0], log, count)
    wait_for(lambda: not any((node.work / "pool/execute").iterdir()))
    return seconds


def sandboxed_jobs(setup: Setup) -> None:
    """What a job costs with a sandbox on another host, against a bare fork and exec."""
    count = setup.scaled(10_000)
    with started_pool(setup, NUM_CPUS=0, NETWORK_INTERFACE="127.0.0.1") as head, \
            started_pool(setup, head.run("xpool", "invite"), NUM_CPUS=SLOTS,
                         FILESYSTEM_DOMAIN="far") as node:
        inputs, outputs = head.work / "in", head.work / "out"
        inputs.mkdir()
        for number in range(count):
            (inputs / str(number)).write_text(f"{number:999}\n")

        def with_files() -> float:
            shutil.rmtree(outputs, ignore_errors=True)
            outputs.mkdir()
            seconds = sweep(head, node, WITH_FILES, count)
            expect("outputs that equal their inputs",
                   sum(path.read_text() == (inputs / path.name).read_text()
                       for path in outputs.iterdir()), count)
            return seconds

        timings = alternate(setup, {"xargs": lambda: time_xargs(head, count),
                                    "bare": lambda: sweep(head, node, BARE, count),
                                    "with files": with_files})
    work = f"a sweep of {count:,} jobs with sandboxes, on {SLOTS} slots of a joined host"
    report_ratio(setup, work, timings["bare"], XARGS, timings["xargs"], 2, per=(count, "job"))
    report_ratio(setup, "the same, with 1 kB in and out for each job", timings["with files"],
                 XARGS, timings["xargs"], None, per=(count, "job"))
