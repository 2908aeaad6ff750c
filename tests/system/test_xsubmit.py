"""xsubmit, from a file to the jobs that run. The language itself has conformance cases."""

import json
import re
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
        "Submitting job(s)...\n3 job(s) submitted to cluster 1.\n"
        "Submitting job(s).\n1 job(s) submitted to cluster 2.\n")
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
    (TRUE + "queue matching *.none", 0, "warning: job.sub: it makes no jobs"),
])
def test_a_file_without_jobs_starts_no_pool(pool, text, status, message):
    pool.write("job.sub", text)
    done = pool.run("xsubmit", "-wait", "job.sub", status=status)
    assert message in done.stderr
    assert done.stdout == ""
    assert not pool.dir.exists()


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


@pytest.mark.parametrize("example", sorted(SOURCE_DIR.glob("share/examples/*/*.sub")),
                         ids=lambda path: path.name)
def test_the_examples_earn_no_warning(pool, example):
    done = pool.run("xsubmit", "-dry-run", "-terse", example.name, cwd=example.parent)
    assert (done.stdout[:6], done.stderr) == ("1.0 - ", "")
