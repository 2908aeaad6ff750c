"""Retries, periodic expressions, deferral and jobs that are left in the queue."""

import time

import pytest

from harness import COMPLETED, HELD, IDLE, REMOVED, RUNNING, wait_until


@pytest.fixture
def pool(pool):
    """Each run of tries.sh exits with its next argument."""
    pool.script("tries.sh", 'echo >> runs; shift $(($(wc -l < runs) - 1)); exit "$1"')
    return pool.start(PERIODIC_EXPR_INTERVAL=1, NUM_CPUS=2)


def codes(pool):
    return [event.code for event in pool.events("log")]


@pytest.mark.parametrize("lines, exits, runs, status", [
    ("", "1 0", 1, 1),
    ("max_retries = 5", "1 1 0 0", 3, 0),
    ("max_retries = 2", "1 2 3 0", 3, 1),
    ("max_retries = 0", "1 0", 1, 1),
    ("max_retries = 9\nretry_until = 7", "1 7 0", 2, 1),
    ("max_retries = 9\nretry_until = ExitCode > 2", "1 2 3 0", 3, 1),
    ("max_retries = 9\nsuccess_exit_code = 3", "0 3 0", 2, 0),
    ("on_exit_remove = ExitCode != 4", "4 4 0", 3, 0),
    ("on_exit_remove = ExitCode == 0 || JobRunCount >= 3", "1 1 1 0", 3, 1),
    ("on_exit_remove = NumShadowStarts == 2 && NumJobMatches == 2", "1 1 0", 2, 1),
    ("on_exit_remove = (JobLastStartDate ?: 0) > 0 && LastRemoteWallClockTime > 0", "0 0", 2, 0),
    ("on_exit_remove = ExitSignal > 0", "4 0", 1, 1),
])
def test_a_job_runs_until_its_exit_rules_let_it_go(pool, lines, exits, runs, status):
    pool.write("job.sub", f"executable = tries.sh\narguments = {exits}\nlog = log\n{lines}\nqueue")
    assert "warning" not in pool.run("xsubmit", "-wait", "job.sub", status=status).stderr
    [job] = pool.history()
    assert (job["NumJobCompletions"], job["ExitCode"]) == (runs, int(exits.split()[runs - 1]))
    assert codes(pool) == [0] + [1, 4] * (runs - 1) + [1, 5]


@pytest.mark.parametrize("date", ["JobCurrentStartExecutingDate", "ShadowBday", "LastMatchTime"])
def test_a_policy_can_time_the_current_run(pool, date):
    pool.wait(pool.submit_gated(extra=f"periodic_remove = ServerTime - {date} > 0"))
    [job] = pool.history()
    assert job["JobStatus"] == REMOVED and "ShadowBday" not in job


def test_a_start_that_fails_counts_as_a_try(pool):
    pool.wait(pool.submit("""
        executable = /no/such/program
        transfer_executable = false
        periodic_release = JobRunCount < 2
        periodic_remove = JobStatus == 5 && NumSystemHolds == 2
        queue"""))
    assert [(job["JobRunCount"], job["NumJobStarts"]) for job in pool.history()] == [(2, 0)]


def test_a_retry_after_a_signal_leaves_no_trace_of_it(pool):
    pool.script("once.sh", "[ -e ran ] || { touch ran; kill -ABRT $$; }")
    pool.wait(pool.submit("executable = once.sh\nlog = log\nmax_retries = 1\nqueue\n"))
    assert "ExitSignal" not in pool.history()[0]
    assert "was requeued" in (text := pool.events("log")[2].text) and "(signal 6)" in text


def test_a_vacated_job_starts_over_without_using_a_try(pool):
    pool.wait_for_status(pool.submit_gated(extra="log = log\nmax_retries = 0"), RUNNING)
    assert pool.run("xvacate", "1.0").stdout == "Job 1.0 vacated\n"
    wait_until(lambda: codes(pool) == [0, 1, 4, 1])
    pool.open_gate()
    pool.wait(1)
    assert [(job["NumJobStarts"], job["NumJobCompletions"]) for job in pool.history()] == [(2, 1)]
    assert pool.history()[0]["NumVacates"] == 1


def test_on_exit_hold_and_periodic_release_make_a_retry(pool):
    pool.wait(pool.submit("""
        executable = tries.sh
        arguments = 9 0
        log = log
        on_exit_hold = ExitCode != 0
        on_exit_hold_reason = strcat("it gave ", ExitCode)
        on_exit_hold_subcode = 42
        periodic_release = HoldReasonCode == 3 && HoldReasonSubCode == 42
        queue"""))
    assert codes(pool) == [0, 1, 12, 13, 1, 5]
    assert pool.events("log")[2].text.endswith("\tit gave 9\n\tCode 3 Subcode 42")


def test_periodic_release_leaves_a_users_hold_alone(pool):
    never = "executable = /bin/true\nrequirements = false\nperiodic_release = true\n"
    pool.run("xhold", pool.submit(f"{never}queue\n"))
    pool.wait_for_status(pool.submit(f"{never}hold = true\nqueue\n"), IDLE)
    assert pool.queue(1)[0]["JobStatus"] == HELD


@pytest.mark.parametrize("line, code, words", [
    ("periodic_hold = JobStatus == 2 && time() - EnteredCurrentStatus > 1", 3, "PeriodicHold"),
    ('periodic_hold = NumJobStarts > 0\nperiodic_hold_reason = "enough"', 3, "enough"),
    ("allowed_job_duration = 1", 46, "allowed_job_duration"),
    ("allowed_execute_duration = 1", 47, "allowed_execute_duration"),
])
def test_a_running_job_is_held_by_its_policy(pool, line, code, words):
    job = pool.wait_for_status(pool.submit_gated(extra=line), HELD)[0]
    assert (job["NumJobStarts"], job["HoldReasonCode"]) == (1, code) and words in job["HoldReason"]


