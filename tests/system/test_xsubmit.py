"""xsubmit, from a file to the jobs that run. The language itself has conformance cases."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import HELD, SOURCE_DIR, job_id

TRUE = "executable = /bin/true\n"


def test_a_job_gets_its_arguments_environment_and_directory(pool):
    pool.script("show.sh", 'printf "[%s]" "$@" "$A" "$KEPT" "$LEFT" "${PWD##*/}"; cat')
    pool.write("déjà vu/in", "text")
    pool.write("job.sub", """
        executable = show.sh
        arguments = "'a b' '' ""q"" 'it''s' $HOME;"
        environment = "A='1 2'"
        getenv = KEPT
        initialdir = déjà vu
        input = in
        output = out
        queue""")
    pool.run("xsubmit", "-wait", "job.sub", env={"KEPT": "x\ny", "LEFT": "z"})
    assert pool.read("déjà vu/out") == """[a b][]["q"][it's][$HOME;][1 2][x\ny][][déjà vu]text"""


def test_each_queue_statement_has_its_own_values(pool):
    pool.write("job.sub", """
        executable = /bin/echo
        output = out.$(Process)
        arguments = "'$(k)  new'"
        queue k in (a b)
        arguments = old '$(Step)'
        queue 2""")
    pool.run("xsubmit", "-wait", "job.sub")
    outputs = [pool.read(f"out.{proc}") for proc in range(4)]
    assert outputs == ["a  new\n", "b  new\n", "old '0'\n", "old '1'\n"]


def test_each_cluster_is_reported_as_clients_expect(pool):
    pool.write("a.sub", TRUE + "queue 3\nexecutable = /bin/false\nqueue")
    assert pool.run("xsubmit", "a.sub").stdout == (
        "Submitting job(s)....\n3 job(s) submitted to cluster 1.\n"
        "1 job(s) submitted to cluster 2.\n")
    assert pool.run("xsubmit", "--terse", "-", input=TRUE + "queue 2").stdout == "3.0 - 3.1\n"


def test_only_the_jobs_that_ask_are_held(pool):
    cluster = pool.submit(TRUE + "queue hold in (true false true false)")
    pool.wait(f"{cluster}.1", f"{cluster}.3")
    held = pool.queue(cluster)
    assert [(ad["ProcId"], ad["JobStatus"], ad["HoldReasonCode"]) for ad in held] == [
        (0, HELD, 15), (2, HELD, 15)]
    assert [ad.get("HoldReason") for ad in pool.history(cluster)] == [None, None]


@pytest.mark.parametrize("codes, status", [("0 0", 0), ("0 3", 1)])
def test_wait_succeeds_only_if_every_job_did(pool, codes, status):
    pool.write("job.sub", f"shell = exit $(code)\nqueue code in ({codes})")
    pool.run("xsubmit", "-wait", "job.sub", status=status)
    assert len(pool.history()) == 2


def test_a_late_mistake_queues_nothing_from_any_file(pool):
    pool.write("good.sub", TRUE + "log = log\nqueue")
    pool.write("rows", "1\n" * 20000 + "high\n")
    pool.write("bad.sub", TRUE + "log = log\nqueue priority from rows")
    done = pool.run("xsubmit", "good.sub", "bad.sub", status=1)
    assert "rows:20001: priority must be a whole number, not 'high'" in done.stderr
    assert done.stdout == ""
    assert pool.queue() == pool.history() == []
    assert not (pool.work / "log").exists()


@pytest.mark.parametrize("text, status, message", [
    ("executable = gone\nqueue", 1, "job.sub:1: cannot find the executable gone"),
    (TRUE + "queue matching *.none", 1, "job.sub:2: this makes no jobs: nothing matches *.none"),
    (TRUE + "log = gone/log\nqueue", 1, "job.sub:2: there is no folder gone for the log"),
    (TRUE + "log = .\nqueue", 1, "job.sub:2: the log . is a folder"),
])
def test_a_file_without_jobs_starts_no_pool(pool, text, status, message):
    pool.write("job.sub", text)
    done = pool.run("xsubmit", "-wait", "job.sub", status=status)
    assert message in done.stderr
    assert done.stdout == ""
    assert not pool.dir.exists()


def test_no_jobs_is_a_failure_only_when_waiting(pool):
    pool.write("job.sub", TRUE + "queue 0")
    assert "its count is 0" in pool.run("xsubmit", "job.sub").stderr


def test_short_options_of_condor_submit_queue_the_jobs(pool):
    pool.write("job.sub", TRUE + "hold = true\ninput = gone\nqueue")
    verbose = pool.run("xsubmit", "-v", "job.sub")
    assert 'Cmd = "/bin/true"\n' in verbose.stdout and "gone" in verbose.stderr
    assert pool.run("xsubmit", "-d", "job.sub").stderr == ""
    assert len(pool.queue()) == 2


def test_a_dry_run_does_not_check_the_log(pool):
    pool.write("job.sub", TRUE + "log = gone/log\nqueue")
    assert pool.run("xsubmit", "-dry-run", "job.sub").stderr == ""


def test_an_output_that_is_a_link_to_the_input_is_refused(pool):
    (pool.work / "out").symlink_to(pool.write("in", "precious"))
    pool.write("job.sub", TRUE + "input = in\noutput = out\nqueue")
    assert "input and output both name" in pool.run("xsubmit", "job.sub", status=1).stderr


@pytest.mark.parametrize("line, warns", [
    ("N = 2", True), ("n = 1", False), ("n = $(n)0", False), ("if !defined n\nn = 2\nendif", False),
])
def test_a_definition_that_the_file_replaces_is_warned_of(pool, line, warns):
    pool.write("job.sub", f"{TRUE}{line}\narguments = $(n)\nqueue")
    stderr = pool.run("xsubmit", "-dry-run", "n=1", "job.sub").stderr
    assert bool(stderr) == bool(re.search(":2: this replaces N=1 .* -append", stderr)) == warns


def test_a_wait_names_a_job_that_failed(pool):
    pool.write("job.sub", "shell = exit $(Item)\nerror = er.$(Process)\nqueue in (0 3 0)")
    stderr = pool.run("xsubmit", "-wait", "job.sub", status=1).stderr
    assert "job 1.1 exited with 3; its stderr is er.1\n" in stderr
    assert "'xhistory -failures 1'" in stderr


def test_a_closed_stdout_is_reported_without_a_made_up_cause(pool):
    pool.start().write("job.sub", TRUE + "queue")
    done = pool.run("xsubmit", "-wait", "job.sub", status=1, preexec_fn=lambda: os.close(1))
    assert done.stderr.endswith("1 succeeded\nxsubmit: cannot write the output\n")


def test_a_dry_run_prints_whole_ads_and_needs_no_pool(pool):
    pool.write("job.sub", TRUE + "outptu = o\n+N = $(Process) + 1\nqueue 2")
    done = pool.run("xsubmit", "-dry-run", "-json", "job.sub", "job.sub")
    ads = json.loads(done.stdout)
    assert [job_id(ad) for ad in ads] == ["1.0", "1.1", "2.0", "2.1"]
    assert (ads[1]["Cmd"], ads[1]["N"]) == ("/bin/true", "/Expr(1 + 1)/")
    assert "job.sub:2: outptu is not a command (did you mean output?)" in done.stderr
    assert 'Cmd = "/bin/true"\n' in pool.run("xsubmit", "-dry-run", "job.sub").stdout
    assert not pool.dir.exists()


@pytest.mark.parametrize("words, arguments", [
    (["x=1", "y=2", "job.sub", "-queue", "2"], ["1 file", "1 file"]),
    (["-q", "x in (a b)", "job.sub", "-a", "y=late"], ["a late", "b late"]),
    (["job.sub", "-queue", "x", "in", "a", "b", "y=2"], ["a file", "b file"]),
    (["job.sub", "-queue", "x", "in", "a=1", "b=2"], ["a=1 file", "b=2 file"]),
    (["job.sub", "-queue", "x", "in", "(a", "b=2)", "y=2"], ["a file", "b=2 file"]),
    (["-append", "queue x in c", "job.sub"], ["c file"]),
])
def test_options_add_to_the_file(pool, words, arguments):
    pool.write("job.sub", TRUE + "y = file\narguments = $(x) $(y)")
    assert [ad["Args"] for ad in pool.json("xsubmit", "-dry-run", *words)] == arguments


@pytest.mark.parametrize("words", [
    [], ["x=1"], ["-json", "f"], ["-dry-run", "-wait", "f"], ["-q", "1", "-q", "2", "f"],
])
def test_wrong_usage_exits_with_2(pool, words):
    assert "xsubmit -help" in pool.run("xsubmit", *words, status=2).stderr


def test_memory_does_not_grow_with_the_number_of_jobs(pool):
    pool.write("job.sub", TRUE + "arguments = $(Item)\n+Row = $(Row)\nqueue from -")
    child = pool.spawn("xsubmit", "-dry-run", "-terse", "job.sub", stdin=subprocess.PIPE,
                       env={"ASAN_OPTIONS": "quarantine_size_mb=0"})

    def peak_kib_after(count):
        child.stdin.write("".join(f"{count}-{row:040}\n" for row in range(count)))
        child.stdin.flush()  # returns once all but a pipe's worth is read
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1])

    early = peak_kib_after(20_000)
    assert peak_kib_after(200_000) < early + 2048
    assert child.communicate()[0] == "1.0 - 1.219999\n"


