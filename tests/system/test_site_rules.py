"""What an administrator requires of every job."""

import pytest

from harness import HELD, REMOVED, RUNNING, wait_until


def refusal(pool, description):
    pool.write("job.sub", f"executable = /bin/true\n{description}\n")
    return pool.run("xsubmit", "job.sub", status=1).stderr


def test_a_users_queue_is_capped_also_after_a_restart(pool):
    pool.start(NUM_CPUS=0, MAX_JOBS_PER_OWNER=5, MAX_JOBS_PER_SUBMISSION=4)
    assert "at most 4 jobs (MAX_JOBS_PER_SUBMISSION)" in refusal(pool, "queue 5")
    cluster = pool.submit_gated(3)
    pool.run("xpool", "restart")
    assert "at most 5 jobs in the queue (MAX_JOBS_PER_OWNER), and you have 3" in \
        refusal(pool, "queue 3")
    assert len(pool.queue()) == 3
    pool.run("xrm", f"{cluster}.0")
    pool.submit_gated(3)


def test_a_submit_is_refused_whole_if_one_job_fails_a_requirement(pool):
    pool.start(NUM_CPUS=0, SUBMIT_REQUIREMENT_Small="RequestCpus <= 2",
               SUBMIT_REQUIREMENT_Small_REASON='strcat("ask for 2 CPUs, not ", RequestCpus, " %s")',
               SUBMIT_REQUIREMENT_Project='TARGET.Project != ""')
    assert "ask for 2 CPUs, not 3 %s (SUBMIT_REQUIREMENT_Small)" in \
        refusal(pool, '+Project = "x"\nqueue request_cpus in 1, 3, 2')
    assert 'does not meet SUBMIT_REQUIREMENT_Project: TARGET.Project != ""' in \
        refusal(pool, "queue")
    assert pool.queue() == []
    pool.run("xconfig", "-set", "SUBMIT_REQUIREMENT_Project_IS_WARNING=True")
    assert "SUBMIT_REQUIREMENT_Project" in pool.run("xsubmit", "job.sub").stderr
    pool.run("xconfig", "-set", "SUBMIT_REQUIREMENT_NAMES=small, Forgotten")
    assert "SUBMIT_REQUIREMENT" not in pool.run("xsubmit", "job.sub").stderr
    assert "SUBMIT_REQUIREMENT_Forgotten is listed" in pool.logs()["schedd.log"]


def test_system_rules_reach_the_jobs_that_are_already_queued(pool):
    pool.start(NUM_CPUS=1, PERIODIC_EXPR_INTERVAL=1)
    cluster = pool.submit_gated(4, "+Suspect = $(Process) < 2")
    pool.wait_for_status(cluster, RUNNING)
    pool.run("xconfig", "-set", "SYSTEM_PERIODIC_HOLD=Suspect =?= true",
             "-set", 'SYSTEM_PERIODIC_HOLD_REASON=strcat("job ", ProcId, " is suspect")',
             "-set", "SYSTEM_PERIODIC_HOLD_SUBCODE=7")
    held = pool.wait_for_status(cluster, HELD, 2)
    assert [(ad["HoldReason"], ad["HoldReasonCode"], ad["HoldReasonSubCode"]) for ad in held] == \
        [("job 0 is suspect", 26, 7), ("job 1 is suspect", 26, 7)]

    pool.run("xhold", f"{cluster}.3")
    pool.run("xconfig", "-unset", "SYSTEM_PERIODIC_HOLD", "-set", "SYSTEM_PERIODIC_RELEASE=true",
             "-set", "SYSTEM_PERIODIC_REMOVE_Second=ProcId == 2")
    pool.open_gate()
    pool.wait(*(f"{cluster}.{proc}" for proc in range(3)))
    removed, = pool.history("-constraint", f"JobStatus == {REMOVED}")
    assert removed["RemoveReason"] == ("The system macro SYSTEM_PERIODIC_REMOVE_Second expression "
                                       "'ProcId == 2' evaluated to TRUE")
    assert [ad["JobStatus"] for ad in pool.queue()] == [HELD]


def test_a_system_rule_can_make_a_job_start_over(pool):
    pool.start(NUM_CPUS=1, PERIODIC_EXPR_INTERVAL=1, SYSTEM_PERIODIC_VACATE="NumJobStarts < 2")
    cluster = pool.submit_gated()
    wait_until(lambda: pool.queue(cluster)[0]["NumJobStarts"] == 2)


def test_a_run_has_a_default_and_a_longest_duration(pool):
    pool.start(NUM_CPUS=2, PERIODIC_EXPR_INTERVAL=1, DEFAULT_JOB_DURATION=1, MAX_JOB_DURATION=3)
    assert "at most 3 s here (MAX_JOB_DURATION), not 60" in \
        refusal(pool, "allowed_job_duration = 60\nqueue")
    manager = pool.submit_gated(extra="universe = scheduler")
    plain = pool.submit_gated()
    edited = pool.submit_gated(extra="allowed_job_duration = 3\nhold = true")
    pool.run("xqedit", edited, "AllowedJobDuration", 9999)
    pool.run("xrelease", edited)
    for cluster, limit in (plain, "DEFAULT_JOB_DURATION of 1"), (edited, "MAX_JOB_DURATION of 3"):
        assert limit in pool.wait_for_status(cluster, HELD)[0]["HoldReason"]
    assert pool.queue(manager)[0]["JobStatus"] == RUNNING


@pytest.mark.parametrize("setting", [
    "SYSTEM_PERIODIC_HOLD=JobStatus ==", "SUBMIT_REQUIREMENT_x=(", "GROUP_QUOTA_DYNAMIC_a=2",
    "SOLVER_LIMIT=many", "PREEMPTION_REQUIREMENTS=&&",
])
def test_a_wrong_rule_is_refused_by_name(pool, setting):
    assert setting.split("=")[0] in pool.run("xconfig", "-set", setting, status=1).stderr
