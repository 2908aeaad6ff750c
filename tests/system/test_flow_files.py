"""How xdag reads a flow, and what its options do to one."""

import pytest

from awkward import TEXTS, assert_harmless, from_json
from flows import outline, result_of, run, submit, write
from harness import wait_until
from workflows import block, fail, job_of, ledger, unblock, wait_for_start

PARAMS = 'param size = 3\nparam label = "none"\n'


def refusal(pool, *command, status=1):
    done = pool.run(*command, status=status)
    assert not done.stdout and not pool.dir.exists()
    return done.stderr


def test_check_needs_no_pool_and_tells_what_a_flow_has(pool):
    pool.write("lib/more.flow", 'activity far() from "far.sub"\nprocess p() { run far() }\n')
    write(pool, PARAMS + 'import "lib/more.flow"\npar { run p(); run step("a") }')
    done = pool.run("xdag", "-check", "-param", "size=-4", "a.flow")
    assert done.stdout.splitlines() == [
        "2 activities and 1 process in 2 files.",
        "param size = -4", 'param label = "none"']
    assert "warning: lib/more.flow:1:" in done.stderr and "no file lib/far.sub" in done.stderr
    assert pool.json("xdag", "-check", "a.flow") == {
        "nodes": 6, "edges": 5, "files": 2, "activities": 2, "processes": 1,
        "params": {"size": 3, "label": "none"}}
    assert pool.run("xdag", "-dot", "a.flow").stdout.count(" -> ") == 5
    assert not pool.dir.exists()


@pytest.mark.parametrize("options", [[], ["-check"]])
def test_a_mistake_has_its_place_and_queues_nothing(pool, options):
    pool.write("lib/more.flow", "process p() {\n    run stap(1)\n}\n")
    write(pool, 'import "lib/more.flow"\nrun p()')
    assert "lib/more.flow:2:9: " in refusal(pool, "xdag", *options, "a.flow")


@pytest.mark.parametrize("command, status, words", [
    ("xdag -param sise=1 a.flow", 1, "a.flow has no param sise (did you mean size?)"),
    ("xdag -param size=big a.flow", 1, "text needs double quotes"),
    ("xdag a.flow size=1", 2, "write -param size=1"),
    ("xdag -param size a.flow", 2, "takes NAME=VALUE"),
    ("xdag -param size=1 a.dag", 2, "of a .flow file"),
    ("xdag -param size=1 -status a.flow", 2, "of a .flow file"),
    ("xdag -plan a.flow", 1, "run it without -plan"),
    ("xplan a.flow", 1, "xdag runs it"),
    ("xdag a.flow a.dag", 1, "it can import other files"),
    ("xdag a.dag a.flow", 1, "it can import other files"),
    ("xdag a.txt", 1, "must end in .flow"),
    ("xdag a.flow.rescue001", 1, "name its flow"),
    ("xdag none.flow", 1, "cannot open none.flow"),
    ("xsubmit a.flow", 1, "a.flow is a flow; run it with xdag"),
    ("xsubmit a.txt", 1, "under a name that ends in .flow"),
])
def test_a_wrong_command_is_told_what_to_do(pool, command, status, words):
    for name in "a.flow", "a.txt":
        write(pool, PARAMS + 'run step("a")', name)
    pool.write("a.dag", "JOB a a.sub\n")
    assert words in refusal(pool, *command.split(), status=status)


def test_a_flow_is_the_same_however_an_editor_saves_it(pool):
    write(pool, 'var r = run step("a")\nreturn r.Name')
    pool.write("A.FLOW", "\ufeff" + pool.read("a.flow").replace("\n", " \r\n").rstrip())
    assert pool.run("xdag", "-wait", "-terse", "A.FLOW").stdout == '1.0 - 1.0\n"a"\n'
    assert "delete the activity's line" in pool.run("xdag", "-retry", "step", status=1).stderr


