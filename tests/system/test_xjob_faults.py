"""xjob among daemons that die, runs that are given up, and other users."""

import contextlib
import os
import select
import signal
import sys

import pytest

import wire
from harness import RUNNING, is_alive, wait_until
from managed import AWAIT_GATE, RANK, frozen, whole_lines
from parallel import finish
from test_crashes import kill, kill_and_see_replaced
from test_xjob import published, run, submit


SET_VALUES, GET_VALUE = 210, 211
# It sends the request on many connections, and reads no answer until it has them all.
HOARDER = """
import os, select, socket, sys
request = open("request", "rb").read()
os.chdir(os.environ["XPOOL_DIR"])
lines = [socket.socket(socket.AF_UNIX) for _ in range(100)]
for line in lines:
    line.connect("startd.sock")
    line.sendall(request)
for line in lines:
    select.select([line], [], [])
print(sum(b"at most 256 MiB" in line.recv(1000) for line in lines))
"""


def await_file(pool, name):
    wait_until((pool.work / name).exists, name)


@contextlib.contextmanager
def doomed(pool, name):
    """That daemon reads nothing meanwhile, and is then killed."""
    os.kill(pool.daemons()[name], signal.SIGSTOP)
    try:
        yield
    finally:
        kill(pool, name)


@pytest.mark.parametrize("victims", [[], ["startd"]])
def test_a_job_sets_and_ends_while_the_schedd_is_away(pool, victims):
    cluster = submit(pool, f"""set -e
        xjob set Before 1; touch up; {AWAIT_GATE}
        xjob set During 2; xjob get During; touch done""")
    await_file(pool, "up")
    with doomed(pool, "schedd"):
        pool.open_gate()
        await_file(pool, "done")
        for name in victims:
            kill_and_see_replaced(pool, name)
    ad = finish(pool, cluster)
    assert (published(ad), ad["NumJobStarts"], ad["ExitCode"]) == ({"Before": 1, "During": 2}, 1, 0)
    assert pool.read("out") == "2\n"
    wait_until(lambda: not (pool.dir / "spool/values.log").exists(), "the log to be deleted")


def test_a_value_survives_the_launcher_the_startd_and_the_schedd_at_once(pool):
    cluster = submit(pool, f"""
        xjob get Saved && exit
        touch up; {AWAIT_GATE}
        xjob set Saved 7; touch done; sleep 1000""")
    await_file(pool, "up")
    with doomed(pool, "schedd"):
        pool.open_gate()
        await_file(pool, "done")
        startd = pool.daemons()["startd"]
        kill(pool, "launcher")
        wait_until(lambda: not is_alive(startd), "the startd to follow the launcher")
    ad = finish(pool, cluster)
    assert (ad["NumJobStarts"], published(ad), pool.read("out")) == (2, {}, "7\n")


def test_a_set_waits_for_the_next_startd(pool):
    cluster = submit(pool, f"touch up; {AWAIT_GATE}; xjob set A 1")
    await_file(pool, "up")
    with doomed(pool, "startd"):
        pool.open_gate()
        wait_until(lambda: any(line.startswith(b"xjob") for line in pool.processes().values()))
    ad = finish(pool, cluster)
    assert (published(ad), ad["ExitCode"]) == ({"A": 1}, 0)


def test_get_gives_what_the_host_knows_while_the_schedd_is_away(pool):
    cluster = submit(pool, f"xjob set A 1; touch up; {AWAIT_GATE}; xjob get A; touch done")
    await_file(pool, "up")
    with doomed(pool, "schedd"):
        pool.open_gate()
        await_file(pool, "done")
    pool.wait(cluster)
    assert pool.read("out") == "1\n" and "does not answer" in pool.read("err")


@pytest.mark.parametrize("commands", ["", "universe = parallel\nmachine_count = 1"])
def test_no_set_fails_or_is_lost_while_daemons_are_killed_in_turn(pool, commands):
    cluster = submit(pool, """set -e; n=0
        until [ -e gate ]; do
            n=$((n + 1)); xjob set Last $n N$((n % 900)) $n; echo $n >>told
        done""", commands)
    for name in ["schedd", "startd"] * 3:
        told = len(whole_lines(pool.work / "told"))
        wait_until(lambda: len(whole_lines(pool.work / "told")) > told + 5, "more sets")
        kill_and_see_replaced(pool, name)
    pool.open_gate()
    ad = finish(pool, cluster)
    last = int(whole_lines(pool.work / "told")[-1])
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 1), pool.read("err")
    assert published(ad) == {"Last": last, **{f"N{n % 900}": n for n in range(1, last + 1)}}


