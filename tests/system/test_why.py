"""The answers to why jobs wait and why they failed. The reasoning itself has unit tests."""

import contextlib
import os
import re

import pytest

from harness import RUNNING, TIMEOUT, table, wait_until
from terminal import Terminal
from wire import Machine

TRUE = "executable = /bin/true\n"
TOO_BIG = "request_memory is 64 GB; the largest machine has 23 GB"


@pytest.fixture
def small(pool):
    return pool.start(NUM_CPUS=1, MEMORY=24000, MACHINE_NAME="node7")


def occupy(pool, count=1):
    cluster = pool.submit_gated(count)
    pool.wait_for_status(cluster, RUNNING)
    return cluster


def warnings(pool, text, *options):
    pool.write("job.sub", TRUE + text)
    lines = pool.run("xsubmit", *options, "job.sub").stderr.splitlines()
    return [line.removeprefix("xsubmit: warning: ") for line in lines]


def test_the_summary_says_why_each_batch_waits(small):
    occupy(small, 2)
    for line in "request_memory = 64 GB", "hold = true", "requirements = Cpus < 0":
        small.submit(f"{TRUE}{line}\nqueue 100")
    assert table(small.run("xqueue").stdout, "WHY") == [
        ("machines are busy",), ("no machine has 64 GB memory",),
        ("held: submitted on hold at user's request",), ("no machine meets its requirements",)]


def test_of_very_many_batches_the_newest_get_a_reason(small):
    small.write("job.sub", TRUE + "request_cpus = 2\nrank = $(Cluster)\nqueue")
    small.run("xsubmit", *["job.sub"] * 250)
    rows = small.run("xqueue").stdout.splitlines()[1:251]
    assert [row.endswith("no machine has 2 cpus") for row in rows] == [False] * 50 + [True] * 200


def test_batches_that_ask_for_the_same_all_get_a_reason(small):
    small.write("job.sub", TRUE + "request_cpus = 2\nqueue")
    small.run("xsubmit", *["job.sub"] * 250)
    assert table(small.run("xqueue").stdout, "WHY") == [("no machine has 2 cpus",)] * 250


@pytest.mark.parametrize("count, cause, brief", [
    (20, "request_cpus is 3; the largest machine has 2", "no machine has 3 cpus"),
    (510, "none suits it at present; 'xqueue -why' tells why", "no machine suits it now")])
def test_the_one_machine_that_suits_a_job_is_found_in_a_large_pool(pool, count, cause, brief):
    pool.start(NUM_CPUS=0)
    with contextlib.ExitStack() as machines:
        for number in range(count):
            machines.enter_context(Machine(pool, f"node{number}"))
        machines.enter_context(Machine(pool, "zenith", "Altitude = 9; TotalSlotCpus = 2", cpus=2))
        assert warnings(pool, "request_cpus = 2\nhold = true\nqueue") == []
        assert warnings(pool, "rank = Altitude\nhold = true\nqueue") == []
        assert warnings(pool, "rank = Latitudinal\nhold = true\nqueue") == [
            "in Rank, no machine defines Latitudinal; 'xstatus -long' shows what they have"]
        assert warnings(pool, "request_cpus = 3\nqueue") == [
            f"no machine in the pool can run job 4.0: {cause}"]
        pool.submit(TRUE + "request_cpus = 2\nqueue")
        assert table(pool.run("xqueue", 4, 5).stdout, "WHY") in (
            [(brief,), (reason,)] for reason in ("machines are busy", "about to start"))


def test_why_names_the_edit_and_what_each_clause_rejects(small):
    small.submit(TRUE + "request_memory = 64 GB\nrank = KFlop\nqueue 2")
    headline, *lines = small.run("xqueue", "-why", "1.1").stdout.splitlines()
    assert headline == "Job 1.1 is idle: no machine has 64 GB memory"
    assert lines[:2] == [f"  - {TOO_BIG}", ""]
    assert lines[-1] == "Note: in Rank, no ad defines KFlop (did you mean KFlops?)"
    assert "Of 1 machine: 1 rejected by the job, 0 refusing it by START, 0 busy, 0 free" in lines
    assert "      1  TARGET.Memory >= RequestMemory" in lines
    assert "      0  TARGET.Disk >= RequestDisk" in lines


