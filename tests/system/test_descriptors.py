"""A pool with few open files runs many jobs, and one that has none left only waits."""

import contextlib
import os
import resource
import socket
import time

import pytest

from campaign import Users
from harness import HELD, LOOPBACK, RUNNING, TIMEOUT, wait_until
from processes import Family, Process
from testimony import Batch, Court, Evidence, Trial
from workflows import submit, write

SLOTS = 400
CRAMPED = ["prlimit", "--nofile=512"]
FOR_EVER_MS = 10**7


def restarts(*pools):
    return [each for pool in pools for each in pool.json("xpool", "status") if each["restarts"]]


@pytest.mark.parametrize("place, commands", [
    ("here", "should_transfer_files = NO"),
    ("here", "should_transfer_files = YES\nstream_output = true"),
    ("away", "should_transfer_files = YES\ntransfer_input_files = input"),
])
def test_400_jobs_run_at_once_on_512_descriptors(pool, make_pool, witness, place, commands):
    pool.prefix = CRAMPED
    machine = {"NUM_CPUS": SLOTS, "MEMORY": SLOTS * 200, "NETWORK_INTERFACE": LOOPBACK}
    pools = [pool.start(**{**machine, "NUM_CPUS": SLOTS * (place == "here")})]
    if place == "away":
        pools.append(make_pool("node"))
        pools[-1].prefix = CRAMPED
        pools[-1].join(pool.invite(), MACHINE_NAME="node", **machine)
    court = Court(pool, {pools[-1].dir.name: SLOTS})
    batch = Batch("sweep", {f"job{proc}": 0 for proc in range(SLOTS)})
    pool.write("sweep/input", "x" * 100_000)
    batch.cluster = pool.submit(
        f"executable = {witness}\narguments = {court.folder} job$(Process) {FOR_EVER_MS} 0\n"
        '+Witness = "job$(Process)"\ninitialdir = sweep\noutput = job$(Process).out\n'
        f"log = log\nrequest_memory = 128\nrequest_disk = 1M\n{commands}\nqueue {SLOTS}\n")
    wait_until(lambda: len(court.said("start")) == SLOTS or restarts(*pools), "all to start")
    pool.wait_for_status(batch.cluster, RUNNING, SLOTS)
    court.call_off_work()
    wait_until(lambda: all(ad["JobStatus"] == HELD for ad in pool.queue()), "all to end")
    assert [ad["HoldReason"] for ad in pool.queue()] == []
    pool.wait(batch.cluster)
    assert Trial(Evidence.gather(pool, court, [batch])).faults() == []
    assert len(court.said("start")) == SLOTS and restarts(*pools) == []
    assert not any("ERROR" in text for each in pools for text in each.logs().values())


def test_400_jobs_die_with_their_daemons_on_512_descriptors(pool, witness):
    pool.prefix = CRAMPED
    family = Family(pool.start(NUM_CPUS=SLOTS, MEMORY=SLOTS * 200, USE_CGROUPS="false"))
    court = Court(pool, {})
    pool.submit(f"executable = {witness}\narguments = {court.folder} $(Process) {FOR_EVER_MS} -1\n"
                f"request_memory = 128\nrequest_disk = 1M\nqueue {SLOTS}\n")
    wait_until(lambda: len(court.said("start")) == SLOTS, "all to start")
    launcher = family["launcher"]
    wait_until(lambda: launcher.tethered() == SLOTS, "all to be tethered")
    family.kill_all()
    wait_until(lambda: not court.living(), "the jobs' children to die")


def test_a_workflows_scripts_wait_for_descriptors(pool):
    pool.prefix = ["prlimit", "--nofile=64"]
    pool.start(DAGMAN_MAX_PRE_SCRIPTS=0)
    nodes = [f"n{number}" for number in range(40)]
    pool.script("pre.sh", "until [ -e gate ]; do sleep 0.2; done")
    write(pool, " ".join(nodes), "SCRIPT PRE ALL_NODES pre.sh")
    workflow = submit(pool)
    wait_until(lambda: "short of open files" in pool.logs()["launcher.log"] or not pool.queue())
    pool.open_gate()
    pool.wait(workflow)
    assert pool.history(workflow)[0]["DAG_NodesDone"] == len(nodes)


