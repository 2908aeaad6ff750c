"""What the daemons make of peers that are late, repeat themselves or talk nonsense."""

import random

import pytest

import wire
from harness import IDLE, RUNNING, USER, job_id
from wire import Machine, Peer


@pytest.fixture
def empty(pool):
    return pool.start(NUM_CPUS=0)


def stage(client, key, count, ad="[]"):
    client.send(wire.SUBMIT, key)
    cluster = client.ask(wire.RESERVE).int()
    client.send(wire.CLUSTER_AD, cluster, '[ Cmd = "/bin/true"; Iwd = "/" ]')
    for _ in range(count):
        client.send(wire.JOB_AD, ad)
    return cluster


def test_jobs_are_unseen_until_they_are_published(empty):
    with Peer(empty, "schedd", wire.CLIENT) as client:
        stage(client, "abandoned", 3)
        client.ask(wire.RESERVE)
        assert empty.queue() == []
    empty.run("xpool", "restart")
    assert empty.queue() == []


def test_a_submission_that_is_sent_again_is_queued_once(empty):
    for _ in range(2):
        with Peer(empty, "schedd", wire.CLIENT) as client:
            assert stage(client, "same", 2) == 1
            assert client.ask(wire.PUBLISH).int() == 1
        empty.run("xpool", "restart")
    assert [job_id(job) for job in empty.queue()] == ["1.0", "1.1"]


def test_one_bad_ad_queues_nothing(empty):
    with Peer(empty, "schedd", wire.CLIENT) as client:
        stage(client, "key", 2)
        client.send(wire.JOB_AD, "[ Broken = ")
        answer = client.ask(wire.PUBLISH)
        assert answer.int() == 0 and "cannot read" in answer.text()
    assert empty.queue() == []


def test_a_client_cannot_choose_its_identity_or_state(empty):
    with Peer(empty, "schedd", wire.CLIENT) as client:
        stage(client, "key", 1, '[ owner = "boss"; ProcId = 7; ClusterId = 9; JobStatus = 4 ]')
        client.ask(wire.PUBLISH)
    assert empty.run("xqueue", "-af", "Owner", "ClusterId", "ProcId",
                     "JobStatus").stdout == f"{USER} 1 0 1\n"


def test_repeated_reports_are_recorded_once(empty):
    empty.submit("executable = /bin/true\nlog = log\nqueue\n")
    with Machine(empty, "echo") as machine:
        run = machine.take_run()
        machine.start(run)
        machine.start(run)
        machine.end(run, 3)
        machine.end(run, 4)
        empty.wait(1)
    assert [(job["ExitCode"], job["NumJobStarts"]) for job in empty.history()] == [(3, 1)]
    assert [event.code for event in empty.events("log")] == [0, 1, 5]


def test_a_run_that_its_startd_no_longer_lists_goes_back(empty):
    empty.submit("executable = /bin/true\nqueue\n")
    with Machine(empty, "forgetful") as machine:
        machine.start(machine.take_run())
        empty.wait_for_status(1, RUNNING)
        machine.hang_up()
        machine.dial()
        empty.wait_for_status(1, IDLE)


def test_after_a_lease_only_the_newer_attempt_counts(empty):
    empty.submit("executable = /bin/true\n+JobLeaseDuration = 2\nqueue\n")
    with Machine(empty, "frozen") as frozen:
        old = frozen.take_run()
        frozen.start(old)
        empty.wait_for_status(1, RUNNING)
        frozen.hang_up()
        with Machine(empty, "sound") as sound:
            new = sound.take_run()
            assert new[:2] == (old[0], old[1] + 1)
            sound.start(new)
            sound.end(new, 0)
        frozen.dial(old)
        assert frozen.schedd.expect(wire.KILL).run() == old
        frozen.end(old, 1)
        assert frozen.schedd.expect(wire.RECORDED).run() == old
    empty.wait(1)
    assert [(job["ExitCode"], job["LastRemoteHost"]) for job in empty.history()] == [
        (0, "slot1_1@sound")]


def test_a_host_cannot_report_on_the_job_of_another(empty):
    empty.submit("executable = /bin/true\nqueue\n")
    with Machine(empty, "right") as right:
        run = right.take_run()
        right.start(run)
        with Machine(empty, "wrong") as wrong:
            wrong.dial()
            wrong.end(run, 1)
            wrong.schedd.expect(wire.RECORDED)
        assert empty.history() == []
        right.end(run, 0)
        empty.wait(1)


@pytest.mark.parametrize("daemon", ["supervisor", "matchmaker", "schedd", "launcher"])
@pytest.mark.parametrize("nonsense", [
    b"GET / HTTP/1.0\r\n\r\n", b"\x02\x20\0\0\0\0", b"\x01\x20\xff\xff\xff\xff",
    wire.frame(wire.HELLO, 99, ""),
    wire.frame(wire.HELLO, wire.CLIENT, "") + wire.frame(wire.ENDED),
], ids=["http", "version", "size", "role", "forbidden"])
def test_nonsense_gets_only_its_sender_dropped(empty, daemon, nonsense):
    before = empty.daemons()
    with Peer(empty, daemon) as peer:
        peer.socket.sendall(nonsense)
        if nonsense[0] != 1 and daemon != "launcher":
            assert f"speaks wire version {nonsense[0]} and" in peer.expect(wire.ERROR).text()
        assert peer.read() is None
    assert empty.daemons() == before
    assert "dropped" in empty.logs()[f"{daemon}.log"]


def test_random_fields_bring_no_daemon_down(empty):
    empty.submit("executable = /bin/true\nqueue 3\n")
    before = empty.daemons()
    chance = random.Random(1)
    fields = [0, 0, 0, 1, 1, 2, -1, 1 << 32, (1 << 63) - 1, "", "[]", "[ a = 1 ]", "((", USER]
    doors = [("schedd", wire.CLIENT, range(50, 60)), ("schedd", wire.STARTD, range(100, 106)),
             ("schedd", wire.AGENT, [121]), ("matchmaker", wire.CLIENT, [70, 76]),
             ("matchmaker", wire.STARTD, [90])]
    for _ in range(3000):
        daemon, role, kinds = chance.choice(doors)
        frames = [wire.frame(chance.choice(kinds), chance.choices(fields, k=chance.randrange(12)))
                  for _ in range(4)]
        with Peer(empty, daemon, role, "noise") as peer:
            peer.socket.sendall(b"".join(frames))
    empty.queue()
    empty.json("xstatus")
    assert empty.daemons() == before
