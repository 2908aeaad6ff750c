"""xdag -plan. Nodes end when the test lets them, so their estimates are long, unless a node is
meant to be late."""

import os
import signal
import time
from collections import Counter

import pytest

from harness import HELD, IDLE, RUNNING, wait_until
from workflows import (DIAMOND, block, fail, job_of, ledger, run, states, submit, unblock,
                       wait_for_start, write)

CHAIN = "PARENT a CHILD b\nPARENT b CHILD c\n"


@pytest.fixture
def add(add_host):
    return lambda name, speed, **settings: add_host(name, Speed=speed, STARTD_ATTRS="Speed",
                                                    **settings)


@pytest.fixture
def hosts(head, add):
    """The slow one comes first, and is what the nodes' Rank would choose."""
    return {"slow": add("slow", 1), "fast": add("fast", 10)}


def write_flow(pool, nodes, lines="", seconds=3600, extra="", **options):
    write(pool, nodes, f"ESTIMATE ALL_NODES {seconds}\n{lines}", extra=f"rank = -Speed\n{extra}",
          **options)


def places(pool):
    return {ad["DAGNodeName"]: ad["LastRemoteHost"].split("@")[-1]
            for ad in reversed(pool.history()) if "DAGNodeName" in ad and "LastRemoteHost" in ad}


def plan(pool, *which):
    status = pool.json("xdag", "-status", *which)
    return status.get("round") and {node["name"]: node for node in status["nodes"]}


def planned_on(pool, *which):
    nodes = wait_until(lambda: plan(pool, *which), "a plan")
    return {name: node.get("machine") for name, node in nodes.items()}


def test_nodes_run_where_the_plan_says_and_their_ads_are_their_own(head, hosts):
    write_flow(head, "a b c", CHAIN)
    run(head)
    unplanned = {ad["DAGNodeName"]: ad for ad in head.history() if "DAGNodeName" in ad}
    assert set(places(head).values()) == {"slow"}
    run(head, "-plan")
    assert set(places(head).values()) == {"fast"}
    for ad in head.history("-constraint", "PlannedMachine isnt undefined"):
        assert ad["PlannedMachine"] == "fast"
        assert ad["Requirements"] == unplanned.pop(ad["DAGNodeName"])["Requirements"]
    assert not unplanned
    assert "Round 1: 3 node(s) are planned on 1 machine(s)" in head.read("flow.dag.dagman.out")


def test_a_plan_keeps_to_requirements(head, hosts):
    write_flow(head, "a b c", CHAIN + 'VARS b APPEND requirements="Speed < 5"')
    run(head, "-plan")
    assert places(head) == {"a": "fast", "b": "slow", "c": "fast"}
    assert "has not got its planned machine" not in head.read("flow.dag.dagman.out")


def test_requirements_that_change_after_the_plan_still_hold(head, hosts):
    write_flow(head, "a", "JOB b late.sub\nPARENT a CHILD b\nSCRIPT PRE b /bin/cp new.sub late.sub")
    head.write("late.sub", head.read("n.sub"))
    head.write("new.sub", "requirements = Speed < 5\n" + head.read("n.sub"))
    run(head, "-plan", "-fixed")
    assert places(head) == {"a": "fast", "b": "slow"}


def test_a_node_that_no_machine_can_run_is_named_and_waits_for_one(head, hosts, add):
    write_flow(head, "a b c", CHAIN + 'VARS b APPEND requirements="Speed > 50"')
    cluster = submit(head, "-plan")
    job_of(head, "b", IDLE)
    assert "no machine can run the node b" in head.run("xdag", "-status").stdout
    add("rocket", 100)
    head.wait(cluster)
    assert places(head)["b"] == "rocket"


def test_status_tells_the_predicted_end(head, hosts):
    write_flow(head, "a b c", CHAIN)
    block(head, "a")
    submit(head, "-plan")
    wait_for_start(head, "a")
    status = head.json("xdag", "-status")
    assert status["predicted_end"] - time.time() == pytest.approx(3 * 360, abs=130)
    assert status["nodes"][2]["finish"] == pytest.approx(status["predicted_end"], abs=1)
    assert "Predicted end: " in head.run("xdag", "-status").stdout
    unblock(head, "a")


@pytest.mark.parametrize("options", [(), ("-fixed",)])
def test_no_node_waits_for_a_machine_that_has_left(head, hosts, options):
    write_flow(head, "a b c d e")
    block(head, *"abcde")
    cluster = submit(head, "-plan", *options)
    assert set(planned_on(head).values()) == {"fast"}
    wait_until(lambda: ledger(head))
    hosts["fast"].stop()
    unblock(head, *"abcde")
    head.wait(cluster)
    assert places(head) == dict.fromkeys("abcde", "slow")


