import pytest

from harness import RUNNING, wait_until


@pytest.fixture
def stuck(pool):
    pool.submit("executable = /bin/echo\narguments = a\noutput = out.$(Process)\n"
                "request_memory = 900 TB\nqueue 2\n")
    return pool


def test_an_edit_lets_a_job_match_and_survives_a_restart(stuck):
    stuck.run("xqedit", "1.1", "Args", '"b"', "JobPrio=-5")
    stuck.run("xpool", "restart")
    assert stuck.run("xqedit", 1, "RequestMemory", 10).stdout == (
        'Set attribute "RequestMemory" for 2 matching jobs.\n')
    stuck.wait(1)
    assert [job["JobPrio"] for job in stuck.history(1)] == [-5, 0]


def test_jobs_are_chosen_by_constraint_and_the_summary_follows(stuck):
    stuck.run("xqedit", "-constraint", "ProcId == 1", "JobPrio", -1)
    stuck.run("xqedit", "-all", 'JobBatchName = "renamed"')
    assert [job["JobPrio"] for job in stuck.queue()] == [0, -1]
    assert "renamed" in stuck.run("xqueue").stdout


@pytest.mark.parametrize("words, status, cause", [
    ('1 Note 1 Owner "root"', 1, "Owner cannot be edited"), ("1 jobstatus 4", 1, "use xhold"),
    ("9 Note 1", 1, "no such job"), ("1 Note 1+", 2, "not an expression"),
    ("1 Note", 2, "needs a value"), ("1 request_memory 10", 2, "RequestMemory"),
    ("Note=1", 2, "name the jobs"), ("1", 2, "name an attribute")])
def test_a_mistake_changes_nothing(stuck, words, status, cause):
    before = stuck.queue()
    assert cause in stuck.run("xqedit", *words.split(), status=status).stderr
    assert stuck.queue() == before


@pytest.mark.parametrize("name, value, hint", [
    ("RequestMemroy", "100", "RequestMemroy is a new attribute (did you mean RequestMemory?)"),
    ("PeriodicRemve", "false", "PeriodicRemve is a new attribute (did you mean PeriodicRemove?)"),
    ("PeriodicHold", "JobStatsu == 2",
     "in PeriodicHold, the job does not define JobStatsu (did you mean JobStatus?)"),
    ("PeriodicHold", "JobRunCount > 2", None), ("Colour", "1", None)])
def test_a_likely_slip_gets_a_hint(stuck, name, value, hint):
    stderr = stuck.run("xqedit", 1, name, value).stderr
    assert stderr == (f"xqedit: warning: {hint}\n" if hint else "")


def test_a_running_job_goes_on_and_its_policy_sees_the_edit(pool):
    pool.wait_for_status(pool.submit_gated(extra="periodic_remove = Doomed"), RUNNING)
    pool.run("xqedit", 1, "Doomed", "false")
    assert [(job["JobStatus"], job["NumJobStarts"]) for job in pool.queue()] == [(RUNNING, 1)]
    pool.run("xqedit", 1, "Doomed", "true")
    pool.wait(1)


def test_no_job_starts_with_its_old_ad_after_the_edit_has_returned(pool):
    pool.start(NUM_CPUS=1)
    pool.script("note.sh", 'echo "$1" >> notes')
    pool.write("notes", "")
    pool.submit('executable = note.sh\narguments = "old"\nqueue 3000\n')
    wait_until(lambda: len(pool.read("notes")) > 200)
    pool.run("xqedit", 1, "Arguments", '"new"')
    at_edit = pool.read("notes").count("old")
    pool.wait(1)
    assert pool.read("notes").count("old") <= at_edit + 1  # the one that was running
    assert len(pool.read("notes").split()) == 3000
