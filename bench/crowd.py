"""One head, with a pool of simulated execute hosts that call it as real ones do."""

import contextlib
import json
import os
import resource
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from footprint import cpu_seconds, descriptors, memory_mb, processes
from measure import BenchmarkError, Pool, Setup, expect, report_figure, started_pool

JOBS_A_HOST = 10
DESCRIPTORS_A_HOST = 8  # in a simulator
DAEMONS = "matchmaker", "schedd", "relay"
PATIENCE_S = 120  # without any progress

JOBS = """executable = /bin/sleep
arguments = {count}$(Process)
request_memory = 2048
requirements = OpSys == "LINUX" && KFlops > 500000 && Site != "elsewhere"
rank = KFlops
{extra}
log = crowd.log
queue {count}
"""


@dataclass
class Hosts:
    """The simulators. bench/hosts/main.c lists their orders, and crowd.h their tally."""

    count: int
    simulators: list["subprocess.Popen[bytes]"]

    def tell(self, order: bytes) -> Counter[str]:
        tally: Counter[str] = Counter()
        for simulator in self.simulators:
            assert simulator.stdin
            simulator.stdin.write(order)
        for simulator in self.simulators:
            assert simulator.stdout
            if not (line := simulator.stdout.readline()):
                raise BenchmarkError("a simulator has failed")
            tally.update(json.loads(line))
        expect("jobs whose lease ran out", tally["expired"], 0)
        return tally

    def tally(self, what: str) -> int:
        return self.tell(b"?")[what]

    def reach(self, what: str, goal: int) -> None:
        best, since = -1, time.monotonic()
        while (found := self.tally(what)) < goal:
            if found > best:
                best, since = found, time.monotonic()
            elif time.monotonic() > since + PATIENCE_S:
                raise BenchmarkError(f"stuck with {found} of {goal} {what}")
            time.sleep(0.02)