def test_why_takes_together_the_jobs_that_wait_alike(small):
    small.script("gated.sh", "until [ -e gate ]; do sleep 0.05; done")
    small.submit("executable = gated.sh\nqueue 3 request_cpus in (1 2)")
    small.wait_for_status("1.0", RUNNING)
    small.run("xhold", "1.5", "-reason", "ask \033[2JAnn")
    text = small.run("xqueue", "-why", "1").stdout
    running, busy, wide, held = re.findall("^Job .*", text, re.MULTILINE)
    assert re.fullmatch(r"Job 1\.0 is running in slot1_\d+@node7", running)
    assert busy == "Job 1.1 (and 1 more) is idle: machines are busy"
    assert wide == "Job 1.3 (and 1 more) is idle: no machine has 2 cpus"
    assert held.startswith("Job 1.5 is held: ") and "ask  [2JAnn" in held


def test_why_quotes_a_machines_start(small):
    small.run("xconfig", "-set", 'START = Owner == "ann"')
    small.submit(TRUE + "queue")
    assert 'the START of node7 requires Owner == "ann"' in small.run("xqueue", "-why").stdout


def test_why_knows_jobs_that_are_not_in_the_queue(small):
    small.wait(small.submit("executable = /bin/false\nqueue"))
    assert small.run("xqueue", "-why", "1.0").stdout == "Job 1.0 exited with 1\n"
    assert "have ended" in small.run("xqueue", "-why", "1").stdout
    assert "there is no job 1.1" in small.run("xqueue", "-why", "1.1", status=1).stderr


def test_a_submit_warns_of_a_job_that_can_never_run(small):
    assert warnings(small, "queue 2 request_memory in (1GB 64GB)") == [
        f"no machine in the pool can run job 1.2: {TOO_BIG}"]
    assert warnings(small, "requirements = OpSys == linux\nqueue") == [
        "no machine in the pool can run job 2.0: "
        'no ad defines linux; if it is meant as text, quote it: "linux"']


def test_a_submit_is_silent_about_a_job_that_must_only_wait(small):
    small.run("xconfig", "-set", "START = QDate > 0")
    occupy(small)
    for line in "request_memory = 24000", "requirements = time() < 0":
        assert warnings(small, f"{line}\nqueue") == []
    assert "no machine" not in str(warnings(small, "universe = local\nrequest_cpus = 9\nqueue"))


@pytest.mark.parametrize("universe", ["local", "scheduler"])
def test_a_job_of_the_submit_host_is_explained_too(small, universe):
    cap = f"START_{universe.upper()}_UNIVERSE"
    room = f"Total{universe.title()}JobsRunning < 1"
    small.run("xconfig", "-set", f"{cap} = {room}")
    assert warnings(small, f"universe = {universe}\nrequirements = false\nqueue") == [
        "the submit host cannot run job 1.0: the job requires false"]
    assert "is idle: the submit host fails its requirements" in small.run("xqueue", "-why").stdout
    small.submit_gated(2, extra=f"universe = {universe}")
    small.wait_for_status("2.0", RUNNING)
    assert small.run("xqueue", "-why", "2.1").stdout.splitlines() == [
        "Job 2.1 is idle: waits its turn on the submit host", f"  - {cap} requires {room}"]
    small.run("xconfig", "-set", f"{cap} = false")
    assert f"is idle: refused by {cap}" in small.run("xqueue", "-why", "2.1").stdout


def test_a_slip_in_a_policy_gets_a_hint(small):
    hint = "in PeriodicRemove, the job does not define JobStatsu (did you mean JobStatus?)"
    assert warnings(small, "hold = true\nperiodic_remove = JobStatsu == 2\nqueue") == [hint]
    assert f"Note: {hint}" in small.run("xqueue", "-why").stdout
    assert warnings(small, "deferral_time = tomorrow\nqueue") == [
        "in DeferralTime, the job does not define tomorrow"]


def test_a_cron_job_gets_only_the_warning_that_is_true(small):
    [warning] = warnings(small, "cron_minute = 5\nqueue")
    assert "cron_minute = 5 is not honoured" in warning


def test_jdl_gets_the_same_hints(small):
    small.write("a.jdl", '[ Executable = "/bin/true"; Rank = other.GlueHostBenchmarkSI0;\n'
                         "Requirements = other.GlueHostOperatingSystemName == linux; ]")
    stderr = small.run("xsubmit", "a.jdl").stderr
    assert 'quote it: "linux"' in stderr and "(did you mean GlueHostBenchmarkSI00?)" in stderr