@pytest.mark.parametrize("lines", [
    "periodic_remove = (RemoteWallClockTime - CumulativeSuspensionTime) > 1",
    "requirements = false\nperiodic_remove = CurrentTime - QDate > 1",
    "hold = true\nperiodic_remove = JobStatus == 5",
])
def test_periodic_remove_reaches_a_job_in_any_state_even_after_a_restart(pool, lines):
    cluster = pool.submit_gated(extra=f"log = log\n{lines}")
    pool.run("xpool", "restart")
    pool.wait(cluster)
    assert "PeriodicRemove" in pool.history()[0]["RemoveReason"] and codes(pool)[-1] == 9


@pytest.mark.parametrize("command, lines, name", [
    ("xrm", "remove_kill_sig = SIGUSR1\nkill_sig = SIGUSR2", "USR1"),
    ("xhold", "hold_kill_sig = SIGUSR1\nremove_kill_sig = SIGUSR2", "USR1"),
    ("xvacate", "hold_kill_sig = SIGUSR1\nkill_sig = SIGUSR2", "USR2"),
])
def test_each_way_of_ending_has_its_signal_and_the_jobs_own_grace(pool, command, lines, name):
    pool.start(KILLING_TIMEOUT=1000)
    pool.script("deaf.sh", "for s in USR1 USR2; do trap \"echo $s >> heard\" $s; done\n"
                "[ ! -e ready ] || exit; touch ready; while :; do sleep 0.05; done")
    pool.submit(f"executable = deaf.sh\njob_max_vacate_time = 1\n{lines}\nqueue\n")
    wait_until((pool.work / "ready").exists)
    pool.wait_for_status(1, RUNNING)
    pool.run(command, 1)
    wait_until(lambda: not pool.queue("-constraint", "RemoteHost =!= undefined"))
    assert pool.read("heard") == f"{name}\n"


def test_a_deferred_job_starts_at_its_time(pool):
    when = int(time.time()) + 4
    pool.write("job.sub", f"executable = /bin/date\narguments = +%s\noutput = out\n"
               f"deferral_time = {when}\ndeferral_window = 100\n+JobLeaseDuration = 2\nqueue\n")
    assert "warning" not in pool.run("xsubmit", "-wait", "job.sub").stderr
    assert int(pool.read("out")) >= when


def test_a_deferred_job_that_waits_on_its_slot_can_be_moved_and_removed(pool):
    pool.submit(f"executable = /bin/true\ndeferral_time = {int(time.time()) + 500}\nqueue 2\n")
    wait_until(lambda: len(pool.json("xstatus", "-constraint", "DynamicSlot")) == 2)
    pool.run("xrm", "1.0")
    pool.run("xqedit", "1.1", "DeferralTime", int(time.time()), "DeferralWindow", 500)
    pool.wait(1)
    assert [job["NumJobStarts"] for job in pool.history(1)] == [1, 0]


def test_a_job_that_missed_its_time_is_held(pool):
    cluster = pool.submit("executable = /bin/true\ndeferral_time = 1000\nqueue\n")
    assert pool.wait_for_status(cluster, HELD)[0]["HoldReasonCode"] == 20


def test_a_job_that_is_left_in_the_queue_ends_once_and_goes_when_forced(pool):
    pool.wait(pool.submit("executable = /bin/true\nlog = log\nleave_in_queue = true\nqueue\n"))
    pool.run("xpool", "restart")
    assert [job["JobStatus"] for job in pool.queue()] == [COMPLETED]
    assert "1 jobs; 1 completed, 0 removed" in pool.run("xqueue").stdout
    pool.run("xrm", 1)
    assert [job["JobStatus"] for job in pool.queue()] == [REMOVED]
    assert "1 jobs; 0 completed, 1 removed" in pool.run("xqueue").stdout
    pool.run("xrm", "-forcex", 1)
    assert pool.queue() == [] and codes(pool) == [0, 1, 5]
    assert [job["JobStatus"] for job in pool.history()] == [COMPLETED]


def test_a_left_job_goes_when_its_expression_stops_holding(pool):
    pool.wait(pool.submit("executable = /bin/true\n"
                          "leave_in_queue = time() - CompletionDate < 2\nqueue\n"))
    wait_until(lambda: pool.queue() == [])


def test_a_removed_job_that_is_left_stays_removed_though_periodic_hold_is_true(pool):
    lines = "log = log\nleave_in_queue = true\nperiodic_hold = JobStatus == 3\nperiodic_release = 1"
    pool.wait_for_status(pool.submit_gated(extra=lines), RUNNING)
    pool.run("xrm", 1)
    pool.wait(1)
    pool.run("xqedit", 1, "PeriodicHold", "true")
    pool.run("xpool", "restart")
    pool.wait(pool.submit_gated(extra="periodic_remove = time() - QDate > 2"))
    assert [job["JobStatus"] for job in pool.queue()] == [REMOVED] and codes(pool) == [0, 1, 9]


def test_forcex_drops_only_jobs_that_were_removed_and_does_not_wait_for_them(pool):
    pool.script("deaf.sh", "trap '' TERM; touch ready; until [ -e gate ]; do sleep 0.05; done")
    pool.submit("executable = deaf.sh\nleave_in_queue = true\nlog = log\nqueue\n")
    wait_until((pool.work / "ready").exists)
    pool.wait_for_status(1, RUNNING)
    pool.run("xrm", "-forcex", "1.0", status=1)
    pool.run("xrm", "1.0")
    pool.run("xrm", "-forcex", "1.0")
    assert pool.queue() == []
    pool.open_gate()
    pool.wait(1)
    assert codes(pool) == [0, 1, 9]
