"""A pool whose own directory is on a disk that fills."""

import os
import resource
import signal
from types import SimpleNamespace

import pytest

import wire
from harness import IDLE, RUNNING, job_id, wait_until
from small_disk import SmallDisk

PADDED = f"executable = /bin/true\nhold = true\n+Padding = \"{'x' * 20000}\"\nqueue\n"
OVERSIZED = f"executable = /bin/true\nhold = true\narguments = $(Process){'x' * 500}\nqueue 70000"


@pytest.fixture
def disk(pool):
    disk = SmallDisk(pool, pool.dir)
    pool.run("xconfig", "-set", "UPDATE_INTERVAL=1")
    yield disk
    pool.stop()


def submit_until_refused(pool, description=PADDED):
    """Returns the clusters that were queued, and the refusal."""
    clusters = []
    while (done := pool.run("xsubmit", "-terse", "-", input=description, status=None)).stdout:
        clusters.append(int(done.stdout.split(".")[0]))
    assert done.returncode == 1
    return clusters, done.stderr


def clusters_in(ads):
    return sorted({ad["ClusterId"] for ad in ads})


def accepts_a_job(pool):
    return pool.run("xsubmit", "-wait", "-", input="executable = /bin/true\nrequest_disk = 1\n"
                                                   "queue", status=None).returncode == 0


def test_submits_are_refused_while_running_jobs_finish_and_all_goes_on_later(pool, disk):
    pool.start(NUM_CPUS=2, JOB_DEFAULT_LEASE_DURATION=20)
    pool.script("gated.sh", "echo $1 >> ran; until [ -e gate ]; do sleep 0.05; done")
    pool.submit_gated(4, "arguments = $(Process)\nrequest_disk = 1\nlog = log")
    pool.wait_for_status(1, RUNNING, 2)
    disk.fill()
    queued, refusal = submit_until_refused(pool)
    assert f"the disk that holds {pool.dir}/spool is full" in refusal
    assert "cannot tell" not in refusal
    assert clusters_in(pool.queue()) == [1, *queued]
    assert "is full" in pool.run("xqueue", "-why", "1.3").stdout
    schedd = pool.daemons()["schedd"]

    pool.run("xrm", "1.3")
    pool.open_gate()
    pool.wait("1.0", "1.1")
    assert [(job_id(ad), ad["JobStatus"]) for ad in pool.queue(1)] == [("1.2", IDLE)]

    disk.make_room()
    pool.wait(1)
    assert sorted(pool.read("ran").split()) == list("012")
    assert sorted(event.job for event in pool.events("log") if event.code == 5) == [
        "1.0", "1.1", "1.2"]
    assert accepts_a_job(pool)
    assert clusters_in(pool.queue()) == queued and pool.daemons()["schedd"] == schedd


def test_no_other_writer_gets_the_reserve_and_no_removal_uses_all_of_it(pool, disk):
    pool.start(NUM_CPUS=1).submit_gated(1, "request_disk = 1")
    pool.wait_for_status(1, RUNNING)
    pool.submit("executable = /bin/true\nhold = true\nqueue 40000")
    schedd = pool.daemons()["schedd"]
    disk.fill()
    assert "is full, so only the first" in pool.run("xrm", 2, status=1).stderr
    assert os.statvfs(disk.path).f_bavail == 0
    pool.open_gate()
    pool.wait(1)
    assert pool.daemons()["schedd"] == schedd


def test_a_workflow_waits_for_room_but_can_be_removed(pool, disk):
    pool.start(NUM_CPUS=2).script("gated.sh", "until [ -e gate ]; do sleep 0.05; done")
    pool.write("node.sub", "executable = $(program)\nrequest_disk = 1\nqueue")
    for name in "kept", "removed":
        pool.write(f"{name}.dag", 'JOB A node.sub\nVARS A program="gated.sh"\n'
                                  'JOB B node.sub\nVARS B program="/bin/true"\nPARENT A CHILD B\n')
    for name in "kept", "removed":  # they are 1 and 3, and their first nodes 2 and 4
        pool.run("xdag", f"{name}.dag")
        pool.wait_for_status(2 if name == "kept" else 4, RUNNING)
    disk.fill()
    submit_until_refused(pool)
    pool.run("xrm", 3)
    pool.wait(3, 4)
    pool.open_gate()
    pool.wait(2)
    assert clusters_in(pool.queue()) == [1]
    disk.make_room()
    pool.wait(1)
    assert pool.history(1)[0]["ExitCode"] == 0


