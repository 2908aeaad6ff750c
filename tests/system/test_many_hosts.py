"""A pool of hosts that share no files, on a network that fails."""

import os
import signal
import subprocess
from collections import Counter

import pytest

from harness import COMPLETED, RUNNING, is_alive, wait_until

EXECUTE, TERMINATED = 1, 5

# Each waits for a gate in the folder of the host that runs it, and there it also leaves its pid.
WORKER = """echo $$ > "$2/$(hostname)/work/pid.$1"
until [ -e "$2/$(hostname)/work/gate" ]; do sleep 0.05; done
echo "$(cat "in.$1") $(cat common) $(cat served)" > "out.$1"
hostname"""

SWEEP = """executable = worker.sh
arguments = $(Process) {lab}
transfer_input_files = in.$(Process), common, http://{head}:8000/served
transfer_output_files = out.$(Process)
output = host.$(Process)
log = sweep.log
job_lease_duration = {lease}
queue {count}
"""


@pytest.fixture
def head(lab):
    """The lab's first host, with a system pool that has no CPUs, and a web server."""
    head = lab.host("head1").start("-system", NUM_CPUS=0, UID_DOMAIN="lab")
    head.write("served", "from-the-web")
    head.spawn("/usr/bin/python3", "-m", "http.server", "--bind", head.address, 8000,
               stderr=subprocess.DEVNULL)
    wait_until(lambda: head.run("ss", "-Hltn", "sport = 8000").stdout, "the web server")
    return head


def add_node(lab, name, cpus=2):
    """It cannot see the head's home folders."""
    node = lab.host(name)
    node.run("mount", "-t", "tmpfs", "none", lab.hosts[0].root)
    node.work.chmod(0o777)
    return node.join(lab.hosts[0].invite(), "-system", NUM_CPUS=cpus)


def submit_sweep(lab, user, count, lease):
    user.script("worker.sh", WORKER)
    user.write("common", "c" * 100_000)
    for proc in range(count):
        user.write(f"in.{proc}", f"input-{proc}")
    return user.submit(SWEEP.format(lab=lab.root, head=user.address, lease=lease, count=count))


def job_pids(node, count):
    def found():
        pids = [path.read_text() for path in node.work.glob("pid.*")]
        return len(pids) == count and all(pids) and [int(pid) for pid in pids]
    return wait_until(found, f"{count} jobs on {node.name}")


def check_each_ended_once(user, cluster, count):
    user.wait(cluster)
    assert sorted((ad["ProcId"], ad["JobStatus"], ad["ExitCode"]) for ad in user.history()) == [
        (proc, COMPLETED, 0) for proc in range(count)]
    assert Counter(event.job for event in user.events("sweep.log") if event.code == TERMINATED) == {
        f"{cluster}.{proc}": 1 for proc in range(count)}
    for proc in range(count):
        assert user.read(f"out.{proc}") == f"input-{proc} {'c' * 100_000} from-the-web\n"
    assert not list(user.work.glob(".xpool-*"))


def pull_the_plug(lab, node, jobs):
    lab.cut_off(node)
    node.signal_all(signal.SIGSTOP)
    for pid in jobs:
        os.killpg(pid, signal.SIGKILL)
    node.signal_all(signal.SIGKILL)


def test_a_sweep_ends_once_and_right_though_a_host_dies_and_one_is_cut_off(lab, head):
    sound, killed, cut = (add_node(lab, name) for name in ("sound", "killed", "cut"))
    assert len({ad["FileSystemDomain"] for ad in head.json("xstatus")}) == 4
    ann = head.user("ann")
    cluster = submit_sweep(lab, ann, 24, lease=6)
    doomed, stranded = job_pids(killed, 2), job_pids(cut, 2)
    ann.wait_for_status(cluster, RUNNING, 6)

    pull_the_plug(lab, killed, doomed)
    lab.cut_off(cut)
    sound.open_gate()
    wait_until(lambda: len(list(sound.work.glob("pid.*"))) > 20, "a lost job to start again")
    assert not any(map(is_alive, stranded)), "two attempts of a job overlapped"
    check_each_ended_once(ann, cluster, 24)
    assert {ann.read(f"host.{proc}") for proc in range(24)} == {"sound\n"}
    assert Counter(ad["NumJobStarts"] for ad in ann.history()) == {1: 20, 2: 4}

    lab.reconnect(cut)
    killed.start()
    lab.reconnect(killed)
    for node in cut, killed:
        ann.wait(ann.submit(f'shell = true\nrequirements = Machine == "{node.name}"\nqueue\n'))
    assert len(ann.history(cluster)) == 24


def test_jobs_run_on_and_finish_through_a_short_partition(lab, head):
    node = add_node(lab, "node")
    ann = head.user("ann")
    cluster = submit_sweep(lab, ann, 2, lease=600)
    pids = job_pids(node, 2)
    ann.wait_for_status(cluster, RUNNING, 2)
    lab.cut_off(node)
    for host in head, node:  # as when the kernels give up, which would take half a minute
        os.kill(host.daemons()["relay"], signal.SIGKILL)
    node.open_gate()
    wait_until(lambda: not any(map(is_alive, pids)), "the jobs to end")
    assert [ad["JobStatus"] for ad in ann.queue()] == [RUNNING] * 2
    lab.reconnect(node)
    check_each_ended_once(ann, cluster, 2)
    assert [event.code for event in ann.events("sweep.log")].count(EXECUTE) == 2


def test_two_users_get_half_each_and_a_newcomer_starts_at_the_next_boundary(lab, head):
    def running():
        return head.queue("-constraint", f"JobStatus == {RUNNING}")

    def await_recall():
        """The order takes a moment to reach the machine."""
        wait_until(lambda: head.json("xstatus", "-constraint", 'Activity == "Retiring"'))

    def end_oldest_job():
        """Returns the owner of the job that takes its place."""
        ad = order.pop(0)
        (node.work / f"end.{ad['GlobalJobId'].split('#')[1]}").touch()
        known = {each["GlobalJobId"] for each in (ad, *order)}
        order.extend(wait_until(lambda: [ad for ad in running() if ad["GlobalJobId"] not in known]))
        return order[-1]["Owner"]

    node = add_node(lab, "node", cpus=4)
    ann, bob, eve = map(head.user, ("ann", "bob", "eve"))
    job = f"shell = until [ -e {node.work}/end.$(Cluster).$(Process) ]; do sleep 0.02; done\n"
    first = ann.submit(f"{job}request_memory = 1\nqueue 200\n")
    order = ann.wait_for_status(first, RUNNING, 4)
    bob.submit(f"{job}request_memory = 1\nqueue 200\n")
    await_recall()
    assert end_oldest_job() == "bob"

    slots = Counter()
    for _ in range(60):
        end_oldest_job()
        slots.update(ad["Owner"] for ad in order)
    assert 0.45 <= slots["ann"] / slots.total() <= 0.55, slots

    eve.submit(f"{job}request_memory = 1\nqueue\n")
    await_recall()
    assert end_oldest_job() == "eve"


def test_a_head_that_listens_everywhere_takes_ipv4_whatever_the_hosts_default(lab):
    head, node = lab.host("chief"), lab.host("node")
    if head.run("sh", "-c", "echo 1 > /proc/sys/net/ipv6/bindv6only", status=None).returncode:
        pytest.skip("this machine lacks IPv6")
    node.join(head.start().invite("-address", head.address))
    assert [host["name"] for host in head.json("xpool", "hosts")] == ["node"]