def test_no_node_waits_for_a_machine_that_fell_silent_before_its_turn(head, hosts):
    write_flow(head, "a b c", CHAIN + 'VARS a APPEND requirements="Speed < 5"')
    block(head, "a")
    cluster = submit(head, "-plan")
    assert planned_on(head) == {"a": "slow", "b": "fast", "c": "fast"}
    hosts["fast"].signal_all(signal.SIGSTOP)
    try:
        unblock(head, "a")
        head.wait(cluster)
    finally:
        hosts["fast"].signal_all(signal.SIGCONT)
    assert set(places(head).values()) == {"slow"}


@pytest.mark.parametrize("options", [(), ("-fixed",)])
def test_a_machine_that_grants_no_claim_is_waited_for_once(head, hosts, options):
    write_flow(head, "a b c d", CHAIN + "PARENT c CHILD d")
    hosts["fast"].signal_all(signal.SIGSTOP)
    try:
        run(head, "-plan", *options)
    finally:
        hosts["fast"].signal_all(signal.SIGCONT)
    assert head.read("flow.dag.dagman.out").count("has not got its planned machine") == 1


def test_a_machine_that_other_work_holds_is_planned_around(head, hosts):
    other = head.submit_gated(extra="requirements = Speed > 5")
    head.wait_for_status(other, RUNNING)
    wait_until(lambda: head.json("xstatus", "-constraint", 'State == "Claimed"'))
    write_flow(head, "a b c", CHAIN)
    run(head, "-plan")
    assert set(places(head).values()) == {"slow"}
    assert "has not got its planned machine" not in head.read("flow.dag.dagman.out")
    head.open_gate()


def test_a_planned_workflow_gets_its_fair_share_and_no_more(pool):
    def running():
        return Counter(ad["AcctGroupUser"] for ad in pool.queue(
            "-constraint", f"JobStatus == {RUNNING} && JobUniverse == 5"))

    pool.start(NUM_CPUS=4, MEMORY=4096)
    pool.script("wait.sh", 'until [ -e "end.$1" ] || [ -e gate ]; do sleep 0.05; done')
    sweep = "executable = wait.sh\narguments = $(Process)\naccounting_group_user = bob\nqueue "
    first = pool.submit(sweep + "3")
    pool.wait_for_status(first, RUNNING, 3)
    nodes = [f"n{number}" for number in range(12)]
    write_flow(pool, " ".join(nodes), extra="accounting_group_user = ann")
    block(pool, *nodes)
    submit(pool, "-plan")
    wait_until(lambda: running() == {"ann": 1, "bob": 3})
    pool.submit(sweep.replace("$(Process)", "never") + "10")
    wait_until(lambda: pool.json("xstatus", "-constraint", 'Activity == "Retiring"'), "a recall")
    for process in range(3):
        pool.write(f"end.{process}", "")
        pool.wait(f"{first}.{process}")
    wait_until(lambda: running() == {"ann": 2, "bob": 2})
    pool.run("xrm", "-all")


def test_rounds_move_nodes_off_a_machine_that_lags_and_a_fixed_plan_does_not(head, add):
    add("one", 1)
    add("two", 1)
    nodes = [f"n{number}" for number in range(8)]
    write_flow(head, " ".join(nodes), seconds=0.5,
               extra="arguments = $(JOB)@$$(Machine)\nerror = /dev/null")
    head.script("step.sh", 'echo "$1" >> ledger; sleep 0.4\n'
                           'while [ -e "${1#*@}.wait" ]; do sleep 0.02; done')
    block(head, "one")
    cluster = submit(head, "-plan")
    wait_until(lambda: Counter(states(head).values())["done"] == 7, "the rest to run on two")
    unblock(head, "one")
    head.wait(cluster)
    assert Counter(places(head).values()) == {"one": 1, "two": 7}
    assert "planned anew" in head.read("flow.dag.dagman.out")

    block(head, "one")
    cluster = submit(head, "-plan", "-fixed")
    first = planned_on(head)
    wait_until(lambda: all(state == "done" for node, state in states(head).items()
                           if first[node] == "two"))
    rounds = head.json("xdag", "-status")["round"]
    wait_until(lambda: head.json("xdag", "-status")["round"] > rounds, "one more round")
    unblock(head, "one")
    head.wait(cluster)
    assert places(head) == first and "one" in first.values()


def test_a_later_workflow_fills_a_gap_and_leaves_the_earlier_plan_alone(head, add):
    add("one", 1)
    add("two", 1)
    write_flow(head, "a b c", "PARENT a CHILD b c")
    write_flow(head, "short long", "ESTIMATE short 1000\nESTIMATE long 5000", name="later.dag")
    block(head, "a", "b", "c")
    first = submit(head, "-plan")
    wait_for_start(head, "a")
    before = plan(head, first)
    later = submit(head, "-plan", name="later.dag")
    wait_until(lambda: states(head, later)["short"] == "done")
    wait_until(lambda: head.json("xdag", "-status", later)["round"] > 1, "its time to be weighed")
    assert states(head, later)["long"] == "ready"
    assert plan(head, later)["long"]["start"] >= before["b"]["finish"] - 200
    unblock(head, "a")
    wait_for_start(head, "b", "c")
    assert "long" not in ledger(head)
    unblock(head, "b", "c")
    head.wait(first, later)


