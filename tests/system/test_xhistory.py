import pytest

from harness import USER, job_id, table


@pytest.fixture
def past(pool):
    """1.0 succeeded, 1.1 exited with 3, 1.2 was killed, 1.3 removed; then 2.0 succeeded."""
    pool.start(NUM_CPUS=1)
    pool.script("mixed.sh", "case $1 in 1) exit 3;; 2) kill -9 $$;; esac")
    pool.submit("executable = mixed.sh\narguments = $(Process)\nrequirements = ProcId < 3\nqueue 4")
    pool.wait("1.0", "1.1", "1.2")
    pool.run("xrm", "1.3")
    pool.wait(1)
    pool.wait(pool.submit("executable = /bin/true\nqueue"))
    return pool


def test_the_summary_counts_outcomes_newest_first(past):
    summary = past.run("xhistory").stdout
    assert table(summary, "BATCH_NAME", "DONE", "FAILED", "REMOVED", "TOTAL", "JOB_IDS") == [
        ("true", "1", "_", "_", "1", "2.0"), ("mixed.sh", "1", "2", "1", "4", "1.0-3")]
    assert summary.endswith("\n\nTotal for query: 5 jobs; 2 succeeded, 2 failed, 1 removed\n")
    assert past.run("xhistory", "-constraint", "true").stdout == summary
    assert table(past.run("xhistory", "-limit", "1").stdout, "JOB_IDS") == [("2.0",)]
    assert table(past.run("xhistory", "1.1").stdout, "FAILED", "TOTAL") == [("1", "1")]


def test_a_batch_is_found_by_its_name(pool):
    pool.start(NUM_CPUS=0)
    for name in "a'%", "b", "a'%", "A'%":
        pool.submit(f"executable = /bin/true\nbatch_name = {name}\nqueue 2")
    pool.run("xrm", "1.0", 2, 3, 4)

    def ids(command, *options):
        return pool.run(command, "-batch-name", "a'%", *options, "-af:j", "JobPrio").stdout.split()

    assert ids("xhistory")[::2] == ["3.1", "3.0", "1.0"]
    assert ids("xhistory", 1, 2)[::2] == ["1.0"]
    assert ids("xqueue")[::2] == ["1.1"]
    assert table(pool.run("xhistory", "-batch-name", "b").stdout, "JOB_IDS") == [("2.0-1",)]
    assert "0 jobs" in pool.run("xqueue", "-batch-name", "c").stdout
    assert "not empty" in pool.run("xqueue", "-batch-name", "", status=2).stderr


def test_nobatch_has_condor_historys_columns(past):
    heading, *rows = past.run("xhistory", "-nobatch", "1.1", "1.3").stdout.splitlines()
    assert heading.split() == ["ID", "OWNER", "SUBMITTED", "RUN_TIME", "ST", "COMPLETED", "CMD"]
    fields = [row.split() for row in rows]
    assert [(each[0], each[1], each[5], *each[-2:]) for each in fields] == [
        ("1.3", USER, "X", "mixed.sh", "3"), ("1.1", USER, "C", "mixed.sh", "1")]


def test_ads_tell_how_jobs_ended(past):
    failed = past.run("xhistory", "-constraint", "JobStatus == 4 && ExitCode =!= 0",
                      "-af:j", "ExitCode", "ExitSignal")
    assert failed.stdout == "1.2 undefined 9\n1.1 3 undefined\n"
    assert [job_id(job) for job in past.history("-match", "2")] == ["2.0", "1.3"]
