import pytest

from harness import RUNNING, USER, table, wait_until


@pytest.fixture
def claimed(pool):
    """A machine of three CPUs, of which a job has one."""
    pool.start(NUM_CPUS=3, MEMORY=1000, MACHINE_NAME="node7.example.org")
    pool.wait_for_status(pool.submit_gated(1, "request_memory = 256"), RUNNING)
    wait_until(lambda: len(pool.json("xstatus")) == 2, "the dynamic slot")
    return pool


def test_an_unused_pool_has_no_machines(pool):
    assert "no machines" in pool.run("xstatus").stderr
    assert pool.json("xstatus") == []
    assert pool.processes() == {}


def test_the_table_shows_what_is_free_and_what_is_claimed(claimed):
    slots, totals = claimed.run("xstatus").stdout.split("\n\n")
    assert table(slots, "Name", "State", "Cpus", "Mem") == [
        ("slot1@node7.example.org", "Unclaimed", "2", "744"),
        ("slot1_1@node7.example.org", "Claimed", "1", "256")]
    assert slots.split()[-1].startswith(USER)
    assert totals.splitlines()[-1].split() == ["Total", "1", "3", "1", "2", "1000", "744"]
    assert claimed.run("xstatus", "-total").stdout == totals


def test_names_and_constraints_choose_slots(claimed):
    def types(*words):
        return claimed.run("xstatus", *words, "-af", "SlotType").stdout.split()

    assert types("NODE7") == types("node7.example.org") == ["Partitionable", "Dynamic"]
    assert types("slot1_1@node7") == types("-constraint", "Cpus == 1") == ["Dynamic"]
    assert types("node") == []
    assert "no slot matches" in claimed.run("xstatus", "node8").stderr
    assert 'Machine = "node7.example.org"\n' in claimed.run("xstatus", "-long").stdout


def test_daemons_are_those_of_xpool_status(pool):
    assert pool.start().json("xstatus", "-daemons") == pool.json("xpool", "status")


def test_avail_leaves_out_what_is_in_use(pool):
    pool.start(NUM_CPUS=1)
    assert pool.run("xstatus", "-avail", "-af", "Cpus").stdout == "1\n"
    pool.submit_gated()
    wait_until(lambda: pool.run("xstatus", "-avail", "-af", "Cpus").stdout == "")
