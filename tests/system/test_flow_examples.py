"""The flows of share/examples work as their comments say, also on hosts that come and go."""

import contextlib
import fcntl
import functools
import math
import shutil

import pytest

from flows import outline
from harness import IDLE, RUNNING, SOURCE_DIR, wait_until
from processes import Family
from workflows import submit

LOW, HIGH, WANTED, WIDTH = 2_000_000, 10_000_000, 100_000, 80
RANGES_IN_A_WAVE = 20


def copy_example(pool, name):
    shutil.copytree(SOURCE_DIR / "share/examples" / name, pool.work, dirs_exist_ok=True)


@pytest.fixture(params=["in place", "in sandboxes"])
def any_pool(request, pool):
    if request.param == "in sandboxes":
        request.getfixturevalue("head")
        request.getfixturevalue("add_host")("far", NUM_CPUS=2, FILESYSTEM_DOMAIN="far")
    return pool


def test_the_iteration_converges(any_pool):
    copy_example(any_pool, "converge")
    area = any_pool.run("xdag", "-wait", "converge.flow").stdout.splitlines()[-1]
    assert abs(float(area) - math.pi) < 1e-6
    status = outline(any_pool)
    assert status["variables"]["strips"] == 128 and status["counts"]["done"] == 8 * 4
    assert any_pool.read("converge.flow.dagman.out").count("Print: [ Strips = ") == 7


def test_the_pipeline_catches_a_failure_and_falls_back(any_pool):
    copy_example(any_pool, "fallback")
    done = any_pool.run("xdag", "-wait", "fallback.flow")
    assert done.stdout.endswith('\n[ Hard = { "south" } ]\n') and "flow:" not in done.stderr
    assert any_pool.read("all.sorted").split() == "4 5 8 19 2.5e1 33 61 70 1e2".split()
    assert "falling back for south" in any_pool.read("fallback.flow.dagman.out")
    assert [path.read_text() for path in any_pool.work.glob("*.err")] == [
        "not all numbers are whole\n"]


@pytest.mark.parametrize("memory, entry", [(16000, 1), (2000, 2)])
def test_each_town_that_is_found_is_sorted_as_suits_the_machine(pool, memory, entry):
    copy_example(pool, "replicas")
    pool.start(MEMORY=memory)
    done = pool.run("xdag", "-wait", "replicas.flow")
    assert done.stdout.endswith('\n[ Town = "Port Elm"; Rain = 58 ]\n')
    assert "flow:" not in done.stderr
    assert {path.stem: path.read_text().split() for path in pool.work.glob("*.sorted")} == {
        "Ashby": ["40", "12"], "Oakley": ["19", "7"], "Port Elm": ["58", "31", "4"]}
    assert [job["FlowEntry"] for job in pool.history()
            if "FlowEntry" in job and job["NumJobStarts"]] == [entry] * 3


@functools.cache
def sieve():
    is_prime = bytearray([1]) * HIGH
    for factor in range(2, math.isqrt(HIGH) + 1):
        if is_prime[factor]:
            is_prime[factor * factor::factor] = bytes(len(range(factor * factor, HIGH, factor)))
    return is_prime


def check_finds(pool):
    status = outline(pool)
    primes = status["variables"]["primes"]
    assert status["result"] == {"Found": WANTED, "Largest": max(primes)}
    assert len(primes) == len(set(primes)) == WANTED
    assert all(LOW <= prime < HIGH and sieve()[prime] for prime in primes)
    assert not pool.queue()
    assert len(pool.history()) < 800 // 3, "the counter did not stop the search"


def test_the_search_finds_its_primes_and_stops(pool):
    copy_example(pool, "primes")
    pool.run("xdag", "-wait", "primes.flow")
    check_finds(pool)


def gate_the_sieve(pool, stack):
    """Each job first waits for the lock of its wave. Returns the open files that hold those."""
    gates = [stack.enter_context(pool.write(f"wave.{wave}", "").open()) for wave in range(40)]
    for gate in gates:
        fcntl.flock(gate, fcntl.LOCK_EX)
    wave = f"$((($1 - {LOW}) / {RANGES_IN_A_WAVE * 10000}))"
    pool.script("sieve.sh", f"flock -s '{pool.work}/wave.'{wave} true\n" + pool.read("sieve.sh"))
    return gates


def wait_for_searches(pool, status, hosts=(), ended=0):
    """Until 80 have that status, on just those hosts, and so many have ended."""
    def is_so():
        if outline(pool)["counts"]["done"] != ended:
            return False
        wish = f"DAGManJobId > 0 && JobStatus == {status}"
        slots = pool.run("xqueue", "-constraint", wish, "-af", "RemoteHost").stdout.split()
        return len(slots) == WIDTH and (not hosts or {s.split("@")[1] for s in slots} == set(hosts))
    wait_until(is_so, f"{WIDTH} searches with status {status} on {hosts}")


def test_eighty_searches_run_at_once_on_hosts_that_join_leave_and_die(head, add_host):
    def join(name):
        return add_host(name, NUM_CPUS=WIDTH // 2, MEMORY=100000, FILESYSTEM_DOMAIN=name)

    copy_example(head, "primes")
    head.run("xconfig", "-set", "JOB_DEFAULT_LEASE_DURATION=4")
    with contextlib.ExitStack() as stack:
        gates = gate_the_sieve(head, stack)
        workflow = submit(head, name="primes.flow")
        wait_for_searches(head, IDLE)
        leaving, dying = join("leaving"), join("dying")
        wait_for_searches(head, RUNNING, ["leaving", "dying"])
        gates[0].close()
        wait_for_searches(head, RUNNING, ["leaving", "dying"], ended=RANGES_IN_A_WAVE)

        leaving.stop()
        join("second")
        gates[1].close()
        wait_for_searches(head, RUNNING, ["second", "dying"], ended=2 * RANGES_IN_A_WAVE)

        Family(dying).kill_all()
        join("third")
        gates[2].close()
        wait_for_searches(head, RUNNING, ["second", "third"], ended=3 * RANGES_IN_A_WAVE)
    head.wait(workflow)
    check_finds(head)
    assert sum(job["NumJobStarts"] > 1 for job in head.history()) >= WIDTH // 2
