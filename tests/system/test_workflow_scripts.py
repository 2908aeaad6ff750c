"""PRE and POST scripts run on the submit host, and have their say in how a node ends."""

import pytest

from harness import is_alive, wait_until
from workflows import block, fail, ledger, run, states, submit, unblock, wait_for_start, write


def test_scripts_get_their_macros_the_nodes_folder_and_the_submitters_environment(pool):
    pool.script("sub/tell.sh", 'echo "$@" "$COLOUR" >> told')
    pool.write("sub/two.sub", "executable = /bin/true\nqueue 2\n")
    pool.write("flow.dag", "JOB a two.sub DIR sub\nRETRY a 3\n"
               "SCRIPT PRE a tell.sh $JOB $retry $MAX_RETRIES $NODE_COUNT $DAGID x=$JOB\n"
               "SCRIPT POST a tell.sh $RETURN $JOBID $PRE_SCRIPT_RETURN $EXIT_CODE_COUNTS "
               "$SUCCESS\n")
    pool.start().run("xdag", "-wait", "flow.dag", env={"COLOUR": "red"})
    assert pool.read("sub/told") == "a 0 3 1 1 x=$JOB red\n0 2.1 0 0:2 True red\n"


@pytest.mark.parametrize("failing, options, ran, status", [
    ("a", [], "pre a 7", 0),
    ("0", [], "pre a 0", 1),
    ("pre", [], "pre", 1),
    ("pre", ["-AlwaysRunPost"], "pre -1004", 0),
])
def test_the_last_step_that_runs_decides(pool, failing, options, ran, status):
    write(pool, "a", "SCRIPT PRE a step.sh pre\nSCRIPT POST a step.sh $RETURN")
    fail(pool, failing, 7)
    said = run(pool, *options, status=status)
    assert ledger(pool) == ran.split()
    blame = f"script exited with 7\n  the script's stderr ends:\n    {failing} gives 7"
    assert (blame in said) == bool(status)


def test_a_post_script_finds_its_jobs_end_in_the_log(pool):
    write(pool, "a", "SCRIPT POST a /bin/grep -q terminated own.log", extra="log = own.log")
    run(pool)


def test_pre_skip_makes_a_node_done_without_its_job(pool):
    write(pool, "a b", "SCRIPT PRE a step.sh pre\nSCRIPT POST a step.sh post\nPRE_SKIP a 9\n"
          "PARENT a CHILD b")
    fail(pool, "pre", 9)
    run(pool)
    assert ledger(pool) == ["pre", "b"]


def test_a_deferred_script_runs_again_without_using_a_retry(pool):
    write(pool, "a", "SCRIPT DEFER 4 0 PRE a step.sh pre\nSCRIPT DEFER 5 1 POST a step.sh post")
    fail(pool, "pre", 4, 4)
    fail(pool, "post", 5)
    run(pool)
    assert ledger(pool) == ["pre", "pre", "pre", "a", "post", "post"]


def test_a_script_that_cannot_run_or_is_killed_fails_its_node(pool):
    pool.script("suicide.sh", "kill -9 $$")
    pool.write("windows.sh", "#!/bin/sh\r\n", mode=0o755)
    write(pool, "a b c", "SCRIPT PRE a absent.sh\nSCRIPT POST b suicide.sh\n"
          "SCRIPT PRE c windows.sh")
    said = run(pool, status=1)
    assert "absent.sh: there is no such file" in said and "(CRLF)" in said
    assert "its POST script died of signal 9 (SIGKILL)" in said


def test_a_scripts_output_goes_to_its_debug_file_or_nowhere(pool):
    pool.script("loud.sh", "echo out; yes | head -c 300000 >&2")
    write(pool, "a", "SCRIPT DEBUG seen STDOUT PRE a loud.sh\nSCRIPT POST a loud.sh")
    run(pool)
    assert pool.read("seen") == "*** Node=a Type=PRE Retry=0\nout\n"


def test_only_so_many_scripts_run_at_once(pool):
    write(pool, "a b c", "SCRIPT PRE ALL_NODES step.sh $JOB")
    block(pool, "a", "b", "c")
    workflow = submit(pool, "-maxpre", 2)
    wait_for_start(pool, "a", "b")
    assert states(pool) == {"a": "in PRE", "b": "in PRE", "c": "ready"}
    unblock(pool, "a", "b", "c")
    pool.wait(workflow)


def test_what_a_script_leaves_running_ends_with_it(pool):
    pool.script("leaver.sh", "sleep 1000 &\necho $! > pid")
    write(pool, "a", "SCRIPT PRE a leaver.sh")
    run(pool)
    wait_until(lambda: not is_alive(int(pool.read("pid"))), "the orphan to end")


def test_a_peaceful_stop_lets_a_script_finish(pool):
    write(pool, "a", "SCRIPT PRE a step.sh pre")
    block(pool, "pre")
    workflow = submit(pool)
    wait_for_start(pool, "pre")
    stopping = pool.spawn("xpool", "stop", "-peaceful")
    wait_until(lambda: "stopping" in pool.logs()["supervisor.log"], "the stop to begin")
    unblock(pool, "pre")
    assert stopping.wait() == 0
    pool.wait(workflow)
    assert ledger(pool) == ["pre", "a"]
