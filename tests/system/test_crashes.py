"""What is left after each of the pool's processes is killed."""

import os
import signal
from collections import Counter

import pytest

from harness import COMPLETED, IDLE, RUNNING, is_alive, job_id, wait_until

SWEEP = 2000
SUBMITTED, EXECUTING, EVICTED, TERMINATED, ABORTED = 0, 1, 4, 5, 9


def submit_sweep(pool, count=SWEEP):
    """Each job signs a ledger, and every hundredth then waits until advance() lets it go."""
    pool.script("step.sh", 'echo "$1" >> ledger\n'
                '[ $(($1 % 100)) != 0 ] || until [ -e "gate.$1" ]; do sleep 0.01; done')
    return pool.submit(f"executable = step.sh\narguments = $(Process)\nlog = log\nqueue {count}\n")


def ledger(pool):
    return Counter(pool.read("ledger").split()) if (pool.work / "ledger").exists() else Counter()


def advance(pool, to):
    """Return while the jobs after this one are running at full speed."""
    for gate in range(0, to + 1, 100):
        pool.write(f"gate.{gate}", "")
    wait_until(lambda: len(ledger(pool)) > min(to + 50, SWEEP - 1), f"job {to} to be passed")


def kill(pool, name):
    pid = wait_until(lambda: pool.daemons().get(name), f"the {name} to be up")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_alive(pid))
    return pid


def kill_and_see_replaced(pool, name):
    pid = kill(pool, name)
    wait_until(lambda: pool.daemons().get(name) not in (None, 0, pid), f"a new {name}")


def assert_each_ended_once(pool, cluster, count):
    everyone = Counter(f"{cluster}.{proc}" for proc in range(count))
    history = pool.history(cluster)
    events = pool.events("log")
    assert pool.queue(cluster) == []
    assert Counter(map(job_id, history)) == everyone
    assert {(job["JobStatus"], job["ExitCode"]) for job in history} == {(COMPLETED, 0)}
    assert Counter(event.job for event in events if event.code == SUBMITTED) == everyone
    assert Counter(event.job for event in events if event.code in (TERMINATED, ABORTED)) == everyone
    assert {event.job: event.code for event in events} == dict.fromkeys(everyone, TERMINATED)


def test_no_job_is_lost_or_run_twice_when_daemons_are_killed_during_a_sweep(pool):
    pool.start(NUM_CPUS=4)
    cluster = submit_sweep(pool)
    waiter = pool.spawn("xwait", cluster)
    for number, name in enumerate(["matchmaker", "schedd", "startd", "agent"] * 4):
        advance(pool, number * 100)
        kill_and_see_replaced(pool, name)
    advance(pool, SWEEP)
    assert waiter.wait() == 0

    assert_each_ended_once(pool, cluster, SWEEP)
    assert ledger(pool) == Counter(map(str, range(SWEEP)))
    assert {job["NumJobStarts"] for job in pool.history()} == {1}
    assert Counter(event.code for event in pool.events("log")) == dict.fromkeys(
        (SUBMITTED, EXECUTING, TERMINATED), SWEEP)


@pytest.mark.parametrize("name", ["launcher", "supervisor"])
def test_each_job_ends_once_when_its_parents_are_killed_during_a_sweep(pool, name):
    pool.start(NUM_CPUS=4)
    cluster = submit_sweep(pool)
    for point in 300, 900, 1500:
        advance(pool, point)
        kill(pool, name)
        if name == "supervisor":
            wait_until(lambda: not pool.processes(), "all of the pool's processes to end")
            pool.start()
    advance(pool, SWEEP)
    pool.wait(cluster)

    assert_each_ended_once(pool, cluster, SWEEP)
    assert set(ledger(pool)) == set(map(str, range(SWEEP)))
    # Each time, only what the four slots had in hand can run again.
    assert sum(ledger(pool).values()) <= SWEEP + 3 * 4 * 64
    pool.stop()
    assert pool.processes() == {}


def start_family(pool, extra=""):
    """Run a job that has a child and a daemonised grandchild, and return the three pids."""
    pool.script("family.sh", "[ ! -e gate ] || exit 0\n"
                "sleep 1000 & echo $! >> pids\n"
                "(setsid sleep 1000 & echo $! >> pids)\n"
                "echo $$ >> pids\n"
                "until [ -e gate ]; do sleep 0.05; done")
    pool.write("pids", "")
    pool.submit(f"executable = family.sh\nlog = log\n{extra}\nqueue\n")
    pool.wait_for_status(1, RUNNING)
    return wait_until(lambda: len(pids := pool.read("pids").split()) == 3 and pids)


@pytest.mark.parametrize("name", ["matchmaker", "schedd", "startd", "agent"])
def test_a_running_job_goes_on(pool, name):
    pids = start_family(pool)
    kill(pool, name)
    pool.wait(pool.submit("executable = /bin/true\nlog = other.log\nqueue\n"))
    assert all(map(is_alive, pids))
    pool.open_gate()
    pool.wait(1)
    assert [event.code for event in pool.events("log")] == [SUBMITTED, EXECUTING, TERMINATED]


