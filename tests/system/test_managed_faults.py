"""A managed MPI job survives the death of any of its processes, and shows each line once.

XP_FAULT_SEEDS=N runs each seeded test with N seeds.
"""

import contextlib
import os
import random
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import HELD, is_alive, wait_until
from managed import AWAIT_GATE, RANK, TASKGRAPH, Job, built, finished_lives, frozen, write_graph
from parallel import wait_until_gone

SEEDS = range(int(os.environ.get("XP_FAULT_SEEDS", 2)))
POLICIES = "predictive", "steal", "on-demand", "static"

actor = built("actor.c")
crew = built("crew.c")
taskgraph = built(TASKGRAPH / "taskgraph.c")


def freeze(pid):
    """Stop a process, and return whether it was still there to be stopped."""
    def state():
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]

    with contextlib.suppress(ProcessLookupError, FileNotFoundError):
        os.kill(pid, signal.SIGSTOP)
        # A process that waits for the child of its vfork() stops a little later.
        return wait_until(lambda: {"T": "stopped", "Z": "gone"}.get(state())) == "stopped"
    return False


class Storm:
    """Kills a job's processes, at moments that its progress gives.

    The ranks run ./step before each piece of work. It keeps them from getting far beyond the next
    moment, so every blow meets a job that has work left, however slow the test is.
    """

    def __init__(self, head, seed):
        self.head = head
        self.dice = random.Random(seed)
        self.commands = {
            "mpi_balance": POLICIES[seed % 4], "mpi_order": self.dice.choice(["strict", "ready"]),
            "mpi_levels": self.dice.choice([2, 3]), "mpi_rank_tries": 99, "mpi_trace": "trace"}
        self.settled = {}  # the lives of each rank when it was first known to have finished
        self.doomed = []  # the births that were ended
        head.script("step", 'while [ "$(wc -l <steps)" -ge "$(cat limit)" ]; do sleep 0.02; done\n'
                            "echo >>steps")
        head.write("steps", "")
        self.allow(0)

    def allow(self, steps):
        self.head.write("limit.new", str(steps)).replace(self.head.work / "limit")

    def rage(self, job, steps, victims):
        """Strike each once, in the first so many steps."""
        self.job = job
        moments = sorted(self.dice.sample(range(1, steps), len(victims)))
        for moment, victim in zip(moments, self.dice.sample(victims, len(victims))):
            self.allow(moment + 4)
            job.wait_for_lines("steps", moment)
            self.note_finished()
            print("after step", moment, "kills", victim, self.commands)
            if victim in ("rank", "rank 0"):
                wait_until(lambda: self.kill_rank(victim == "rank 0"), f"a living {victim}")
            else:
                self.kill_manager(victim)
        self.allow(10**6)

    def note_finished(self):
        """What is in the trace has reached the global manager."""
        ranks = [rank for rank, _ in finished_lives(self.job.trace_so_far())]
        lives = self.job.lives()
        self.settled = {**{rank: lives[rank] for rank in ranks}, **self.settled}

    def is_living(self, birth):
        with contextlib.suppress(OSError):
            return Path(f"/proc/{birth.pid}/cwd").samefile(self.head.work)
        return False

    def kill_rank(self, must_be_first):
        living = [birth for birth in self.job.births() if self.is_living(birth)
                  and birth not in self.doomed and not (must_be_first and birth.rank)]
        if not living:  # it may be waiting for a turn
            self.allow(len(self.job.lines("steps")) + 1)
            return False
        birth = self.dice.choice(living)
        if not freeze(birth.pid):
            return False
        with contextlib.suppress(ProcessLookupError):
            os.kill(birth.pid, signal.SIGKILL)
        self.doomed.append(birth)
        return True

    def kill_manager(self, level):
        """One whose host has had ranks. The job must notice."""
        def candidates():
            hosts = {birth.host for birth in self.job.births()}
            return sorted((host, pid) for (its_level, host), pid in self.job.managers().items()
                          if its_level == level and host in hosts | {"chief"} and is_alive(pid))

        host, pid = self.dice.choice(wait_until(candidates, f"a {level} manager"))
        os.kill(pid, signal.SIGKILL)
        wait_until(lambda: pid not in self.job.managers().values(), f"the loss of {host} to show")

    def check(self):
        births, lives = self.job.births(), self.job.lives()
        for birth in self.doomed:
            assert birth.rank in [later.rank for later in births[births.index(birth) + 1:]]
        said = self.head.read("err")
        assert "machine manager on" in said or "site manager of" in said
        assert {rank: lives[rank] for rank in self.settled} == self.settled
        ends = Counter(rank for rank, _ in finished_lives(self.job.trace_so_far()))
        assert set(ends.values()) == {1}


