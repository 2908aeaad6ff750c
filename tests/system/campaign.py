"""A pool's users, who keep it busy, and a storm of signals that they work through."""

import contextlib
import random
import signal
import threading
import time
from collections import Counter

from harness import HELD, wait_until
from testimony import Batch

LEASE_S = 3
# After this long a schedd has given a silent host's jobs to another.
BEYOND_LEASE_S = LEASE_S + 3
HELD_BY_USER = 1
RANKS = 3
PLAY = "0-1 send 2 5000\n2 recv 0-1\n0-2 barrier\n0-2 sh echo rank $OMPI_COMM_WORLD_RANK\n"

# How many cards each has in the deck. The death of the first two ends all of a host's jobs.
KINDS = {"supervisor": 1, "launcher": 2, "matchmaker": 2, "schedd": 3, "startd": 3, "relay": 2,
         "carrier": 1, "schedd's agent": 2, "startd's agent": 2, "steward": 2,
         "global manager": 1, "site manager": 1, "machine manager": 1}
# While one of these three lives, it can end the children of jobs. The last is never killed, since
# the kernel does that only for jobs that are a second old.
GUARDIANS = {"supervisor", "launcher", "startd"}


@contextlib.contextmanager
def repeating(*steps):
    """Call each again and again on a thread of its own. An exception in one is raised here."""
    is_over, errors = threading.Event(), []

    def repeat(step):
        try:
            while not is_over.wait(0.1):
                step()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=repeat, args=[step]) for step in steps]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        is_over.set()
        for thread in threads:
            thread.join()
    if errors:
        raise errors[0]


def revive(family):
    """As a service manager would."""
    if not family.supervisor.is_alive():
        family.pool.run("xpool", "start", status=None)
        family.find_supervisor()


class Users:
    """They keep some work of each kind in the queue, and now and then hold or remove some."""

    def __init__(self, head, court, witness, actor, seed):
        self.head, self.court, self.witness, self.actor = head, court, witness, actor
        self.dice = random.Random(f"users {seed}")
        self.batches = []
        self.deeds = Counter()
        self.trades = [self.short_sweep, self.long_sweep, self.workflow, self.plain_mpi,
                       self.managed_mpi]
        self.latest = {}  # the last batch of each trade
        self.play = head.write("play", PLAY)

    def _describe(self, batch, name, work_ms, status, more=""):
        sandbox = self.dice.choice(["YES", "IF_NEEDED"])
        return (f"executable = {self.witness}\ninitialdir = {self.head.work / batch}\nlog = log\n"
                f"arguments = {self.court.folder} {name} {work_ms} {status}\n"
                f'+Witness = "{name}"\noutput = {name}.out\nshould_transfer_files = {sandbox}\n'
                f"{more}\n")

    def _sweep(self, name, times_ms):
        statuses = {f"{name}-{i}": self.dice.choice([0, 0, 0, 3]) for i in range(len(times_ms))}
        rows = "".join(f"{job} {ms} {statuses[job]}\n" for job, ms in zip(statuses, times_ms))
        self.head.write(f"{name}/job.sub", self._describe(
            name, "$(job)", "$(ms)", "$(code)", f"queue job, ms, code from (\n{rows})"))
        return Batch(name, statuses), ["xsubmit", "-terse", f"{name}/job.sub"]

    def short_sweep(self, name):
        return self._sweep(name, [0] * self.dice.randrange(20, 120))

    def long_sweep(self, name):
        return self._sweep(name, [self.dice.choice([300, 1500, 1000 * (BEYOND_LEASE_S + 2)])
                                  for _ in range(self.dice.randrange(1, 5))])

    def workflow(self, name):
        nodes = [f"{name}-{i}" for i in range(self.dice.randrange(4, 16))]
        batch, lines = Batch(name, dict.fromkeys(nodes, 0)), []
        for i, node in enumerate(nodes):
            batch.parents[node] = self.dice.sample(nodes[:i], min(i, 2))
            self.head.write(f"{name}/{node}.sub", self._describe(
                name, node, self.dice.choice([0, 0, 100, 600]), 0, "queue"))
            lines += [f"JOB {node} {node}.sub"]
            lines += [f"PARENT {parent} CHILD {node}" for parent in batch.parents[node]]
            if self.dice.random() < 0.3:
                lines += [f"SCRIPT PRE {node} {self.witness} {self.court.folder} {node}-pre "
                          f"{self.dice.choice([0, 600])} -1"]
                batch.parents[f"{node}-pre"] = batch.parents[node]
                batch.parents[node] = [f"{node}-pre"]
        self.head.write(f"{name}/flow.dag", "\n".join(lines) + "\n")
        return batch, ["env", "-C", name, "xdag", "-terse", "flow.dag"]

    def _mpi(self, name, shape):
        """The loss of a manager uses a try."""
        self.head.write(f"{name}/job.sub", self._describe(
            name, name, self.dice.choice([200, 1000, 1000 * BEYOND_LEASE_S]),
            f"-1 {self.actor} {self.play}",
            f"universe = parallel\n{shape}\nerror = err\nmax_retries = 1000\nqueue"))
        return (Batch(name, {name: 0}, mpi_output=[f"rank {rank}" for rank in range(RANKS)]),
                ["xsubmit", "-terse", f"{name}/job.sub"])

    def plain_mpi(self, name):
        return self._mpi(name, f"machine_count = {RANKS}")

    def managed_mpi(self, name):
        return self._mpi(name, f"mpi_mode = managed\nmpi_ranks = {RANKS}")

    def submit(self, trade):
        batch, command = trade(f"{trade.__name__}{len(self.batches)}")
        self.batches.append(batch)
        self.latest[trade] = batch
        done = self.head.run(*command, status=None)
        if done.returncode == 0:
            batch.cluster = int(done.stdout.split(".")[0])
        self.deeds["submits" if batch.cluster else "refused submits"] += 1

    def _order(self, command, batch):
        self.deeds[command] += self.head.run(command, batch.cluster, status=None).returncode == 0

    def _meddle(self, batch):
        throw = self.dice.random()
        if batch.is_held and throw < 0.3:
            self._order("xrelease", batch)
        elif throw < 0.02:
            batch.is_held = True
            self._order("xhold", batch)
        elif throw > 0.99:
            batch.is_removed = True
            self._order("xrm", batch)

    def step(self):
        listing = self.head.run("xqueue", "-af", "ClusterId", status=None)
        queued = set(map(int, listing.stdout.split()))
        for trade in self.trades if listing.returncode == 0 else []:
            if trade in self.latest and self.latest[trade].cluster in queued:
                self._meddle(self.latest[trade])
            else:
                self.submit(trade)
        time.sleep(0.2)

    def see_queue_empty(self):
        """Only they may have held a job."""
        def is_empty():
            ads = self.head.queue()
            for ad in ads:
                if ad["JobStatus"] == HELD:
                    assert ad["HoldReasonCode"] == HELD_BY_USER, ad["HoldReason"]
                    self.head.run("xrelease", ad["ClusterId"], status=None)
            return not ads
        wait_until(is_empty, "the queue to empty")


