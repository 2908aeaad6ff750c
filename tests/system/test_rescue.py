"""After a failure, a workflow repeats only what it must."""

import shutil

from harness import HELD, wait_until
from workflows import (DIAMOND, block, done_in, fail, job_of, ledger, run, states, submit, unblock,
                       wait_for_start, wait_for_state, write)

# As DAGMan lays it out, for a workflow that has since lost a node.
DAGMANS = """# Rescue DAG file, created after running
#   the flow.dag DAG file
# Created 3/4/2026 05:06:07 UTC
# Rescue DAG version: 2.0.1 (partial)
#
# Total number of Nodes: 5
# Nodes premarked DONE: 3
# Nodes that failed: 1
#   c,<ENDLIST>

DONE a
DONE b
DONE gone
RETRY c 1 UNLESS-EXIT 2
"""


def run_again(pool, *options, status=0):
    """What xdag says, and which nodes run."""
    pool.write("ledger", "")
    return run(pool, *options, status=status), sorted(ledger(pool))


def test_a_failure_is_explained_and_a_second_submit_resumes(pool):
    write(pool, "a b c d", DIAMOND)
    fail(pool, "c", 3, 3)
    said = run(pool, status=1)
    assert pool.run("xdag", "-status", "flow.dag").stdout in said
    assert "4 nodes: 2 done, 1 failed, 1 blocked" in said
    assert "exited with 3\n  its stderr, c.err, ends:\n    c gives 3\n  it blocks d\n" in said
    assert "# Nodes that failed: 1\n#   c,<ENDLIST>" in pool.read("flow.dag.rescue001")

    said, ran = run_again(pool, status=1)
    assert "flow.dag.rescue001: skipping 2 of 4 nodes, which are done (a, b)" in said
    assert ran == ["c"] and done_in(pool, "flow.dag.rescue002") == {"a", "b"}
    assert run_again(pool)[1] == ["c", "d"]
    assert run_again(pool)[1] == list("abcd")


def test_a_rescue_file_is_done_with_after_a_success_however_an_editor_saves_it(pool):
    write(pool, "a b", "PARENT a CHILD b")
    fail(pool, "b", 1)
    run(pool, status=1)
    assert run_again(pool)[1] == ["b"]
    saved = "\ufeff" + pool.read("flow.dag.rescue001").replace("\n", "\r\n") + "\r\n"
    pool.write("flow.dag.rescue001", saved)
    assert run_again(pool)[1] == ["a", "b"]


def test_force_starts_afresh_and_keeps_the_old_files_out_of_the_way(pool):
    write(pool, "a b c d", DIAMOND)
    fail(pool, "d", 1, 1)
    run(pool, status=1)
    run(pool, status=1)
    fail(pool, "a", 1)
    assert run_again(pool, "-force", status=1)[1] == ["a"]
    assert sorted(path.name[9:] for path in pool.work.glob("*.rescue*")) == [
        "rescue001", "rescue001.old", "rescue002.old"]
    assert run_again(pool)[1] == list("abcd")


def test_an_earlier_rescue_file_can_be_chosen(pool):
    write(pool, "a b c d", DIAMOND)
    pool.write("flow.dag.rescue001", "DONE a\n")
    pool.write("flow.dag.rescue002", "DONE a\nDONE b\nDONE c\n")
    assert "cannot open flow.dag.rescue003" in run(pool, "-DoRescueFrom", 3, status=1)
    assert run_again(pool, "-DoRescueFrom", 1)[1] == list("bcd")


def test_dagmans_rescue_file_is_read_however_it_was_saved(pool):
    write(pool, "a b c d", DIAMOND)
    pool.write("flow.dag.rescue007", "\ufeff" + DAGMANS.replace("\n", "\r\n"))
    fail(pool, "c", 1)
    said, ran = run_again(pool)
    assert ran == list("ccd") and "rescue007:13: the workflow no longer has the node gone" in said


def test_a_damaged_rescue_file_queues_nothing(pool):
    write(pool, "a")
    pool.write("flow.dag.rescue001", "DONE a\nJOB b n.sub\n")
    assert "flow.dag.rescue001:2:" in run(pool, status=1) and not pool.dir.exists()


def test_odd_names_survive_a_rescue_file(pool):
    write(pool, "last", 'JOB "two words" x NOOP\nJOB "end\\" x NOOP\nSPLICE s part.dag\n'
          "JOB 'say \"hi\"' x NOOP")
    pool.write("part.dag", "JOB x n.sub\n")
    fail(pool, "last", 1)
    run(pool, status=1)
    assert "skipping 4 of 5 nodes" in run(pool)


