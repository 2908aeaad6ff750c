"""What the queue makes of a machine whose clock is wrong, or that is out of reach."""

import time

import pytest

import wire
from harness import RUNNING, wait_until


@pytest.mark.parametrize("error_s", [-7200, 7200])
def test_a_machines_wrong_clock_does_not_get_into_the_queue(pool, error_s):
    pool.start(NUM_CPUS=0, MAX_JOB_DURATION=3600)
    began = time.time()
    with wire.Machine(pool, "far") as machine:
        machine.clock_error_s = error_s
        cluster = pool.submit("executable = /bin/true\nqueue\n")
        run = machine.take_run()
        machine.start(run)
        pool.wait_for_status(cluster, RUNNING)
        machine.end(run)
        pool.wait(cluster)
    ad, = pool.history(cluster)
    for date in ("JobCurrentStartDate", "CompletionDate"):
        assert began - 2 <= ad[date] <= time.time()


def test_why_tells_of_a_job_that_is_starting_and_of_a_machine_that_is_awaited(pool):
    pool.start(NUM_CPUS=0)
    with wire.Machine(pool, "far") as machine:
        cluster = pool.submit("executable = /bin/true\nqueue\n")
        run = machine.take_run()
        assert "is idle: starting" in pool.run("xqueue", "-why", cluster).stdout
        machine.start(run)
        assert "HostAwaitedUntil" not in pool.wait_for_status(cluster, RUNNING)[0]
    wait_until(lambda: "is out of reach" in pool.run("xqueue", "-why", cluster).stdout, "the note")
    assert time.time() < pool.queue(cluster)[0]["HostAwaitedUntil"] < time.time() + 2600
    pool.run("xrm", cluster)
    pool.run("xrm", "-forcex", cluster)