class Storm:
    """The seed gives the order of the kinds, and each blow's sort and length. A kind of which no
    process lives waits for one, while later cards are played."""

    MEAN_PAUSE_S = 0.3

    def __init__(self, families, seed):
        self.families = families
        self.dice = random.Random(f"storm {seed}")
        self.aim = random.Random(f"aim {seed}")
        self.hand = []
        self.sleepers = []  # when each is to get which signal
        self.blows = Counter()
        self.sorts = Counter()
        self.began = time.monotonic()

    def _deal(self):
        kinds = self.dice.sample(list(KINDS), counts=KINDS.values(), k=sum(KINDS.values()))
        for kind in kinds:
            stop_s = self.dice.choices([0, 0.5, LEASE_S, BEYOND_LEASE_S + 1], [10, 6, 2, 2])[0]
            self.hand.append((kind, stop_s and self.dice.uniform(0.8, 1.2) * stop_s,
                              self.dice.choice([signal.SIGCONT, signal.SIGCONT, signal.SIGKILL])))

    def _tell(self, *words):
        print(time.strftime("%T"), f"{time.monotonic() - self.began:.2f}", *words)

    def _strike(self, process, number):
        """Return whether it was hit."""
        for family in self.families if number == signal.SIGKILL else []:
            if [each.pid for kind, each in family.daemons() if kind in GUARDIANS] == [process.pid]:
                process.signal(signal.SIGCONT)
                return False
        return process.signal(number)

    def _pause(self, seconds):
        until = time.monotonic() + seconds
        while True:
            now = time.monotonic()
            for sleeper in [sleeper for sleeper in self.sleepers if sleeper[0] <= now]:
                self.sleepers.remove(sleeper)
                self._tell(sleeper[2].name, "to", sleeper[1].pid)
                self._strike(*sleeper[1:])
            if now >= until:
                return
            time.sleep(min(until - now, 0.05))

    def _play(self, cards):
        targets = [(kind, family.pool.dir.name, process)
                   for family in self.families for kind, process in family.daemons()]
        for card in cards:
            kind, stop_s, sequel = card
            choices = [target for target in targets if target[0] == kind
                       and not target[2].is_stopped()]
            _, host, process = self.aim.choice(choices) if choices else (None,) * 3
            if process and self._strike(process, signal.SIGSTOP if stop_s else signal.SIGKILL):
                sort = "long stop" if stop_s > LEASE_S else "stop" if stop_s else "kill"
                self._tell(sort, kind, host, process.pid)
                if stop_s:
                    self.sleepers.append((time.monotonic() + stop_s, process, sequel))
                self.hand.remove(card)
                self.blows[kind] += 1
                self.sorts[sort] += 1
                return True
        return False

    def rage(self, count):
        try:
            while self.blows.total() < count:
                self._pause(self.dice.expovariate(1 / self.MEAN_PAUSE_S))
                while not self._play(self.hand):
                    self._deal()
                    self._pause(0.05)
            while self.sleepers:
                self._pause(0.05)
        finally:
            for _, process, _ in self.sleepers:
                process.signal(signal.SIGCONT)
