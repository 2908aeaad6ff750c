"""Pools with more hosts than one relay process has descriptors for. Most hosts are simulated."""

import contextlib
import json
import os
import signal
import socket
import subprocess
from collections import Counter

import pytest

from harness import BUILD_DIR, COMPLETED, LOOPBACK, RUNNING, is_alive, wait_until

# A host takes five in the relay, and ten jobs.
OPEN_FILES, HOSTS, JOBS = 72, 24, 240
CRAMPED = ["prlimit", f"--nofile={OPEN_FILES}"]
WHERE = 'shell = true\nrequirements = Machine == "{}"\nqueue\n'


def carriers(pool):
    return {pid for pid, command in pool.processes().items() if b"relay carry " in command}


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


@pytest.fixture
def desk(head, make_pool):
    """A further submit host, whose relay has room for no connection of its own."""
    desk = make_pool("desk")
    desk.prefix = ["prlimit", "--nofile=40"]
    desk.join(head.invite("-role", "submit"), NETWORK_INTERFACE=LOOPBACK, FILESYSTEM_DOMAIN="chief")
    return desk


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


def test_slots_that_come_as_differences_are_whole_and_each_its_own(head, crowd):
    def slots(constraint):
        return {ad["Name"]: ad for ad in head.json("xstatus", "-constraint", constraint)}

    fill(head)
    wait_until(lambda: len(slots('Machine == "node1" && State == "Claimed"')) >= 8)
    together = slots('Machine == "node1"')
    for name, slot in together.items():
        alone = slots(f'Name == "{name}"')[name]
        assert slot.keys() == alone.keys()
        assert all(slot[key] == alone[key] for key in ("SlotType", "Memory", "KFlops"))
    assert sum("PartitionableSlot" in slot for slot in together.values()) == 1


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


def test_revoke_returns_when_no_carrier_would_let_the_host_in(head, crowd):
    stuck, *sound = carriers(head)
    head.run("xpool", "revoke", "node1")
    assert all(map(is_alive, [stuck, *sound]))
    os.kill(stuck, signal.SIGSTOP)
    head.run("xpool", "revoke", "node2")
    assert not is_alive(stuck) and all(map(is_alive, sound))


def test_a_carrier_that_starts_later_knows_who_was_revoked(head, crowd):
    head.run("xpool", "revoke", f"node{HOSTS}")
    followed = tell(crowd, "?")["followed"]
    for pid in carriers(head):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: tell(crowd, "?")["followed"] > followed, "hosts to call again")
    wait_until(lambda: states(head) == {"connected": HOSTS - 1, "revoked": 1})
    refusal = f"from 127.0.0.{HOSTS + 1}: its key has been revoked"
    refusals = head.logs()["relay.log"].count(refusal)
    wait_until(lambda: head.logs()["relay.log"].count(refusal) > refusals + 3, "more refusals")
    wait_until(lambda: len(head.machines()) == HOSTS, "the head and all others")
    assert f"node{HOSTS}" not in head.machines()


@pytest.mark.parametrize("fault, complaint", [("deleted", "cannot read"),
                                              ("replaced", "has been replaced")])
def test_the_relay_serves_hosts_itself_if_no_carrier_can_have_its_key(head, add_host, fault,
                                                                      complaint):
    key = head.dir / "spool/host.key"
    other = add_host("first").dir / "spool/host.key"
    key.unlink()
    if fault == "replaced":
        key.write_bytes(other.read_bytes())
    for pid in carriers(head):
        os.kill(pid, signal.SIGKILL)
    for name in "second", "third":
        add_host(name)
        head.wait(head.submit(WHERE.format(name)))
    assert complaint in head.logs()["relay.log"]


def test_a_carrier_that_is_killed_as_it_starts_is_replaced_at_once(head):
    address = LOOPBACK, int(head.invite().split("/")[2])
    key = head.dir / "spool/host.key"
    saved = key.rename(head.work / "key")
    os.mkfifo(key)  # on which a carrier hangs
    with contextlib.ExitStack() as stack:
        for _ in range(OPEN_FILES // 4):
            stack.enter_context(socket.create_connection(address))
        [first] = wait_until(lambda: carriers(head))
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: carriers(head) - {first}, "another carrier")
        saved.rename(key)
    assert "cannot start" not in head.logs()["relay.log"]


def test_no_more_carriers_start_than_the_daemons_could_keep_busy(head):
    most, capacity = 12, 24
    address = LOOPBACK, int(head.invite().split("/")[2])
    with contextlib.ExitStack() as stack:
        for _ in range(most * capacity + 2 * OPEN_FILES):
            stack.enter_context(socket.create_connection(address))
        wait_until(lambda: "cannot accept" in head.logs()["relay.log"], "the relay to be full")
        assert len(carriers(head)) == most
    wait_until(lambda: head.run("xpool", "hosts", status=None).returncode == 0)


def test_a_further_submit_host_has_carriers_too(desk, add_host):
    for name in "early", "late":
        add_host(name)
        desk.wait(desk.submit(WHERE.format(name)))
        assert carriers(desk)
    assert [ad["ExitCode"] for ad in desk.history()] == [0, 0]


def test_a_further_submit_hosts_carriers_shut_a_revoked_host_out(head, desk, add_host):
    node = add_host("node")
    cluster = desk.submit_gated(extra='requirements = Machine == "node"')
    desk.wait_for_status(cluster, RUNNING)
    os.kill(node.daemons()["relay"], signal.SIGSTOP)  # or the host would hang up by itself
    try:
        head.run("xpool", "revoke", "node")
        wait_until(lambda: "HostAwaitedUntil" in desk.queue(cluster)[0], "the call to be cut")
    finally:
        wait_until(lambda: not node.signal_all(signal.SIGKILL), "the host to be gone")
    assert carriers(desk)
    desk.run("xrm", cluster)
    desk.run("xrm", "-forcex", cluster)