def test_more_clients_can_wait_than_there_are_descriptors(pool):
    pool.prefix = ["prlimit", "--nofile=64"]
    pool.start(NUM_CPUS=0)
    cluster = pool.submit("shell = echo fine\nshould_transfer_files = YES\noutput = out\nqueue\n")
    waiters = [pool.spawn("xwait", cluster) for _ in range(70)]
    wait_until(lambda: all(Process(waiter.pid).state() == "S" for waiter in waiters))
    assert pool.run("xwait", "-timeout", "1", cluster, status=None).returncode != 0
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    assert {waiter.wait(TIMEOUT) for waiter in waiters} == {0}
    assert pool.read("out") == "fine\n"


def test_more_workflows_can_run_than_there_are_descriptors(pool):
    pool.prefix = ["prlimit", "--nofile=64"]
    pool.start().script("pre.sh", "until [ -e gate ]; do sleep 0.5; done")
    for number in range(60):
        write(pool, "a", "SCRIPT PRE a pre.sh", name=f"{number}.dag")
        submit(pool, name=f"{number}.dag")
    assert len(pool.queue()) == 60
    pool.open_gate()
    wait_until(lambda: not pool.queue(), "all to end")
    assert [ad["ExitCode"] for ad in pool.history()] == [0] * 120


@contextlib.contextmanager
def starved(process):
    """It keeps the descriptors that it has, and gets another only for one that it closes."""
    limits = resource.prlimit(process.pid, resource.RLIMIT_NOFILE)
    used = set(map(int, os.listdir(f"/proc/{process.pid}/fd")))
    resource.prlimit(process.pid, resource.RLIMIT_NOFILE,
                     (min(set(range(len(used) + 1)) - used), limits[1]))
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(process.pid, resource.RLIMIT_NOFILE, limits)


@contextlib.contextmanager
def knocking(pool, daemon):
    """More calls than it can accept."""
    with contextlib.ExitStack() as calls:
        calls.callback(os.close, folder := os.open(pool.dir, os.O_PATH))
        for _ in range(50):
            line = calls.enter_context(socket.socket(socket.AF_UNIX))
            line.connect(f"/proc/self/fd/{folder}/{daemon}.sock")
        yield


def rests(process):
    """One that spins is never seen asleep."""
    looks = [time.sleep(0.02) or process.state() for _ in range(50)]
    return not process.is_alive() or looks.count("S") > len(looks) / 2


@pytest.mark.parametrize("host, kind", [
    *(("head", kind) for kind in ("supervisor", "matchmaker", "schedd", "relay", "schedd's agent")),
    *(("node", kind) for kind in ("launcher", "startd", "relay", "startd's agent"))])
def test_a_daemon_without_descriptors_waits(head, add_host, witness, host, kind):
    hosts = {"head": head, "node": add_host("node", NUM_CPUS=4, FILESYSTEM_DOMAIN="node")}
    court = Court(head, {"node": 4})
    users = Users(head, court, witness, None, seed=1)
    users.submit(users.short_sweep)
    wait_until(lambda: court.said("end"), "the first job")
    process = Family(hosts[host])[kind]
    with contextlib.ExitStack() as famine:
        users.submit(users.short_sweep)
        users.submit(users.workflow)
        assert all(batch.cluster for batch in users.batches)
        famine.enter_context(starved(process))
        famine.enter_context(knocking(hosts[host], kind.removesuffix("'s agent")))
        wait_until(lambda: rests(process), "it to rest")
    users.see_queue_empty()
    head.run("xwait", *(batch.cluster for batch in users.batches), status=None)
    assert Trial(Evidence.gather(head, court, users.batches)).faults() == []
    assert process.is_alive() and restarts(*hosts.values()) == []
