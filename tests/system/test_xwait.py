import os
import re
import signal

import pytest

from harness import HELD, RUNNING, TIMEOUT
from terminal import Terminal

SUBMITTED, TERMINATED, ABORTED, WAS_HELD, RELEASED = 0, 5, 9, 12, 13


def event(code, job, detail="detail"):
    cluster, proc = job.split(".")
    return f"{code:03} ({cluster:0>3}.{proc:0>3}.000) 2026-01-02 03:04:05 Text\n\t{detail}\n...\n"


def append(log, text):
    with log.open("a") as file:
        file.write(text)


@pytest.fixture
def log(pool):
    """7.0 has completed, 7.1 was removed, and 8.0 has not ended."""
    return pool.write("a.log", "".join(event(*each) for each in [
        (SUBMITTED, "7.0"), (SUBMITTED, "7.1"), (SUBMITTED, "8.0"), (TERMINATED, "7.0"),
        (ABORTED, "7.1"), (WAS_HELD, "8.0"), (RELEASED, "8.0")]))


@pytest.mark.parametrize("words, status, message", [
    ("7", 0, "All jobs done.\n"),
    ("7.1", 0, "All jobs done.\n"),
    ("-num 2", 0, "Specified number of jobs (2) done.\n"),
    ("", 1, "xwait: time expired; 2 of 3 jobs ended\n"),
    ("-num 1 8", 1, "xwait: time expired; 0 of 1 job ended\n"),
    ("-num 9999", 1, "xwait: time expired; 2 of 9999 jobs ended, and the log names only 3\n"),
    ("7 9", 1, "xwait: a.log has no event of cluster 9\n"),
    ("7.2", 1, "xwait: a.log has no event of job 7.2\n"),
])
def test_a_log_needs_no_pool(pool, log, words, status, message):
    done = pool.run("xwait", "-wait", "0", log.name, *words.split(), status=status)
    assert done.stdout + done.stderr == message
    assert not pool.dir.exists()


def test_what_is_not_a_log_is_refused_at_once(pool):
    pool.write("job.sub", "executable = /bin/true\nqueue\n")
    os.mkfifo(pool.work / "pipe")
    for name, cause in [("job.sub", "has no job events"), ("gone", "No such file"),
                        ("pipe", "not a regular file"), (".", "not a regular file")]:
        assert cause in pool.run("xwait", name, status=1).stderr


def test_a_log_is_followed_through_a_hold_and_a_half_written_event(pool, log):
    waiter = pool.spawn("xwait", log)
    end = event(TERMINATED, "8.0")
    append(log, event(WAS_HELD, "8.0", "no \033disk") + end[:-3])
    assert waiter.stderr.readline() == "xwait: job 8.0 is held: no  disk\n"
    assert "time expired" in pool.run("xwait", "-wait", "1", log, status=1).stderr
    assert waiter.poll() is None
    append(log, end[-3:])
    assert waiter.wait(TIMEOUT) == 0


def test_a_real_log_and_ids_agree_that_failed_jobs_have_ended(pool):
    cluster = pool.submit("executable = /bin/false\nlog = job.log\nqueue 3")
    assert pool.run("xwait", "job.log", cluster).stdout == "All jobs done.\n"
    done = pool.run("xwait", cluster)
    assert re.match(r"xwait: 3 jobs ended after \S+: 3 failed\n.* stderr is not kept", done.stderr)


def test_time_runs_out_and_the_jobs_go_on(pool):
    cluster = pool.submit_gated()
    pool.wait_for_status(cluster, RUNNING)
    done = pool.run("xwait", "-wait", "1", cluster, status=1)
    assert re.fullmatch(r"xwait: time expired; 0 of 1 job ended after \S+: 1 running\n",
                        done.stderr)
    assert len(pool.queue()) == 1


def test_an_interrupt_clears_the_bar_and_says_that_the_jobs_go_on(pool):
    cluster = pool.submit_gated()
    terminal = Terminal(pool, "xwait", cluster)
    terminal.expect("1 running")
    terminal.process.send_signal(signal.SIGINT)
    last = terminal.finish(-signal.SIGINT).rpartition("\r\033[K")[2]
    assert last.startswith("xwait: no longer waiting, but the jobs go on")
    assert len(pool.queue()) == 1


def test_an_id_that_never_was_is_a_failure(pool):
    assert "99" in pool.run("xwait", "99", status=1).stderr
    assert "99" in pool.start().run("xwait", "99", status=1).stderr


def test_holds_are_reported_once_and_waited_out(pool):
    cluster = pool.start(NUM_CPUS=1).submit_gated(3)
    pool.run("xhold", "1.1", "-reason", "ask Ann")
    waiter = pool.spawn("xwait", cluster)
    assert re.match(r"xwait: job 1\.1 is held: .*ask Ann", waiter.stderr.readline())
    assert "'xrelease 1'" in waiter.stderr.readline()
    pool.run("xhold", "1.2")
    pool.wait_for_status(cluster, HELD, count=2)
    pool.open_gate()
    pool.run("xrelease", cluster)
    assert waiter.wait(TIMEOUT) == 0
    assert re.fullmatch(r"xwait: 3 jobs ended after \S+: 3 succeeded\n", waiter.stderr.read())


@pytest.mark.parametrize("columns", [40, 100])
def test_a_terminal_gets_a_bar_that_fits_and_is_cleared(pool, columns):
    pool.script("step.sh", "until [ -e go.$1 ]; do sleep 0.05; done")
    pool.start(NUM_CPUS=2).submit("executable = step.sh\narguments = $(Process)\nqueue 2")
    terminal = Terminal(pool, "xwait", 1, columns=columns)
    terminal.expect("0/2, 2 running")
    pool.write("go.0", "")
    terminal.expect(" left")
    pool.write("go.1", "")
    *frames, summary = terminal.finish().split("\033[K")

    assert all(frame.startswith("\r") and len(frame) <= columns for frame in frames)
    bar = r"\[#{20}-{20}\] " if columns == 100 else ""
    assert any(re.match(rf"\r{bar}1/2, [\d.]+ jobs/\w+, \S+ left", frame) for frame in frames)
    assert frames[-1] == "\r" and summary.startswith("xwait: 2 jobs ended")
