"""What earlier releases stored, and peers of other releases."""

import contextlib
import shutil
import socket
import sqlite3

import pytest

import stored
import wire
from harness import HELD, LOOPBACK, USER, job_id, wait_until

KINDS = ["queue", "accounts", "members", "rescue"]


def each_version(kind):
    return pytest.mark.parametrize("dump", sorted(stored.FOLDER.glob(f"{kind}-*.sql")),
                                   ids=lambda path: path.stem)


def layout(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        names = db.execute("SELECT name FROM sqlite_schema ORDER BY name").fetchall()
        return {name: db.execute(f"PRAGMA table_info({name})").fetchall() for name, in names}


@pytest.fixture
def old(pool):
    """A pool that works where the stored jobs look for their files."""
    home = stored.new_home()
    pool.work = home / "work"
    stored.write_files(pool)
    yield pool
    pool.stop()
    shutil.rmtree(home)


def start_with(pool, dump, name):
    stored.load(dump, pool.dir / "spool" / name, pool.work.parent)
    return pool.start(**stored.SETTINGS)


def make_each_kind(pool):
    pool.start(NETWORK_INTERFACE=LOOPBACK).invite()
    pool.run("xmpiexec", "-managed", "-n", 2, "-slots", 1, "-rescue", "rescue.db", "/bin/sh", "-c",
             "[ $OMPI_COMM_WORLD_RANK = 0 ] || kill -9 $$", status=None)
    pool.stop()
    return {kind: (pool.work if kind == "rescue" else pool.dir / "spool") / f"{kind}.db"
            for kind in KINDS}


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def test_each_version_is_stored_and_ends_up_like_a_new_database(make_pool):
    for kind, fresh in make_each_kind(make_pool()).items():
        for version in range(1, stored.version_of(fresh) + 1):
            pool = make_pool(f"{kind}{version}")
            path = pool.dir / f"spool/{kind}.db"
            stored.load(stored.FOLDER / f"{kind}-{version}.sql", path, stored.HOME)
            if kind != "rescue":
                pool.start(NUM_CPUS=0, NETWORK_INTERFACE=LOOPBACK, POOL_PORT=free_port()).stop()
            assert layout(path) == layout(fresh)


@each_version("queue")
def test_a_queue_opens_whole_and_its_work_goes_on(old, dump):
    start_with(old, dump, "queue.db")
    assert {job_id(ad): ad.get("ExitCode") for ad in old.history(1, 2, 4)} == {
        "1.0": 0, "1.1": 1, "2.0": None, "4.0": 0}
    assert list(map(job_id, old.history("-batch-name", "ended"))) == ["1.1", "1.0"]
    assert list(map(job_id, old.queue())) == ["2.1", "2.2", "2.3", "3.0", "5.0", "7.0", "8.0"]
    assert [(ad["Owner"], ad["JobStatus"], ad.get("Edited")) for ad in old.queue(2)] == [
        (USER, HELD, None), (USER, HELD, None), (USER, HELD, True)]

    (old.work / "later").mkdir()
    old.open_gate()
    old.run("xrelease", 2, 5)
    wait_until(lambda: not old.queue(), "all to end")
    assert sorted(set(old.read("ran").splitlines()) - {"wait 1"}) == [
        "node B", "node C", "post C 0", "sweep 1", "sweep 2", "sweep 3", "wait 0", "wait alone"]
    assert old.history(3)[0]["ExitCode"] == 0
    wait_until(lambda: (old.work / "later/log").exists() and
               [event.code for event in old.events("later/log")].count(5) == 3, "the events")
    assert [event.code for event in old.events("later/log") if event.job == "2.0"] == [9]
    assert old.submit("executable = /bin/true\nqueue") == 10


@each_version("flow")
def test_a_flow_goes_on_from_the_middle_of_its_controllers(old, dump):
    start_with(old, dump, "queue.db").run("xrelease", 1)
    old.wait(1)
    assert sorted(old.read("ran").splitlines()) == [
        "node catch", "node late", "node late", "node plain", "node process"]
    assert old.json("xdag", "-status", 1)["result"] == [9, 6]


@each_version("accounts")
def test_accounts_keep_their_factors_and_their_usage(old, dump):
    ads = {ad["Name"]: ad for ad in start_with(old, dump, "accounts.db").json("xuserprio")}
    assert ads["someone@stored"]["PriorityFactor"] == 7000
    assert ads[f"{USER}@stored"]["WeightedAccumulatedUsage"] > 0


@each_version("members")
def test_a_head_still_knows_its_members(old, dump):
    old.run("xconfig", "-set", f"POOL_PORT={free_port()}")
    hosts = start_with(old, dump, "members.db").json("xpool", "hosts")
    assert "node" in [host["name"] for host in hosts]


@each_version("rescue")
def test_a_managed_job_resumes_from_its_rescue_file(old, dump):
    stored.load(dump, old.work / "rescue.db", old.work.parent)
    old.open_gate()
    old.start(**stored.SETTINGS).run(*stored.MANAGED)
    assert old.read("ranks") == "1\n"


@pytest.mark.parametrize("kind", KINDS[:3])
def test_a_database_of_a_later_release_is_refused_and_left_as_it_is(pool, kind):
    pool.start(NETWORK_INTERFACE=LOOPBACK).invite()
    pool.stop()
    path = pool.dir / f"spool/{kind}.db"
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert f"{kind}.db: a later release" in pool.run("xpool", "start", status=1).stderr
    assert path.read_bytes() == before


# Peers

def test_fields_that_a_later_release_appends_are_ignored(pool):
    more = 7, "unheard of"
    with wire.Peer(pool.start(NUM_CPUS=0), "schedd") as client:
        client.send(wire.HELLO, wire.CLIENT, "", *more)
        client.send(wire.SUBMIT, "key", *more)
        cluster = client.ask(wire.RESERVE, *more).int()
        client.send(wire.CLUSTER_AD, cluster, "[]", *more)
        client.send(wire.JOB_AD, "[]", *more)
        assert client.ask(wire.PUBLISH, *more).int() == 1
    assert list(map(job_id, pool.queue())) == ["1.0"]


@pytest.mark.parametrize("daemon", ["supervisor", "matchmaker", "schedd"])
def test_a_request_of_a_later_release_is_refused_with_this_ones_name(pool, daemon):
    with wire.Peer(pool.start(NUM_CPUS=0), daemon, wire.CLIENT) as client:
        client.send(250)
        release = pool.run("xpool", "-version").stdout.split()[-1].strip(")")
        assert f"{release} knows no message of type 250" in client.expect(wire.ERROR).text()


def test_a_command_names_the_wire_version_of_a_later_daemon(pool):
    pool.dir.mkdir()
    with contextlib.chdir(pool.dir), socket.socket(socket.AF_UNIX) as listener:
        listener.bind("schedd.sock")
        listener.listen()
        command = pool.spawn("xqueue")
        with listener.accept()[0] as line:
            line.sendall(b"\x02" + wire.frame(wire.ERROR, "no")[1:])
            assert "speaks wire version 2 and this program version 1" in command.communicate()[1]
    assert command.returncode == 1