def test_a_child_finds_its_parents_output_on_its_machine(head, add):
    for name in ("one", "two"):
        add(name, 1, FILESYSTEM_DOMAIN=name)
    head.write("a.sub", "executable = /bin/sh\ntransfer_executable = false\n"
               "arguments = \"-c 'head -c 4000000 /dev/urandom > big'\"\n"
               "transfer_output_files = big\nqueue\n")
    head.write("b.sub", "executable = /usr/bin/cksum\ntransfer_executable = false\n"
               "arguments = big\ntransfer_input_files = big\noutput = sum\nqueue\n")
    head.write("flow.dag", "JOB a a.sub\nJOB b b.sub\nPARENT a CHILD b\n"
                           "ESTIMATE ALL_NODES 1 OUTPUT 4M\n")
    run(head, "-plan")
    assert head.read("sum") == head.run("cksum", "big").stdout
    assert head.history("-constraint", 'DAGNodeName == "b"')[0]["BytesRecvd"] == 0


def test_a_node_has_its_slot_while_its_files_travel(head, add_host):
    add_host("far", FILESYSTEM_DOMAIN="far", LinkBandwidth=1000, STARTD_ATTRS="LinkBandwidth")
    head.write("raw", bytes(2_000_000))
    head.write("n.sub", "executable = /bin/sleep\ntransfer_executable = false\narguments = 1000\n"
               "transfer_input_files = raw\ntransfer_output_files = made\nqueue\n")
    head.write("flow.dag", "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\n"
                           "ESTIMATE ALL_NODES 500 OUTPUT 4000000\n")
    submit(head, "-plan")
    nodes = wait_until(lambda: plan(head), "a plan")
    lengths = [nodes[name]["finish"] - nodes[name]["start"] for name in "ab"]
    assert lengths == pytest.approx([1000 + 500 + 4000, 1000 + 500], abs=130)


def test_costs_come_from_an_earlier_run(pool):
    write(pool, "a b c d", DIAMOND)
    run(pool, "-plan")
    assert "their times are guesses" in pool.read("flow.dag.dagman.out")
    (pool.work / "flow.dag.dagman.out").unlink()
    run(pool, "-plan")
    assert "Round 1: 4 node(s)" in pool.read("flow.dag.dagman.out")
    assert "guesses" not in pool.read("flow.dag.dagman.out")


def test_all_kinds_of_node_run_under_a_plan(pool):
    write(pool, "inner", name="inner.dag")
    write(pool, "a b c", "JOB nothing n.sub NOOP\nJOB many many.sub\nJOB here here.sub\n"
          "SUBDAG EXTERNAL sub inner.dag\nFINAL last n.sub\nRETRY b 1\n"
          "SCRIPT PRE c /bin/true\nSCRIPT POST a /bin/true\nCATEGORY ALL_NODES all\nMAXJOBS all 2\n"
          "PARENT a b CHILD nothing many\nPARENT nothing many CHILD here sub c")
    pool.write("many.sub", pool.read("n.sub").replace("queue", "queue 3"))
    pool.write("here.sub", "universe = local\n" + pool.read("n.sub"))
    fail(pool, "b", 1)
    run(pool, "-plan")
    assert Counter(ledger(pool)) == dict(a=1, b=2, c=1, many=3, here=1, inner=1, last=1)
    assert "Round 1" in pool.read("inner.dag.dagman.out")
    assert "without a plan" not in pool.read("flow.dag.dagman.out")


def test_a_plan_is_made_anew_after_a_crash_a_hold_and_a_rerun(head, hosts):
    write_flow(head, "a b c", CHAIN)
    block(head, "a", "b")
    cluster = submit(head, "-plan")
    wait_for_start(head, "a")
    os.kill(head.daemons()["schedd"], signal.SIGKILL)
    unblock(head, "a")
    wait_for_start(head, "b")
    head.run("xdag", "-retry", "a")
    wait_until(lambda: ledger(head).count("b") == 2)
    head.run("xhold", cluster)
    job_of(head, "b", HELD)
    assert "Predicted end: not known" in head.run("xdag", "-status").stdout
    unblock(head, "b")
    head.run("xrelease", cluster)
    head.wait(cluster)
    assert ledger(head) == list("ababbc") and places(head)["c"] == "fast"


def test_fixed_needs_a_plan_and_a_plan_has_a_limit(pool):
    write(pool, "a", "".join(f"JOB {number} n.sub\n" for number in range(100000)))
    assert "only with -plan" in pool.run("xdag", "-fixed", "flow.dag", status=2).stderr
    assert "too many nodes for -plan" in pool.run("xdag", "-plan", "flow.dag", status=1).stderr
