"""One user's costly jobs and many connections leave the pool to the others. The unit tests of each
daemon count the work; here the others need only be served at all, which would take an hour."""

import contextlib
import select
import struct

import pytest

import wire
from harness import HELD, RUNNING, wait_until
from wire import Machine, Peer

BURN = "+b0 = 1\n" + "".join(f"+b{i + 1} = b{i} + b{i}\n" for i in range(30))
JOB = "executable = /bin/true\n"
LIST_SLOTS = 70
LARGEST_BODY = 16 << 20


def test_costly_requirements_in_many_classes_delay_no_other_user(pool):
    pool.start(NUM_CPUS=1)
    with contextlib.ExitStack() as machines:
        for number in range(200):
            machines.enter_context(Machine(pool, f"m{number}", "MadeUp = true"))
        costly = pool.submit(f"{JOB}{BURN}accounting_group_user = greedy\n"
                             "requirements = b30 + time() < ProcId\nqueue 1000\n")

        pool.wait(pool.submit(f"{JOB}requirements = MadeUp isnt true\nqueue 20\n"))

        why = pool.run("xqueue", "-why", f"{costly}.0").stdout
        assert "is idle: costly to match" in why
        assert "after other users' jobs" in why
        pool.run("xrm", costly)


def test_jobs_with_a_costly_policy_are_held_and_say_why(pool):
    pool.start(NUM_CPUS=1)
    costly = pool.submit(f"{JOB}{BURN}requirements = false\n"
                         "periodic_remove = b30 + time() < ProcId\nqueue 300\n")

    pool.wait(pool.submit(f"{JOB}queue\n"))

    for job in pool.wait_for_status(costly, HELD, 300):
        assert "take too long to evaluate: the limit is 2,000,000 steps" in job["HoldReason"]


def test_a_costly_policy_does_not_shield_a_job_from_the_administrators(pool):
    pool.start(NUM_CPUS=0, SYSTEM_PERIODIC_REMOVE="JobStatus == 5")

    pool.submit(f"{JOB}{BURN}periodic_remove = b30 < 0\nqueue\n")

    wait_until(lambda: not pool.queue())


def test_a_sweep_with_a_large_environment_is_not_held_where_machines_may_read_all_of_it(pool):
    pool.start(NUM_CPUS=1, START='eval("true")')
    pool.wait(pool.submit(f"{JOB}queue\n"))
    sweep = pool.submit(f'{JOB}environment = "A={"x" * 30_000}"\nrequirements = Wanted is true\n'
                        "queue 3200\n")

    pool.wait(pool.submit(f"{JOB}queue\n"))

    assert set(pool.run("xqueue", sweep, "-af", "JobStatus").stdout.split()) == {"1"}


def test_accounts_whose_names_hash_alike_delay_no_other_job(pool):
    pool.start(NUM_CPUS=1)
    names = "".join(f"{i:016b}\n".translate({ord("0"): "ar", ord("1"): "c0"})
                    for i in range(1 << 16))
    pool.submit(f"{JOB}requirements = false\naccounting_group_user = $(name)\n"
                f"queue name from (\n{names})\n")

    pool.wait(pool.submit(f"{JOB}queue\n"))


@pytest.mark.parametrize("universe", ["vanilla", "local"])
def test_dense_ads_take_only_so_much_of_a_startds_memory(pool, universe):
    """Parsed, each takes 3 MiB."""
    pool.start(NUM_CPUS=4, MEMORY=1000, MAX_AD_MEMORY_PER_USER=8)
    dense = pool.submit(f"executable = /bin/sleep\narguments = 1000\nuniverse = {universe}\n"
                        f"+Dense = {{{'1,' * 50_000}1}}\nqueue 4\n")

    for job in pool.wait_for_status(dense, HELD, 2):
        assert "MAX_AD_MEMORY_PER_USER" in job["HoldReason"]
    first = [job["ProcId"] for job in pool.wait_for_status(dense, RUNNING, 2)]
    pool.wait(pool.submit(f"{JOB}queue\n"))

    for proc in first:
        pool.run("xrm", f"{dense}.{proc}")
        pool.wait(f"{dense}.{proc}")
    pool.run("xrelease", dense)
    pool.wait_for_status(dense, RUNNING, 2)


def test_a_job_that_is_costly_only_on_its_machine_is_held(pool):
    pool.start(NUM_CPUS=1)

    job, = pool.wait_for_status(pool.submit(f"{JOB}{BURN}arguments = $$([b30])\nqueue\n"), HELD)

    assert "take too long to evaluate" in job["HoldReason"]


def test_a_job_that_edits_have_filled_is_still_listed_and_run(pool):
    pool.start(NUM_CPUS=1)
    value = f'"{"x" * 100_000}"'
    cluster = pool.submit(JOB + "".join(f"+Shared{i} = {value}\n" for i in range(41))
                          + "hold = true\nqueue\n")

    def edit(numbers, status):
        words = [word for i in numbers for word in (f"Own{i}", value)]
        return pool.run("xqedit", cluster, *words, status=status).stderr

    for first in range(0, 40, 10):
        edit(range(first, first + 10), 0)
    assert "past the limit of 4 MiB" in edit(range(40, 50), 1)

    job, = pool.queue(cluster)
    assert "Own39" in job and "Own40" not in job
    pool.run("xrelease", cluster)
    pool.wait(cluster)


