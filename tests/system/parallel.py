"""What the tests of parallel jobs share."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import is_alive, wait_until

SOURCES = Path(__file__).parent / "mpi"
MANAGER = re.compile(r"(global|site|machine) manager (?:of (\S+) )?on (\S+), pid (\d+)")


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed; scripts/check installs it")


def compile_program(compiler, source, folder):
    needs(compiler)
    program = folder / Path(source).stem
    subprocess.run([compiler, "-o", program, SOURCES / source], check=True)
    return program


def submit(pool, program, nodes, commands=""):
    """Submit a parallel job whose streams are the files out and err, and return its cluster."""
    return pool.submit(f"universe = parallel\nexecutable = {program}\nmachine_count = {nodes}\n"
                       f"output = out\nerror = err\nlog = log\n{commands}\nqueue\n")


def finish(pool, cluster):
    pool.wait(cluster)
    return pool.history(cluster)[0]


def managers(pool, cluster):
    """The pid of each manager, by its level and machine, once the ranks have started."""
    tree = wait_until(lambda: pool.queue(cluster)[0].get("MpiTree"), "the tree")
    return {(level, machine): int(pid) for level, _, machine, pid in MANAGER.findall(tree)}


def rank_pids(pool, count):
    """Those of probe's ranks, once all are through MPI_Init."""
    def noted():
        texts = [path.read_text() for path in map(pool.work.joinpath, names) if path.exists()]
        return len(texts) == count and all(texts) and [int(text) for text in texts]
    names = [f"pid.{rank}" for rank in range(count)]
    return wait_until(noted, "the ranks to start")


def shared_memory_of(pids):
    """The folders that hold the segments of those ranks."""
    environments = [Path(f"/proc/{pid}/environ").read_bytes() for pid in pids]
    marks = [re.search(rb"vader_backing_directory=([^\0]*)", each) for each in environments]
    folders = {Path(mark[1].decode()) for mark in marks}
    assert all(folder.is_dir() for folder in folders)
    return folders


def wait_until_gone(pids, folders=()):
    wait_until(lambda: not any(map(is_alive, pids)) and not any(map(Path.exists, folders)),
               "the job's processes and shared memory to be gone")
