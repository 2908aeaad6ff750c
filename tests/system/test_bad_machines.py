"""A machine that fails jobs which succeed elsewhere is avoided and flagged."""

import pytest

from harness import HELD, RUNNING, wait_until

# The failures are quick, as those of a broken machine are.
PICKY = """
grep -q '^Machine = "broken"' "$_CONDOR_MACHINE_AD" && exit 1
sleep 0.1
"""


@pytest.fixture
def mixed(head, add_host):
    add_host("broken")
    add_host("sound")
    head.script("picky.sh", PICKY)
    return head


def suspects(pool):
    return {ad["Machine"] for ad in pool.json("xstatus", "-constraint", "Suspect")}


def test_jobs_with_a_retry_all_succeed_and_get_their_tries_back(mixed):
    mixed.script("picky.sh", PICKY + "until [ -e gate ]; do sleep 0.05; done")
    mixed.run("xpool", "drain", "broken")
    cluster = mixed.submit("executable = picky.sh\nmax_retries = 1\nqueue 40\n")
    mixed.wait_for_status(cluster, RUNNING)  # so the schedd knows that there is another machine
    mixed.run("xpool", "drain", "-cancel", "broken")
    wait_until(lambda: len(mixed.queue("-constraint", "NumJobCompletions > 0")) > 9, "failures")
    mixed.open_gate()
    mixed.wait(cluster)
    ads = mixed.history(cluster)
    assert [ad["ExitCode"] for ad in ads] == [0] * 40
    assert sum(ad.get("NumRefundedTries", 0) for ad in ads) > 0
    assert suspects(mixed) == {"broken"}
    assert "Suspect" in mixed.run("xstatus").stdout
    mixed.run("xpool", "drain", "-cancel", "broken")
    wait_until(lambda: not suspects(mixed), "the flag to go")


def test_jobs_without_a_retry_run_once_and_the_machine_is_flagged_all_the_same(mixed):
    cluster = mixed.submit("executable = picky.sh\nqueue 400\n")
    wait_until(lambda: suspects(mixed) == {"broken"}, "the flag")
    mixed.run("xrm", cluster)
    mixed.wait(cluster)
    assert max(ad["NumJobStarts"] for ad in mixed.history(cluster)) == 1


def test_jobs_that_fail_everywhere_flag_no_machine_and_get_no_more_tries(mixed):
    cluster = mixed.submit("executable = /bin/false\nmax_retries = 2\nqueue 30\n")
    mixed.wait(cluster)
    assert [ad["NumJobStarts"] for ad in mixed.history(cluster)] == [3] * 30
    assert not suspects(mixed)


def test_a_job_that_can_start_nowhere_is_held(mixed):
    cluster = mixed.submit("executable = /no/such\ntransfer_executable = false\nqueue\n")
    assert mixed.wait_for_status(cluster, HELD)[0]["HoldReasonCode"] == 6
    assert not suspects(mixed)


def test_machines_that_were_once_suspect_earn_a_later_job_no_more_tries(head, add_host):
    for name in ("broken1", "broken2", "sound"):
        add_host(name)
    head.script("picky.sh", PICKY.replace('"broken"', '"broken."'))
    cluster = head.submit("executable = picky.sh\nmax_retries = 3\nqueue 400\n")
    wait_until(lambda: suspects(head) == {"broken1", "broken2"}, "both flags")
    head.run("xrm", cluster)
    head.run("xpool", "drain", "-wait", "sound")
    for name in ("broken1", "broken2"):
        head.run("xpool", "drain", "-cancel", name)
    wait_until(lambda: not suspects(head), "the flags to go")
    cluster = head.submit("executable = /bin/false\nmax_retries = 1\nqueue\n")
    head.wait(cluster)
    assert head.history(cluster)[0]["NumJobStarts"] == 2


def test_a_machine_is_flagged_by_small_clusters_too(mixed):
    mixed.write("one.sub", "executable = picky.sh\nqueue 2\n")
    mixed.run("xsubmit", *["one.sub"] * 300)
    wait_until(lambda: suspects(mixed) == {"broken"}, "the flag")