def test_a_sub_dag_resumes_when_its_node_is_retried_and_not_with_force(pool):
    write(pool, "x y", "PARENT x CHILD y", name="inner.dag")
    write(pool, "", "SUBDAG EXTERNAL nested inner.dag\nRETRY nested 1")
    fail(pool, "y", 1, 1)
    said = run(pool, status=1)
    assert ledger(pool) == list("xyy") and "\n  Node y failed: its job" in said
    assert run_again(pool, "-force")[1] == list("xy")


def test_a_rescue_file_that_cannot_be_written_holds_the_workflow(pool):
    write(pool, "a b")
    block(pool, "b")
    fail(pool, "b", 1)
    workflow = submit(pool)
    pool.write("flow.dag.rescue001/in the way", "")
    unblock(pool, "b")
    assert "cannot write the rescue file" in pool.wait_for_status(workflow, HELD)[0]["HoldReason"]
    shutil.rmtree(pool.work / "flow.dag.rescue001")
    pool.run("xrelease", workflow)
    pool.wait(workflow)
    assert done_in(pool) == {"a"}


def test_a_node_of_a_finished_workflow_runs_again_with_its_dependants_alone(pool):
    write(pool, "a b c d lost", DIAMOND)
    fail(pool, "lost", 1)
    run(pool, status=1)
    said, ran = run_again(pool, "-retry", "b", status=1)
    assert ran == ["b", "d"] and "the 1 node that depends on it" in said
    assert run_again(pool, "-retry", "lost")[1] == ["lost"]
    assert "there is no node e" in pool.run("xdag", "-retry", "e", status=1).stderr


def test_a_node_of_a_live_workflow_runs_again_and_its_running_dependant_is_taken_back(pool):
    write(pool, "a b failing after", "PARENT a CHILD b\nPARENT failing CHILD after")
    block(pool, "b")
    fail(pool, "failing", 1)
    pool.start(NUM_CPUS=2)
    workflow = submit(pool)
    wait_for_state(pool, "after", "blocked")
    pool.run("xdag", "-retry", "failing", workflow)
    wait_for_state(pool, "after", "done")

    wait_for_start(pool, "b")
    first = job_of(pool, "b")["ClusterId"]
    pool.run("xdag", "-retry", "a", "flow.dag")
    wait_until(lambda: ledger(pool).count("b") == 2, "b to start again")
    unblock(pool, "b")
    pool.wait(workflow)
    assert ledger(pool)[-2:] == ["a", "b"] and set(states(pool).values()) == {"done"}
    assert "no longer wanted" in pool.history(first)[0]["RemoveReason"]


def test_a_retry_keeps_the_submits_surroundings_and_the_other_failures_causes(pool):
    pool.script("pre.sh", 'echo "$COLOUR" >> colours')
    write(pool, "a blocked", "SCRIPT PRE a pre.sh\nJOB lost none.sub\nPARENT lost CHILD blocked")
    run(pool, "-insert_env", "COLOUR=red", "-batch-name", "mine", status=1)
    assert "cannot open none.sub" in run(pool, "-retry", "a", status=1)
    assert pool.read("colours") == "red\nred\n" and pool.history()[0]["JobBatchName"] == "mine"
    assert "blocked waits for lost, which has failed" in run(pool, "-retry", "blocked", status=1)


def test_more_retries_in_the_dag_file_count_after_a_failure(pool):
    write(pool, "a", "RETRY a 1")
    fail(pool, "a", *[1] * 5)
    run(pool, status=1)
    write(pool, "a", "RETRY a 3")
    run(pool)


def write_half_done_sub_dag(pool):
    write(pool, "x y", "PARENT x CHILD y", name="inner.dag")
    write(pool, "source slow", "SUBDAG EXTERNAL nested inner.dag\nPARENT source CHILD nested")
    fail(pool, "y", 1)


def test_a_sub_dag_below_a_node_that_runs_again_starts_afresh(pool):
    write_half_done_sub_dag(pool)
    run(pool, status=1)
    assert run_again(pool, "-retry", "source")[1] == ["source", "x", "y"]


def test_so_it_does_in_a_live_workflow(pool):
    write_half_done_sub_dag(pool)
    block(pool, "slow")
    workflow = submit(pool.start(NUM_CPUS=2))
    wait_for_state(pool, "nested", "failed")
    pool.run("xdag", "-retry", "source")
    unblock(pool, "slow")
    pool.wait(workflow)
    assert ledger(pool).count("x") == 2


def test_force_reaches_a_sub_dag_that_only_a_later_run_starts(pool):
    write_half_done_sub_dag(pool)
    run(pool, status=1)
    fail(pool, "source", 1)
    run(pool, "-force", status=1)
    assert run_again(pool)[1] == ["source", "x", "y"]
