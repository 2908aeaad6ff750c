import re

import pytest

from harness import HELD, RUNNING, USER, job_id, table
from terminal import Terminal

NOTHING = ("Total for query: 0 jobs; 0 completed, 0 removed, 0 idle, 0 running, 0 held, "
           "0 suspended\n")


@pytest.fixture
def busy(pool):
    """1.0 runs, 1.1 is held, and 1.2, 2.0, 2.1 and 3.0 are idle. Clusters 1 and 3 share a name."""
    pool.start(NUM_CPUS=1)
    pool.submit_gated(3, "batch_name = fit\narguments = -n $(Process)")
    pool.wait_for_status("1.0", RUNNING)
    pool.submit_gated(2)
    pool.submit_gated(1, "batch_name = fit")
    pool.run("xhold", "1.1", "-reason", "not yet")
    pool.wait_for_status("1.1", HELD)
    return pool


def test_an_unused_pool_is_empty_and_stays_stopped(pool):
    assert pool.run("xqueue").stdout == NOTHING
    assert pool.run("xqueue", "-json").stdout == "[]\n"
    assert pool.run("xqueue", "-af", "Owner").stdout == ""
    assert pool.processes() == {}


def test_a_used_pool_is_started_to_answer(pool):
    pool.start(NUM_CPUS=0).submit_gated()
    pool.stop()
    listing = pool.run("xqueue", "-af:j", "JobStatus")
    assert listing.stdout == "1.0 1\n" and "pool" in listing.stderr


def test_the_summary_merges_batches_with_and_without_a_constraint(busy):
    summary = busy.run("xqueue").stdout
    columns = "OWNER", "BATCH_NAME", "RUN", "IDLE", "HOLD", "TOTAL", "JOB_IDS"
    assert table(summary, *columns) == [(USER, "fit", "1", "2", "1", "4", "1.0 ... 3.0"),
                                        (USER, "gated.sh", "_", "2", "_", "2", "2.0-1")]
    assert summary.endswith("6 jobs; 0 completed, 0 removed, 4 idle, 1 running, 1 held, "
                            "0 suspended\n")
    assert busy.run("xqueue", "-constraint", "true").stdout == summary
    assert busy.run("xqueue", "-totals").stdout == summary.splitlines(keepends=True)[-1]


def test_the_summary_counts_a_batchs_ended_jobs(pool):
    pool.submit('executable = /bin/sh\narguments = "-c \'exit $(Process)\'"\n'
                "requirements = ProcId < 3\nqueue 4")
    pool.wait("1.0", "1.1", "1.2")
    summary = pool.run("xqueue").stdout
    assert table(summary, "DONE", "FAILED", "IDLE", "TOTAL", "JOB_IDS") == [
        ("1", "2", "1", "4", "1.3")]
    assert "Total for query: 1 jobs; 0 completed" in summary


def test_nobatch_can_be_parsed_as_condor_qs(busy):
    banner, heading, *rows, blank, totals = busy.run("xqueue", "1", "-nobatch").stdout.splitlines()
    assert re.fullmatch(r"-- Schedd: \S+ : <.+> @ \d\d/\d\d/\d\d \d\d:\d\d:\d\d", banner)
    assert heading.startswith(" ID ") and blank == "" and totals.startswith("Total for query: 3 ")
    assert [(row.split()[0], row.split()[5]) for row in rows] == [
        ("1.0", "R"), ("1.1", "H"), ("1.2", "I")]
    assert rows[2].endswith(" gated.sh -n 2")


def test_a_description_stands_in_for_the_command(pool):
    pool.submit("executable = /bin/true\ndescription = first fit\nhold = true\nqueue")
    assert " (first fit)\n" in pool.run("xqueue", "-nobatch").stdout


def test_hold_and_run_show_the_reason_and_the_slot(busy):
    held = busy.run("xqueue", "-hold").stdout.splitlines()[2:-2]
    assert len(held) == 1 and held[0].split()[0] == "1.1" and "not yet" in held[0]
    running = busy.run("xqueue", "-run").stdout.splitlines()[2:]
    assert len(running) == 1 and re.fullmatch(r" +1\.0 .* slot1_\d+@\S+", running[0])


def test_ids_owners_constraints_and_a_limit_choose_jobs(busy):
    def ids(*words):
        return " ".join(job_id(job) for job in busy.queue(*words))

    assert ids("3", "1.2", "77") == "1.2 3.0"
    assert ids(USER, "-limit", "2") == "1.0 1.1"
    assert ids("1", "-idle", "-all", "-allusers", "-wide", "-wide:200") == "1.2"
    assert ids("-limit", "0") == ""
    assert ids("someone-else") == ""
    assert ids("1", "-const", "ProcId == 0 || ProcId == 2", "-const", "JobStatus == 1") == "1.2"
    assert ids("2", "-constraint", r'regexp("gated\.sh$", Cmd)') == "2.0 2.1"


def test_what_clients_ask_for_is_printed_bare(busy):
    assert busy.run("xqueue", "1.0", "1.1", "-af:jr", "JobStatus").stdout == "1.0 2\n1.1 5\n"
    assert busy.run("xqueue", "2", "-af:lng", "ProcId", "ExitCode", "-limit", "2").stdout == (
        "ProcId = 0\nExitCode = undefined\n\nProcId = 1\nExitCode = undefined\n")
    assert f'\nOwner = "{USER}"\n' in busy.run("xqueue", "2.1", "-long").stdout


def test_a_users_text_reaches_no_terminal_as_controls(pool):
    name = "x\033[2Jy"
    pool.start(NUM_CPUS=0).submit_gated(1, f"batch_name = {name}\narguments = {name}")
    pool.run("xhold", "1", "-reason", f"{name}\n  2.0 forged")
    for words in "", "-nobatch", "-hold", "-long", "-json", "-af JobBatchName HoldReason":
        text = pool.run("xqueue", *words.split()).stdout
        assert "[2Jy" in text and "\033" not in text and "\n  2.0" not in text
    assert pool.queue()[0]["JobBatchName"] == name


def test_headings_are_bold_only_where_wanted(busy):
    assert "\033[1mOWNER" in Terminal(busy, "xqueue").finish()
    assert "\033" not in Terminal(busy, "xqueue", env={"NO_COLOR": "1"}).finish()
