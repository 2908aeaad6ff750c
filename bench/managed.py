"""The benchmarks of managed MPI jobs. Each job is chore.c: a master, and a worker for each task."""

import contextlib
import json
import os
import re
import signal
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from measure import (Pool, Setup, Skipped, alternate, expect, report_figure, report_ratio,
                     started_pool, wait_for)
from mpi import need_open_mpi, pool_with

CHORE = str(Path(__file__).resolve().with_name("chore.c"))
HOSTS = 8
NAP_S = 0.1
NAP = f"sleep {round(NAP_S * 1e6)}"


def run_job(pool: Pool, workers: int, chore: str, *commands: str) -> float:
    """The seconds from submit to exit."""
    (pool.work / "chore.sub").write_text("\n".join([
        "universe = parallel", "mpi_mode = managed", f"mpi_ranks = {workers + 1}",
        "executable = chore", f"arguments = {chore}", "output = out", "error = err", *commands,
        "queue\n"]))
    seconds = pool.time("xsubmit", "-wait", "chore.sub")[0]
    expect("as the sum of the tasks", int((pool.work / "out").read_text().split()[-1]),
           workers * (workers + 1) // 2)
    return seconds


@contextlib.contextmanager
def running_job(pool: Pool, workers: int, chore: str) -> Iterator[Future[float]]:
    (pool.work / "out").write_text("")
    with ThreadPoolExecutor(1) as threads:
        yield threads.submit(run_job, pool, workers, chore)


# On one host

def managed_short_ranks(setup: Setup) -> None:
    """What a rank costs against a bare fork and exec, and what tracing it adds."""
    need_open_mpi()
    count, chore = setup.scaled(10_000), "burn 10000"
    with pool_with(setup, "chore") as pool:
        pool.run("cc", "-O2", "-DALONE", "-o", "alone", CHORE)
        cpus = pool.run("xstatus", "-af", "TotalCpus").split()[0]
        xargs = f"seq {count} | xargs -n1 -P{round(float(cpus))} ./alone {chore}"
        print(f"  {count} ranks of 10 ms of CPU, against: {xargs}")

        def traced() -> float:
            seconds = run_job(pool, count, chore, "mpi_trace = trace")
            events = json.loads((pool.work / "trace").read_text())
            expect("sends in the trace", sum(each["name"] == "send" for each in events), 2 * count)
            return seconds

        timings = alternate(setup, {"xargs": lambda: pool.time("sh", "-c", xargs)[0],
                                    "managed": lambda: run_job(pool, count, chore),
                                    "traced": traced})
    report_ratio(setup, f"managed MPI: {count:,} ranks of 10 ms of CPU", timings["managed"],
                 "`xargs` without MPI", timings["xargs"], 1.10, per=(count, "rank"))
    report_ratio(setup, "the same with `mpi_trace`", timings["traced"],
                 "without it", timings["managed"], 1.03, per=(count, "rank"))


def watch_memory_mb(pool: Pool, job: Future[float]) -> float:
    """The sum of the peaks of its managers, as last seen."""
    peaks: dict[str, int] = {}
    while wait([job], timeout=0.2).not_done:
        if len(peaks) < 3:
            peaks = dict.fromkeys(re.findall(r"pid (\d+)", pool.run("xqueue", "-af", "MpiTree")), 0)
        for pid in peaks:
            with contextlib.suppress(OSError, IndexError):
                status = Path(f"/proc/{pid}/status").read_text()
                peaks[pid] = int(status.partition("VmHWM:")[2].split()[0])
    return sum(peaks.values()) * 1024 / 1e6


def managed_many_ranks(setup: Setup) -> None:
    """Whether a rank costs more in a larger job, and the managers' memory there."""
    need_open_mpi()
    few = setup.scaled(10_000)
    peaks: list[float] = []
    print(f"  {10 * few} ranks with no work, against {few}")

    def watched(workers: int) -> float:
        with running_job(pool, workers, "burn 0") as job:
            peaks.append(watch_memory_mb(pool, job))
            return job.result()

    with pool_with(setup, "chore") as pool:
        timings = alternate(setup, {"few": lambda: watched(few), "many": lambda: watched(10 * few)})
    report_ratio(setup, f"managed MPI: {10 * few:,} ranks with no work", timings["many"],
                 f"{few:,} ranks", [10 * seconds for seconds in timings["few"]], 1.2,
                 per=(10 * few, "rank"))
    report_figure(setup, "the peaks of their managers, added up", peaks[1::2], "MB", 200)


# On eight, which sleeping ranks let a few cores stand for

@contextlib.contextmanager
def grid(setup: Setup) -> Iterator[tuple[Pool, list[Pool]]]:
    """A head, and its hosts of one slot: host0 to host3 in one site, and the rest in another."""
    shared = {"NETWORK_INTERFACE": "127.0.0.1", "FILESYSTEM_DOMAIN": "grid"}
    with contextlib.ExitStack() as stack:
        head = stack.enter_context(started_pool(setup, "", NUM_CPUS=0, **shared))
        head.run("mpicc", "-O2", "-o", "chore", CHORE)
        yield head, [stack.enter_context(started_pool(
            setup, head.run("xpool", "invite"), NUM_CPUS=1, MACHINE_NAME=f"host{number}",
            SITE=f"site{2 * number // HOSTS}", **shared)) for number in range(HOSTS)]


def idle(head: Pool) -> Pool:
    wait_for(lambda: head.run("xstatus", "-af", "State", "Cpus").count("Unclaimed 1") == HOSTS)
    return head


def managed_balance(setup: Setup) -> None:
    """How near the predictive policy gets to the ideal, and its cost where nothing is to gain."""
    need_open_mpi()
    count = setup.scaled(640)
    uneven = f"sleep $$([{round(NAP_S * 1e6)} * (regexp(MY.SlowHosts, TARGET.Machine) ? 3 : 1)])"
    ideal = count * NAP_S / (HOSTS / 2 + HOSTS / 2 / 3)
    print(f"  {count} ranks that sleep {NAP_S} s, on {HOSTS} hosts in 2 sites. If uneven, one host"
          f" of the first and three of the second take three times as long: ideally {ideal:.2f} s")
    with grid(setup) as (head, _):
        timings = alternate(setup, {
            "static": lambda: run_job(idle(head), count, NAP, "mpi_balance = static"),
            "predictive": lambda: run_job(idle(head), count, NAP),
            "uneven": lambda: run_job(idle(head), count, uneven, '+SlowHosts = "[3567]"')})
    report_ratio(setup, f"managed MPI: {count:,} ranks of {NAP_S} s on {HOSTS} hosts, `predictive`",
                 timings["predictive"], "`static`", timings["static"], 1.02)
    report_ratio(setup, "the same, with half the hosts three times slower", timings["uneven"],
                 "the ideal", [ideal] * setup.runs, 1.10)


def processes_of(host: Pool) -> dict[int, bytes]:
    """The command line of each, by its pid."""
    mark = os.fsencode(f"XPOOL_DIR={host.env['XPOOL_DIR']}\0")
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if mark in Path(f"/proc/{pid}/environ").read_bytes():
                found[int(pid)] = Path(f"/proc/{pid}/cmdline").read_bytes()
    return found


def leads_a_site(host: Pool) -> bool:
    return any(b"mpi-site" in command for command in processes_of(host).values())


def crash(host: Pool) -> None:
    """All its processes are stopped first, so that none can react to another's death."""
    while pids := processes_of(host):
        for number in signal.SIGSTOP, signal.SIGKILL:
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)