def test_sets_that_wait_for_the_launcher_count_against_their_users_quota(pool):
    launcher = pool.start().daemons()["launcher"]
    os.kill(launcher, signal.SIGSTOP)
    with contextlib.ExitStack() as stack:
        stack.callback(os.kill, launcher, signal.SIGCONT)
        peers = [stack.enter_context(wire.Peer(pool, "startd", wire.CLIENT)) for _ in range(600)]
        for peer in peers:
            with contextlib.suppress(ConnectionError):
                peer.send(SET_VALUES, f'[ A = "{"x" * 500_000}" ]')
        refused = wait_until(lambda: select.select(peers, [], [], 0)[0], "a refusal")
        assert "at most 256 MiB" in refused[0].expect(wire.ERROR).text()
    assert published(run(pool, "xjob set A 1")) == {"A": 1}


def test_answers_that_a_job_does_not_read_count_against_its_users_quota(pool):
    pool.write("hoard.py", HOARDER)
    (pool.work / "request").write_bytes(
        wire.frame(wire.HELLO, wire.CLIENT, "") + wire.frame(GET_VALUE, "Big"))
    run(pool, f"{sys.executable} hoard.py; xjob get Big | wc -c",
        f'part = {"x" * 500_000}\n+Big = "{"$(part)" * 6}"')
    refused, size = map(int, pool.read("out").split())
    assert 0 < refused < 20 and size == 3_000_001


def test_a_run_that_was_given_up_changes_nothing(head, add_host):
    slow = add_host("slow")
    cluster = submit(head, f"""
        [ -e up ] && {{ xjob set Whose second; exec sleep 1000; }}
        touch up; {AWAIT_GATE}; xjob set Whose first Stale 1; touch done; sleep 1000
        """, "job_lease_duration = 6")
    await_file(head, "up")
    with contextlib.ExitStack() as thaw:
        with doomed(head, "schedd"):
            head.open_gate()
            await_file(head, "done")
            thaw.enter_context(frozen(slow))
        add_host("other")
        wait_until(lambda: head.queue(cluster)[0].get("Whose") == "second", "the second run")
    wait_until(lambda: not (slow.dir / "spool/values.log").exists(), "the first to be refused")
    ad = head.wait_for_status(cluster, RUNNING)[0]
    assert (ad["Whose"], ad.get("Stale")) == ("second", None)


def test_a_managed_job_keeps_what_the_ranks_of_a_lost_host_have_set(head, add_host):
    hosts = add_host("one"), add_host("two")
    cluster = submit(head, f"xjob set Rank{RANK} 1; echo >>told; [ {RANK} -lt 4 ] || {AWAIT_GATE}",
                     "universe = parallel\nmpi_mode = managed\nmpi_ranks = 8")
    wait_until(lambda: len(whole_lines(head.work / "told")) >= 4, "some ranks to set")
    kill(hosts[0], "launcher")
    head.open_gate()
    assert published(finish(head, cluster)) == {f"Rank{rank}": 1 for rank in range(8)}


# System pools


def test_another_user_cannot_set_or_get_whatever_its_process_bears(lab):
    server = lab.host("server").start("-system", NUM_CPUS=2)
    ann, bob = server.user("ann"), server.user("bob")
    cluster = submit(ann, f"""
        xjob set Mine 1 Scratch "$_CONDOR_SCRATCH_DIR" Mark $(prlimit -x -o SOFT --noheadings)
        {AWAIT_GATE}""")
    ad = wait_until(lambda: "Mine" in (found := ann.queue(cluster)[0]) and found, "the set")
    like_anns = ["prlimit", f"--locks={ad['Mark']}:", "env", f"_CONDOR_SCRATCH_DIR={ad['Scratch']}"]
    for words in ["set", "Mine", "2"], ["get", "Mine"]:
        assert "not part of a running job" in bob.run(*like_anns, "xjob", *words, status=1).stderr
    assert published(run(bob, " ".join(like_anns) + " xjob set Mine 3")) == {"Mine": 3}
    assert "Mine" not in bob.queue(cluster)[0]
    ann.open_gate()
    assert finish(ann, cluster)["Mine"] == 1


def test_a_job_under_a_slot_uid_on_a_joined_host_sets_its_own_ad(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0)
    lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=1)
    ann = server.user("ann")
    ad = run(ann, "setsid -w xjob set Uid $(id -u); xjob set Whose $(xjob get Owner)")
    assert ad["Uid"] != ann.uid and ad["Whose"] == "ann"
