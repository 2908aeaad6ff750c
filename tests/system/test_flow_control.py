"""xhold, xrelease and xrm act on all of a flow, and its limits spare the schedd."""

import pytest

from flows import answers, outline, run, submit, write
from harness import HELD, wait_until
from workflows import block, job_of, ledger, unblock, wait_for_start

GUARDED = """
try {
    run step("a")
    par { run step("b"); run step("c") }
    run step("d")
} catch { run step("caught") } finally { run step("tidy") }
"""


@pytest.fixture
def guarded(pool):
    write(pool, GUARDED)
    block(pool, "b", "c")
    pool.start(NUM_CPUS=2)
    workflow = submit(pool)
    wait_for_start(pool, "b", "c")
    return workflow


def test_a_held_flow_goes_on_when_it_is_released(pool, guarded):
    pool.run("xhold", guarded)
    wait_until(lambda: outline(pool)["jobs"] == {"running": 0, "idle": 0, "held": 2})
    assert outline(pool)["state"] == "held"
    unblock(pool, "b", "c")
    pool.run("xrelease", guarded)
    pool.wait(guarded)
    assert outline(pool)["state"] == "succeeded"
    assert ledger(pool)[-2:] == ["d", "tidy"] and ledger(pool).count("a") == 1


@pytest.mark.parametrize("commands", ["xrm 1", "xhold 1; xrm 1", "xrm -all"])
def test_a_removed_flow_runs_its_finally_block_and_can_resume(pool, guarded, commands):
    block(pool, "tidy")
    for command in commands.split(";"):
        pool.run(*command.split())
    wait_for_start(pool, "tidy")
    assert outline(pool)["state"] == "removing"
    unblock(pool, "tidy")
    pool.wait(guarded)
    assert sorted(ledger(pool)) == ["a", "b", "c", "tidy"] and not pool.queue()
    said = pool.run("xdag", "-status").stdout
    assert "a.flow: removed after" in said and "resumes from a.flow.rescue001" in said
    assert "# Workflow 1 was removed." in pool.read("a.flow.rescue001")
    assert len(answers(pool)) == 1

    unblock(pool, "b", "c")
    run(pool)
    assert sorted(ledger(pool)[4:]) == ["b", "c", "d", "tidy"]


def test_removing_by_force_ends_a_finally_block(pool, guarded):
    block(pool, "tidy")
    pool.run("xrm", guarded)
    wait_for_start(pool, "tidy")
    pool.run("xrm", "-forcex", guarded)
    wait_until(lambda: not pool.queue(), "the queue to be empty")
    assert outline(pool)["tree"] == [] and "UNDER WAY" not in pool.run("xdag", "-status").stdout
    assert outline(pool)["state"] == "removed" and not list(pool.work.glob("*.rescue*"))


def test_a_held_job_keeps_its_activity_waiting_and_a_removed_one_fails_it(pool, guarded):
    cluster = job_of(pool, "step.2")["ClusterId"]
    pool.run("xhold", cluster)
    unblock(pool, "c")
    pool.wait_for_status(cluster, HELD)
    wait_until(lambda: outline(pool)["counts"]["done"] == 2)
    assert outline(pool)["state"] == "running"
    pool.run("xrm", cluster)
    pool.wait(guarded)
    assert ledger(pool)[3:] == ["caught", "tidy"]


# A declaration, the statement that runs away, and the words of its failure.
RUNAWAYS = {
    "loop": ("var n = 0", "while true { n += 1 }", "have run without starting a job"),
    "recursion": ("process down(n) { return run down(n + 1) }", "run down(0)", "1000 deep"),
    "fan-out": ("process split(n) { if n { par { run split(n - 1); run split(n - 1) } } "
                'else { run step("a") } }', "run split(40)", "at most 256 MiB"),
}


@pytest.mark.parametrize("kind", RUNAWAYS)
def test_a_runaway_meets_a_limit_that_no_catch_takes(pool, kind):
    declaration, statement, words = RUNAWAYS[kind]
    write(pool, f'{declaration}\nrun step("a")\ntry {{ {statement} }} catch {{ return 0 }}')
    pool.start(NUM_CPUS=2)
    schedd = pool.daemons()["schedd"]
    workflow = submit(pool)
    pool.wait(workflow)
    status = outline(pool, workflow)
    assert status["state"] == "failed" and words in status["failure"]["Message"]
    assert status["failure"]["File"] == "a.flow" and status["failure"]["Line"] in (1, 3)
    assert pool.daemons()["schedd"] == schedd and not pool.queue()


def test_the_schedd_runs_a_job_and_takes_xrm_in_the_middle_of_a_runaway(pool):
    def rounds():
        status = outline(pool, workflow)
        assert status["failure"] is None, "the schedd saw to nothing else until the loop had ended"
        return status["variables"].get("n", 0)

    # Each round is costly, so that the loop takes the longest that the limits allow.
    write(pool, """
var n = 0
var items = {}
for i in 1 .. 10000 { items += {i} }
while sum(items) > 0 { n += 1 }""")
    pool.start(NUM_CPUS=1)
    workflow = submit(pool)
    wait_until(rounds, "the runaway to begin")
    pool.wait(pool.submit("executable = /bin/true\nqueue\n"))
    assert [job["ExitCode"] for job in pool.history()] == [0]
    after_the_job = rounds()
    wait_until(lambda: rounds() > after_the_job, "the runaway to go on")
    pool.run("xrm", workflow)
    pool.wait(workflow)
    assert outline(pool, workflow)["state"] == "removed"
