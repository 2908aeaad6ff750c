"""A flow that has failed resumes from its rescue file, and repeats nothing that has ended.

XP_RESCUE_LINES=N gives the long file N lines.
"""

import os
import re
from collections import Counter

from awkward import TEXTS, assert_harmless, from_json, quoted
from flows import answers, outline, result_of, run, submit, write
from harness import HELD, needs_ordinary_user, wait_until
from workflows import block, fail, ledger, unblock, wait_for_start

CHAIN = """
var names = ""
for name in {"a", "b", "c"} {
    var done = run step(name)
    names += done.Name
}
return names
"""


def fail_chain(pool, step="c", *options):
    write(pool, CHAIN)
    fail(pool, step, 3)
    return run(pool, *options, status=1).stderr


def test_a_failure_is_explained_and_a_second_submit_resumes(pool):
    said = fail_chain(pool)
    assert "Workflow 1, a.flow: failed after" in said and "2 activities done, 1 failed" in said
    assert re.search(r'\na.flow:3:\d+: .*exited with 3.*\n  its arguments: \[ name = "c" \]\n'
                     r"  its stderr, c.err, ends:\n    c gives 3\n", said)
    assert "'xdag a.flow' resumes from a.flow.rescue001" in said
    assert "# Workflow 1 failed: a.flow:3:" in pool.read("a.flow.rescue001")
    assert answers(pool) == [
        f'[ Number = {number}; Activity = "step"; Arguments = [ name = "{name}" ]; '
        f'Result = [ Name = "{name}" ] ]' for number, name in ((1, "a"), (2, "b"))]

    done = run(pool)
    assert "resuming from a.flow.rescue001: taking the outcome of 2 activities" in done.stderr
    assert "3 activities done; 2 taken from the rescue file" in done.stderr
    assert done.stdout.endswith('\n"abc"\n') and ledger(pool) == ["a", "b", "c", "c"]

    assert "resuming" not in run(pool).stderr
    assert ledger(pool)[4:] == ["a", "b", "c"]


def test_files_are_numbered_chosen_and_retired_as_a_dags_are(pool):
    fail_chain(pool, "b")
    fail_chain(pool, "c")
    assert (len(answers(pool)), len(answers(pool, "a.flow.rescue002"))) == (1, 2)
    fail_chain(pool, "c", "-dorescuefrom", 1)
    assert (pool.work / "a.flow.rescue002.old").exists()
    run(pool, "-force")
    assert "".join(ledger(pool)) == "ab" "bc" "bc" "abc"
    assert not list(pool.work.glob("*.rescue00?"))
    assert "cannot open a.flow.rescue007" in run(pool, "-dorescuefrom", 7, status=1).stderr


def test_a_flow_may_be_mended_in_between(pool):
    write(pool, 'run step("a")\nrun step("b")\nrun mend()\nactivity mend() from "none.sub"')
    assert "none.sub" in run(pool, status=1).stderr
    write(pool, 'run step("new")\nrun step("b")\nrun step("a")\nrun step("a")')
    run(pool)
    assert ledger(pool) == ["a", "b", "new", "a"]


def test_a_rerun_that_fails_sooner_keeps_the_results_that_it_did_not_reach(pool):
    fail_chain(pool)
    write(pool, 'throw "a slip in mending"' + CHAIN)
    run(pool, status=1)
    assert answers(pool, "a.flow.rescue002") == answers(pool)
    write(pool, CHAIN)
    assert result_of(pool) == "abc" and ledger(pool) == ["a", "b", "c", "c"]


def test_work_beside_a_failure_runs_to_its_end_and_is_kept(pool):
    write(pool, 'par {\nrun step("a")\nblock { run step("b"); run step("c") }\n}')
    block(pool, "a", "b")
    fail(pool, "a", 1)
    pool.start(NUM_CPUS=2)
    workflow = submit(pool)
    wait_for_start(pool, "a", "b")
    unblock(pool, "a")
    assert wait_until(lambda: outline(pool)["counts"]["failed"]) == 1
    unblock(pool, "b")
    pool.wait(workflow)
    assert sorted(ledger(pool)) == ["a", "b"]
    run(pool)
    assert Counter(ledger(pool)) == {"a": 2, "b": 1, "c": 1}


def test_a_caught_failure_is_kept_and_a_finally_block_runs_again(pool):
    write(pool, """
var code = 0
try {
    try { run step("a") } catch e { code = e.Ad.ExitCode; run step("b") }
    run step("c")
} finally { run step("tidy") }
return code""")
    fail(pool, "a", 5)
    fail(pool, "c", 1)
    run(pool, status=1)
    assert ["Failure = " in line for line in answers(pool)] == [True, False]
    assert result_of(pool) == 5
    assert ledger(pool) == ["a", "b", "c", "tidy", "c", "tidy"]