def check_crew(lines, tasks):
    """The master's lines are in order, have each task once, and agree with the workers'."""
    results = [line.split(" ", 2)[1:] for line in lines if line.startswith("result")]
    assert [int(number) for number, _ in results] == list(range(tasks))
    reports = sorted(line for line in lines if not line.startswith("result"))
    assert sorted(report for _, report in results) == reports
    assert sorted(tuple(map(int, report.split()[1:4:2])) for report in reports) == [
        (task, task * task) for task in range(tasks)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_master_and_its_workers_weather_a_storm(head, grid, crew, seed):
    storm = Storm(head, seed)
    job = Job(head, 31, f"exec {crew} 3 ./step", **storm.commands)
    storm.rage(job, 70, ["rank 0", "rank", "rank", "machine", "machine", "site"])
    check_crew(job.succeed(), 90)
    storm.check()


@pytest.mark.parametrize("seed", SEEDS)
def test_gaussian_elimination_weathers_a_storm(head, grid, taskgraph, seed):
    storm = Storm(head, seed + 2)
    expected = write_graph(head, "gauss", "gauss", 12, "--cost", 0.03, "--bytes", 3000,
                           "--spread", 0.9, "--seed", seed)
    options = "-sleep -any-source" if seed % 2 else "-sleep"
    job = Job(head, len(expected), f"./step; exec {taskgraph} {options} gauss.work",
              mpi_graph="gauss.json", **storm.commands)
    storm.rage(job, 60, ["rank", "rank", "rank", "machine", "machine", "site"])
    assert sorted(job.succeed()) == expected
    storm.check()


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_a_master_and_its_workers_weather_a_storm_of_global_managers(head, grid, crew, seed):
    storm = Storm(head, seed // 2)
    job = Job(head, 21, f"exec {crew} 3 ./step", **storm.commands)
    storm.rage(job, 45, ["global", "global"])
    check_crew(job.succeed(starts=3), 60)
    assert "xpool: resuming from " in head.read("err")
    assert not list(head.work.glob("*rescue*"))


# Ranks

def once(command):
    """The same, but only for the first rank that comes to it."""
    return f"if mkdir once 2>/dev/null; then {command}; fi"


DIE = "kill -9 $PPID"


def test_a_rank_has_its_tries_and_then_the_job_resumes_from_its_rescue_file(pool, actor):
    pool.start(NUM_CPUS=1).write("play", f"""
        0-2 sh echo {RANK}
        0-2 send 3 100
        3 recv 0-1
        3 sh echo before; [ -e mended ] || {DIE}
        3 recv 2
        3 sh echo after""")
    pool.script("rank.sh", f"echo {RANK} >>born; exec {actor} play")
    command = ("xmpiexec", "-managed", "-n", 4, "-rescue", "kept", "-append", "mpi_rank_tries=2",
               "./rank.sh")
    failed = pool.run(*command, status=137)
    assert failed.stdout.split() == ["0", "1", "2", "before"]
    assert failed.stderr.count("it is created again") == 1 and "on try 2 of 2" in failed.stderr
    assert "3 of 4 ranks have finished; the job can resume from the rescue file" in failed.stderr
    pool.write("mended", "")
    resumed = pool.run(*command)
    assert "starts afresh" in failed.stderr and "starts afresh" not in resumed.stderr
    assert resumed.stdout == "after\n" and "where 3 of 4 ranks have finished" in resumed.stderr
    assert pool.read("born").split() == list("012333") and not (pool.work / "kept").exists()


def test_a_retry_resumes(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=1), actor, 3, f"""
        0-1 send 2 100
        0-2 sh echo {RANK}
        2 sh {once(DIE)}
        2 recv 0-1
        2 sh echo end""", mpi_rank_tries=1, max_retries=1)
    assert job.succeed(starts=2) == ["0", "1", "2", "end"]
    assert job.lives() == {0: 1, 1: 1, 2: 2} and not list(pool.work.glob("*rescue*"))


def test_a_job_keeps_its_rescue_file_when_another_has_its_id_and_date(pool):
    job = Job(pool.start(NUM_CPUS=2), 2, f"{AWAIT_GATE}; echo {RANK}")
    pids = {level: pid for (level, _), pid in job.managers().items()}
    date = pool.run("xqueue", "-af", "QDate").stdout.strip()
    theirs = pool.write(f"xpool-mpi.1.0.{date}.rescue", "another job's")
    os.kill(pids["global"], signal.SIGKILL)
    wait_until_gone(pids.values())
    pool.open_gate()
    assert sorted(job.succeed(starts=2)) == ["0", "1"]
    assert theirs.read_text() == "another job's"


def test_a_job_takes_the_plain_name_when_another_has_left_a_rescue_file_with_its_date(pool):
    job = Job(pool.start(NUM_CPUS=2), 2, f"echo {RANK}", hold="true")
    date = pool.run("xqueue", "-af", "QDate").stdout.strip()
    theirs = pool.write(f"xpool-mpi.1.0.{date}.rescue", "another job's")
    pool.run("xrelease", "1.0")
    assert sorted(job.succeed()) == ["0", "1"]
    assert theirs.read_text() == "another job's"


def test_a_rescue_file_that_cannot_be_used_is_left_as_it_is(pool):
    def refusal(ranks, name):
        return pool.run("xmpiexec", "-managed", "-n", ranks, "-rescue", name, "./rank.sh",
                        status=1).stderr

    job = Job(pool.start(NUM_CPUS=2), 2, f"[ {RANK} = 0 ] || {{ {AWAIT_GATE}; kill -9 $$; }}",
              mpi_rescue="kept", machine_count=1, mpi_rank_tries=1)
    job.wait_for_lines("births", 2)
    assert re.search("cannot use the rescue file: .*kept.* (in use|locked)", refusal(2, "kept"))
    pool.open_gate()
    job.fail()
    kept = (pool.work / "kept").read_bytes()
    assert "kept is the rescue file of another job: 2 ranks of " in refusal(3, "kept")
    assert (pool.work / "kept").read_bytes() == kept
    for damaged in b"my thesis\n" * 100, kept[:4096] + b"\xff" * (len(kept) - 4096):
        path = pool.write("damaged", damaged)
        assert re.search("cannot use the rescue file: .*damaged", refusal(2, "damaged"))
        assert path.read_bytes() == damaged
    assert len(job.births()) == 2


def test_a_rank_that_sends_something_else_in_its_second_life_ends_the_job(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 2, f"""
        0 send-pid 1
        0-1 barrier
        0 sh {once(DIE)}
        0-1 barrier""")
    assert job.fail().startswith(
        "rank 0 sent other messages than it had sent before when it was created again; ")


def test_rank_0_gets_its_input_again(pool, actor):
    text = "".join(f"line {number}\n" for number in range(30_000))
    pool.start(NUM_CPUS=2).write("play", f"0 sh head -n 20000 >first; {once(DIE)}")
    pool.script("rank.sh", f"cat >read.{RANK}; cat read.{RANK}; exec {actor} play")
    done = pool.run("xmpiexec", "-managed", "-n", 2, "./rank.sh", input=text)
    assert "it is created again" in done.stderr
    assert (done.stdout, pool.read("read.0"), pool.read("read.1")) == (text, text, "")


@pytest.mark.parametrize("commands, notice", [
    ({"mpi_recovery": "false"}, False), ({"mpi_log_limit": 1}, True)])
def test_without_a_log_a_loss_restarts_the_job(pool, actor, commands, notice):
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 2, f"""
        0 send 1 1000000
        0 send 1 1000000
        1 recv 0
        1 recv 0
        1 sh {"until grep -q outgrown err; do sleep 0.02; done" if notice else ""}
        0-1 sh echo {RANK}
        0-1 barrier
        1 sh {once(DIE)}
        0-1 barrier""", **commands)
    assert sorted(job.succeed(starts=2)) == ["0", "1"] and job.lives() == {0: 2, 1: 2}
    assert ("outgrown mpi_log_limit (1 MiB)" in pool.read("err")) == notice