@pytest.mark.parametrize("name", ["schedd", "startd"])
def test_a_job_that_ends_while_a_daemon_is_away_keeps_its_outcome(pool, name):
    pids = start_family(pool)
    daemon = pool.daemons()[name]
    os.kill(daemon, signal.SIGSTOP)
    pool.open_gate()
    wait_until(lambda: not any(map(is_alive, pids)))
    os.kill(daemon, signal.SIGKILL)
    pool.wait(1)
    assert [event.code for event in pool.events("log")] == [SUBMITTED, EXECUTING, TERMINATED]


@pytest.mark.parametrize("name", ["schedd", "startd"])
def test_a_finished_job_stays_finished_when_a_daemon_dies_as_the_pool_stops(pool, name):
    pids = start_family(pool)
    daemon = pool.daemons()[name]
    os.kill(daemon, signal.SIGSTOP)
    pool.open_gate()
    wait_until(lambda: not any(map(is_alive, pids)))
    stop = pool.spawn("xpool", "stop")
    wait_until(lambda: "stopping" in pool.logs()["supervisor.log"])
    os.kill(daemon, signal.SIGKILL)
    assert stop.wait() == 0
    assert [event.code for event in pool.events("log")] == [SUBMITTED, EXECUTING, TERMINATED]


def test_the_jobs_of_a_dead_launcher_are_gone_before_they_run_again(pool):
    pids = start_family(pool)
    kill(pool, "launcher")
    wait_until(lambda: len(pool.read("pids").split()) > 3, "the second run")
    assert not any(map(is_alive, pids))
    pool.open_gate()
    pool.wait(1)
    assert [event.code for event in pool.events("log")] == [
        SUBMITTED, EXECUTING, EVICTED, EXECUTING, TERMINATED]


def test_a_dead_supervisor_leaves_no_process_and_its_jobs_idle(pool):
    start_family(pool)
    kill(pool, "supervisor")
    wait_until(lambda: not pool.processes(), "all of the pool's processes to end")
    assert [event.code for event in pool.events("log")] == [SUBMITTED, EXECUTING, EVICTED]
    pool.start(NUM_CPUS=0)
    assert [job["JobStatus"] for job in pool.queue()] == [IDLE]


def test_the_queue_survives_the_death_of_everything_at_once(pool):
    pool.start(NUM_CPUS=2)
    cluster = submit_sweep(pool)
    advance(pool, 500)
    for number in signal.SIGSTOP, signal.SIGKILL:
        pool.signal_all(number)
    wait_until(lambda: not pool.signal_all(signal.SIGKILL))
    pool.start()
    advance(pool, SWEEP)
    pool.wait(cluster)
    assert_each_ended_once(pool, cluster, SWEEP)


def test_a_job_is_killed_when_its_schedd_stays_silent_past_the_lease(pool):
    pids = start_family(pool, "+JobLeaseDuration = 2")
    schedd = pool.daemons()["schedd"]
    os.kill(schedd, signal.SIGSTOP)
    try:
        wait_until(lambda: not any(map(is_alive, pids)), "the lease to run out")
    finally:
        pool.open_gate()
        os.kill(schedd, signal.SIGCONT)
    pool.wait(1)
    assert [event.code for event in pool.events("log")] == [
        SUBMITTED, EXECUTING, EVICTED, EXECUTING, TERMINATED]


def test_a_job_outlives_its_lease_while_it_is_renewed(pool):
    pool.start(JOB_DEFAULT_LEASE_DURATION=3)
    pool.wait(pool.submit("executable = /bin/sleep\narguments = 6\nqueue\n"))
    assert pool.history()[0]["NumJobStarts"] == 1


def test_a_submit_outlasts_the_schedd_and_is_queued_once(pool):
    pool.start(NUM_CPUS=0)
    pool.write("big.sub", "executable = /bin/true\narguments = $(Process)\nqueue 200000\n")
    submit = pool.spawn("xsubmit", "-terse", "big.sub")
    wait_until(lambda: (pool.dir / "spool/queue.db-wal").stat().st_size > 1 << 20, "jobs to arrive")
    kill(pool, "schedd")
    assert submit.communicate()[0] == "1.0 - 1.199999\n"
    assert "200000 jobs; 0 completed, 0 removed, 200000 idle" in pool.run("xqueue").stdout


def test_a_damaged_queue_is_named_and_left_as_it_is(pool):
    pool.start().stop()
    (pool.dir / "spool").mkdir(parents=True, exist_ok=True)
    (pool.dir / "spool/queue.db").write_text("not a database " * 100)
    assert "queue.db: file is not a database" in pool.run("xpool", "start", status=1).stderr
    assert (pool.dir / "spool/queue.db").read_text() == "not a database " * 100


def test_the_pools_path_may_be_long(make_pool):
    pool = make_pool("/".join(["long" * 50] * 8))
    pool.wait(pool.submit("executable = /bin/true\nqueue\n"))
    pool.stop()
    pool.write(pool.dir / "xpool.conf", "NUM_CPUS = many\n")
    assert "xpool.conf:1: NUM_CPUS" in pool.run("xpool", "start", status=1).stderr