def test_a_dry_run_gives_hints_without_a_pool(pool):
    assert warnings(pool, "rank = Memroy + Bonus\nqueue 3", "-dry-run") == [
        "in Rank, no ad defines Memroy (did you mean Memory?)"]
    assert not pool.dir.exists()


def test_failures_are_grouped_by_cause_with_the_end_of_a_stderr(small):
    assert small.run("xhistory", "-failures").stdout == "No job has failed\n"
    small.script("f.sh", r"""
        case $1 in 0) exit;; 1) kill -9 $$;; esac
        seq 5000 >&2; printf 'bad\033[2J\0\377\r\n\nlast' >&2; exit 3""")
    small.wait(small.submit("executable = f.sh\narguments = $(Process)\nerror = e.$(Process)\n"
                            "queue 8"))
    assert small.run("xhistory", "-failures", "1").stdout.splitlines() == [
        "6 jobs of f.sh exited with 3: 1.7 1.6 1.5 1.4 1.3 ...",
        "  The stderr of 1.7, e.7, ends with:",
        "  | 4998", "  | 4999", "  | 5000", "  | bad [2J \ufffd", "  | last",
        "",
        "1 job of f.sh died of signal 9 (SIGKILL): 1.1",
        "  The stderr of 1.1, e.1, is empty"]
    assert small.run("xhistory", "-failures", "-limit", "2", "-af", "ProcId").stdout == "7\n6\n"


def test_a_stderr_that_cannot_be_shown_is_named(small):
    small.wait(small.submit("shell = exit $(Item)\nerror = e.$(Item)\nqueue in (1 2)"))
    for name in "e.1", "e.2":
        (small.work / name).unlink()
    os.mkfifo(small.work / "e.1")
    text = small.run("xhistory", "-failures").stdout
    assert "e.1, cannot be read: it is not a regular file" in text
    assert "e.2, cannot be read: No such file" in text


def test_failures_tell_unrelated_jobs_apart_and_include_what_a_policy_removed(small):
    small.wait(small.submit("shell = exit 3 # $(Process)\nqueue 2"))
    small.wait(small.submit("shell = echo oh >&2; exit 3\nerror = [e].$$(OpSys)\nqueue"))
    small.wait(small.submit(TRUE + "success_exit_code = 4\nmax_retries = 0\nqueue"))
    small.wait(small.submit(TRUE + "hold = true\nperiodic_remove = true\nqueue"))
    small.run("xrm", small.submit(TRUE + "hold = true\nqueue"))
    lines = small.run("xhistory", "-failures").stdout.splitlines()
    assert [line for line in lines if line[:1].isdigit()] == [
        "2 jobs of `exit 3 # 1` and the like exited with 3: 1.1 1.0",
        "1 job of true removed (The job attribute PeriodicRemove expression 'true' evaluated to "
        "TRUE): 4.0",
        "1 job of true exited with 0 (success_exit_code is 4): 3.0",
        "1 job of `echo oh >&2; exit 3` exited with 3: 2.0"]
    assert "  Job 4.0 never ran" in lines
    assert lines[-2:] == ["  The stderr of 2.0, [e].LINUX, ends with:", "  | oh"]
    small.write("[e].OTHER", "")
    assert "no single file fits" in small.run("xhistory", "-failures", 2).stdout


def test_watch_prints_changes_until_the_named_jobs_have_ended(small):
    cluster = occupy(small)
    with (small.work / "seen").open("w") as seen:
        watcher = small.spawn("xqueue", "-watch", "-totals", cluster, stdout=seen)
    wait_until(lambda: "1 running" in small.read("seen"))
    small.open_gate()
    assert watcher.wait(TIMEOUT) == 0
    assert re.findall(r"query: (\d) jobs", small.read("seen")) == ["1", "0"]


def test_watch_redraws_a_terminal_within_its_size(small):
    small.write("job.sub", TRUE + "hold = true\nqueue")
    small.run("xsubmit", *["job.sub"] * 40)
    terminal = Terminal(small, "xqueue", "-watch", columns=60)
    terminal.expect("\033[J")
    lines = terminal.text.partition("\033[J")[0].removeprefix("\033[H").split("\033[K\r\n")[:-1]
    assert len(lines) == 23 and max(map(len, lines)) < 60
    assert lines[0].startswith("OWNER") and lines[1] == "(21 more lines)"
    small.run("xrm", "-all")
    terminal.expect("Total for query: 0 jobs")
    assert terminal.process.poll() is None
