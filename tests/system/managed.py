"""What the tests of managed MPI jobs share."""

import contextlib
import json
import signal
import sys
from collections import Counter, namedtuple

import pytest

from harness import HELD, SOURCE_DIR, wait_until
from parallel import compile_program, finish, managers

FARM = SOURCE_DIR / "share/examples/farm"
TASKGRAPH = SOURCE_DIR / "share/examples/taskgraph"
RANK = "$OMPI_COMM_WORLD_RANK"
AWAIT_GATE = "until [ -e gate ]; do sleep 0.02; done"

Birth = namedtuple("Birth", "rank pid host")


def built(source):
    """A fixture that is that MPI program."""
    @pytest.fixture(scope="session")
    def program(tmp_path_factory):
        return compile_program("mpicc", source, tmp_path_factory.mktemp("mpi"))
    return program


@contextlib.contextmanager
def frozen(host):
    host.signal_all(signal.SIGSTOP)
    try:
        yield
    finally:
        host.signal_all(signal.SIGCONT)


def whole_lines(path):
    """Of a file that may be growing, or not there yet."""
    return path.read_text().split("\n")[:-1] if path.exists() else []


def workload(pool, *words):
    return pool.run(sys.executable, TASKGRAPH / "workload.py", *words).stdout


def write_graph(pool, name, *shape):
    """Make NAME.json and NAME.work, and return the lines that taskgraph must print, sorted."""
    pool.write(f"{name}.json", workload(pool, *shape))
    pool.write(f"{name}.work", workload(pool, "write", f"{name}.json"))
    return sorted(workload(pool, "expect", f"{name}.json").splitlines())


def finished_lives(events):
    """The rank and the event of each life that a trace shows as finished."""
    return [(int(event["name"].split()[1]), event) for event in events
            if event.get("cat") == "rank" and event["args"]["finished"]]


class Job:
    """A managed job whose ranks note their births, and then run a shell command.

    Its files are out, err, births and, with mpi_trace = trace, that. Each job begins them anew.
    """

    def __init__(self, pool, ranks, command, **commands):
        self.pool = pool
        for name in "out", "err", "births", "trace":
            (pool.work / name).unlink(missing_ok=True)
        pool.script("rank.sh", f'echo {RANK} $$ $HOST >>births\n{command}')
        lines = "".join(f"{name} = {value}\n" for name, value in commands.items())
        self.cluster = pool.submit(
            f"universe = parallel\nmpi_mode = managed\nmpi_ranks = {ranks}\nexecutable = rank.sh\n"
            f"environment = HOST=$$(Machine)\noutput = out\nerror = err\n{lines}queue\n")

    @classmethod
    def acting(cls, pool, actor, ranks, play, **commands):
        """mpi/actor.c says what a play is."""
        pool.write("play", play + "\n")
        return cls(pool, ranks, f"exec {actor} play", **commands)

    def lines(self, name):
        return whole_lines(self.pool.work / name)

    def wait_for_lines(self, name, count):
        wait_until(lambda: len(self.lines(name)) >= count, f"{count} lines in {name}")

    def births(self):
        return [Birth(int(rank), int(pid), host)
                for rank, pid, host in map(str.split, self.lines("births"))]

    def lives(self):
        """How often each rank has been created."""
        return Counter(birth.rank for birth in self.births())

    def trace_so_far(self):
        """It has an event on each line, and the last may be unfinished."""
        path, events = self.pool.work / "trace", []
        for line in path.read_text().splitlines() if path.exists() else []:
            with contextlib.suppress(json.JSONDecodeError):
                events.append(json.loads(line.rstrip(",")))
        return events

    def managers(self):
        return managers(self.pool, self.cluster)

    def wait_for_tree(self, words):
        wait_until(lambda: words in self.pool.queue(self.cluster)[0].get("MpiTree", ""), words)

    def finish(self):
        return finish(self.pool, self.cluster)

    def succeed(self, starts=1):
        """Wait for that, and return the lines of the output."""
        ad = self.finish()
        assert (ad.get("ExitCode"), ad["NumJobStarts"]) == (0, starts), self.pool.read("err")
        return self.lines("out")

    def fail(self):
        """Wait for the failure of the only attempt, and return the reason."""
        ad = self.finish()
        assert ad.get("ExitCode") != 0 and ad["NumJobStarts"] == 1, self.pool.read("err")
        return ad["ExitReason"]

    def hold_reason(self):
        return self.pool.wait_for_status(self.cluster, HELD)[0]["HoldReason"]
