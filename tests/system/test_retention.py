"""How much of the history and of the daemons' logs is kept."""

import contextlib
import sqlite3

import wire
from harness import job_id, wait_until


def age_the_history(pool, days):
    pool.stop()
    with contextlib.closing(sqlite3.connect(pool.dir / "spool/queue.db")) as db, db:
        db.execute("UPDATE history SET ad = replace(ad, 'EnteredCurrentStatus = ', ?)",
                   [f"EnteredCurrentStatus = {-days * 86400} + "])
    pool.start()


def test_the_history_is_cut_to_what_the_administrator_sets(pool):
    pool.write("one.dag", "JOB only {\nexecutable = /bin/true\n}\n")
    pool.run("xdag", "-wait", "one.dag")
    for _ in range(2):
        pool.wait(pool.submit("executable = /bin/true\nqueue 3"))
    ended = list(map(job_id, pool.history()))
    age_the_history(pool, 3)
    assert len(pool.history()) == len(ended) == 8

    pool.run("xconfig", "-set", "MAX_HISTORY_JOBS=4")
    wait_until(lambda: list(map(job_id, pool.history())) == ended[:4], "the oldest to go")
    assert "there is no cluster 1" in pool.run("xwait", 1, status=1).stderr
    pool.run("xdag", "-status", 1, status=1)

    pool.run("xdag", "-wait", "-force", "one.dag")
    pool.run("xconfig", "-set", "MAX_HISTORY_DAYS=2")
    wait_until(lambda: sorted(map(job_id, pool.history())) == ["5.0", "6.0"], "the old to go")


def test_a_long_log_starts_again_and_its_end_is_kept(pool):
    pool.start()
    log, old = pool.dir / "log/schedd.log", pool.dir / "log/schedd.log.old"

    def provoke():
        with wire.Peer(pool, "schedd", wire.CLIENT) as peer:
            peer.send(wire.ENDED)
            peer.read()

    while log.stat().st_size < 20000:
        provoke()
    text = log.read_bytes()
    pool.run("xconfig", "-set", "MAX_DAEMON_LOG=8")
    wait_until(lambda: log.stat().st_size < 8192, "the log to start again")
    assert old.read_bytes() == text[-8192:]
    provoke()
    assert log.read_text().count("\n") == 1 and "\0" not in log.read_text()
    assert not (pool.dir / "log/startd.log.old").exists()
