"""A damaged or foreign database: the pool does not start, says why, and writes nothing."""

import contextlib
import shutil
import signal
import sqlite3

import pytest

from harness import LOOPBACK, wait_until

PAGE, FRAME = 4096, 4096 + 24


def use(pool):
    pool.start(NUM_CPUS=0, NETWORK_INTERFACE=LOOPBACK).invite()
    for _ in range(4):
        pool.submit("executable = /bin/true\narguments = $(Process)\nqueue 100")
    pool.run("xrm", 1)


def crash(pool):
    pool.signal_all(signal.SIGSTOP)
    pool.signal_all(signal.SIGKILL)
    wait_until(lambda: not pool.processes())


def overwrite(path, at, data):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)


def refusal(pool, name):
    def files():
        return {path.name: path.read_bytes() for path in pool.dir.glob(f"spool/{name}*")}

    before = files()
    said = pool.run("xpool", "start", status=1).stderr
    assert f"{pool.dir}/spool/{name}: " in said
    assert said.replace("xpool: ", "") in pool.run("xqueue", status=1).stderr
    assert {name: data for name, data in files().items() if data or name in before} == before
    return said


def last_page(path):
    overwrite(path, path.stat().st_size - PAGE, b"\xa5" * PAGE)


DAMAGE = {
    "text": (lambda path: path.write_text("no database " * 999), "file is not a database"),
    "emptied": (lambda path: path.write_text(""), "cut short, at 0 bytes"),
    "halved": (lambda path: path.write_bytes(path.read_bytes()[:3 * PAGE]), "malformed"),
    "nearly whole": (lambda path: path.write_bytes(path.read_bytes()[:-1]), "cut short"),
    "last page": (last_page, "damaged|malformed"),
}


@pytest.mark.parametrize("name", ["queue.db", "accounts.db", "members.db"])
def test_a_damaged_database_is_named_and_left_as_it_is(pool, name):
    use(pool)
    pool.stop()
    path = pool.dir / "spool" / name
    whole = path.read_bytes()
    for spoil, causes in DAMAGE.values():
        spoil(path)
        said = refusal(pool, name)
        assert any(cause in said for cause in causes.split("|")) and "backup" in said
        path.write_bytes(whole)
    assert len(pool.queue()) == 300


def test_damage_that_only_the_history_would_meet_is_found_at_the_start(pool):
    use(pool)
    pool.stop()
    path = pool.dir / "spool/queue.db"
    with contextlib.closing(sqlite3.connect(path)) as db:
        (page,), = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'history'")
    overwrite(path, (page - 1) * PAGE, bytes(PAGE))
    assert "backup" in refusal(pool, "queue.db")


@pytest.mark.parametrize("at, size", [(0, 1), (16, 1), (0, PAGE), (32 + 5 * FRAME + 999, 1)])
def test_a_log_that_has_commits_beyond_some_damage_is_not_cut_short(pool, at, size):
    use(pool)
    crash(pool)
    log = pool.dir / "spool/queue.db-wal"
    whole = log.read_bytes()
    overwrite(log, at, bytes(byte ^ 0x10 for byte in whole[at:at + size]))
    assert "its log, queue.db-wal, is damaged" in refusal(pool, "queue.db")
    log.write_bytes(whole)
    assert len(pool.queue()) == 300


def test_a_log_whose_database_is_gone_is_not_deleted(pool):
    use(pool)
    crash(pool)
    path = pool.dir / "spool/queue.db"
    away = path.rename(pool.dir / "away")
    assert "it is missing, but queue.db-wal is there" in refusal(pool, "queue.db")
    away.rename(path)
    assert len(pool.queue()) == 300


def test_a_restored_database_does_not_take_in_the_log_of_the_one_that_it_replaces(pool):
    use(pool)
    pool.run("xpool", "backup", "copy")
    pool.run("xrm", 2)
    crash(pool)
    shutil.copy(pool.work / "copy/spool/queue.db", pool.dir / "spool")
    assert "queue.db-wal is the log of another database" in refusal(pool, "queue.db")
    (pool.dir / "spool/queue.db-wal").unlink()
    assert len(pool.queue()) == 300
    pool.run("xrm", 3)
    crash(pool)
    assert len(pool.queue()) == 200


def test_another_programs_database_is_not_touched(pool):
    (pool.dir / "spool").mkdir(parents=True, mode=0o700)
    with contextlib.closing(sqlite3.connect(pool.dir / "spool/queue.db")) as db:
        db.execute("CREATE TABLE thesis (chapter)")
    assert "not an xpool queue" in refusal(pool, "queue.db")


def test_a_queue_that_another_program_has_open_is_waited_for_and_then_named(pool):
    use(pool)
    pool.stop()
    with contextlib.closing(sqlite3.connect(pool.dir / "spool/queue.db")) as db:
        db.execute("SELECT count(*) FROM jobs").fetchall()
        said = pool.run("xpool", "start", status=1).stderr
        assert "queue.db: database is locked; end the other program" in said
    assert len(pool.queue()) == 300
