"""Which job goes to which machine, and in what order."""

import pytest

from harness import IDLE, RUNNING, job_id
from wire import WillingMachine


@pytest.fixture
def two_machines(pool):
    """This host offers nothing; `big` has more memory, and `fast` the faster processor."""
    pool.start(NUM_CPUS=0)
    with WillingMachine(pool, "big", "KFlops = 1000", memory=8192), \
            WillingMachine(pool, "fast", "KFlops = 9000", memory=512):
        yield pool


def machines_that_ran(pool, lines, count=1):
    cluster = pool.submit(f"executable = /bin/true\n{lines}\nqueue {count}\n")
    pool.wait(cluster)
    return {job["LastRemoteHost"].partition("@")[2] for job in pool.history(cluster)}


@pytest.mark.parametrize("rank, winner", [
    ("KFlops", "fast"), ("-KFlops", "big"), ("Memory", "big"), ('Machine == "fast"', "fast")])
def test_rank_decides(two_machines, rank, winner):
    assert machines_that_ran(two_machines, f"rank = {rank}") == {winner}


@pytest.mark.parametrize("line, only", [
    ('requirements = Machine != "fast"', "big"), ("requirements = KFlops > 5000", "fast"),
    ("request_memory = 1 GB", "big")])
def test_requirements_exclude_whatever_the_rank(two_machines, line, only):
    assert machines_that_ran(two_machines, f'{line}\nrank = Machine != "{only}"', 20) == {only}


def test_a_job_that_fits_nowhere_waits_for_its_machine_and_holds_up_no_other(two_machines):
    pool = two_machines
    choosy = pool.submit("executable = /bin/true\npriority = 9\nrequirements = HasLaser\nqueue\n")
    assert machines_that_ran(pool, "", 10)
    assert [job["JobStatus"] for job in pool.queue(choosy)] == [IDLE]
    with WillingMachine(pool, "lab", "HasLaser = true"):
        pool.wait(choosy)
    assert pool.history(choosy)[0]["LastRemoteHost"] == "slot1_1@lab"


def test_a_new_machine_that_reads_an_attribute_splits_the_waiting_jobs(pool):
    pool.start(NUM_CPUS=0)
    pool.submit("executable = /bin/true\n+Project = \"$(name)\"\nqueue name in a b a b\n")
    with WillingMachine(pool, "picky", 'Requirements = TARGET.Project == "b"'):
        pool.wait("1.1", "1.3")
        assert [job_id(job) for job in pool.queue()] == ["1.0", "1.2"]


def test_start_keeps_jobs_out_until_it_is_changed(pool):
    pool.start(START="TARGET.Welcome =?= true")
    pool.submit("executable = /bin/true\nqueue\n")
    pool.wait(pool.submit("executable = /bin/true\n+Welcome = true\nqueue\n"))
    assert [(job_id(job), job["NumJobStarts"]) for job in pool.queue()] == [("1.0", 0)]
    pool.run("xconfig", "-set", "START=true")
    pool.wait(1)


def test_requirements_that_read_the_clock_are_looked_at_again(pool):
    pool.wait(pool.submit("executable = /bin/true\nrequirements = time() > QDate + 1\nqueue\n"))
    job = pool.history()[0]
    assert job["JobStartDate"] > job["QDate"] + 1


def test_jobs_run_by_priority_and_then_in_order(pool):
    pool.start(NUM_CPUS=0)
    pool.script("note.sh", 'echo "$1" >> order')
    pool.submit("executable = note.sh\narguments = $(Process)\npriority = $(level)\n"
                "request_memory = $(size)\n"
                "queue level, size from (\n0 10\n5 900\n-1 10\n5 10\n0 900\n)\n")
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    pool.wait(1)
    assert pool.read("order").split() == ["1", "3", "0", "4", "2"]


@pytest.mark.parametrize("line, fitting", [
    ("request_cpus = 1", 4), ("request_cpus = 2", 2), ("request_cpus = 3", 1),
    ("request_memory = 400", 2)])
def test_a_machine_gives_no_more_than_it_has(pool, line, fitting):
    pool.start(NUM_CPUS=4, MEMORY=1000)
    cluster = pool.submit_gated(6, line)
    pool.wait_for_status(cluster, RUNNING, fitting)
    assert len(pool.json("xstatus", "-constraint", "DynamicSlot")) == fitting
    pool.open_gate()
    pool.wait(cluster)


def test_the_slot_of_a_finished_job_goes_back_to_the_machine(pool):
    pool.start(NUM_CPUS=2)
    pool.wait(pool.submit("executable = /bin/true\nqueue 50\n"))
    pool.wait(pool.submit("executable = /bin/true\nrequest_cpus = 2\nqueue\n"))


def test_short_jobs_are_not_left_waiting_behind_a_long_one(pool):
    pool.start(NUM_CPUS=2)
    pool.script("mixed.sh", '[ "$1" != 100 ] || until [ -e gate ]; do sleep 0.05; done')
    pool.submit("executable = mixed.sh\narguments = $(Process)\nqueue 200\n")
    pool.wait(*(f"1.{proc}" for proc in range(200) if proc != 100))
    assert {job["NumJobStarts"] for job in pool.history()} == {1}
    pool.open_gate()
    pool.wait(1)


def test_the_best_job_starts_first_even_when_it_comes_last_in_a_long_queue(pool):
    pool.start(NUM_CPUS=1)
    pool.submit_gated(50_000, "priority = $(Process)")
    assert job_id(pool.wait_for_status(1, RUNNING)[0]) == "1.49999"