# Hosts and managers

AMONG_FIRST_TEN = 'head births | grep -q " $$ "'


def test_a_master_is_created_again_where_its_workers_fill_the_host(pool, actor):
    job = Job.acting(pool.start(NUM_CPUS=2), actor, 40, f"""
        1-39 send 0 1
        0 recv 1-4
        0 sh {once(DIE)}
        0 send 1-39 1
        1-39 recv 0
        0 recv 5-39""", mpi_max_blocked=4)
    job.succeed()
    assert job.lives()[0] == 2


def test_a_master_from_a_lost_host_is_created_where_its_workers_fill_the_host(
        head, add_host, actor):
    hosts = {name: add_host(name, SITE=name) for name in ("one", "two")}
    job = Job.acting(head, actor, 40, f"""
        0 sh {AWAIT_GATE}
        0 send 1-39 1
        1-39 recv 0""", mpi_max_blocked=4)
    job.wait_for_lines("births", 5)
    hosts[wait_until(lambda: [each.host for each in job.births() if each.rank == 0])[0]].stop()
    head.open_gate()
    job.succeed()
    assert job.lives()[0] == 2


def test_a_frozen_host_is_given_up_and_only_its_unfinished_ranks_run_again(head, add_host):
    head.run("xconfig", "-set", "MPI_HEARTBEAT_LIMIT=3")
    hosts = {name: add_host(name, SITE=name) for name in ("one", "two")}
    job = Job(head, 20, f"echo {RANK}; {AMONG_FIRST_TEN} || {AWAIT_GATE}", mpi_trace="trace")
    wait_until(lambda: len(finished_lives(job.trace_so_far())) == 10, "the first ten to finish")
    job.wait_for_lines("out", 12)
    last, managers = job.births()[-1], job.managers().values()
    with frozen(hosts[last.host]):
        head.open_gate()
        job.wait_for_lines("out", 20)
        wait_until(lambda: job.lives()[last.rank] == 2, "the frozen rank to be created again")
    assert sorted(map(int, job.succeed())) == list(range(20))
    assert re.search(f"{last.host}.*stopped answering", head.read("err"))
    wait_until_gone([*managers, *(birth.pid for birth in job.births())])
    assert job.lives() == Counter([*range(20), last.rank])


