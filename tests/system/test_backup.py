"""xpool backup"""

import contextlib
import os
import shutil
import signal
import sqlite3
import threading

from harness import HELD, RUNNING, SOURCE_DIR, job_id, wait_until

HELD_JOBS = "executable = /bin/true\nhold = true\narguments = $(Process)\nqueue {}"


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def test_the_copy_of_a_live_pool_takes_its_place(head, add_host, make_pool):
    add_host("node")
    head.wait(head.submit("executable = /bin/true\nqueue"))
    head.submit(HELD_JOBS.format(3))
    head.run("xuserprio", "-setfactor", "someone", 7000)
    head.submit_gated()
    head.wait_for_status(3, RUNNING)
    copy = make_pool("copy")
    assert f"has been copied to {copy.dir}" in head.run("xpool", "backup", copy.dir).stdout
    assert {"xpool.conf", "spool/host.key", "spool/members.db"} < set(names(copy.dir))
    assert not [name for name in names(copy.dir) if "-wal" in name]
    assert copy.dir.stat().st_mode & 0o77 == (copy.dir / "spool").stat().st_mode & 0o77 == 0
    before = head.queue(2), head.history()

    head.signal_all(signal.SIGSTOP)
    head.signal_all(signal.SIGKILL)
    wait_until(lambda: not head.processes())
    assert (copy.queue(2), copy.history()) == before
    assert "7000" in copy.run("xuserprio").stdout
    head.open_gate()
    copy.wait(3)
    assert copy.history(3)[0]["NumJobStarts"] == 1


def test_each_copy_of_a_busy_queue_is_whole_and_has_all_that_was_acknowledged(pool, tmp_path):
    pool.start(NUM_CPUS=0).submit(HELD_JOBS.format(1))
    acknowledged, done = [1], threading.Event()

    def submit():
        while not done.is_set():
            acknowledged.append(pool.submit(HELD_JOBS.format(5000)))

    submitter = threading.Thread(target=submit)
    submitter.start()
    try:
        for number in range(6):
            wait_until(lambda: len(acknowledged) > 4 * number)
            due = set(acknowledged)
            pool.run("xpool", "backup", tmp_path / str(number))
            with contextlib.closing(sqlite3.connect(tmp_path / f"{number}/spool/queue.db")) as db:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                sizes = db.execute("SELECT id, size, (SELECT count(*) FROM jobs WHERE jobs.id"
                                   " BETWEEN c.id << 32 AND (c.id << 32) + 9999)"
                                   " FROM clusters c WHERE published").fetchall()
            assert due <= {cluster for cluster, size, rows in sizes if size == rows}
    finally:
        done.set()
        submitter.join()


def test_the_queues_log_is_bounded_again_once_the_copier_has_gone(pool, tmp_path):
    pool.start(NUM_CPUS=0)
    pool.run("xpool", "backup", tmp_path / "copy")
    pool.submit(f"+Padding = \"$(Process){'x' * 10000}\"\n" + HELD_JOBS.format(2000))
    assert (pool.dir / "spool/queue.db").stat().st_size > 10 << 20


def test_a_pool_that_is_stopped_or_stuck_is_copied_as_it_is(pool, make_pool):
    pool.submit(HELD_JOBS.format(2))
    stuck, stopped = make_pool("stuck"), make_pool("stopped")
    os.kill(schedd := pool.daemons()["schedd"], signal.SIGSTOP)
    pool.run("xpool", "backup", stuck.dir)
    os.kill(schedd, signal.SIGCONT)
    pool.stop()
    stopped.dir.mkdir()
    pool.run("xpool", "backup", f"{stopped.dir}/")
    assert not pool.processes()
    for copy in stuck, stopped:
        assert [(job_id(ad), ad["JobStatus"]) for ad in copy.queue()] == [
            ("1.0", HELD), ("1.1", HELD)]


def test_a_backup_that_fails_leaves_nothing_and_replaces_nothing(pool):
    def refusal(folder):
        return pool.run("xpool", "backup", folder, status=1).stderr

    assert "there is no pool in" in refusal("copy")
    pool.submit(HELD_JOBS.format(500))
    pool.write("earlier/file", "")
    assert "earlier is there already" in refusal("earlier")
    assert "No such file or directory" in refusal("missing/copy")
    pool.stop()
    with open(pool.dir / "spool/queue.db", "r+b") as file:
        file.seek(-4096, os.SEEK_END)
        file.write(bytes(4096))
    assert "queue.db: it is damaged" in refusal("copy")
    assert names(pool.work) == ["earlier", "earlier/file", "job.sub"]
    assert "needs the name of a new folder" in pool.run("xpool", "backup", status=2).stderr


def test_root_backs_up_a_system_pool_without_following_the_daemons_links(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0, ADMINISTRATORS="ann")
    ann, copy = server.user("ann"), server.dir.with_name("copy")
    ann.submit(HELD_JOBS.format(2))
    assert "only root can" in ann.run("xpool", "backup", "copy", status=1).stderr
    (link := server.dir / "spool/link").symlink_to(server.write("roots", "secret", mode=0o600))
    server.run("xpool", "backup", copy, status=None)
    assert not (copy / "spool/link").exists()
    link.unlink()
    shutil.rmtree(copy, ignore_errors=True)

    server.run("xpool", "backup", copy)
    server.stop()
    shutil.rmtree(server.dir)
    server.run("cp", "-a", copy, server.dir)
    server.start()
    assert list(map(job_id, ann.queue())) == ["1.0", "1.1"]


def test_the_example_keeps_the_latest_seven(pool):
    pool.start(NUM_CPUS=0)
    for day in range(1, 9):
        pool.write(f"kept/xpool-2001010{day}-000000/xpool.conf", "")
    pool.run(SOURCE_DIR / "share/examples/nightly-backup.sh", "kept")
    kept = sorted((pool.work / "kept").iterdir())
    assert len(kept) == 7 and kept[0].name == "xpool-20010103-000000"
    assert (kept[-1] / "spool/queue.db").exists()


def test_a_pool_that_could_not_start_is_not_backed_up(pool):
    for _ in range(5):
        pool.submit(HELD_JOBS.format(100))
    pool.signal_all(signal.SIGSTOP)
    pool.signal_all(signal.SIGKILL)
    wait_until(lambda: not pool.processes())
    path, log = pool.dir / "spool/queue.db", pool.dir / "spool/queue.db-wal"
    for spoil, cause in [(lambda: log.write_bytes(b"?" + log.read_bytes()[1:]), "is damaged"),
                         (lambda: path.write_text(""), "cut short"), (path.unlink, "is missing")]:
        spoil()
        assert cause in pool.run("xpool", "backup", "copy", status=1).stderr