def explained_seconds(whole: float, loss_at: float) -> float:
    """The other hosts do what was left, and the half of a rank that is lost on average."""
    return loss_at + (max(whole - loss_at, 0) * HOSTS + NAP_S / 2) / (HOSTS - 1)


def managed_loss(setup: Setup) -> None:
    """What losing a host costs, against what the lost work and capacity explain."""
    need_open_mpi()
    count = setup.scaled(640)
    if count * NAP_S < 2 * HOSTS:
        raise Skipped("at this scale a job is over before a host can be killed")
    moments: dict[str, list[float]] = {"member": [], "leader": []}
    print(f"  {count} ranks that sleep {NAP_S} s, on {HOSTS} hosts in 2 sites. Halfway, all"
          " processes are killed on a mere member of a site, or on the host of its manager")

    def losing(role: str) -> float:
        with running_job(idle(head), count, NAP) as job:
            began = time.perf_counter()
            wait_for(lambda: job.done() or "halfway" in (head.work / "out").read_text())
            victim = max(hosts, key=lambda host: leads_a_site(host) == (role == "leader"))
            moments[role].append(time.perf_counter() - began)
            crash(victim)
            seconds = job.result()
        victim.run("xpool", "start")
        said = (head.work / "err").read_text()
        expect("losses", said.count("go elsewhere"), 1)
        expect("losses of a site manager", said.count("site manager"), int(role == "leader"))
        return seconds

    with grid(setup) as (head, hosts):
        timings = alternate(setup, {"no loss": lambda: run_job(idle(head), count, NAP),
                                    "member": lambda: losing("member"),
                                    "leader": lambda: losing("leader")})
    for role, work in (("member", f"managed MPI: one of {HOSTS} hosts is killed halfway"),
                       ("leader", "the same, if that host runs a site manager")):
        report_ratio(setup, work, timings[role], "no loss, plus the lost work and capacity",
                     list(map(explained_seconds, timings["no loss"], moments[role])), 1.05)
