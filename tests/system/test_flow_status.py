"""xdag -status shows a flow's live tree, its variables, and its result or its failure."""

import re

from awkward import TEXTS, assert_harmless, quoted
from flows import outline, run, submit, write
from harness import wait_until
from workflows import block, fail, unblock, wait_for_start

NESTED = """
import "lib/more.flow"
shared seen = {}
var offset = -1.5
for round in 1 .. 3 {
    parfor name in {"a", "b", "c"} width 2 {
        try { run twice(name) } finally { seen += {name} }
    }
}
"""
TREE = """
           LINE  UNDER WAY
              4  for round in 1 .. 3: 0 of 3 ended
              4    with round = 1
              5      parfor name in {"a", "b", "c"} width 2: 1 of 3 ended, 2 under way
              5        with name = "b"
              6          try
              6            run twice(name)
lib/more.flow:1              with what = "b"
lib/more.flow:2                step.2 [ name = "b" ]: held, job 3
              5        with name = "c"
              6          try
              6            run twice(name)
lib/more.flow:1              with what = "c"
lib/more.flow:2                step.4 [ name = "c" ]: running, job 5

Variables:
  seen = { "a" }
  offset = -1.5

step.2 has job 3.0 held: """


def status(pool, *which):
    return pool.run("xdag", "-status", *which).stdout


def test_the_tree_has_what_is_under_way_and_where_it_is_written(pool):
    write(pool, "process twice(what) {\nrun step(what)\nrun step(what)\n}", "lib/more.flow")
    pool.write("a.flow", NESTED.lstrip())
    block(pool, "b", "c")
    pool.start(NUM_CPUS=2)
    workflow = submit(pool)
    wait_for_start(pool, "b", "c")
    pool.run("xhold", "-reason", "to see \x1b[2J", 3)
    wait_until(lambda: outline(pool)["jobs"] == {"running": 1, "idle": 0, "held": 1})

    heading, rest = status(pool, "a.flow").split("\n", 1)
    assert re.fullmatch(r"Workflow 1, a.flow: running for \S+", heading)
    assert rest.startswith("2 activities done\nJobs: 1 running, 0 idle, 1 held\n" + TREE)
    assert_harmless(rest)

    whole = outline(pool, workflow)
    assert (whole["id"], whole["file"]) == (1, str(pool.work / "a.flow"))
    assert whole["counts"] == {"done": 2, "failed": 0, "recalled": 0}
    assert whole["variables"] == {"seen": ["a"], "offset": -1.5}
    assert whole["nodes"] == [
        {"name": "step.2", "state": "held", "retry": 0, "cluster": 3, "failure": None},
        {"name": "step.4", "state": "running", "retry": 0, "cluster": 5, "failure": None}]
    assert [(hold["job"], hold["name"]) for hold in whole["holds"]] == [("3.0", "step.2")]
    assert {"kind": "parfor", "depth": 2, "line": 5, "begun": 3, "ended": 1, "total": 3,
            "width": 2}.items() <= whole["tree"][2].items()


def test_many_branches_and_long_values_are_cut_short_but_not_in_json(pool):
    write(pool, 'var all = {}\nfor i in 1 .. 5000 { all += {i} }\n'
                'parfor i in 1 .. 50 { run step("a") }')
    pool.start(NUM_CPUS=0)
    submit(pool)
    wait_until(lambda: outline(pool)["jobs"]["idle"] == 50)
    said = status(pool)
    assert said.count(": idle, job ") == 10 and " and 40 more\n" in said
    assert re.search(r"\n  all = \{ 1,2,.{90,95}\.\.\. \(5000 items\)\n", said)
    assert outline(pool)["variables"]["all"] == list(range(1, 5001))


def test_only_a_flow_that_returns_something_has_a_result(pool):
    write(pool, 'param says = false\nrun step("a")\nif says { return [A = {}; B = undefined] }')
    done = run(pool, "-terse")
    assert done.stdout == "1.0 - 1.0\n" and "succeeded after" in done.stderr
    assert "Result" not in status(pool) and outline(pool)["result"] is None
    assert run(pool, "-param", "says=true").stdout.endswith("\n[ A = { }; B = undefined ]\n")
    assert status(pool).endswith("\nResult: [ A = { }; B = undefined ]\n")
    assert outline(pool)["result"] == {"A": [], "B": None}


def test_a_result_that_is_too_large_is_not_taken_for_none(pool):
    write(pool, 'var text = "x"\nfor i in 1 .. 23 { text += text }\nreturn text')
    assert "its result is over the limit of 8 MiB" in run(pool).stderr
    assert "text is too large to show" in status(pool)
    assert outline(pool)["elided"] == ["the result", "text"]


def test_a_thrown_record_need_not_look_like_a_failed_activity(pool):
    write(pool, 'run step("a")\nthrow [Why = 3; Job = "1"; Arguments = 5]')
    said = run(pool, status=1).stderr
    assert said.count("a.flow:2:1: ") == 1 and "\n  Why = 3\n" in said and "stderr" not in said
    assert outline(pool)["failure"]["Why"] == 3


def test_a_dag_that_fails_as_an_activity_is_explained_down_to_its_job(pool):
    write(pool, 'activity inner() from "inner.dag"\nrun inner()')
    pool.write("inner.dag", "JOB b {\nexecutable = step.sh\narguments = b\nerror = b.err\n}\n")
    fail(pool, "b", 4)
    said = run(pool, status=1).stderr
    assert re.search(r"\na.flow:2:1: inner failed.*\n  Node b failed.*\n.*\n +b gives 4", said)


def test_users_text_stays_text_in_the_tree(pool):
    texts = "{" + ", ".join(map(quoted, TEXTS)) + "}"
    write(pool, f'var texts = {texts}\nfor text in texts {{ run wait(text, "\u202e\x9b") }}\n'
                "activity wait(text, more) {\nexecutable = step.sh\narguments = a\n}")
    block(pool, "a")
    workflow = submit(pool)
    wait_for_start(pool, "a")
    assert "wait.1 [" in status(pool)
    assert_harmless(status(pool) + status(pool, "-json") + pool.run("xdag", "-dot").stdout)
    unblock(pool, "a")
    pool.wait(workflow)
