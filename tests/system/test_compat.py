"""The commands under HTCondor's names accept and print what its clients rely on."""

import os
import re
import shutil
import socket

import pytest

from harness import BUILD_DIR, HELD, RUNNING, SOURCE_DIR, USER, wait_until

COMPAT_DIR = BUILD_DIR / "libexec/xpool/compat"
LINKS = sorted(path.name for path in COMPAT_DIR.iterdir())
TRUE = "executable = /bin/true\n"
WAITING = TRUE + "hold = true\n"
HOST = socket.gethostname()


@pytest.fixture
def pool(pool):
    pool.env["PATH"] = f"{COMPAT_DIR}{os.pathsep}{pool.env['PATH']}"
    return pool


def out(pool, *command, **options):
    return pool.run(*command, **options).stdout


@pytest.mark.parametrize("link", LINKS)
def test_a_link_has_help_a_version_and_a_manual_and_refuses_what_it_lacks(pool, link):
    assert out(pool, link, "-help").startswith(f"Usage: {link} ")
    level = [3] * (link == "condor_submit_dag")
    assert out(pool, link, "-debug", *level, "-version") == out(pool, "condor_version")
    assert link in (SOURCE_DIR / "doc/man/xpool-compat.7").read_text()
    assert f"{link}: this is xpool, which has no option -xml" in \
        pool.run(link, "-xml", status=2).stderr
    assert not pool.dir.exists()


def test_the_version_is_that_of_the_submit_language(pool):
    first, second = out(pool, "condor_version").splitlines()
    release = re.fullmatch(r"\$CondorVersion: (\d+\.\d+\.\d+) .+ xpool .+ \$", first)[1]
    assert re.fullmatch(r"\$CondorPlatform: \S+ \$", second)
    description = f"if version == {release}\n{TRUE}endif\nqueue\n"
    assert out(pool, "xsubmit", "-dry-run", "-terse", "-", input=description) == "1.0 - 1.0\n"


def test_the_links_are_found_and_work_in_a_tree_that_was_moved(pool, tmp_path):
    moved = tmp_path / "a new place"
    for folder in ("bin", "libexec"):
        shutil.copytree(BUILD_DIR / folder, moved / folder, symlinks=True)
    folder = moved.resolve() / "libexec/xpool/compat"
    assert out(pool, moved / "bin/xpool", "compat") == f"{folder}\n"
    assert (folder / "condor_q").resolve() == moved.resolve() / "bin/xqueue"
    pool.run(folder / "condor_submit", "-wait", input=TRUE + "queue\n")


def test_the_x_commands_do_not_have_the_options_of_the_links(pool):
    assert "there is no option -name" in pool.run("xrm", "-name", HOST, 1, status=2).stderr


# condor_submit

def test_submit_prints_a_dot_for_each_job_and_a_line_for_each_cluster(pool):
    pool.write("a.sub", WAITING + "queue 100\n")
    pool.write("b=c.sub", WAITING + "queue\n")
    assert out(pool, "condor_submit", "-spool", "-pool", f"{HOST}:9618", "-name", HOST.upper(),
               "a.sub", "-file", "b=c.sub") == (
        f"Submitting job(s){'.' * 101}\n"
        "100 job(s) submitted to cluster 1.\n1 job(s) submitted to cluster 2.\n")
    assert out(pool, "condor_submit", "--terse", "a.sub") == "3.0 - 3.99\n"


def test_submit_without_a_file_reads_stdin_or_only_the_command_line(pool):
    assert out(pool, "condor_submit", "-terse", input=WAITING + "queue 2") == "1.0 - 1.1\n"
    printed = out(pool, "condor_submit", "-verbose", "-batch-name", "mine", "hold=true",
                  "executable=/bin/true", "-queue", 2, input="not read")
    assert re.findall(r"^\*\* Proc (.*):$", printed, re.MULTILINE) == ["2.0", "2.1"]
    assert [ad["JobBatchName"] for ad in pool.queue(2)] == ["mine", "mine"]


def test_a_dry_run_writes_the_ads_to_its_file(pool):
    pool.write("a.sub", TRUE + "arguments = $(Process)\nqueue 2\n")
    report = "Dry-Run job(s)..\n2 job(s) dry-run to cluster 1.\n"
    assert out(pool, "condor_submit", "-dry-run", "ads", "a.sub") == report
    assert re.findall("^Args = (.*)", pool.read("ads"), re.MULTILINE) == ['"0"', '"1"']
    assert 'Args = "1"' in out(pool, "condor_submit", "-dry", "-", "a.sub")
    for path in ("/dev/full", "missing/ads"):
        done = pool.run("condor_submit", "-dry-run", path, "a.sub", status=1)
        assert f"cannot write {path}" in done.stderr
    assert not pool.dir.exists()


