"""Pools with more hosts than one relay process has descriptors for. Most hosts are simulated."""

import json
import os
import signal
import subprocess
from collections import Counter

import pytest

from harness import BUILD_DIR, COMPLETED, LOOPBACK, RUNNING, is_alive, wait_until

# A host takes five in the relay, and ten jobs.
OPEN_FILES, HOSTS, JOBS = 72, 24, 240
CRAMPED = ["prlimit", f"--nofile={OPEN_FILES}"]
WHERE = 'shell = true\nrequirements = Machine == "{}"\nqueue\n'


def carriers(pool):
    return {pid for pid, command in pool.processes().items() if command.endswith(b"relay carry ")}


def tell(crowd, order):
    crowd.stdin.write(order)
    crowd.stdin.flush()
    return json.loads(crowd.stdout.readline())


def states(head):
    return Counter(host["state"] for host in head.json("xpool", "hosts"))


@pytest.fixture
def head(pool):
    pool.prefix = CRAMPED
    pool.start(NETWORK_INTERFACE=LOOPBACK, NUM_CPUS=0, MACHINE_NAME="chief")
    pool.prefix = []
    return pool


@pytest.fixture
def crowd(head):
    crowd = head.spawn(BUILD_DIR / "bench/simulate-hosts", 1, HOSTS, 1,
                       head.run("xstatus", "-long").stdout.strip(), stdin=subprocess.PIPE)
    wait_until(lambda: tell(crowd, "?")["advertised"] == HOSTS, "the hosts to join")
    return crowd


def fill(pool):
    cluster = pool.submit(f"shell = sleep 1000\nrequest_memory = 2048\nqueue {JOBS}\n")
    pool.wait_for_status(cluster, RUNNING, JOBS)
    return cluster


def check_each_runs_once(pool, crowd, cluster):
    tell(crowd, "e")
    pool.wait(cluster)
    assert Counter((ad["JobStatus"], ad["NumJobStarts"]) for ad in pool.history(cluster)) == {
        (COMPLETED, 1): JOBS}
    assert tell(crowd, "?")["started"] == JOBS


@pytest.mark.parametrize("victim, sign", [("schedd", "reported"), ("matchmaker", "advertised"),
                                          ("relay", "followed"), ("carriers", "followed")])
def test_a_full_pool_runs_on_through_a_death_on_its_head(head, crowd, victim, sign):
    def claimed():
        return head.json("xstatus", "-constraint", 'State == "Claimed"')

    cluster, before = fill(head), carriers(head)
    assert len(before) > 1
    for pid in before if victim == "carriers" else [head.daemons()[victim]]:
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: tell(crowd, "?")[sign] > HOSTS, "hosts to call again")
    wait_until(lambda: len(claimed()) == JOBS and states(head) == {"connected": HOSTS})
    if victim == "relay":
        wait_until(lambda: not any(map(is_alive, before)), "the carriers to end with their relay")
    check_each_runs_once(head, crowd, cluster)


def test_carriers_take_new_connections_in_place_of_those_that_end(head, crowd):
    for restarts in range(2, 7):
        os.kill(head.daemons()["matchmaker"], signal.SIGKILL)
        wait_until(lambda: tell(crowd, "?")["advertised"] >= restarts * HOSTS)
    assert len(carriers(head)) <= 4
    crowd.stdin.close()
    wait_until(lambda: states(head) == {"away": HOSTS}, "the hosts to be missed")


def test_a_real_host_joins_works_and_is_revoked_by_way_of_a_carrier(head, crowd, add_host):
    node = add_host("real", FILESYSTEM_DOMAIN="far")
    head.write("in", "some words")
    head.wait(head.submit('shell = cat in\ntransfer_input_files = in\noutput = out\n'
                          'requirements = Machine == "real"\nqueue\n'))
    assert head.read("out") == "some words"
    for name in "real", f"node{HOSTS}":  # a simulated host does not stop of its own accord
        head.run("xpool", "revoke", name)
        wait_until(lambda: name not in head.machines(), "the machine to go")
    wait_until(lambda: not node.processes(), "the host to stop")
    assert "this host has been revoked" in node.run("xpool", "start", status=1).stderr
    assert len(head.machines()) == HOSTS


def test_a_further_submit_host_has_carriers_too(head, make_pool, add_host):
    desk = make_pool("desk")
    desk.prefix = ["prlimit", "--nofile=40"]
    desk.join(head.invite("-role", "submit"), NETWORK_INTERFACE=LOOPBACK, FILESYSTEM_DOMAIN="chief")
    for name in "early", "late":
        add_host(name)
        desk.wait(desk.submit(WHERE.format(name)))
        assert carriers(desk)
    assert [ad["ExitCode"] for ad in desk.history()] == [0, 0]
