"""A flow's activities: their parameters, DAGs, MPI jobs, replicas and catalogues."""

import os
import shutil
import signal

import pytest

import flows
import sandboxes
import workflows
from harness import HELD, RUNNING, wait_until
from workflows import ledger, wait_for_start

HOSTS = ["ash", "elm", "oak"]
# It signs the ledger, waits for HOST.go, which has its exit code, and leaves its mark everywhere.
RUNNER = """
echo "$1" >> "$2/ledger"
until [ -s "$2/$1.go" ]; do sleep 0.02; done
echo "$1" | tee "only.$1" result
echo "$1" >&2
truncate -s "$(cat "$2/$1.ballast" 2> /dev/null || echo 0)" ballast
xjob set -string Host "$1"
exit "$(cat "$2/$1.go")"
"""
RACE = """activity race() replicas {replicas} {{
    executable = runner.sh
    arguments = $$(Machine) $(FLOW_DIR)
    output = out
    error = err
    {commands}
}}
try {{
    var won = run race()
    return won.Host
}} catch failure {{
    return failure.Code
}}
"""


@pytest.fixture
def hosts(head, add_host):
    return {name: add_host(name, NUM_CPUS=2) for name in HOSTS}


def start_race(pool, replicas=3, commands=""):
    pool.script("runner.sh", RUNNER)
    pool.write("a.flow", RACE.format(replicas=replicas, commands=commands))
    return flows.submit(pool)


def let_go(pool, code, *names):
    for name in names:
        pool.write(f"{name}.go", f"{code}\n")


def result(pool, flow):
    pool.wait(flow)
    return flows.outline(pool, flow)["result"]


def assert_only_files_of(pool, host):
    assert [pool.read(name) for name in ("out", "err", "result")] == [f"{host}\n"] * 3
    assert [path.name for path in pool.work.glob("only.*")] == [f"only.{host}"]
    wait_until(lambda: not sandboxes.hidden_files(pool.work), "the hidden files to go")


# Parameters

def test_arguments_are_macros_in_each_kind_of_description(pool):
    pool.script("lib/say.sh", 'xjob set -string Said "$*"')
    pool.write("lib/say.sub", "input_name = none\nexecutable = $(FLOW_DIR)/say.sh\n"
                              "arguments = $(input) $(input_name)\nqueue\n")
    pool.write("lib/say.jdl", '[ Executable = "$(FLOW_DIR)/say.sh"; Arguments = "$(output)"; ]')
    pool.write("lib/all.flow", """
activity in_place(arguments, log) {
    executable = $(FLOW_DIR)/say.sh
    arguments = $(arguments) $(log) $(JOB) $(RETRY)
}
activity from_file(input, input_name) from "say.sub"
activity from_jdl(output) from "say.jdl"
""")
    pool.write("a.flow", """import "lib/all.flow"
var a = run in_place("$(Cluster)", "$$(Arch)")
var b = run from_file(1.5, true)
var c = run from_jdl("x")
return {a.Said, b.Said, c.Said}
""")
    assert flows.result_of(pool) == ["$(Cluster) $$(Arch) in_place.1 0", "1.5 true", "x"]


def test_a_mistake_in_a_description_is_found_before_anything_runs(pool):
    flows.write(pool, 'run step("a")\nrun late(1)\nactivity late(n) {\nshell = true\nrank = (\n}')
    assert "a.flow:5: the value of rank" in flows.run(pool, status=1).stderr
    assert "a.flow:5: the value of rank" in pool.run("xdag", "-check", "a.flow", status=1).stderr
    assert ledger(pool) == []


def test_one_that_an_argument_causes_fails_the_call_with_its_line(pool):
    pool.write("a.flow", "activity a(u) {\nshell = true\nuniverse = $(u)\n}\n"
                         'run a("vanilla")\nrun a("other")\n')
    assert "a.flow:3: there is no universe 'other'" in flows.run(pool, status=1).stderr