def test_a_param_is_a_constant_or_text_that_stays_text(pool):
    names = [f"p{number}" for number in range(len(TEXTS))]
    write(pool, "".join(f'param {name} = ""\n' for name in names)
          + f"{PARAMS}return [Size = size; Label = label; Texts = {{{', '.join(names)}}}]")
    done = run(pool, "-param", "SIZE={-1, [a = 2.5]}",
               *(word for pair in zip(names, TEXTS) for word in ("-param", "=".join(pair))))
    result = outline(pool)["result"]
    assert (result["Size"], result["Label"]) == ([-1, {"a": 2.5}], "none")
    assert [from_json(text) for text in result["Texts"]] == TEXTS
    assert_harmless(done.stdout + done.stderr + pool.run("xdag", "-status").stdout)


def test_the_options_of_a_dag_apply(pool):
    write(pool, 'parfor name in {"a", "b", "c"} { run step(name) }')
    block(pool, "a", "b", "c")
    pool.start(NUM_CPUS=3)
    workflow = submit(pool, "-maxjobs", 2, "-priority", 7, "-batch-name", "mine")
    wait_for_start(pool, "a", "b")
    assert "already" in pool.run("xdag", "a.flow", status=1).stderr
    jobs = pool.queue("-constraint", f"DAGManJobId == {workflow}")
    assert [(job["JobPrio"], job["JobBatchName"]) for job in jobs] == [(7, "mine")] * 2
    unblock(pool, "a", "b", "c")
    pool.wait(workflow)
    assert sorted(ledger(pool)) == ["a", "b", "c"]


def test_maxidle_bounds_a_parfor_without_a_width(pool):
    write(pool, 'parfor i in 1 .. 1000000 { run step("a") }')
    pool.start(NUM_CPUS=0)
    workflow = submit(pool, "-maxidle", 5)
    job_of(pool, "step.5")
    assert wait_until(lambda: outline(pool)["jobs"]["idle"]) == 5
    pool.run("xrm", workflow)
    pool.wait(workflow)
    assert len(pool.history()) == 1 + 5


def test_usedagdir_starts_paths_at_the_flows_folder(pool):
    write(pool, 'run step("a")\nrun step("b")', "in/a.flow")
    (pool.work / "step.sh").rename(pool.work / "in/step.sh")
    fail(pool, "in/b", 1)
    said = pool.run("xdag", "-wait", "-usedagdir", "in/a.flow", status=1).stderr
    assert "in/b.err, ends:" in said and "'xdag -usedagdir in/a.flow' resumes" in said
    pool.run("xdag", "-wait", "-usedagdir", "in/a.flow")
    assert pool.read("in/ledger").split() == ["a", "b", "b"]


@pytest.mark.parametrize("options", [[], ["-plan"]])
def test_a_flow_can_be_a_sub_dag_which_fails_and_resumes(pool, options):
    write(pool, 'run step("a")\nrun step("b")')
    pool.write("n.sub", "executable = step.sh\narguments = $(JOB)\nqueue\n")
    pool.write("outer.dag", "SUBDAG EXTERNAL inner a.flow\nJOB c n.sub\nPARENT inner CHILD c\n")
    fail(pool, "b", 4)
    said = pool.run("xdag", "-wait", *options, "outer.dag", status=1).stderr
    assert "Node inner failed" in said and "\n  a.flow:2:1: " in said and "b gives 4" in said
    pool.run("xdag", "-wait", *options, "outer.dag")
    assert ledger(pool) == ["a", "b", "b", "c"]


def test_a_running_flow_keeps_its_files_as_they_were(pool):
    pool.write("more.flow", "process p() { return 1 }\n")
    write(pool, 'import "more.flow"\nrun step("a")\nreturn run p()')
    block(pool, "a")
    workflow = submit(pool)
    wait_for_start(pool, "a")
    pool.write("more.flow", "process p() { return 2 }\n")
    pool.run("xpool", "restart")
    unblock(pool, "a")
    pool.wait(workflow)
    assert outline(pool)["result"] == 1
    assert "process p" in pool.run("xdag", "-dot", workflow).stdout
    assert result_of(pool) == 2
