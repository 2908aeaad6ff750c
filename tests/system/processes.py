"""Handles on a pool's own processes. A signal through one cannot reach a stranger: each is a pidfd
of the supervisor, or of a process that was seen to be the child of one that has a handle."""

import contextlib
import os
import select
import signal
from pathlib import Path

from harness import wait_until


class Process:
    def __init__(self, pid):
        self.pid = pid
        self.fd = -1
        self.fd = os.pidfd_open(pid)

    def __del__(self):
        if self.fd >= 0:
            os.close(self.fd)

    def is_alive(self):
        watch = select.poll()
        watch.register(self.fd, select.POLLIN)
        return not watch.poll(0)

    def _read(self, name):
        """Empty unless it is of this very process."""
        with contextlib.suppress(OSError):
            text = Path(f"/proc/{self.pid}/{name}").read_text(errors="replace")
            return text if self.is_alive() else ""
        return ""

    def _stat(self):
        return self._read("stat").rpartition(")")[2].split() or ["Z", "0"]

    def state(self):
        return self._stat()[0]

    def is_stopped(self):
        return self.state() == "T"

    def kind(self):
        """Such as "schedd", "startd's agent" or "site manager"; None for a job's process."""
        program, *words = self._read("cmdline").split("\0")
        prefix, _, name = Path(program).name.partition("-")
        if prefix != "xpool":
            return None
        if name == "agent":
            return f"{words[0]}'s agent"
        if name.startswith("mpi-"):
            return f"{name.removeprefix('mpi-')} manager"
        return "carrier" if words[:1] == ["carry"] else name

    def children(self):
        found = []
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{self.pid}/task"):
                for pid in self._read(f"task/{thread}/children").split():
                    with contextlib.suppress(ProcessLookupError):
                        found.append(Process(int(pid)))
        return [child for child in found if int(child._stat()[1]) == self.pid and self.is_alive()]

    def tethered(self):
        """How many process groups it has tied. A thread for that has no stdin, but the
        first of their sockets."""
        return sum(len(list(table.iterdir())) // 2
                   for table in Path(f"/proc/{self.pid}/task").glob("*/fd")
                   if (table / "0").is_socket())

    def signal(self, number):
        """Return whether it was still there."""
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self.fd, number)
            return True
        return False

    def stop(self):
        self.signal(signal.SIGSTOP)
        wait_until(self.is_stopped, f"process {self.pid} to stop")

    def kill(self):
        self.signal(signal.SIGKILL)
        wait_until(lambda: not self.is_alive(), f"process {self.pid} to die")


class Family:
    """The processes of one host. It keeps hold of those whose supervisor has died."""

    def __init__(self, pool):
        self.pool = pool
        self.supervisor = None
        self.known = []
        self.find_supervisor()

    def find_supervisor(self):
        with contextlib.suppress(KeyError, ValueError, ProcessLookupError):
            found = Process(self.pool.daemons()["supervisor"])
            if (found.kind() == "supervisor"
                    and f"XPOOL_DIR={self.pool.dir}" in found._read("environ").split("\0")):
                self.supervisor = found

    def daemons(self):
        """Pairs of a kind and a process. A fork that has yet to exec is none of them."""
        found = {}
        line = [(process, None) for process in [self.supervisor, *self.known] if process]
        while line:
            process, parents_kind = line.pop()
            if process.pid not in found and (kind := process.kind()) not in (None, parents_kind):
                found[process.pid] = kind, process
                line += [(child, kind) for child in process.children()]
        self.known = [process for _, process in found.values()]
        return [found[pid] for pid in sorted(found)]

    def kill_all(self):
        """They are stopped first, so that none can act on the death of another."""
        doomed = sorted(self.daemons(), key=lambda pair: pair[0] == "launcher")  # it wakes others
        for number in signal.SIGSTOP, signal.SIGKILL:
            for _, process in doomed:
                process.signal(number)
        wait_until(lambda: not any(process.is_alive() for _, process in doomed), "all to die")

    def __getitem__(self, kind):
        return wait_until(lambda: dict(self.daemons()).get(kind), f"a {kind}")


@contextlib.contextmanager
def stopped(*processes):
    try:
        for process in processes:
            process.stop()
        yield
    finally:
        for process in processes:
            process.signal(signal.SIGCONT)
