"""xmpiexec as its user sees it. Most ranks here are shell scripts, which start quickly."""

import json
import os
import signal

import pytest

from harness import IDLE, TIMEOUT

STAY_IDLE = ("-requirements", "time() < 0")


def ending(process):
    out, err = process.communicate(timeout=TIMEOUT)
    return process.returncode, out, err


# Before the job runs

@pytest.mark.parametrize("words, complaint", [
    ("true", "say how many ranks"),
    ("true -n 2", "say how many ranks"),
    ("-n 2", "name the program"),
    ("-n 0 true", "not a whole number from 1 to 65536"),
    ("-n 2 -slots 3 true", "leaves some without a rank"),
    ("-n 2 -sites two true", "-sites takes one or many"),
    ("-n 2 -json true", "only with -dry-run"),
    ("-tree twelve", "not a job's id"),
    ("-tree 1 -n 2 true", "takes nothing else"),
])
def test_wrong_usage(pool, words, complaint):
    assert complaint in pool.run("xmpiexec", *words.split(), status=2).stderr


@pytest.mark.parametrize("words, complaint", [
    ("solver", "there is no program solver on the PATH"),
    ("./solver", "cannot run ./solver: No such file"),
    ("here.sh", "write ./here.sh"),
    ("./data", "cannot run ./data: Permission denied"),
    ("-memory 4XB true", "request_memory must be a size"),
    ("-input-files data,gone true", "cannot read gone"),
    ("-append output=o true", "redirect them"),
    ("-append arguments=a true", "the arguments follow the program"),
    ("-append executable=here.sh true", "the program is given already"),
    ("-append queue true", "not of the form NAME=VALUE"),
])
def test_a_mistake_starts_no_pool(pool, words, complaint):
    pool.script("here.sh", "")
    pool.write("data", "")
    assert complaint in pool.run("xmpiexec", "-n", 2, *words.split(), status=1).stderr
    assert not pool.processes()


@pytest.mark.parametrize("words, expected", [
    ("-np 4 ./solver -n 3 -tag",
     {"MpiRanks": 4, "MinHosts": 4, "RequestCpus": 1, "Arguments": "-n 3 -tag",
      "MpiTagOutput": None, "TransferExecutable": None}),
    ("-n 7 -slots 2 ./solver", {"MpiRanks": 7, "MinHosts": 2, "RequestCpus": 4}),
    ("-n 7 -cpus 1 -slots 2 -memory 2GB ./solver", {"RequestCpus": 1, "RequestMemory": 2048}),
    ("-n 1 -sites MANY -tag -retries 3 -rank 5 -input-files a -input-files b,c true",
     {"MpiSites": "many", "MpiTagOutput": True, "JobMaxRetries": 3, "Rank": 5,
      "TransferInput": "a,b,c", "TransferExecutable": False}),
    ("-n 1 -append priority=3 -append +Team=$(Cluster) -- true", {"JobPrio": 3, "Team": 1}),
])
def test_options_shape_the_job(pool, words, expected):
    pool.script("solver", "")
    done = pool.run("xmpiexec", "-dry-run", "-json", *words.split())
    ad, = json.loads(done.stdout)
    assert {name: ad.get(name) for name in expected} == expected
    assert (ad["JobUniverse"], ad["Iwd"], done.stderr) == (11, str(pool.work), "")
    assert not pool.processes()


@pytest.mark.parametrize("words, reason", [
    ("-n 3 -slots 3", "needs 3 slots, but the pool can form only 2"),
    ("-n 8 -slots 2", "unless -cpus gives it fewer"),
    ("-n 2 -memory 100TB", "no machine in the pool can run the job"),
    ("-n 2 -requirements HasTimeMachine", "HasTimeMachine"),
])
def test_a_job_that_could_never_start_says_why(pool, words, reason):
    pool.start(NUM_CPUS=2)
    assert reason in pool.run("xmpiexec", *words.split(), "true", status=1).stderr
    assert pool.queue() == []


def test_slots_are_counted_in_one_site_unless_the_job_may_span_them(head, add_host):
    add_host("north", SITE="north")
    add_host("south", SITE="south")
    assert "add -sites many" in head.run("xmpiexec", "-n", 2, "-slots", 2, "true", status=1).stderr
    for sites, slots in ("one", 1), ("many", 2):
        done = head.run("xmpiexec", "-n", 5, "-sites", sites, "-append", "hold=true", "true",
                        status=1)
        assert f"room for only {slots} slot" in done.stderr
        assert head.history("-limit", 1)[0]["MinHosts"] == slots


def test_a_job_that_waits_says_so_and_another_may_remove_it(pool):
    pool.start(NUM_CPUS=2)
    process = pool.spawn("xmpiexec", "-n", 2, *STAY_IDLE, "true")
    assert "job 1.0 is waiting: " in process.stderr.readline()
    assert "it has not started" in pool.run("xmpiexec", "-tree", 1, status=1).stderr
    pool.run("xrm", 1)
    status, _, err = ending(process)
    assert status == 1 and "job 1.0 was removed" in err
    assert "it has ended" in pool.run("xmpiexec", "-tree", 1, status=1).stderr
    assert "there is no job 2.0" in pool.run("xmpiexec", "-tree", 2, status=1).stderr


def test_a_second_interrupt_does_not_wait_for_the_pool(pool):
    schedd = pool.start(NUM_CPUS=2).daemons()["schedd"]
    process = pool.spawn("xmpiexec", "-n", 2, *STAY_IDLE, "true")
    pool.wait_for_status(1, IDLE)
    os.kill(schedd, signal.SIGSTOP)
    try:
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGTERM)
        assert ending(process)[0] in (128 + signal.SIGHUP, 128 + signal.SIGTERM)
    finally:
        os.kill(schedd, signal.SIGCONT)