@pytest.mark.parametrize("words", ["a.sub", "a.sub ./a.sub"])
def test_a_dry_run_never_overwrites_the_submit_file(pool, words):
    pool.write("a.sub", TRUE + "queue\n")
    done = pool.run("condor_submit", "-dry-run", *words.split(), status=2)
    assert "would overwrite" in done.stderr and pool.read("a.sub") == TRUE + "queue\n"


def test_submit_keeps_to_the_limits_that_it_is_given(pool):
    pool.write("a.sub", WAITING + "queue 2\nexecutable = /bin/false\nqueue\n")
    for limit in (["-maxjobs", "2"], ["-single-cluster"]):
        assert limit[0] in pool.run("condor_submit", *limit, "a.sub", status=1).stderr
    assert pool.queue() == []
    pool.run("condor_submit", "-maxjobs", 3, "a.sub")
    assert len(pool.queue()) == 3


@pytest.mark.parametrize("words", [
    "condor_submit job.sub -name", "condor_submit job.sub -remote", "condor_rm 1 -name",
    "condor_rm -all -pool", "condor_release 1 -n", "condor_qedit 1 JobPrio 5 -name",
    "condor_q -name", "condor_history -name", "condor_status -pool",
])
def test_a_request_for_another_pool_fails_and_does_nothing(pool, words):
    pool.submit(WAITING + "queue\n")
    before = out(pool, "condor_q", "-af:j", "JobStatus", "JobPrio")
    for name in ("elsewhere.invalid", "localhost:1", ""):
        done = pool.run(*words.split(), name, status=1)
        assert done.stdout == "" and f"there is no schedd or pool '{name}'" in done.stderr
    assert out(pool, "condor_q", "-af:j", "JobStatus", "JobPrio") == before == "1.0 5 0\n"


# Listings

def test_the_table_of_jobs_splits_into_the_fields_that_clients_count(pool):
    pool.start(NUM_CPUS=1)
    pool.submit_gated(2)
    pool.submit(WAITING + "batch_name = two words\nqueue\n")
    pool.wait_for_status(1, RUNNING)
    table, totals = out(pool, "condor_q", "-nobatch").split("\n\n")
    banner, heading, *rows = table.splitlines()
    assert banner.startswith(f"-- Schedd: {HOST} : <") and heading.startswith(" ID ")
    assert [(row.split()[0], row.split()[5]) for row in rows] == [
        ("1.0", "R"), ("1.1", "I"), ("2.0", "H")]
    assert totals == ("Total for query: 3 jobs; 0 completed, 0 removed, 1 idle, 1 running, "
                      "1 held, 0 suspended\n")
    for words in (["-batch"], ["-global", "-allusers", "-wide"], ["-submitter", f"{USER}@{HOST}"]):
        summary = out(pool, "condor_q", *words)
        assert summary.startswith("-- Schedd: ") and summary.endswith(totals)
        assert "two words" in summary
    assert "0 jobs;" in out(pool, "condor_q", "-submitter", "someone-else")
    for option, job in (("-run", "1.0"), ("-idle", "1.1"), ("-hold", "2.0")):
        assert out(pool, "condor_q", option, "-af:j", "jobpid") == f"{job} undefined\n"


def test_values_are_printed_as_pollers_ask(pool):
    pool.submit(WAITING + "queue 3\n")
    assert out(pool, "condor_q", "1.0", "1.2", "7.0", "-af:jr", "JobStatus") == "1.0 5\n1.2 5\n"
    asked = ["1.0", "1.1", "1.2", "-af:lng", "ProcId", "jobstatus", "-limit", 2]
    pool.run("condor_rm", "1.0")
    assert out(pool, "condor_q", *asked) == \
        "ProcId = 1\njobstatus = 5\n\nProcId = 2\njobstatus = 5\n"
    assert out(pool, "condor_history", *asked) == "ProcId = 0\njobstatus = 3\n"