def test_an_activity_may_write_the_submit_file_of_a_later_one(pool):
    pool.script("write.sh", r"printf 'shell = xjob set N $(n)\nqueue\n' > later.sub")
    pool.write("a.flow", 'activity write() {\nexecutable = write.sh\n}\n'
                         'activity later(n) from "later.sub"\n'
                         'run write()\nvar r = run later(7)\nreturn r.N\n')
    assert "a.flow:4: there is no file later.sub yet" in flows.run(pool).stderr
    assert flows.outline(pool)["result"] == 7


def test_an_mpi_job_is_an_activity(head, grid, probe):
    shutil.copy(probe, head.work)
    head.write("a.flow", """activity solve(ranks, site) requires TARGET.Site == site {
    universe = parallel
    executable = probe
    mpi_ranks = $(ranks)
    output = $(site).out
}
par {
    run solve(4, "south")
    run solve(3, "north")
}
""")
    flows.run(head)
    assert (head.read("north.out"), head.read("south.out")) == ("ok 3\n", "ok 4\n")
    for job in head.history("-constraint", "JobUniverse == 11"):
        assert all(host[:5] == job["Out"][:5] for host in job["AllRemoteHosts"].split(","))


# DAGs

def write_dags(pool, flow):
    pool.script("step.sh", workflows.STEP)
    pool.write("n.sub", "part = none\nexecutable = step.sh\narguments = $(part)-$(JOB)\nqueue\n")
    pool.write("inner.dag", "JOB b n.sub\nNODE_STATUS_FILE status\n")
    pool.write("outer.dag", "JOB a n.sub\nSUBDAG EXTERNAL s inner.dag\nPARENT a CHILD s\n")
    pool.write("a.flow", 'activity both(part) from "outer.dag"\n' + flow)


def test_one_dag_runs_at_once_with_several_arguments(pool):
    write_dags(pool.start(NUM_CPUS=2), 'parfor part in {"x", "y/z"} { run both(part) }')
    workflows.block(pool, "x-b", "y/z-b")
    flow = flows.submit(pool)
    wait_for_start(pool, "x-b", "y/z-b")
    workflows.unblock(pool, "x-b", "y/z-b")
    pool.wait(flow)
    assert pool.history(flow)[0]["ExitCode"] == 0
    assert len(list(pool.work.glob("*er.dag.*.dagman.out"))) == 4
    assert (pool.work / "inner.dag.part=x.nodes.log").exists()
    assert (pool.work / "status.part=x").exists()


def test_a_failed_dag_resumes_when_it_is_retried_and_when_the_flow_does(pool):
    write_dags(pool, 'run both("x")\nrun both("y") retry 1')
    workflows.fail(pool, "y-b", 1, 1, 0, 1, 0)
    flows.run(pool, status=1)
    assert ledger(pool) == ["x-a", "x-b", "y-a", "y-b", "y-b"]
    assert workflows.done_in(pool, "outer.dag.part=y.rescue002") == {"a"}
    flows.run(pool)
    assert ledger(pool)[5:] == ["y-b"]


def test_a_node_of_a_dag_that_has_ended_runs_again_with_its_arguments(pool):
    write_dags(pool, 'run both("x")')
    flows.run(pool)
    pool.run("xdag", "-wait", "-retry", "a", 2)
    assert ledger(pool) == ["x-a", "x-b"] * 2
    assert not (pool.work / "outer.dag.dagman.out").exists()


def test_force_starts_a_dag_afresh_but_not_its_retry(pool):
    write_dags(pool, 'run both("x") retry 1')
    workflows.fail(pool, "x-b", 1, 1, 1)
    flows.run(pool, status=1)
    flows.run(pool, "-force")
    assert ledger(pool) == ["x-a", "x-b", "x-b"] * 2


