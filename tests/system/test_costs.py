"""A workflow is planned by its estimates, its history and the pool as it is."""

import pytest

import workflows
from harness import LOOPBACK, wait_until

NAP = """
sleep "$2"
head -c "${3:-0}" /dev/zero > "$1.out"
"""
NODE = """
executable = nap.sh
arguments = $(JOB) $(nap:0) $(bytes:0)
transfer_input_files = $(takes:)
should_transfer_files = $(should:IF_NEEDED)
queue
"""


def write(pool, nodes, lines="", name="flow.dag"):
    pool.script("nap.sh", NAP)
    pool.write("n.sub", NODE)
    pool.write(name, "".join(f"JOB {node} n.sub\n" for node in nodes.split()) + lines + "\n")


def plan(pool, *options, name="flow.dag"):
    return {task["name"]: task for task in pool.json("xplan", *options, name)["tasks"]}


def length(task):
    return task["finish"] - task["start"]


def sources(pool, **which):
    return {name: task["cost_from"] for name, task in plan(pool, **which).items()}


def ran_for(pool, node):
    """The seconds of its successes, the latest first."""
    return [job["RunSeconds"] for job in pool.history()
            if job.get("DAGNodeName") == node and job["ExitCode"] == 0]


@pytest.mark.parametrize("line, complaint", [
    ("ESTIMATE", "ESTIMATE needs a node's name"),
    ("ESTIMATE a", "ESTIMATE needs a time after the node's name"),
    ("ESTIMATE b 5", "no node"),
    ("ESTIMATE s 5", "ESTIMATE takes no splice"),
    ("ESTIMATE a -5", "needs a time such as 90, 1.5s, 20m or 2h, not '-5'"),
    ("ESTIMATE a 1h30m", "not '1h30m'"),
    ("ESTIMATE a 1.2.3", "not '1.2.3'"),
    ("ESTIMATE a nan", "not 'nan'"),
    ("ESTIMATE a 1e9", "not '1e9'"),
    ("ESTIMATE a " + "9" * 400, "at most 10000 days"),
    ("ESTIMATE a 5 500M", "ESTIMATE does not take '500M'"),
    ("ESTIMATE a 5 OUTPUT", "OUTPUT needs a size"),
    ("ESTIMATE a 5 OUTPUT -1G", "OUTPUT needs a size such as 500M or 2G, not '-1G'"),
    ("ESTIMATE a 5 OUTPUT 1G # or so", "a comment must have a line of its own"),
], ids=lambda text: text[:30])
def test_a_wrong_estimate_is_named(pool, line, complaint):
    pool.write("part.dag", "JOB x n.sub\n")
    write(pool, "a", f"SPLICE s part.dag\n{line}")
    said = pool.run("xdag", "-check", "flow.dag", status=1).stderr
    assert "flow.dag:3: " in said and complaint in said


def test_estimates_are_planned_and_change_no_run(pool):
    write(pool, "a b", "PARENT a CHILD b\nESTIMATE ALL_NODES 2m\nESTIMATE b 1h OUTPUT 1G")
    workflows.run(pool)
    assert {name: length(task) for name, task in plan(pool).items()} == {"a": 120, "b": 3600}


def test_costs_come_from_the_node_then_from_its_kin(pool):
    write(pool.start(), "a b", 'VARS a nap="0.2"')
    assert sources(pool) == {"a": "guess", "b": "guess"}
    workflows.run(pool)
    write(pool, "new b a", 'VARS a nap="0.2"\nJOB strange other.sub')
    pool.write("other.sub", "executable = /bin/true\nqueue\n")
    assert sources(pool) == {"a": "history", "b": "history", "new": "kin", "strange": "guess"}
    assert length(plan(pool)["a"]) == pytest.approx(ran_for(pool, "a")[0])
    write(pool, "a", name="second.dag")
    assert sources(pool, name="second.dag") == {"a": "kin"}