def test_no_secret_leaves_with_a_failure_and_the_file_is_the_owners_alone(pool):
    write(pool, """
activity spill() {
    shell = test "$TOKEN" = "$KEY" && test -n "$KEY" && exit 5
    getenv = TOKEN
    environment = KEY=$ENV(TOKEN)
}
try { run spill() } catch e { print e }
run step("a")""")
    fail(pool, "a", 1)
    pool.env["TOKEN"] = "open-sesame"
    pool.run("xdag", "-wait", "a.flow", status=1, umask=0)
    for name in "a.flow.rescue001", "a.flow.dagman.out":
        assert "ExitCode = 5" in pool.read(name) and "sesame" not in pool.read(name)
    rescue_file = pool.work / "a.flow.rescue001"
    assert rescue_file.stat().st_mode & 0o777 == 0o600
    run(pool)
    assert "has succeeded since" in rescue_file.read_text()
    assert rescue_file.stat().st_mode & 0o777 == 0o600


def test_a_person_may_delete_change_and_add_lines_with_any_editor(pool):
    fail_chain(pool)
    first, second = answers(pool)
    pool.write("a.flow.rescue001", "\ufeff\r\n  " + second.replace('Name = "b"', 'name="B"')
               + '\r\n\r\n[ result=[Name="C"]; ARGUMENTS=[NAME="c"]; activity="STEP" ]')
    assert result_of(pool) == "aBC"
    assert ledger(pool) == ["a", "b", "c", "a"]


def test_a_bad_line_is_named_and_queues_nothing(pool):
    write(pool, CHAIN)
    pool.write("a.flow.rescue001", '# mine\n[Activity = "step"; Result = [Name = a]]\n')
    assert "a.flow.rescue001:2: in Result: a is no constant" in run(pool, status=1).stderr
    assert "a.flow.rescue001:2: " in pool.run("xdag", "-check", "a.flow", status=1).stderr
    assert not pool.run("xdag", "-check", "-force", "a.flow").stderr
    assert not pool.dir.exists()


def test_a_rerun_keeps_the_params_that_it_does_not_replace(pool):
    write(pool, 'param x = 0\nparam y = 0\nparam z = 0\nrun step("a")\nreturn {x, y, z}')
    fail(pool, "a", 1, 1)
    run(pool, "-param", "x=1", "-param", "y=2", status=1)
    assert "with -param x = 1;" in run(pool, "-param", "y=3", status=1).stderr
    pool.write("a.flow", pool.read("a.flow").replace("z = 0", "z = 4"))
    checked = pool.run("xdag", "-check", "a.flow")
    assert "would be resuming from a.flow.rescue002" in checked.stderr
    assert checked.stdout.endswith("param x = 1\nparam y = 3\nparam z = 4\n")
    assert result_of(pool) == [1, 3, 4]
    assert result_of(pool) == [0, 0, 4]


def test_awkward_arguments_and_messages_survive_the_file(pool):
    texts = "{" + ", ".join(map(quoted, TEXTS)) + "}"
    write(pool, f"""
param mended = false
activity note(text) {{
    executable = step.sh
    arguments = note
}}
for text in {texts} {{ run note(text) }}
if !mended {{ throw join("", {texts}) }}""")
    assert_harmless(run(pool, status=1).stderr)
    assert from_json(outline(pool)["failure"]["Message"]) == "".join(TEXTS)
    assert_harmless(pool.read("a.flow.rescue001"))
    run(pool, "-param", "mended=true")
    assert ledger(pool) == ["note"] * len(TEXTS)


def test_a_long_file_is_taken_and_written_again(pool):
    count = int(os.environ.get("XP_RESCUE_LINES", 20000))
    write(pool, f"var sum = 0\nfor i in 1 .. {count} {{ var r = run step(i); sum += r.N }}\n"
                'run step("last")\nreturn sum')
    lines = [f'[ Number = {i}; Activity = "step"; Arguments = [ name = {i} ]; '
             f'Result = [ N = {i} ] ]' for i in range(1, count + 1)]
    pool.write("a.flow.rescue001", "\n".join(lines))
    fail(pool, "last", 1)
    run(pool, status=1)
    assert answers(pool, "a.flow.rescue002") == lines
    assert outline(pool)["variables"]["sum"] == count * (count + 1) // 2
    assert ledger(pool) == ["last"]


@needs_ordinary_user
def test_a_file_that_cannot_be_written_holds_the_flow(pool):
    write(pool, 'run step("a")\nrun step("b")\nthrow "no"', "in/a.flow")
    block(pool, "b")
    pool.run("xdag", "in/a.flow")
    wait_for_start(pool, "b")
    wait_until(lambda: len(list(pool.work.glob("in/*"))) == 4, "its logs to be made")
    (pool.work / "in").chmod(0o555)
    unblock(pool, "b")
    assert "rescue file" in pool.wait_for_status(1, HELD)[0]["HoldReason"]
    (pool.work / "in").chmod(0o755)
    pool.run("xrelease", 1)
    pool.wait(1)
    assert len(answers(pool, "in/a.flow.rescue001")) == 2