@contextlib.contextmanager
def simulated_hosts(setup: Setup, head: Pool, count: int, update_s: int) -> Iterator[Hosts]:
    most = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1] // DESCRIPTORS_A_HOST, 2500)
    program = setup.build.resolve() / "bench/simulate-hosts"
    model = head.run("xstatus", "-long").strip()
    head.run("xpool", "invite")  # which starts the relay
    with contextlib.ExitStack() as stack:
        yield Hosts(count, [stack.enter_context(subprocess.Popen(
            [program, str(first + 1), str(min(most, count - first)), str(update_s), model],
            env=head.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
            for first in range(0, count, most)])


@dataclass
class Trial:
    setup: Setup
    head: Pool
    hosts: Hosts
    lease_s: int

    @property
    def jobs(self) -> int:
        return self.hosts.count * JOBS_A_HOST

    def report(self, work: str, figure: float, unit: str, at_most: float | None = None) -> None:
        report_figure(self.setup, f"{self.hosts.count:,} hosts: {work}", [figure], unit, at_most)

    def cpu_of(self, work: Callable[[], None]) -> tuple[float, dict[str, float]]:
        """The seconds that it takes, and those of CPU that each kind of process uses meanwhile."""
        def pids() -> dict[str, list[int]]:
            return {**processes(self.head),
                    "simulators": [simulator.pid for simulator in self.hosts.simulators]}

        before = {pid: cpu_seconds([pid]) for each in pids().values() for pid in each}
        began = time.perf_counter()
        work()
        seconds, after = time.perf_counter() - began, pids()
        return seconds, {
            name: sum(cpu_seconds([pid]) - before.get(pid, 0) for pid in after.get(name, []))
            for name in (*DAEMONS, "agent", "simulators")}

    def time(self, name: str, count: int, work: Callable[[], None]) -> float:
        seconds, cpu = self.cpu_of(work)
        costs = ", ".join(f"{daemon} {used / count * 1e6:.0f}" for daemon, used in cpu.items())
        print(f"  {name} took {seconds:.3g} s; CPU microseconds for each: {costs}", flush=True)
        return seconds

    def submit(self, count: int, extra: str = "") -> str:
        (self.head.work / "crowd.sub").write_text(JOBS.format(count=count, extra=extra))
        return self.head.run("xsubmit", "-terse", "crowd.sub").partition(".")[0]

    def await_running(self, count: int) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while f" 0 idle, {count} running" not in (totals := self.head.run("xqueue", "-totals")):
            if time.monotonic() > deadline:
                raise BenchmarkError(f"expected {count} running jobs, but xqueue says: {totals}")
            time.sleep(0.02)

    def check_full(self) -> None:
        self.await_running(self.jobs)
        hosts = self.head.run("xstatus", "-constraint", 'State == "Claimed"', "-af", "Machine")
        expect("claimed slots", len(hosts.split()), self.jobs)
        expect("hosts with jobs", len(set(hosts.split())), self.hosts.count)

    def join(self) -> None:
        self.time("joining the hosts", self.hosts.count,
                  lambda: self.hosts.reach("advertised", self.hosts.count))

    def fill(self) -> None:
        def work() -> None:
            self.submit(self.jobs, f"job_lease_duration = {self.lease_s}")
            self.hosts.reach("started", self.jobs)
            self.await_running(self.jobs)

        self.report(f"from `xsubmit` until {self.jobs:,} jobs run",
                    self.time("starting the jobs", self.jobs, work), "s")

    def hold(self) -> None:
        """For one round of renewals. A trial with a few hosts does not wait for it."""
        rounds = int(self.hosts.count >= 300)
        goal = self.hosts.tally("renewals") + rounds * self.hosts.count
        seconds, cpu = self.cpu_of(lambda: time.sleep(max(rounds * self.lease_s / 3, 0.1)))
        self.hosts.reach("renewals", goal)
        for daemon in DAEMONS:
            self.report(f"the {daemon}'s CPU while the jobs run", 100 * cpu[daemon] / seconds,
                        "% of a core")

    def weigh(self, when: str) -> dict[str, float]:
        """Each daemon's megabytes."""
        pids = processes(self.head)
        megabytes = {daemon: memory_mb(pids[daemon]) for daemon in DAEMONS}
        self.print_each(f"{when}, kB", {daemon: size * 1000 for daemon, size in megabytes.items()})
        self.print_each(f"{when}, descriptors", {
            **{daemon: descriptors(pids[daemon][0]) for daemon in DAEMONS},
            "carriers": sum(map(descriptors, pids["relay"][1:]))})
        return megabytes

    def print_each(self, what: str, totals: dict[str, float]) -> None:
        shares = (f"{name} {total / self.hosts.count:.1f}" for name, total in totals.items())
        print(f"  {what} for each host: {', '.join(shares)}", flush=True)

    def report_memory(self, *weights: dict[str, float]) -> None:
        self.report(f"memory of the matchmaker and schedd, with {self.jobs:,} jobs running",
                    max(each["matchmaker"] + each["schedd"] for each in weights), "MB", 2000)
        self.report("memory of the relay and its carriers",
                    max(each["relay"] for each in weights), "MB")

    def ask(self) -> None:
        """What users wait for while the pool is full."""
        def one_job() -> float:
            began = time.perf_counter()
            self.head.run("xwait", self.submit(1, "request_memory = 100"))
            return time.perf_counter() - began

        def repeat(work: str, timer: Callable[[], float]) -> None:
            report_figure(self.setup, f"{self.hosts.count:,} hosts: {work}",
                          [timer() for _ in range(self.setup.runs)], "s", None)

        self.hosts.tell(b"b")
        repeat("one more job, `xsubmit` then `xwait`", one_job)
        self.hosts.tell(b"l")
        repeat("`xstatus -total`", lambda: self.head.time("xstatus", "-total")[0])
        repeat("`xstatus`, with a row for each slot", lambda: self.head.time("xstatus")[0])

    def turn_over(self, how: str) -> None:
        """All jobs end, and as many that were waiting take their places."""
        def work() -> None:
            self.hosts.reach("started", self.hosts.tell(b"e")["started"] + self.jobs)
            self.await_running(self.jobs)

        self.submit(self.jobs)
        seconds = self.time(f"replacing the jobs {how}", self.jobs, work)
        self.report(f"jobs that end and are replaced {how}", self.jobs / seconds, "a second")

    def recover(self, daemon: str, sign: str) -> None:
        def work() -> None:
            goal = self.hosts.tally(sign) + self.hosts.count
            os.kill(processes(self.head)[daemon][0], signal.SIGKILL)
            self.hosts.reach(sign, goal)

        self.report(f"from killing the {daemon} until every host is back",
                    self.time(f"finding the {daemon} again", self.hosts.count, work), "s")

    def empty(self) -> None:
        jobs = 3 * self.jobs + self.setup.runs
        self.hosts.tell(b"e")
        self.hosts.reach("recorded", jobs)
        self.await_running(0)
        expect("starts", self.hosts.tally("started"), jobs)
        history = self.head.run("xhistory", "-af", "JobStatus", "ExitCode", "NumJobStarts")
        expect("jobs that ran once and succeeded", history.splitlines().count("4 0 1"), jobs)


def crowd(setup: Setup) -> None:
    """What a head needs for 10,000 execute hosts with 100,000 running jobs."""
    count = 2 * setup.scaled(5000)  # hosts come in pairs, of 8 and of 12 jobs
    lease_s = max(setup.scaled(90), 30)

    with started_pool(setup, NUM_CPUS=0, NETWORK_INTERFACE="127.0.0.1") as head:
        update_s = int(head.run("xconfig", "UPDATE_INTERVAL"))
        print(f"  {count} hosts over loopback, with TLS and a key each; event log on; ads and "
              f"usage every {update_s} s, renewals every {lease_s // 3} s", flush=True)
        with simulated_hosts(setup, head, count, update_s) as hosts:
            trial = Trial(setup, head, hosts, lease_s)
            trial.join()
            trial.weigh("with no jobs")
            trial.fill()
            trial.hold()
            first = trial.weigh("with the first jobs")
            trial.ask()
            trial.turn_over("on their claims")
            trial.recover("schedd", "reported")
            trial.recover("matchmaker", "advertised")
            trial.check_full()
            trial.turn_over("on new claims")  # a host closes its claims when it loses the schedd
            trial.report_memory(first, trial.weigh("with the last jobs"))
            trial.empty()