def test_a_node_costs_the_median_of_its_last_three_successes(pool):
    write(pool, "a", "")
    for nap in (0.3, 0, 0.1, 0.05):
        pool.script("nap.sh", f"sleep {nap}")
        workflows.run(pool)
    pool.script("nap.sh", "exit 1")
    workflows.run(pool, status=1)
    assert length(plan(pool)["a"]) == pytest.approx(sorted(ran_for(pool, "a")[:3])[1])


def test_a_sub_dag_has_a_history_too(pool):
    write(pool, "x", name="inner.dag")
    write(pool, "a", "SUBDAG EXTERNAL sub inner.dag\nPARENT sub CHILD a")
    workflows.run(pool)
    task = plan(pool)["sub"]
    assert task["cost_from"] == "history" and "(unsteered)" in task["machine"]


def test_planning_makes_no_file_and_runs_no_command(pool):
    write(pool.start(), "a", "JOB b piped.sub\nJOB c later.sub\nPARENT a CHILD b c\n"
          'VARS a log="a.log" output="a.txt"')
    pool.write("piped.sub", "executable = nap.sh\nqueue x from touch ran |\n")
    before = sorted(pool.work.iterdir())
    assert set(plan(pool)) == {"a", "b", "c"}
    assert sorted(pool.work.iterdir()) == before and pool.queue() == []


def test_hosts_count_by_their_speed_policy_and_requirements(head, add_host):
    add_host("slow")
    add_host("fast", Speed=8, STARTD_ATTRS="Speed")
    add_host("closed", Speed=99, STARTD_ATTRS="Speed", START='TARGET.Owner == "nobody at all"')
    write(head, "a b", 'PARENT a CHILD b\nESTIMATE ALL_NODES 80\n'
          'VARS b requirements="Machine == \\"slow\\""')
    wait_until(lambda: {"slow", "fast", "closed"} <= set(head.machines()), "the hosts")
    tasks = plan(head)
    assert "fast" in tasks["a"]["machine"] and length(tasks["a"]) == 10
    assert "slow" in tasks["b"]["machine"]
    assert sorted(host["name"] for host in head.json("xplan", "flow.dag")["machines"]) == [
        "fast", "slow"]


def test_a_node_that_matches_nothing_is_named(pool):
    write(pool.start(), "greedy", 'VARS greedy request_cpus="100000"')
    assert "greedy" in pool.run("xplan", "flow.dag", status=1).stderr


def test_the_history_shows_which_host_is_slow(pool, add_host):
    pool.start(NETWORK_INTERFACE=LOOPBACK, NUM_CPUS=1, MACHINE_NAME="chief", Speed=1,
               STARTD_ATTRS="Speed")
    add_host("laggard", Speed=1, STARTD_ATTRS="Speed")
    pool.script("work.sh", 'grep -q laggard "$_CONDOR_MACHINE_AD" && sleep 2; sleep 0.1')
    for host in ("chief", "laggard"):
        pool.submit(f'executable = work.sh\nrequirements = Machine == "{host}"\nqueue')
    pool.wait(1, 2)
    seconds = {job["LastRemoteHost"].split("@")[1]: job["RunSeconds"] for job in pool.history()}
    write(pool, "a b")
    speeds = {host["name"]: host["speed"] for host in pool.json("xplan", "flow.dag")["machines"]}
    assert speeds["chief"] == 1
    assert speeds["laggard"] == pytest.approx(seconds["chief"] / seconds["laggard"], rel=0.5)


def test_files_that_were_passed_before_cost_time_between_hosts(pool):
    write(pool, "a b c", 'PARENT a CHILD b c\nVARS ALL_NODES should="YES"\nVARS a bytes="50000"\n'
          'VARS b takes="a.out"\nVARS c takes="a.out"\nESTIMATE ALL_NODES 100')
    pool.write("two.json", '{"machines": [{"name": "x"}, {"name": "y"}], "bandwidth": 1000}')
    workflows.run(pool)
    for _ in ("on the disk", "in the history"):
        ends = sorted(task["finish"] for task in plan(pool, "-machines", "two.json").values())
        assert ends == pytest.approx([100, 200, 250], abs=1)
        (pool.work / "a.out").unlink(missing_ok=True)
