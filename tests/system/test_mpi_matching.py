"""Parallel jobs get all their slots or none: packing, sites, reservations and backfill."""

from collections import Counter

import pytest

from harness import IDLE, RUNNING, wait_until

PARALLEL = 'universe = parallel\n+ParallelShutdownPolicy = "WAIT_FOR_ALL"\n'


@pytest.fixture
def head(head):
    """Its jobs run until end() is called for them."""
    head.script("wait.sh", f'until [ -e "{head.work}/end.$1" ]; do sleep 0.05; done')
    return head


def describe(name, extra="", count=1):
    return f"executable = wait.sh\narguments = {name}\n{extra}\nqueue {count}\n"


def describe_set(name, slots, extra=""):
    return describe(name, f"{PARALLEL}machine_count = {slots}\n{extra}")


def end(pool, name, cluster):
    pool.write(f"end.{name}", "")
    pool.wait(cluster)


def add_hosts(head, add_host, **hosts):
    for name, settings in hosts.items():
        add_host(name, **settings)
    wait_until(lambda: set(hosts) <= set(head.machines()), "the machines to be listed")


def wait_for_claims(pool, **cpus):
    def claimed():
        slots = pool.json("xstatus", "-constraint", 'State == "Claimed"')
        return sum((Counter({ad["Machine"]: ad["Cpus"]}) for ad in slots), Counter())
    wait_until(lambda: claimed() == cpus, f"the claimed CPUs to be {cpus}")


def wait_for_reason(pool, cluster, words):
    def found():
        answer = pool.run("xqueue", "-why", cluster).stdout
        return words in answer and answer
    return wait_until(found, f"xqueue -why to say '{words}'")


def test_a_job_is_packed_into_the_fewest_machines_and_sites(head, add_host):
    add_hosts(head, add_host, large={"NUM_CPUS": 4, "SITE": "north"},
              small={"NUM_CPUS": 2, "SITE": "north"},
              fixed={"NUM_CPUS": 3, "NUM_SLOTS": 3, "SITE": "south"})
    cases = [(3, "", {"fixed": 3}),
             (5, "", {"large": 4, "small": 1}),
             (3, 'rank = Machine == "small"', {"small": 2, "large": 1}),
             (8, "mpi_sites = many", {"large": 4, "small": 2, "fixed": 2})]
    for name, (slots, extra, expected) in enumerate(cases):
        cluster = head.submit(describe_set(name, slots, extra))
        head.wait_for_status(cluster, RUNNING)
        wait_for_claims(head, **expected)
        assert len(head.json("xstatus", "-constraint", 'Machine == "fixed"')) == 3
        end(head, name, cluster)
        wait_for_claims(head)


def test_a_job_that_cannot_have_its_slots_is_told_why_and_holds_none(head, add_host):
    add_hosts(head, add_host, one={"NUM_CPUS": 3, "SITE": "north"},
              two={"NUM_CPUS": 2, "SITE": "south"})
    head.start(RESERVATION_DELAY=0, SOLVER_LIMIT=2)
    spanning = "mpi_sites = many"
    hopeless = [(describe_set("x", 4), "the largest, north, has 3 of the pool's 5; 'mpi_sites"),
                (describe_set("x", 6, spanning), "the machines that suit it have room for 5"),
                (describe_set("x", 3, spanning) + "queue\n", "it needs 6 slots at once")]
    for description, words in hopeless:
        head.write("job.sub", description)
        done = head.run("xsubmit", "-terse", "job.sub")
        assert "the pool cannot run job" in done.stderr and words in done.stderr
        assert words in head.run("xqueue", "-why", done.stdout.split(".")[0]).stdout
    capped = head.submit(describe_set("x", 3, "concurrency_limits = solver"))
    wait_for_reason(head, capped, "the concurrency limit solver is 2, and the job needs 3")
    head.wait_for_status(head.submit(describe("narrow", count=5)), RUNNING, 5)
    head.write("end.narrow", "")


def test_only_jobs_that_end_in_time_go_ahead_of_one_that_waits_for_its_slots(head, add_host):
    add_hosts(head, add_host, one={"NUM_CPUS": 2}, two={"NUM_CPUS": 2})
    head.start(RESERVATION_DELAY=0)
    first = head.submit(describe("first", "allowed_execute_duration = 600"))
    head.wait_for_status(first, RUNNING)
    wide = head.submit(describe_set("wide", 4))
    answer = wait_for_reason(head, wide, "room is being made on 2 machines")
    assert "the pool has the 4 slots that it needs, but 3 are free" in answer
    assert "2 on one" in answer and "2 on two" in answer

    later = [head.submit(describe("later", extra)) for extra in ("", "allowed_job_duration = 700")]
    answer = wait_for_reason(head, later[0], f"is reserved for job {wide}.0")
    assert "allowed_execute_duration of at most 5" in answer
    brief = head.submit(describe("brief", "allowed_execute_duration = 60", 3))
    head.wait_for_status(brief, RUNNING, 3)
    end(head, "brief", brief)
    end(head, "first", first)
    head.wait_for_status(wide, RUNNING)
    assert [ad["NumJobStarts"] for ad in head.queue(*later)] == [0, 0]
    end(head, "wide", wide)
    end(head, "later", later[1])


def test_jobs_of_two_submit_hosts_do_not_split_the_pool_between_them(head, add_host):
    desk = add_host("desk", "-role", "submit", FILESYSTEM_DOMAIN="chief")
    add_hosts(head, add_host, one={"NUM_CPUS": 2}, two={"NUM_CPUS": 2})
    head.start(RESERVATION_DELAY=0)
    narrow = head.submit(describe("narrow$(Process)", count=4))
    head.wait_for_status(narrow, RUNNING, 4)
    waiting = {name: (pool, pool.submit(describe_set(name, 3)))
               for name, pool in (("head", head), ("desk", desk))}
    for proc in range(4):
        end(head, f"narrow{proc}", f"{narrow}.{proc}")
    while waiting:
        name, = wait_until(lambda: [name for name, (pool, cluster) in waiting.items()
                                    if pool.queue(cluster)[0]["JobStatus"] != IDLE], "one to start")
        pool, cluster = waiting.pop(name)
        end(pool, name, cluster)
        assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.history(cluster)] == [(0, 1)]
