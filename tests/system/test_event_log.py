"""The job event log, as programs that follow it see it."""

import fcntl
import re
import shutil

from harness import RUNNING, wait_until

DATE = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
USAGE = r"\t\tUsr \d+ \d\d:\d\d:\d\d, Sys \d+ \d\d:\d\d:\d\d  -  "
WHOLE_LIFE = rf"""000 \(001\.000\.000\) {DATE} Job submitted from host: <[\d.]+:\d+\?alias=\S+>
\.\.\.
001 \(001\.000\.000\) {DATE} Job executing on host: <[\d.]+:\d+>
\tSlotName: slot1_1@\S+
\.\.\.
005 \(001\.000\.000\) {DATE} Job terminated\.
\t\(1\) Normal termination \(return value 0\)
{USAGE}Run Remote Usage
{USAGE}Run Local Usage
{USAGE}Total Remote Usage
{USAGE}Total Local Usage
\t0  -  Run Bytes Sent By Job
\t0  -  Run Bytes Received By Job
\t0  -  Total Bytes Sent By Job
\t0  -  Total Bytes Received By Job
\.\.\.
"""


def codes(pool, name="log"):
    return [event.code for event in pool.events(name)]


def test_the_layout_is_htcondors(pool):
    pool.wait(pool.submit("executable = /bin/true\nlog = log\nqueue\n"))
    assert re.fullmatch(WHOLE_LIFE, pool.read("log"))


def test_the_jobs_are_in_their_logs_when_the_submit_returns(pool):
    pool.start(NUM_CPUS=0)
    pool.submit("executable = /bin/true\nlog = shared.log\nqueue 2500\n"
                "log = own.$(Process).log\nqueue 300\n")
    assert [event.job for event in pool.events("shared.log")] == [f"1.{n}" for n in range(2500)]
    assert [codes(pool, f"own.{n}.log") for n in range(2500, 2800)] == [[0]] * 300


def test_a_log_that_exists_is_appended_to(make_pool):
    for name in "first", "second":
        pool = make_pool(name)
        pool.wait(pool.submit("executable = /bin/true\nlog = log\nqueue\n"))
    assert codes(pool) == [0, 1, 5] * 2


def test_a_log_that_was_deleted_starts_again(pool):
    cluster = pool.submit_gated(extra="log = log")
    wait_until(lambda: codes(pool) == [0, 1])
    (pool.work / "log").unlink()
    pool.open_gate()
    pool.wait(cluster)
    assert codes(pool) == [5]


def test_a_log_that_cannot_be_written_stops_nothing_and_catches_up(pool):
    (pool.work / "logs").mkdir()
    cluster = pool.submit_gated(extra="log = logs/log")
    wait_until(lambda: codes(pool, "logs/log") == [0, 1])
    shutil.move(pool.work / "logs", pool.work / "away")
    pool.open_gate()
    pool.wait(cluster)
    shutil.move(pool.work / "away", pool.work / "logs")
    wait_until(lambda: codes(pool, "logs/log") == [0, 1, 5])


def test_a_log_that_stalls_delays_only_its_own_jobs(pool):
    pool.start(NUM_CPUS=2)
    stalled = pool.submit_gated(extra="log = log")
    pool.wait_for_status(stalled, RUNNING)
    with open(pool.work / "log") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        pool.open_gate()
        wait_until(lambda: pool.history(stalled))
        pool.wait(pool.submit("executable = /bin/true\nlog = other\nqueue\n"))
        pool.run("xwait", "-wait", 0, stalled, status=1)
    pool.wait(stalled)
    assert codes(pool) == codes(pool, "other") == [0, 1, 5]


def test_a_reason_cannot_forge_an_event(pool):
    pool.start(NUM_CPUS=0)
    pool.submit("executable = /bin/true\nlog = log\nqueue\n")
    pool.run("xrm", 1, "-reason", "x\n...\n005 (001.000.000) 2026-01-01 00:00:00 Job terminated.")
    pool.wait(1)
    assert codes(pool) == [0, 9] and "005 (001." not in pool.read("log")
