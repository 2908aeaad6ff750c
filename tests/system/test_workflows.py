"""A workflow runs its nodes in order, with what its file gives them."""

import re

import pytest

from harness import COMPLETED, HELD, IDLE, REMOVED, RUNNING, table, wait_until
from test_limits import HOG
from workflows import (DIAMOND, block, done_in, fail, job_of, ledger, run, states, submit, unblock,
                       wait_for_start, wait_for_state, write)

SUBMITTED, EXECUTING, TERMINATED = 0, 1, 5


def test_a_diamond_runs_in_order_and_leaves_dagmans_logs(pool):
    write(pool, "d c b a", DIAMOND, extra="log = own.log")
    done = pool.run("xdag", "-wait", "flow.dag")
    assert "1 job(s) submitted to cluster 1." in done.stdout and "4 nodes done" in done.stderr
    assert ledger(pool)[::3] == ["a", "d"] and len(ledger(pool)) == 4

    whole, last, *others = pool.history()
    assert (whole["ClusterId"], whole["JobStatus"], whole["ExitCode"]) == (1, COMPLETED, 0)
    assert (whole["JobUniverse"], whole["DAG_NodesDone"], whole["DAG_Status"]) == (7, 4, 0)
    assert (last["DAGNodeName"], set(last["DAGParentNodeNames"].split(","))) == ("d", {"b", "c"})
    assert {(job["DAGManJobId"], job["JobBatchName"]) for job in others} == {(1, "flow.dag+1")}

    assert [(event.code, event.job) for event in pool.events("flow.dag.dagman.log")] == [
        (SUBMITTED, "1.0"), (EXECUTING, "1.0"), (TERMINATED, "1.0")]
    events = pool.events("flow.dag.nodes.log")
    assert len(events) == 12 and events[0].text.endswith("\n    DAG Node: a")
    wait_until(lambda: pool.events("own.log") == events, "the nodes' own log")
    journal = pool.read("flow.dag.dagman.out").splitlines()
    assert all(re.match(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d ", line) for line in journal)
    assert journal[-3].split()[2:] == ["4", "0", "0", "0", "0", "0", "0"]
    assert journal[-1].endswith("EXITING WITH STATUS 0")
    assert not list(pool.work.glob("*.rescue*"))


def test_vars_lose_to_the_submit_file_unless_they_are_appended(pool):
    pool.write("echo.sub", "executable = /bin/echo\nx = file\ny = file\noutput = $(JOB).out\n"
               "arguments = \"$(x) $(y) $(z) $(RETRY) $(DAGManJobId) $ENV(COLOUR)\"\nqueue\n")
    pool.write("flow.dag", 'JOB a echo.sub\nVARS a x="vars" z="$(JOB)\\\\"\n'
               'VARS a APPEND y="vars"\nVARS ALL_NODES +Site="\\"west\\""\n'
               'ENV SET COLOUR=red\nSET_JOB_ATTR Round = 2\n')
    run(pool)
    assert pool.read("a.out") == "file vars a\\ 0 1 red\n"
    whole, node = pool.history()
    assert (whole["Round"], node["Site"]) == (2, "west")


def test_a_macro_called_job_does_not_capture_the_nodes_name(pool):
    pool.write("flow.dag", 'JOB a {\nexecutable = /bin/echo\narguments = $(job) $(n)\n'
               'output = out\n}\nVARS a job="mine" n="$(JOB)"\nSET_JOB_ATTR Round = 1\n')
    run(pool, "-append", "+Round=2")
    assert pool.read("out") == "mine a\n" and pool.history(1)[0]["Round"] == 2


def test_inline_descriptions_splices_includes_and_folders(pool):
    pool.write("flow.dag", """
        SUBMIT-DESCRIPTION mark {
            executable = /bin/pwd
            output = $(JOB).out
        }
        JOB first mark DIR one
        INCLUDE more.inc
        SPLICE part part.dag DIR two
        PARENT first CHILD part
        PARENT part CHILD last
    """)
    pool.write("more.inc",
               "JOB last @=end\nshell = cat two/*/*.out > all.$(Process)\nqueue 2\n@end\n")
    pool.write("two/part.dag", "JOB x pwd.sub DIR deep\n")
    pool.write("two/deep/pwd.sub", "executable = /bin/pwd\noutput = $(JOB).out\nqueue\n")
    pool.write("one/empty", "")
    run(pool)
    assert pool.read("one/first.out") == f"{pool.work}/one\n"
    assert pool.read("two/deep/part+x.out") == pool.read("all.1") == f"{pool.work}/two/deep\n"


def test_done_and_noop_nodes_run_no_job(pool):
    write(pool, "c", "JOB a n.sub DONE\nJOB b none.sub NOOP\nSCRIPT POST b step.sh post\n"
          "PARENT a CHILD b\nPARENT b CHILD c")
    run(pool)
    assert ledger(pool) == ["post", "c"]


def test_an_earlier_node_may_write_a_submit_file_or_a_sub_dag(pool):
    write(pool, "", """
        JOB maker {
            shell = cp n.sub late.sub; echo JOB inner n.sub > late.dag
        }
        JOB user late.sub
        SUBDAG EXTERNAL nested late.dag
        JOB last n.sub
        PARENT maker CHILD user nested
        PARENT user nested CHILD last""")
    run(pool)
    assert sorted(ledger(pool)[:2]) + ledger(pool)[2:] == ["inner", "user", "last"]
    inner, = pool.history("-constraint", 'DAGNodeName == "inner"')
    nested, = pool.history(inner["DAGManJobId"])
    assert (nested["DAGNodeName"], nested["DAGManJobId"]) == ("nested", inner["DAGManRootJobId"])


def test_a_sub_dag_that_runs_itself_fails(pool):
    pool.write("flow.dag", "SUBDAG EXTERNAL again flow.dag\n")
    assert "flow.dag is already running as workflow 1" in run(pool, status=1)


@pytest.mark.parametrize("text, cause", [
    ("executable = step.sh\nrequest_cpus = (\nqueue\n", "wrong.sub:2:"),
    ("executable = step.sh\nqueue 0\n", "queues no job"),
    ("executable = step.sh\nqueue\nexecutable = /bin/true\nqueue\n", "must be one cluster"),
    (None, "cannot open wrong.sub"),
])
def test_a_wrong_submit_file_fails_its_node_once(pool, text, cause):
    write(pool, "other", "JOB a wrong.sub\nRETRY a 1000000\nSCRIPT PRE a step.sh pre")
    if text:
        pool.write("wrong.sub", text)
    assert cause in run(pool, status=1) and cause in pool.read("flow.dag.dagman.out")
    assert sorted(ledger(pool)) == ["other", "pre"] and len(pool.history()) == 2


def test_a_mistake_in_an_inline_description_has_the_dag_files_line(pool):
    pool.write("flow.dag", "\nJOB a {\n  executable = /bin/true\n  request_cpus = (\n}\n")
    assert "flow.dag:4:" in run(pool, status=1)


def test_one_failed_job_fails_its_node_and_removes_the_others(pool):
    write(pool, "after", "JOB many {\nexecutable = step.sh\narguments = p$(Process)\nqueue 5\n}\n"
          "PARENT many CHILD after")
    fail(pool, "p1", 7)
    block(pool, "p2")
    pool.start(NUM_CPUS=1)
    assert "its job 2.1 exited with 7" in run(pool, status=1)
    assert [ad["JobStatus"] for ad in pool.history(2)][::-1] == [COMPLETED] * 2 + [REMOVED] * 3


def test_a_node_is_retried_until_its_count_or_its_unless_exit(pool):
    write(pool, "a b c", "RETRY ALL_NODES 2\nRETRY c 5 UNLESS-EXIT 9")
    fail(pool, "a", 1, 1)
    fail(pool, "b", 1, 1, 1)
    fail(pool, "c", 1, 9)
    run(pool, status=1)
    assert "".join(sorted(ledger(pool))) == "aaabbbcc"
    assert states(pool) == {"a": "done", "b": "failed", "c": "failed"}


@pytest.mark.parametrize("post", ["", "SCRIPT POST a step.sh post"])
def test_a_retry_prefers_another_machine(head, add_host, post):
    add_host("liked")
    add_host("other")
    write(head, "a", f"RETRY a 1\n{post}", extra='rank = Machine == "liked"')
    fail(head, "post" if post else "a", 1)
    run(head)
    assert [ad["LastPoolHost"] for ad in head.history()[:0:-1]] == ["liked", "other"]


def test_a_retry_keeps_the_memory_that_its_job_grew_to(pool):
    pool.start(MEMORY=1000).write("hog", HOG, mode=0o755)
    write(pool, "", "JOB a {\nexecutable = hog\narguments = 110 1 200\nrequest_memory = 100\n}\n"
          "RETRY a 1\nSCRIPT POST a step.sh post")
    fail(pool, "post", 1)
    run(pool)
    second, first = pool.history()[1:]
    assert (first["NumJobStarts"], second["NumJobStarts"]) == (2, 1)
    assert second["RequestMemory"] == first["RequestMemory"] >= 200


@pytest.mark.parametrize("options", [[], ["-maxjobs", 1]])
def test_priority_goes_first_and_then_the_longest_path(pool, options):
    write(pool, "lone1 lone2 short1 short2 long1 long2 long3 urgent",
          "PRIORITY urgent 1\nPARENT short1 CHILD short2\nPARENT long1 CHILD long2\n"
          "PARENT long2 CHILD long3")
    pool.start(NUM_CPUS=1)
    run(pool, *options)
    assert ledger(pool)[:2] == ["urgent", "long1"]
    assert set(ledger(pool)[2:4]) == {"short1", "long2"}


@pytest.mark.parametrize("lines, options", [
    ("", ["-maxjobs", 2]),
    ("CATEGORY ALL_NODES heavy\nMAXJOBS heavy 2", []),
    ("CONFIG flow.conf", []),
    ("", ["-maxidle", 2]),
])
def test_throttles_bound_what_is_in_the_queue(pool, lines, options):
    pool.start(NUM_CPUS=0).write("flow.conf", "DAGMAN_MAX_JOBS_SUBMITTED = 2\n")
    write(pool, "a b c d e", lines)
    workflow = submit(pool, *options)
    job_of(pool, "b")
    assert list(states(pool).values()) == ["queued"] * 2 + ["ready"] * 3
    pool.run("xconfig", "-set", "NUM_CPUS=2")
    pool.wait(workflow)
    assert sorted(ledger(pool)) == list("abcde")


def test_nodes_wait_for_room_under_their_owners_cap(pool):
    pool.start(MAX_JOBS_PER_OWNER=3)
    write(pool, "a b c", "JOB two {\nexecutable = /bin/true\nqueue 2\n}")
    run(pool)
    assert len(pool.history()) == 6


def test_sub_dags_leave_their_own_nodes_room_under_the_cap(pool):
    pool.start(MAX_JOBS_PER_OWNER=3)
    for name in "abcde":
        write(pool, name, name=f"{name}.dag")
    write(pool, "", "".join(f"SUBDAG EXTERNAL {name} {name}.dag\n" for name in "abcde"))
    run(pool)
    assert sorted(ledger(pool)) == list("abcde")


def test_held_jobs_count_as_idle_ones(pool):
    write(pool, "a b c", extra="hold = true")
    submit(pool, "-maxidle", 2)
    job_of(pool, "b", HELD)
    assert states(pool)["c"] == "ready"


@pytest.mark.parametrize("rule, exit_code", [("3", 3), ("3 RETURN 0", 0)])
def test_an_abort_ends_the_others_and_beats_a_retry(pool, rule, exit_code):
    write(pool, "a slow later", f"ABORT-DAG-ON a {rule}\nRETRY a 5\nPARENT a CHILD later")
    fail(pool, "a", 3)
    block(pool, "slow")
    assert "aborted" in run(pool, status=min(exit_code, 1))
    assert ledger(pool).count("a") == 1 and "later" not in ledger(pool)
    assert pool.queue() == [] and pool.history(1)[0]["ExitCode"] == exit_code
    assert (pool.work / "flow.dag.rescue001").exists() == (exit_code != 0)


@pytest.mark.parametrize("failing, status", [("a", 0), ("tidy", 1)])
def test_the_final_node_runs_last_and_decides(pool, failing, status):
    write(pool, "a", "FINAL tidy n.sub\nSCRIPT PRE tidy step.sh $DAG_STATUS")
    fail(pool, failing, 1)
    run(pool, status=status)
    assert ledger(pool) == ["a", "2" if failing == "a" else "0", "tidy"]
    assert done_in(pool) == {"a"} - {failing}


def test_a_service_runs_beside_the_nodes_and_is_removed_at_the_end(pool):
    write(pool, "a", "SERVICE watch n.sub")
    block(pool, "watch", "a")
    pool.start(NUM_CPUS=2)
    workflow = submit(pool, "-maxjobs", 1)
    wait_for_start(pool, "watch", "a")
    unblock(pool, "a")
    pool.wait(workflow)
    assert pool.queue() == [] and pool.history(workflow)[0]["ExitCode"] == 0


def test_hold_and_release_reach_all_jobs_even_in_a_sub_dag(pool):
    write(pool, "inner", name="inner.dag")
    write(pool, "a b", "SUBDAG EXTERNAL nested inner.dag\nPARENT a CHILD b")
    block(pool, "a", "inner")
    pool.start(NUM_CPUS=2)
    workflow = submit(pool)
    wait_for_start(pool, "a", "inner")
    pool.run("xhold", workflow)
    wait_until(lambda: [ad["JobStatus"] for ad in pool.queue()] == [HELD] * 4, "all to be held")
    pool.run("xpool", "restart")
    assert "held after" in pool.run("xdag", "-status").stdout
    unblock(pool, "a", "inner")
    pool.run("xrelease", workflow)
    pool.wait(workflow)
    assert set(states(pool).values()) == {"done"} and ledger(pool)[-3:].count("b") == 1


def test_a_held_job_is_told_of_runs_its_hold_script_and_is_released_with_the_workflow(pool):
    write(pool, "a", "SCRIPT HOLD a step.sh noticed",
          extra="input = absent\nskip_filechecks = true")
    waiting = pool.spawn("xdag", "-wait", "flow.dag")
    wait_for_start(pool, "noticed")
    assert "Node a has job 2.0 held: " in pool.run("xdag", "-status").stdout
    assert any("job 2.0 is held" in line for line in waiting.stderr)
    pool.write("absent", "")
    pool.run("xrelease", 1)
    assert waiting.wait() == 0


def test_removing_a_workflow_ends_its_jobs_runs_final_and_writes_a_rescue_file(pool):
    write(pool, "inner", name="inner.dag")
    write(pool, "a b c d", DIAMOND + "FINAL tidy n.sub\nSCRIPT POST tidy step.sh $DAG_STATUS\n"
          "SUBDAG EXTERNAL nested inner.dag\nSCRIPT PRE c step.sh script")
    block(pool, "b", "script", "inner")
    pool.start(NUM_CPUS=4)
    waiting = pool.spawn("xdag", "-wait", "flow.dag")
    wait_for_start(pool, "b", "script", "inner")
    pool.run("xrm", 1)
    assert waiting.wait() == 1
    assert ledger(pool)[-2:] == ["tidy", "4"] and pool.queue() == []
    assert pool.history(1)[0]["JobStatus"] == REMOVED and done_in(pool) == {"a"}
    assert (pool.work / "inner.dag.rescue001").exists()
    assert not any(b"step.sh" in command for command in pool.processes().values())


def test_removing_an_idle_nodes_job_fails_that_node(pool):
    write(pool, "a b", "PARENT a CHILD b", extra="requirements = false")
    waiting = pool.spawn("xdag", "-wait", "flow.dag")
    wait_until(lambda: pool.daemons(), "the pool")
    pool.run("xrm", job_of(pool, "a", IDLE)["ClusterId"])
    assert "Node a failed: its job 2.0 was removed" in waiting.communicate()[1]
    assert waiting.returncode == 1 and states(pool) == {"a": "failed", "b": "blocked"}


def test_a_workflow_that_hangs_on_a_file_delays_no_other_and_can_be_removed(pool):
    write(pool, "a")
    pool.run("mkfifo", "hang.sub")
    pool.write("hang.dag", "JOB stuck hang.sub\n")
    stuck = submit(pool, name="hang.dag")
    run(pool)
    pool.run("xrm", stuck)
    pool.wait(stuck)
    wait_until(lambda: not any(b"steward" in each for each in pool.processes().values()))


def test_forcing_a_removal_does_not_wait_for_the_final_node(pool):
    write(pool, "a", "FINAL tidy n.sub", extra="requirements = false")
    workflow = submit(pool)
    pool.run("xrm", workflow)
    job_of(pool, "tidy")
    pool.run("xrm", "-forcex", workflow)
    assert pool.queue() == []


def test_a_workflow_that_is_running_is_not_submitted_again(pool):
    write(pool, "a")
    block(pool, "a")
    workflow = submit(pool)
    (pool.work / "link.dag").symlink_to("flow.dag")
    for words in (["flow.dag"], ["-force", "./flow.dag"], ["link.dag"]):
        assert "already running as workflow 1" in pool.run("xdag", *words, status=1).stderr
    unblock(pool, "a")
    pool.wait(workflow)
    run(pool)
    assert ledger(pool) == ["a", "a"]


def test_the_queue_shows_a_workflow_as_one_batch_of_its_nodes(pool):
    write(pool, "a b c d", DIAMOND)
    block(pool, "b", "c")
    pool.start(NUM_CPUS=1)
    workflow = submit(pool)
    job_of(pool, "b", RUNNING)
    job_of(pool, "c")
    assert table(pool.run("xqueue").stdout, "BATCH_NAME", "DONE", "RUN", "IDLE",
                 "LATER", "TOTAL") == [("flow.dag+1", "1", "1", "1", "1", "4")]
    assert re.search(r"^ +3\.0 +\|-b ", pool.run("xqueue", "-dag").stdout, re.M)
    assert "xdag -status 1" in pool.run("xqueue", "-why", workflow).stdout
    ad, = pool.queue(workflow)
    assert (ad["JobStatus"], ad["DAG_NodesQueued"], ad["DAG_NodesUnready"]) == (RUNNING, 2, 1)


def test_a_dot_files_header_may_come_from_windows(pool):
    write(pool, "a", "DOT flow.dot INCLUDE header")
    pool.write("header", "\ufeffrankdir = LR;\r\n")
    run(pool)
    assert (pool.work / "flow.dot").read_bytes().startswith(b"digraph DAG {\nrankdir = LR;\n")


def test_the_status_and_dot_files_follow_the_nodes(pool):
    write(pool, "a b", 'PARENT a CHILD b\nNODE_STATUS_FILE status 1\nDOT flow.dot UPDATE')
    block(pool, "b")
    fail(pool, "b", 1)

    def statuses():
        ads = (pool.work / "status").exists() and pool.json("xclassad", "convert", "status")
        return ads and [ads[0]["DagStatus"]] + [ad["NodeStatus"] for ad in ads[1:-1]]
    workflow = submit(pool)
    wait_until(lambda: statuses() == [3, 5, 3], "the status file")
    unblock(pool, "b")
    pool.wait(workflow)
    assert statuses() == [6, 5, 6]
    assert pool.read("flow.dot") == pool.run("xdag", "-dot", workflow).stdout
    assert re.search(r'"a" .*palegreen.*\n.*"b" .*tomato.*\n *"a" -> "b";', pool.read("flow.dot"))


def test_a_file_that_never_ran_is_drawn_without_a_pool(pool):
    pool.write("flow.dag", 'JOB a n\nJOB b n\nJOB c n\nJOB d"\\x n\nPARENT a b CHILD c d"\\x\n')
    text = pool.run("xdag", "-dot", "flow.dag").stdout
    assert text.count("->") == 4 and '"b" -> "d\\"\\\\x";' in text and not pool.dir.exists()


def test_a_jdl_dag_runs_with_its_retries_and_its_parents_outputs(pool):
    write(pool, "")
    fail(pool, "b", 1)
    fail(pool, "c", 1, 1)
    pool.write("flow.jdl", """[ Type = "dag"; Max_Running_Nodes = 1;
        Nodes = [
          a = [ Description = [ Executable = "/bin/echo"; Arguments = "made"; StdOutput = "a.out";
                                OutputSandbox = {"a.out"}; ]; ];
          b = [ Description = [ Executable = "step.sh"; Arguments = "b"; RetryCount = 1; ]; ];
          c = [ Description = [ Executable = "step.sh"; Arguments = "c"; ]; NodeRetryCount = 1; ];
          d = [ Description = [ Executable = "/bin/cat"; Arguments = "a.out"; StdOutput = "d.out";
                                InputSandbox = {root.Nodes.a.Description.OutputSandbox[0]};
                                OutputSandbox = {"d.out"}; ]; ];
        ];
        Dependencies = { {a, {b, c}}, {{b, c}, d} }; ]""")
    pool.run("xsubmit", "-wait", "flow.jdl", status=1)
    assert ledger(pool) == list("bbcc") and done_in(pool, "flow.jdl.rescue001") == {"a", "b"}
    pool.run("xdag", "-wait", "flow.jdl")
    assert pool.read("d.out") == "made\n"


def test_several_files_are_one_workflow(pool):
    write(pool, "a", name="other.dag")
    write(pool, "a")
    fail(pool, "1.a", 1)
    pool.run("xdag", "-wait", "flow.dag", "other.dag", status=1)
    assert done_in(pool, "flow.dag_multi.rescue001") == {"0.a"}


def test_the_status_of_what_is_no_workflow_is_an_error(pool):
    assert "no workflow" in pool.run("xdag", "-status", status=1).stderr
    write(pool, "a")
    submit(pool)
    wait_for_state(pool, "a", "done")
    assert "there is no workflow 2" in pool.run("xdag", "-status", 2, status=1).stderr