def test_what_a_dag_requires_holds_for_all_of_its_jobs(head, hosts):
    write_dags(head, 'run both("x") requires Machine == "elm"')
    flows.run(head)
    jobs = head.history("-constraint", "JobUniverse == 5")
    assert [job["LastRemoteHost"].split("@")[1] for job in jobs] == ["elm", "elm"]


# Replicas

def test_the_first_good_replica_alone_returns_anything(head, hosts):
    flow = start_race(head)
    wait_for_start(head, *HOSTS)
    let_go(head, 3, "ash")
    wait_until(lambda: head.history("-constraint", "ExitCode == 3"), "one to fail")
    assert not (head.work / "err").exists()
    let_go(head, 0, "oak")
    assert result(head, flow) == "oak"
    assert_only_files_of(head, "oak")
    assert sorted(ledger(head)) == HOSTS
    wait_until(lambda: not any(b"runner" in line for line in hosts["elm"].processes().values()))


@pytest.mark.parametrize("victim", [None, *sandboxes.VICTIMS[::2]])
def test_of_replicas_that_end_at_once_one_wins_whatever_is_killed(head, hosts, victim):
    for name in HOSTS:
        head.write(f"{name}.ballast", "20M")
    flow = start_race(head)
    wait_for_start(head, *HOSTS)
    let_go(head, 0, *HOSTS)
    if victim:
        wait_until(lambda: sandboxes.hidden_files(head.work) or (head.work / "result").exists())
        sandboxes.kill(head, victim)
    assert_only_files_of(head, result(head, flow))


def test_another_replica_wins_if_the_first_is_lost_while_it_delivers(head, hosts):
    flow = start_race(head)
    wait_for_start(head, *HOSTS)
    head.write("ash.ballast", "2G")
    let_go(head, 0, "ash")
    wait_until(lambda: sandboxes.hidden_files(head.work), "its delivery to begin")
    hosts["ash"].signal_all(signal.SIGKILL)
    let_go(head, 0, "elm")
    assert result(head, flow) == "elm"
    assert_only_files_of(head, "elm")


def test_a_host_that_has_gone_silent_does_not_delay_the_activity(head, hosts):
    flow = start_race(head)
    wait_for_start(head, *HOSTS)
    relay = hosts["ash"].daemons()["relay"]
    os.kill(relay, signal.SIGSTOP)
    let_go(head, 0, "elm")
    try:
        assert result(head, flow) == "elm"
    finally:
        os.kill(relay, signal.SIGCONT)
    wait_until(lambda: not any(b"runner" in line for line in hosts["ash"].processes().values()))


def test_if_all_replicas_fail_the_streams_of_one_return(head, hosts):
    flow = start_race(head)
    wait_for_start(head, *HOSTS)
    let_go(head, 3, *HOSTS)
    assert result(head, flow) == 3
    assert head.read("err") == head.read("out") and head.read("err").strip() in HOSTS
    assert not (head.work / "result").exists()


def test_a_replica_that_lacks_an_output_is_not_a_good_one(head, hosts):
    flow = start_race(head, commands="transfer_output_files = result, only.oak")
    wait_for_start(head, *HOSTS)
    let_go(head, 0, "ash")
    wait_until(lambda: head.queue("-constraint", f"JobStatus == {HELD}"), "it to be held")
    assert not (head.work / "result").exists()
    let_go(head, 0, "oak")
    assert result(head, flow) == "oak"
    assert_only_files_of(head, "oak")


@pytest.mark.parametrize("command, is_refused", [
    ("on_exit_hold = Quality < 2", True),
    ("on_exit_remove = NumJobStarts > 1", True),
    ("on_exit_hold = ExitBySignal || ExitCode != 0", False),
    ("max_retries = 2", False),
    ("retry_until = Quality > 2\nsuccess_exit_code = 4", False),
])
def test_no_policy_may_turn_down_a_replica_whose_files_have_returned(pool, command, is_refused):
    pool.write("a.flow", f"activity a() replicas 2 {{\nshell = true\n{command}\n}}\nrun a()\n")
    said = pool.run("xdag", "-check", "a.flow", status=int(is_refused)).stderr
    assert ("a.flow:3: a replica that exits well" in said) == is_refused