@pytest.mark.parametrize("example", sorted(
    path for path in SOURCE_DIR.glob("share/examples/*/*.sub") if path.stem == path.parent.name),
    ids=lambda path: path.name)
def test_the_examples_earn_no_warning(pool, example):
    shutil.copytree(example.parent, pool.work, dirs_exist_ok=True, copy_function=shutil.copy)
    pool.work.chmod(0o700)  # the sources may be read-only
    for source in example.parent.glob("*.c"):
        pool.script(source.stem, "")
    done = pool.run("xsubmit", "-dry-run", "-terse", example.name)
    assert (done.stdout[:6], done.stderr) == ("1.0 - ", "")


def test_macros_name_the_distribution_as_the_machine_does(pool):
    pool.start()
    pool.wait(pool.submit("""
        executable = /bin/true
        requirements = OpSysAndVer == "$(OPSYSANDVER)" && OpSysMajorVer == $(OPSYSMAJORVER) \\
                       && OpSysMajorVer == $(OPSYSVER) / 100
        queue"""))
    assert pool.history()[0]["ExitCode"] == 0


@pytest.mark.parametrize("text, expected", [
    ("arguments = $(Cluster)\nqueue", ["2"]),
    ("v0 = a\nv1 = $(JobId)\narguments = $(v$(Process))\nqueue 2", ["a", "2.1"]),
    ("arguments = a\nqueue\nv2 = 1\nif $(v$(Cluster))\narguments = b\nendif\nqueue", ["a", "b"]),
    ("arguments = a\nqueue\nexecutable = /bin/false\narguments = $(Cluster)\nqueue", ["a", "3"]),
    ("arguments = a\nqueue\nif $(ClusterId)\nendif", ["a"]),
], ids=["first", "second job", "condition", "second cluster", "after the last"])
def test_the_clusters_id_is_right_wherever_it_is_first_used(pool, text, expected):
    pool.start(NUM_CPUS=0)
    pool.submit("executable = /bin/true\nqueue")
    pool.write("job.sub", f"executable = /bin/true\n{text}\n")
    pool.run("xsubmit", "job.sub")
    assert [job["Args"] for job in pool.queue()[1:]] == expected


def test_a_command_that_fails_gives_no_items_though_the_caller_ignores_sigchld(pool):
    pool.script("items.sh", "echo one; exit 3")
    pool.write("job.sub", f"{TRUE}queue item from ./items.sh |\n")
    done = pool.run("xsubmit", "job.sub", status=1,
                    preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert "failed with status 3" in done.stderr
