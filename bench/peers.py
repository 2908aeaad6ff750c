"""What the benchmarks of other systems share: finding them, confining them, and their rows.

A peer runs on an island: namespaces of its own, with no network but loopback, and no process that
outlives the benchmark. There it is the ordinary user `daemon`, and its folder takes the place of
/run, which hides the machine's own services and keeps the paths of sockets short.
"""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from measure import BenchmarkError, Pool, Result, Setup, Skipped, report

UNPACKED = Path(os.environ.get("XP_PEERS_DIR", Path(__file__).resolve().parents[1] / "build-peers"))
HOME = Path("/run")  # the island's folder, as seen from within
USER = "daemon"
LIFE_S = 600

UNSHARE = ["unshare", f"--map-user={USER}", f"--map-group={USER}", "--keep-caps", "--net", "--uts",
           "--pid", "--mount-proc", "--kill-child"]
# The first process. When its input ends, so does it, and the kernel kills all the others.
# With 127.0.0.1 alone, getaddrinfo would take the host to have no IPv4.
KEEPER = f"""set -e
ip link set lo up; ip address add 127.0.0.2/8 dev lo; hostname localhost
mount --no-canonicalize --bind . {HOME}
echo ready; timeout --foreground "$0" cat"""


def installed(name: str) -> Path:
    """The program: where scripts/install-peers puts it, or else the system's."""
    folders = f"{UNPACKED}/usr/bin", f"{UNPACKED}/usr/sbin", *os.get_exec_path(), "/usr/sbin"
    if not (path := shutil.which(name, path=os.pathsep.join(folders))):
        raise Skipped(f"`{name}` is not installed")
    return Path(path).parent.resolve() / name


@dataclass
class Island(Pool):
    keeper: "subprocess.Popen[str]"
    daemons: "dict[str, subprocess.Popen[bytes]]" = field(default_factory=dict)

    def _within(self, *command: str) -> list[str]:
        return ["nsenter", f"--target={self.keeper.pid}", "--user", "--preserve-credentials",
                "--net", "--uts", "--mount", f"--pid=/proc/{self.keeper.pid}/ns/pid_for_children",
                f"--wd=/proc/{self.keeper.pid}/root{HOME}", *command]

    def run(self, *command: str) -> str:
        return super().run(*self._within(*command))

    def start(self, program: Path, *words: str) -> None:
        """A daemon, which must stay in the foreground."""
        with (self.work / f"{program.name}.out").open("w") as output:
            self.daemons[program.name] = subprocess.Popen(
                self._within(str(program), *words), env=self.env, stdin=subprocess.DEVNULL,
                stdout=output, stderr=output)

    def wait_for(self, condition: Callable[[], object]) -> None:
        """A command that fails in the condition means "not yet"."""
        while self.keeper.poll() is None:
            with contextlib.suppress(BenchmarkError):
                if condition():
                    return
            for name, daemon in self.daemons.items():
                if daemon.poll() is not None:
                    said = (self.work / f"{name}.out").read_text(errors="replace")
                    raise BenchmarkError(f"{name} has ended: {said[-500:]}")
            time.sleep(0.01)
        raise BenchmarkError("it takes too long")

    def lines(self, name: str) -> list[str]:
        path = self.work / name
        return path.read_text().splitlines() if path.exists() else []

    def version(self, *command: str) -> str:
        number = re.search(r"\d[\d.]+", self.run(*command))
        return number[0] if number else ""


@contextlib.contextmanager
def island_for(setup: Setup, program: Path, **environment: str) -> Iterator[Island]:
    """The commands that came with that program are first in its PATH."""
    env = {"PATH": f"{program.parents[1] / 'bin'}:/usr/bin:/bin:/usr/sbin:/sbin",
           "HOME": str(HOME), "TMPDIR": str(HOME), **environment}
    command = [*UNSHARE, "sh", "-c", KEEPER, str(LIFE_S * max(setup.scale, 1))]
    with tempfile.TemporaryDirectory(prefix="bench-", dir=setup.folder) as work, \
            subprocess.Popen(command, cwd=work, env=env, text=True, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as keeper:
        assert keeper.stdout
        said = keeper.stdout.readline().strip()
        if said.startswith("unshare:"):
            raise Skipped(f"this machine lacks the namespaces to confine it ({said})")
        if said != "ready":
            raise BenchmarkError(f"cannot set up the peer's namespaces: {said}")
        island = Island(Path(work).resolve(), env, keeper)
        try:
            yield island
        finally:
            keeper.communicate()
            for daemon in island.daemons.values():
                daemon.wait()


def report_peer(setup: Setup, peer: str, topic: str, figures: list[float], size: str = "",
                unit: str = "s") -> None:
    """It is shown beside xpool's row of that topic, and is for one job or node where that is."""
    report(setup, Result(f"{topic}, {size}" if size else topic, figures, None, unit, topic=topic,
                         peer=peer, size=size))


def report_basics(setup: Setup, peer: str, sweep: Callable[[int], float], jobs: int,
                  chain: Callable[[int], float] | None = None, nodes: int = 0) -> None:
    """Each function is given a count, and returns the seconds. One job is a sweep of one.

    A sweep or a chain is one long run, so that the peer's start counts for little.
    """
    def one_job(run: int) -> float:
        time.sleep(run / setup.runs)  # or each would just miss a scheduler that wakes every second
        return sweep(1)

    jobs, nodes = max(setup.scaled(jobs), 2), max(setup.scaled(nodes), 2)
    report_peer(setup, peer, "one job", [one_job(run) for run in range(setup.runs)])
    report_peer(setup, peer, "sweep", [sweep(jobs) / jobs], f"{jobs:,} jobs")
    if chain:
        report_peer(setup, peer, "chain", [chain(nodes) / nodes], f"{nodes:,} nodes")
