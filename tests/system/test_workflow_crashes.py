"""A workflow goes on by itself, whatever is killed."""

import os
import random
import signal
from collections import Counter

import pytest

from harness import HELD, is_alive, wait_until
from workflows import block, kill_schedd, ledger, submit, unblock, wait_for_start, write

NODES = 1000

# It fails unless its parents have succeeded. Every fiftieth waits, so that the test keeps up.
CHECKED_STEP = """
name=$1
shift
for parent; do [ -e "made/$parent" ] || { echo "$name before $parent" >> faults; exit 1; }; done
echo "$name" >> ledger
[ $((name % 50)) != 0 ] || until [ -e "gate.$name" ]; do sleep 0.01; done
touch "made/$name"
"""


def write_graph(pool, chance):
    lines = []
    for node in range(NODES):
        parents = " ".join(map(str, chance.sample(range(max(node - 30, 0), node), min(node, 2))))
        lines += [f"JOB {node} n.sub", f'VARS {node} parents="{parents}"']
        lines += [f"PARENT {parents} CHILD {node}"] * bool(parents)
        if node % 9 == 0:
            lines.append(f"SCRIPT {chance.choice(['PRE', 'POST'])} {node} /bin/sleep 0.01")
    pool.script("step.sh", CHECKED_STEP)
    pool.write("n.sub", "executable = step.sh\narguments = $(JOB) $(parents)\nqueue\n")
    pool.write("made/none", "")
    pool.write("flow.dag", "\n".join(lines))


def kill_pool(pool):
    """As a power cut does: nothing sees anything else die."""
    frozen = {}
    while (found := pool.signal_all(signal.SIGSTOP)).keys() - frozen.keys():
        frozen.update(found)
    pool.signal_all(signal.SIGKILL)
    wait_until(lambda: not pool.signal_all(signal.SIGKILL), "all processes to end")
    pool.start()


def test_a_thousand_nodes_survive_the_schedd_and_then_the_pool_being_killed(pool):
    seed = int(os.environ.get("XP_SEED", random.randrange(1 << 32)))
    print(f"XP_SEED={seed}")
    chance = random.Random(seed)
    write_graph(pool, chance)
    pool.start(NUM_CPUS=4)
    workflow = submit(pool)

    runs_when_recorded = {}
    for gate in range(0, NODES, 50):
        pool.write(f"gate.{gate}", "")
        point = min(gate + chance.randrange(40), NODES - 1)
        wait_until(lambda: len(set(ledger(pool))) > point, f"node {point}")
        recorded = pool.run("xhistory", "-af", "DAGNodeName").stdout.split()
        runs = Counter(ledger(pool))
        runs_when_recorded = {**{name: runs[name] for name in recorded}, **runs_when_recorded}
        if gate == NODES // 2:
            assert set(runs.values()) == {1}
        (kill_schedd if gate < NODES // 2 else kill_pool)(pool)
    pool.wait(workflow)

    whole, *jobs = pool.history()
    assert (whole["ExitCode"], whole["DAG_NodesDone"]) == (0, NODES)
    assert not (pool.work / "faults").exists()
    assert sorted(int(job["DAGNodeName"]) for job in jobs) == list(range(NODES))
    runs = Counter(ledger(pool))
    assert {name: runs[name] for name in runs_when_recorded} == runs_when_recorded
    ends = [event.job for event in pool.events("flow.dag.nodes.log") if event.code == 5]
    assert len(ends) == len(set(ends)) == NODES
    assert pool.read("flow.dag.dagman.out").count("completed successfully") == NODES


def steward_of(pool):
    return wait_until(lambda: [pid for pid, command in pool.processes().items()
                               if b"xpool-steward" in command], "a steward")[0]


@pytest.mark.parametrize("victim", ["schedd", "agent", "steward"])
def test_a_script_that_was_cut_short_runs_again_and_not_twice_at_once(pool, victim):
    pool.script("pre.sh", "echo $$ >> pids; exec ./step.sh pre")
    write(pool, "a", "SCRIPT PRE a pre.sh")
    block(pool, "pre")
    workflow = submit(pool)
    wait_for_start(pool, "pre")
    os.kill(steward_of(pool) if victim == "steward" else pool.daemons()[victim], signal.SIGKILL)
    wait_until(lambda: ledger(pool) == ["pre", "pre"], "the script to start again")
    wait_until(lambda: not is_alive(int(pool.read("pids").split()[0])), "the first to end")
    unblock(pool, "pre")
    pool.wait(workflow)
    assert ledger(pool) == ["pre", "pre", "a"] and pool.history(workflow)[0]["ExitCode"] == 0


def test_a_workflow_whose_steward_keeps_dying_is_held(pool):
    pool.script("fatal.sh", "[ -e mended ] || { kill -9 $PPID; sleep 1000; }")
    write(pool, "a", "SCRIPT PRE a fatal.sh")
    workflow = submit(pool)
    assert "keeps dying" in pool.wait_for_status(workflow, HELD)[0]["HoldReason"]
    pool.write("mended", "")
    pool.run("xrelease", workflow)
    pool.wait(workflow)
    assert ledger(pool) == ["a"]


def test_a_removal_goes_on_after_a_stop(pool):
    write(pool, "a", "FINAL tidy n.sub")
    block(pool, "a", "tidy")
    workflow = submit(pool)
    wait_for_start(pool, "a")
    pool.run("xrm", workflow)
    wait_for_start(pool, "tidy")
    pool.stop()
    unblock(pool, "tidy")
    pool.wait(workflow)
    assert ledger(pool) == ["a", "tidy", "tidy"] and (pool.work / "flow.dag.rescue001").exists()


@pytest.mark.parametrize("victim", ["launcher", "supervisor", None])
def test_a_script_that_ends_with_the_pool_does_not_fail_its_node(pool, victim):
    write(pool, "a", "SCRIPT PRE a step.sh pre")
    block(pool, "pre")
    workflow = submit(pool)
    wait_for_start(pool, "pre")
    if victim:
        os.kill(pool.daemons()[victim], signal.SIGKILL)
    else:
        pool.stop()
    if victim != "launcher":
        wait_until(lambda: not pool.processes(), "all of the pool's processes to end")
        pool.start()
    wait_until(lambda: ledger(pool) == ["pre", "pre"], "the script to start again")
    unblock(pool, "pre")
    pool.wait(workflow)
    assert pool.history(workflow)[0]["ExitCode"] == 0
