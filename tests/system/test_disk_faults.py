"""A real schedd whose writes and syncs fail, and whose disk loses what was not synced.

XP_DISK_FAULTS says how many faults each seed brings, and XP_DISK_SEEDS how many seeds there are.
"""

import collections
import os
import random
import signal
import subprocess
from pathlib import Path

import pytest

import wire
from harness import HELD, job_id, wait_until

FAULTS = int(os.environ.get("XP_DISK_FAULTS", 12))
SEEDS = int(os.environ.get("XP_DISK_SEEDS", 1))
KINDS = ["refuse", "fill", "die-before", "die-after"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("vfs") / "faulty_disk.so"
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "glib-2.0", "sqlite3"])
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", path,
                    Path(__file__).with_name("faulty_disk.c"), *flags.split()], check=True)
    return path


class Disk:
    def __init__(self, pool, folder, library):
        self.pool, self.folder = pool, folder
        folder.mkdir()
        pool.run("xpool", "start", "-set", "NUM_CPUS=2", env={
            "LD_PRELOAD": str(library), "XP_DISK": str(folder),
            "ASAN_OPTIONS": "verify_asan_link_order=0"})

    def order(self, name, *words):
        (self.folder / "draft").write_text(" ".join(map(str, words)))
        (self.folder / "draft").rename(self.folder / name)

    def awaits(self, name):
        return (self.folder / name).exists()

    def revive(self):
        """A reload spares the pause before a daemon that failed is tried again."""
        wait_until(lambda: self.pool.run("xqueue", status=None).returncode == 0
                   or not self.pool.run("xconfig", "-set", "NUM_CPUS=2", status=None), "the schedd")

    def cut_power(self, percent=100, seed=0):
        self.order("cut", percent, seed)
        os.kill(wait_until(lambda: self.pool.daemons()["schedd"]), signal.SIGKILL)
        wait_until(lambda: not self.awaits("cut"), "the next schedd")
        self.revive()


@pytest.fixture
def disk(pool, tmp_path, library):
    return Disk(pool, tmp_path / "disk", library)


class User:
    """Remembers what the pool acknowledged, and what it said that it had not done."""

    def __init__(self, pool, chance):
        self.pool, self.chance = pool, chance
        self.sizes, self.refused, self.released = {}, set(), set()
        self.held, self.tokens = [], 0

    def submit(self):
        self.tokens += 1
        size, is_held = self.chance.choice([1, 1, 5]), self.chance.random() < 0.4
        done = self.pool.run(
            "xsubmit", "-terse", "-", status=None,
            input=f"shell = echo $(Cluster).$(Process) >> ran\nlog = log\nhold = {is_held}\n"
                  f"+Token = {self.tokens}\n+Padding = \"{'x' * 9000}\"\nqueue {size}\n")
        if done.returncode == 0:
            cluster = int(done.stdout.split(".")[0])
            assert cluster not in self.sizes
            self.sizes[cluster] = size
            self.held += [cluster] * is_held
        else:
            assert "queue.db: " in done.stderr
            if "cannot tell whether" not in done.stderr:
                self.refused.add(self.tokens)

    def act(self):
        if not self.held or self.chance.random() < 0.6:
            self.submit()
        elif self.pool.run("xrelease", cluster := self.held.pop(), status=None).returncode == 0:
            self.released.add(cluster)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_acknowledged_is_lost_and_no_job_runs_twice(pool, disk, seed):
    chance = random.Random(seed)
    user = User(pool, chance)
    for number in range(FAULTS):
        if chance.random() < 0.6:
            disk.order("cut", chance.choice([5, 50, 100]), number)
        disk.order("fault", KINDS[number % len(KINDS)], chance.randint(1, 120))
        while disk.awaits("fault"):
            user.act()
        disk.revive()
    disk.cut_power()

    assert not user.released & {ad["ClusterId"] for ad in pool.queue() if ad["JobStatus"] == HELD}
    pool.run("xrelease", "-all", status=None)
    wait_until(lambda: not pool.queue(), "the queue to empty")
    history = pool.history()
    ended = sorted(map(job_id, history))
    sizes = collections.Counter(ad["ClusterId"] for ad in history)
    assert user.sizes and user.sizes.items() <= sizes.items()
    assert len({ad["Token"] for ad in history} - user.refused) == len(sizes)
    assert sorted(pool.read("ran").split()) == ended
    pool.stop()
    for code in 0, 5:
        assert sorted(event.job for event in pool.events("log") if event.code == code) == ended


def test_a_commit_that_was_left_unsynced_is_synced_before_it_is_acknowledged(pool, disk):
    def submit():
        with wire.Peer(pool, "schedd", wire.CLIENT) as client:
            client.socket.sendall(b"".join([
                wire.frame(wire.SUBMIT, "key"), wire.frame(wire.RESERVE),
                wire.frame(wire.CLUSTER_AD, 0, "[ JobStatus = 5 ]"), wire.frame(wire.JOB_AD, "[]"),
                wire.frame(wire.PUBLISH)]))
            return client.read() and client.read().int()

    pool.submit("executable = /bin/true\nhold = true\nqueue")
    disk.order("fault", "die-before-sync", 1)
    assert not submit()
    assert submit()
    disk.cut_power()
    assert list(map(job_id, pool.queue())) == ["1.0", "2.0"]


def test_a_cut_does_lose_what_was_not_synced(pool, disk):
    pool.submit("executable = /bin/true\nhold = true\nqueue")
    disk.order("cut", 100, 0)
    disk.order("fault", "die-before-sync", 1)
    with wire.Peer(pool, "schedd", wire.CLIENT) as client:
        client.socket.sendall(wire.frame(wire.SUBMIT, "key") + wire.frame(wire.RESERVE))
        assert client.read() is None
    assert pool.submit("executable = /bin/true\nhold = true\nqueue") == 2