def test_format_prints_as_printf_does_and_keeps_values_as_text(pool):
    pool.submit(WAITING + '+S = "a%nb"\n+R = 2.5\nqueue\n')
    for text, expression, printed in [
        (r"[%-6s|%%]\n", "S", "[a%nb  |%]\n"), ("%V", "S", '"a%nb"'), ("[%d]", "S", ""),
        ("%03ld", "R * 2", "005"), ("%5.2f", "R", " 2.50"), ("%s", "R", "2.5"),
        ("[%s]", "Missing", ""), ("[%d]", "Missing", ""), ("[%v]", "Missing", "[undefined]"),
        (r"100%%\t", "Missing", "100%\t"), ("", "S", ""), ("%d\\", "ProcId", "0\\"),
    ]:
        done = pool.run("condor_q", "-format", text, expression)
        assert (done.stdout, done.stderr) == (printed, "")
    assert out(pool, "condor_q", "-f", "%d.", "ClusterId", "-format", "%d\n", "ProcId") == "1.0\n"


@pytest.mark.parametrize("words", [
    "%n S", "%s%s S", "%*d S", "%99999d S", "% S", r"\045n S", "%s", "%s (", "%s S -af S",
    "%s S -long",
])
def test_a_format_that_is_wrong_is_refused(pool, words):
    assert pool.run("condor_q", "-format", *words.split(), status=2).stderr.count("\n") == 1


def test_history_has_a_row_for_each_job(pool):
    pool.start(NUM_CPUS=1).wait(pool.submit(TRUE + "queue 3\n"))
    rows = out(pool, "condor_history", "-backwards", "-match", 2).splitlines()
    assert [row.split()[0] for row in rows] == ["ID", "1.2", "1.1"]
    last = pool.history()[0]["CompletionDate"]
    assert out(pool, "condor_history", "-completedsince", last, "-af", "ProcId").startswith("2\n")
    assert out(pool, "condor_history", "-completedsince", last + 1, "-af", "ProcId") == ""


def test_status_shows_slots_machines_or_the_schedd(pool):
    pool.start(NUM_CPUS=2, MACHINE_NAME="node")
    pool.submit_gated()
    pool.submit(WAITING + "queue 2\n")
    pool.wait_for_status(1, RUNNING)
    wait_until(lambda: out(pool, "condor_status", "-claimed", "-af", "Name") == "slot1_1@node\n")
    for option in ("-compact", "-avail"):
        assert out(pool, "condor_status", option, "-format", "%s ", "Name") == "slot1@node "
    assert out(pool, "condor_status", "-compact").endswith(out(pool, "condor_status", "-total"))
    assert out(pool, "condor_status", "-schedd").splitlines()[1].split() == [
        HOST, HOST, "1", "0", "2"]
    assert out(pool, "condor_status", "-schedd", "-af", "Name") == f"{HOST}\n"
    assert out(pool, "condor_status", "-schedd", "-const", "TotalIdleJobs > 0", "-af", "Name") == ""


# Changing and waiting

@pytest.mark.parametrize("leave", ["true", "false"])
def test_forcex_after_rm_succeeds_and_the_jobs_are_gone(pool, leave):
    pool.submit(WAITING + f"leave_in_queue = {leave}\nqueue 2\n")
    pool.run("condor_rm", "-name", HOST, "1.0", "1.1")
    pool.run("condor_rm", "-forcex", "1.0", "1.1")
    assert pool.queue() == []
    pool.run("condor_rm", "-forcex", "1.2", status=1)


def test_a_job_is_held_edited_released_vacated_and_awaited(pool):
    pool.submit_gated(extra="log = 7")
    pool.wait_for_status(1, RUNNING)
    assert out(pool, "condor_hold", "1.0") == "Job 1.0 held\n"
    pool.wait_for_status(1, HELD)
    pool.run("condor_qedit", "-n", "localhost", 1, "JobPrio", "-3")
    assert out(pool, "condor_release", 1) == "All jobs in cluster 1 have been released\n"
    assert pool.wait_for_status(1, RUNNING)[0]["JobPrio"] == -3
    assert out(pool, "condor_vacate_job", "-fast", "1.0") == "Job 1.0 fast-vacated\n"
    pool.run("condor_wait", "-wait", 0, "7", status=1)
    pool.open_gate()
    lines = out(pool, "condor_wait", "-status", "7", "1.0").splitlines()
    assert lines[:2] == ["1.0.0 submitted", "1.0.0 executing"]
    assert lines[-2:] == ["1.0.0 completed", "All jobs done."]


def test_config_val_prints_a_setting(pool):
    pool.run("condor_config_val", "-set", "NUM_CPUS = 3")
    assert out(pool, "condor_config_val", "-startd", "num_cpus") == "3\n"
    assert out(pool, "condor_config_val", "NO_SUCH_THING", status=1) == ""