@pytest.mark.parametrize("daemon, command", [("schedd", "xqueue"), ("matchmaker", "xstatus")])
def test_a_user_has_only_so_many_connections(pool, daemon, command):
    pool.start(NUM_CPUS=1, MAX_CONNECTIONS_PER_USER=8)
    gated = pool.submit_gated()
    with contextlib.ExitStack() as peers:
        for _ in range(7):
            peers.enter_context(Peer(pool, daemon, wire.CLIENT))
        wait_until(lambda: pool.run(command, status=None).returncode == 0)
        peers.enter_context(Peer(pool, daemon, wire.CLIENT))

        def refusal():
            return pool.run(command, status=None).stderr
        assert "at most 8 connections to this daemon (MAX_CONN" in wait_until(refusal)
        pool.open_gate()

    wait_until(lambda: not refusal())
    pool.wait(gated)


def test_one_users_connections_leave_room_for_the_others_and_for_their_own_jobs(lab):
    server = lab.host("server").start("-system", NUM_CPUS=2, MAX_CONNECTIONS_PER_USER=8)
    ann, bob = server.user("ann"), server.user("bob")
    gated = ann.submit_gated(extra="log = job.log")
    waits = [ann.spawn("xwait", gated) for _ in range(9)]
    refused, = wait_until(lambda: [wait for wait in waits if wait.poll() is not None])
    assert "MAX_CONNECTIONS_PER_USER" in refused.stderr.read()

    bob.wait(bob.submit(f"{JOB}queue\n"))
    assert len(server.queue()) == 1
    ann.open_gate()

    assert sorted(wait.wait() == 0 for wait in waits) == [False] + [True] * 8


def test_a_users_silent_connections_beyond_the_limit_are_soon_dropped(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0, MAX_CONNECTIONS_PER_USER=8)
    ann = server.user("ann")
    ann.write("silent.py", """import os, socket
os.chdir(os.environ["XPOOL_DIR"])
peers = [socket.socket(socket.AF_UNIX) for _ in range(12)]
for peer in peers:
    peer.connect("schedd.sock")
print([peer.recv(1) for peer in peers[8:]])
""")

    assert ann.run("python3", "silent.py").stdout == f"{[b''] * 4}\n"


def test_a_members_relay_counts_the_connections_that_it_carries(head, add_host):
    member = add_host("member", MAX_CONNECTIONS_PER_USER=8)
    with contextlib.ExitStack() as peers:
        for _ in range(8):
            peer = peers.enter_context(Peer(member, "matchmaker", wire.CLIENT))
            peer.ask(LIST_SLOTS, "false", "")
        assert "MAX_CONNECTIONS_PER_USER" in member.run("xstatus", status=1).stderr

    wait_until(lambda: member.run("xstatus", status=None).returncode == 0)


def test_messages_that_are_never_finished_take_only_so_much_memory(pool):
    pool.start(NUM_CPUS=1)
    header = struct.pack(">BBI", 1, wire.CLUSTER_AD, LARGEST_BODY)
    with contextlib.ExitStack() as stack:
        peers = [stack.enter_context(Peer(pool, "schedd", wire.CLIENT)) for _ in range(16)]
        for peer in peers:
            peer.socket.sendall(header)

        refused, = wait_until(lambda: select.select(peers, [], [], 0)[0])

        assert "at most 256 MiB of messages under way" in refused.expect(wire.ERROR).text()
        pool.wait(pool.submit(f"{JOB}queue\n"))


def test_small_messages_that_wait_their_turn_count_for_no_memory(pool):
    pool.start(NUM_CPUS=1)
    burn = "[b0 = 1; " + "".join(f"b{i + 1} = b{i} + b{i}; " for i in range(30)) + "].b30 > 0"
    requests = wire.frame(LIST_SLOTS, f'{burn} && "{"x" * 10_000}" > ""', "")
    with contextlib.ExitStack() as stack:
        *others, eager = [stack.enter_context(Peer(pool, "matchmaker", wire.CLIENT))
                          for _ in range(17)]
        for peer in others:
            peer.socket.sendall(struct.pack(">BBI", 1, LIST_SLOTS, LARGEST_BODY - 1000))

        eager.socket.sendall(requests * 60)

        for _ in range(60):
            eager.expect(wire.DONE)


def test_costly_requests_in_a_row_are_all_answered_and_jobs_run_meanwhile(pool):
    pool.start(NUM_CPUS=1)
    burn = "[b0 = 1; " + "".join(f"b{i + 1} = b{i} + b{i}; " for i in range(30)) + "].b30 > 0"
    with Peer(pool, "matchmaker", wire.CLIENT) as greedy:
        greedy.socket.sendall(wire.frame(LIST_SLOTS, burn, "") * 20)

        pool.wait(pool.submit(f"{JOB}queue\n"))

        for _ in range(20):
            greedy.expect(wire.DONE)