def test_on_one_machine_replicas_run_in_turn(pool):
    pool.start(NUM_CPUS=4).script("turn.sh", f"""cd {pool.work}; mkdir alone || exit 9
echo $$ >> ledger; sleep 0.1; rmdir alone; [ "$(wc -l < ledger)" = 2 ]""")
    pool.write("a.flow", "activity a() replicas 3 {\nexecutable = turn.sh\n}\nrun a()\n")
    flows.run(pool)
    jobs = sorted(pool.history(2), key=lambda job: job["ProcId"])
    assert [job.get("ExitCode") for job in jobs] == [1, 0, None]


# Catalogues

CATALOGUE = """catalogue sorting {
    on Machine == "ash" && NoSuchAttribute {
        executable = /bin/false
    }
    on Machine == "elm" || Machine == "ash" {
        shell = xjob set By quick Host $$(Machine) N $(n)
        request_cpus = 2
        notification = Always
    }
    otherwise from "slow.sub"
}
activity sort(n) kind sorting
"""


def write_catalogue(pool, flow):
    pool.write("slow.sub", "shell = xjob set By slow Host $$(Machine) N $(n)\n"
                           "notification = Always\nqueue\n")
    pool.write("a.flow", CATALOGUE + flow)


@pytest.mark.parametrize("replicas", [1, 2])
def test_each_call_runs_the_entry_of_the_machine_that_it_gets(head, hosts, replicas):
    write_catalogue(head, f"""shared all = {{}}
parfor n in 0 .. 29 {{
    var host = {{"ash", "elm", "oak"}}[n % 3]
    var r = run sort(n) replicas {replicas} requires n > 2 || Machine == host
    all += {{r}}
}}
return all""")
    results = flows.result_of(head)
    assert sorted(each["N"] for each in results) == list(range(30))
    assert {(each["By"], each["Host"]) for each in results} == {
        ("quick", "ash"), ("quick", "elm"), ("slow", "oak")}
    started = [job for job in head.history() if job["NumJobStarts"] and "FlowEntry" in job]
    assert len({(job["ClusterId"], job["ProcId"] // 3) for job in started}) == len(started)


def test_removed_rivals_are_no_failures_and_earn_no_mail(pool):
    mailer = pool.script("mail.sh", f'cat > /dev/null; echo "$2" >> {pool.work}/subjects')
    write_catalogue(pool.start(MAIL=mailer), "run sort(1) replicas 2")
    flows.run(pool)
    assert len(pool.history(2)) == 6
    assert "2." not in pool.run("xhistory", "-failures").stdout
    wait_until((pool.work / "subjects").exists, "a mail")
    pool.stop()
    assert pool.read("subjects") == "[xpool] Job 2.2 has ended\n"


def test_the_queue_does_not_take_an_entry_without_machines_for_a_stuck_flow(pool):
    pool.start(NUM_CPUS=1).wait_for_status(pool.submit_gated(), RUNNING)
    write_catalogue(pool, "run sort(1)")
    flows.submit(pool)
    wait_until(lambda: "some replica or entry has no machine" in pool.run("xqueue").stdout)
    assert "another job of its cluster may do" in pool.run("xqueue", "-why", "3.0").stdout


def test_an_entry_may_be_an_mpi_job(head, hosts, probe):
    shutil.copy(probe, head.work)
    head.write("a.flow", """catalogue solving {
    on Machine == "oak" {
        shell = echo alone
        output = $(host).out
    }
    otherwise {
        universe = parallel
        executable = probe
        mpi_ranks = 2
        output = $(host).out
    }
}
activity solve(host) requires Machine == host kind solving
run solve("oak")
run solve("ash")
""")
    flows.run(head)
    assert (head.read("oak.out"), head.read("ash.out")) == ("alone\n", "ok 2\n")
