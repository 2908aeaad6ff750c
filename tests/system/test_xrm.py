"""xrm, xhold and xrelease."""

import pytest

from harness import HELD, IDLE, REMOVED, RUNNING, USER, job_id


@pytest.fixture
def idle(pool):
    """1.0, 1.1, 1.2 and 2.0 wait for a machine."""
    pool.start(NUM_CPUS=0)
    pool.submit_gated(3, "log = job.log")
    pool.submit_gated(1)
    return pool


def queued(pool):
    return " ".join(job_id(job) for job in pool.queue("-constraint", f"JobStatus != {REMOVED}"))


@pytest.mark.parametrize("words, message, left", [
    ("1.1", "Job 1.1", "1.0 1.2 2.0"),
    ("1", "All jobs in cluster 1 have been", "2.0"),
    (USER, f"All jobs of user {USER} have been", ""),
    ("-all", "All jobs have been", ""),
    ("-constraint ProcId==0", "All jobs matching constraint (ProcId == 0) have been", "1.1 1.2"),
    ("2 -constraint true", "All jobs in cluster 2 matching constraint (true) have been",
     "1.0 1.1 1.2"),
])
def test_each_way_to_name_jobs(idle, words, message, left):
    assert idle.run("xrm", *words.split()).stdout == f"{message} marked for removal\n"
    assert queued(idle) == left


def test_an_unknown_id_fails_but_the_others_are_served(idle):
    done = idle.run("xrm", "1.7", "9", "2.0", "someone-else", status=1)
    assert done.stdout == "Job 2.0 marked for removal\n"
    assert done.stderr.splitlines() == [
        "xrm: Job 1.7 not found",
        "xrm: Couldn't find/remove all jobs in cluster 9: the queue has none",
        "xrm: Couldn't find/remove all jobs of user someone-else: the queue has none"]
    assert queued(idle) == "1.0 1.1 1.2"


@pytest.mark.parametrize("words", [("1", "2.x.", "-constraint", "1 +"), ("1", ""), ("1", "2,3"),
                                   ("-constraint", "")])
def test_a_mistake_removes_nothing(idle, words):
    idle.run("xrm", *words, status=2)
    assert queued(idle) == "1.0 1.1 1.2 2.0"


def test_only_all_is_content_with_an_empty_queue(pool):
    assert "no jobs to remove" in pool.run("xrm", "-all").stderr
    assert "not found" in pool.run("xrm", "1.0", status=1).stderr


def test_reasons_reach_the_ad_and_the_log(idle):
    assert idle.run("xhold", "1.0", "-reason", "too soon").stdout == "Job 1.0 held\n"
    assert "too soon" in idle.wait_for_status("1.0", HELD)[0]["HoldReason"]
    assert idle.run("xrelease", "1.0", "-reason", "ready").stdout == "Job 1.0 released\n"
    assert "ready" in idle.wait_for_status("1.0", IDLE)[0]["ReleaseReason"]
    idle.run("xrm", "1.0", "-reason", "a typo")
    idle.wait("1.0")
    assert "a typo" in idle.history()[0]["RemoveReason"]
    events = idle.events("job.log")[3:]
    assert [event.code for event in events] == [12, 13, 9]
    assert all(why in event.text for why, event in zip(["too soon", "ready", "a typo"], events))


def test_a_job_in_the_wrong_state_is_a_failure(idle):
    assert "Job 1.0 not held to be released" in idle.run("xrelease", "1.0", status=1).stderr
    idle.run("xhold", "1.0")
    assert "Job 1.0 already held" in idle.run("xhold", "1.0", status=1).stderr
    assert idle.run("xrelease", "1").stdout == "All jobs in cluster 1 have been released\n"


def test_a_running_job_that_is_held_starts_over_when_released(pool):
    cluster = pool.submit_gated()
    pool.wait_for_status(cluster, RUNNING)
    pool.run("xhold", cluster)
    pool.wait_for_status(cluster, HELD)
    pool.run("xrelease", cluster)
    pool.wait_for_status(cluster, RUNNING)
    pool.open_gate()
    pool.wait(cluster)
    assert [(job["ExitCode"], job["NumJobStarts"]) for job in pool.history()] == [(0, 2)]
