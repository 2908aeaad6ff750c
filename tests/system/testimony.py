"""Jobs that are witness.c, and the judging of a pool's promises by what they and the pool say."""

import fcntl
import subprocess
from collections import Counter, defaultdict, namedtuple
from dataclasses import dataclass, field
from pathlib import Path

from harness import COMPLETED, REMOVED, job_id
from managed import whole_lines
from parallel import needs

SUBMITTED, TERMINATED, ABORTED = 0, 5, 9
LINES = 300

Entry = namedtuple("Entry", "what name host pid")


def compile_witness(folder):
    needs("cc")
    program = folder / "witness"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-s", "-o", program,
                    Path(__file__).with_name("witness.c")], check=True)
    return program


class Court:
    """The folder in which witnesses testify. It is told each host's slots."""

    def __init__(self, pool, slots):
        self.folder = pool.work / "court"
        self.folder.mkdir()
        for host, count in slots.items():
            (self.folder / f"slots.{host}").write_text("-" * count)

    def ledger(self):
        return [Entry(*line.split()) for line in whole_lines(self.folder / "ledger")]

    def said(self, what):
        return [entry for entry in self.ledger() if entry.what == what]

    def living(self):
        """Their locks show them, whoever's children they are by now."""
        def is_locked(path):
            with open(path, "r+") as file:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
            return False
        return sorted(path.name.removeprefix("alive.") for path in self.folder.glob("alive.*")
                      if is_locked(path))

    def call_off_work(self):
        (self.folder / "calm").touch()


@dataclass
class Batch:
    """One submit. Its files are in a folder of its name, and its log is "log" there."""
    name: str
    statuses: dict  # each job's exit status, by its witness's name, which is its Witness attribute
    parents: dict = field(default_factory=dict)  # the names that must be done before each starts
    mpi_output: list = None  # the sorted lines of an MPI job's stdout
    cluster: int = None  # once it is acknowledged
    is_held: bool = False
    is_removed: bool = False


@dataclass
class Evidence:
    batches: list
    ledger: list
    history: list
    events: dict  # by batch
    files: dict  # the text of each output, by its name

    @classmethod
    def gather(cls, pool, court, batches):
        logged = [batch.name for batch in batches if (pool.work / batch.name / "log").exists()]
        outputs = [path for batch in batches for path in (pool.work / batch.name).iterdir()
                   if path.suffix in (".out", ".result")]
        return cls(batches, court.ledger(), pool.history(),
                   {name: pool.events(f"{name}/log") for name in logged},
                   {path.name: path.read_text() for path in outputs})


class Trial:
    """faults() has a sentence for each broken promise."""

    def __init__(self, evidence):
        self.evidence = evidence
        self.ads = defaultdict(list)
        self.starts, self.ends = defaultdict(list), defaultdict(list)  # places in the ledger
        for ad in evidence.history:
            self.ads[ad.get("Witness") or ad["ClusterId"]].append(ad)
        for place, entry in enumerate(evidence.ledger):
            if entry.what in ("start", "end"):
                (self.starts if entry.what == "start" else self.ends)[entry.name].append(place)

    def faults(self):
        found = [f"{entry.what}: {entry.name} on {entry.host}, pid {entry.pid}"
                 for entry in self.evidence.ledger if entry.what not in ("start", "end")]
        for batch in self.evidence.batches:
            # One that was not acknowledged may be there, but then whole.
            if batch.cluster or any(self.ads[name] for name in batch.statuses):
                found += self._judge_batch(batch)
        return found

    def _judge_batch(self, batch):
        codes = defaultdict(list)
        for event in self.evidence.events.get(batch.name, []):
            codes[event.job].append(event.code)
        if batch.parents and batch.cluster:
            yield from self._judge_workflow(batch)
        for name in batch.statuses:
            ads = self.ads[name]
            if len(ads) == 1:
                yield from self._judge_job(batch, name, ads[0], codes[job_id(ads[0])])
            elif ads or not (batch.parents and batch.is_removed):
                yield f"outcomes: {name} has {len(ads)} in the history"
        for name, parents in batch.parents.items():
            yield from self._judge_order(name, parents)

    def _judge_workflow(self, batch):
        ends = [(ad["JobStatus"], ad.get("ExitCode")) for ad in self.ads[batch.cluster]]
        if len(ends) != 1 or ends != [(COMPLETED, 0)] and not batch.is_removed:
            yield f"outcomes: the workflow {batch.name} has {ends}"

    def _judge_order(self, name, parents):
        for parent in parents if self.starts[name] else []:
            lives = self.starts[parent] + self.ends[parent]
            if (not self.ends[parent] or max(lives) > self.starts[name][0]
                    or any(ad.get("ExitCode") != 0 for ad in self.ads[parent])):
                yield f"order: {name} started before {parent} had succeeded"

    def _judge_job(self, batch, name, ad, codes):
        last = TERMINATED if ad["JobStatus"] == COMPLETED else ABORTED
        counts = Counter(codes)
        if (codes[:1] + codes[-1:] != [SUBMITTED, last] or counts[SUBMITTED] != 1
                or counts[TERMINATED] + counts[ABORTED] != 1):
            yield f"events: {name} ({job_id(ad)}) has {codes}"
        if ad["JobStatus"] == REMOVED and batch.is_removed:
            return
        if (ad["JobStatus"], ad.get("ExitCode")) != (COMPLETED, batch.statuses[name]):
            yield (f"status: {name} ({job_id(ad)}) has {ad['JobStatus']}, {ad.get('ExitCode')}, "
                   f"{ad.get('ExitReason')}")
        elif not self.ends[name]:
            yield f"status: {name} never ran to its end"
        else:
            yield from self._judge_outputs(batch, name)

    def _judge_outputs(self, batch, name):
        """They are all of the life that began last."""
        files = self.evidence.files
        if batch.mpi_output:
            if sorted(files.get(f"{name}.out", "").splitlines()) != batch.mpi_output:
                yield f"output: {name}.out is {files.get(f'{name}.out')!r}"
            return
        pid = self.evidence.ledger[self.starts[name][-1]].pid
        whole = "".join(f"{name} {pid} {line}\n" for line in range(LINES))
        yield from (f"output: {file} is not the whole of what process {pid} wrote"
                    for file in (f"{name}.out", f"{name}.result") if files.get(file) != whole)