def test_xmpiexec_goes_on_after_the_global_managers_death(pool, actor):
    pool.start(NUM_CPUS=2, MACHINE_NAME="here").write("play", f"""
        0 sh read first; echo $first
        0 send 1 100
        1 recv 0
        1 sh echo got; {AWAIT_GATE}
        0-1 barrier
        0 sh cat""")
    with pool.write("in", "one\ntwo\n").open() as file:
        process = pool.spawn("xmpiexec", "-managed", "-n", 2, actor, "play", stdin=file)
    assert {process.stdout.readline(), process.stdout.readline()} == {"one\n", "got\n"}
    tree = wait_until(lambda: pool.queue(1)[0].get("MpiTree"), "the tree")
    os.kill(int(tree.split()[5]), signal.SIGKILL)
    wait_until(lambda: pool.queue(1)[0]["NumJobStarts"] == 2, "the second attempt")
    pool.open_gate()
    assert process.stdout.read() == "two\n" and process.wait() == 0


def test_holding_and_removing_leave_no_process_and_a_release_resumes(head, add_host):
    def processes():
        job.wait_for_lines("waiting", 2)
        return [*job.managers().values(), *map(int, job.lines("waiting"))]

    for name in "one", "two":
        add_host(name, SITE=name)
    job = Job(head, 20, f"echo {RANK}; {AMONG_FIRST_TEN} && exit\n"
                        "sleep 600 & echo $! >>waiting; wait")
    job.wait_for_lines("out", 12)
    pids = processes()
    head.run("xhold", job.cluster)
    head.wait_for_status(job.cluster, HELD)
    wait_until_gone(pids)
    (head.work / "waiting").unlink()
    head.run("xrelease", job.cluster)
    pids = processes()
    head.run("xrm", job.cluster)
    job.finish()
    wait_until_gone([*pids, *(birth.pid for birth in job.births())])
    assert set(Counter(job.lines("out")).values()) == {1}
    assert [job.lives()[birth.rank] for birth in job.births()[:10]] == [1] * 10