def test_a_workflow_that_is_larger_than_the_reserve_can_be_removed_too(pool, disk):
    pool.start(NUM_CPUS=0).write("node.sub", "executable = /bin/true\nqueue")
    pool.write("large.dag", "JOB A node.sub\n" + "".join(
        f'JOB N{i} node.sub\nVARS N{i} a="{i:0500}"\nPARENT A CHILD N{i}\n' for i in range(8000)))
    pool.run("xdag", "large.dag")
    pool.wait_for_status(2, IDLE)
    schedd = pool.daemons()["schedd"]
    disk.fill()
    submit_until_refused(pool)
    pool.run("xrm", 1)
    pool.wait(1)
    assert pool.daemons()["schedd"] == schedd


def test_a_machine_with_no_room_for_a_scratch_folder_holds_no_job(pool):
    pool.dir.mkdir(mode=0o700)
    disk = SmallDisk(pool, pool.dir / "execute")
    pool.start(NUM_CPUS=2)
    assert pool.json("xstatus")[0]["Disk"] <= 32 << 10
    disk.fill()
    pool.submit("request_disk = 1\nshell = echo $(Process) >> ran\nqueue 20")
    wait_until(lambda: pool.json("xstatus", "-constraint", "DiskIsFull"), "the machine to close")
    assert "DiskIsFull" in pool.run("xqueue", "-why").stdout
    assert {ad["JobStatus"] for ad in pool.queue()} == {IDLE}
    disk.make_room()
    pool.run("xconfig", "-set", "UPDATE_INTERVAL=1")
    pool.wait(1)
    assert sorted(map(int, pool.read("ran").split())) == list(range(20))
    pool.stop()


def test_work_that_is_too_large_for_the_disk_is_refused_before_it_fills_it(pool, disk):
    pool.start(NUM_CPUS=1).submit(OVERSIZED.replace("70000", "4000"))
    schedd = pool.daemons()["schedd"]
    for _ in range(2):
        queued, refusal = submit_until_refused(pool, OVERSIZED)
        assert not queued and "would be too full" in refusal
    pool.write("node.sub", OVERSIZED)
    pool.write("large.dag", "JOB A node.sub")
    assert "would be too full" in pool.run("xdag", "-wait", "large.dag", status=1).stderr
    assert accepts_a_job(pool) and pool.daemons()["schedd"] == schedd


def test_a_submit_that_did_fill_the_disk_is_dropped_in_the_room_that_there_is(pool, disk):
    pool.start(NUM_CPUS=0)
    with wire.Peer(SimpleNamespace(dir=disk.path), "schedd", wire.CLIENT) as client:
        client.send(wire.SUBMIT, "key")
        client.send(wire.CLUSTER_AD, client.ask(wire.RESERVE).int(), "[]")
        client.socket.sendall(wire.frame(wire.JOB_AD, f'[ A = "{"x" * 500}" ]') * 12000)
        assert client.ask(wire.RESERVE).int() == 2
        disk.fill()
        os.kill(pool.daemons()["schedd"], signal.SIGKILL)
    wait_until(lambda: pool.run("xsubmit", "-", input=PADDED, status=None).returncode == 0)


def test_without_a_reserve_the_cause_is_named_and_nothing_is_lost(pool, disk):
    pool.start(NUM_CPUS=1, QUEUE_DISK_RESERVE=0)
    pool.submit_gated(1, "request_disk = 1")
    pool.wait_for_status(1, RUNNING)
    disk.fill()
    queued, refusal = submit_until_refused(pool)
    assert "queue.db: the disk is full; make room there" in refusal
    pool.open_gate()
    disk.make_room()
    wait_until(lambda: accepts_a_job(pool), "the schedd to be back")
    assert clusters_in(pool.queue()) == queued and pool.history(1)[0]["NumJobStarts"] == 1


def test_a_pool_starts_on_a_full_disk_and_shows_its_queue(pool, disk):
    pool.start(NUM_CPUS=1).submit(PADDED)
    pool.stop()
    disk.fill()
    assert clusters_in(pool.queue()) == [1]
    assert "is full" in submit_until_refused(pool)[1]
    disk.make_room()
    wait_until(lambda: accepts_a_job(pool), "the pool to go on")


def test_a_limit_on_the_size_of_files_is_named(pool):
    pool.start()
    resource.prlimit(pool.daemons()["schedd"], resource.RLIMIT_FSIZE, (4096, 4096))
    queued, refusal = submit_until_refused(pool)
    assert not queued and "queue.db: disk I/O error (File too large)" in refusal
