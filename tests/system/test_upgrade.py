"""A queue that an earlier release wrote."""

import contextlib
import sqlite3
from pathlib import Path

from harness import job_id


def layout(path):
    with contextlib.closing(sqlite3.connect(path)) as db:
        names = db.execute("SELECT name FROM sqlite_schema ORDER BY name").fetchall()
        return {name: db.execute(f"PRAGMA table_info({name})").fetchall() for name, in names}


def copy_as_version_1(source, target):
    with contextlib.closing(sqlite3.connect(target)) as db:
        db.executescript(Path(__file__).with_name("queue-1.sql").read_text())
        db.execute("ATTACH ? AS source", [str(source)])
        tables = db.execute("SELECT name FROM main.sqlite_schema"
                            " WHERE type = 'table' AND name != 'sqlite_sequence'").fetchall()
        for name, in tables:
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA main.table_info({name})"))
            db.execute(f"INSERT INTO main.{name} SELECT {columns} FROM source.{name}")
        db.commit()


def test_a_queue_of_version_1_is_carried_forward_whole(pool, tmp_path):
    path, fresh = pool.dir / "spool/queue.db", tmp_path / "fresh.db"
    pool.start(NUM_CPUS=0)
    pool.submit("shell = echo $(Process) >> ran\nbatch_name = old\nqueue 10")
    pool.run("xrm", "1.0")
    pool.run("xqedit", "1.5", "RequestCpus", 2)
    before = pool.queue(), pool.history()
    pool.stop()
    path.rename(fresh)
    copy_as_version_1(fresh, path)

    pool.start()
    assert (pool.queue(), pool.history()) == before
    assert list(map(job_id, pool.history("-batch-name", "old"))) == ["1.0"]
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    pool.wait(pool.submit("executable = /bin/true\narguments = $(Process)\nqueue 10"))
    pool.wait("1.9")
    assert sorted(pool.read("ran").split()) == list("12346789")
    pool.stop()
    assert layout(path) == layout(fresh)
