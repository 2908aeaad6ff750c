"""xdag -plan keeps no ready node from a free slot for nothing. Estimates are long, so that a
needless wait outlasts the test."""

import pytest

from harness import RUNNING, wait_until
from workflows import block, job_of, ledger, submit, unblock, wait_for_start, write


@pytest.mark.parametrize("depth", [1, 2])
def test_a_sub_dag_does_not_give_way_to_the_nodes_that_wait_for_it(pool, depth):
    pool.start(NUM_CPUS=1)
    write(pool, "n0", "ESTIMATE n0 1h", name="0.dag")
    for level in range(1, depth + 1):
        write(pool, f"n{level}", f"SUBDAG EXTERNAL sub {level - 1}.dag\nESTIMATE sub 1m\n"
              f"ESTIMATE n{level} 1h\nPARENT sub CHILD n{level}", name=f"{level}.dag")
    pool.wait(submit(pool, "-plan", name=f"{depth}.dag"))
    assert ledger(pool) == [f"n{level}" for level in range(depth + 1)]


def test_small_nodes_fill_a_host_although_a_large_one_follows(pool):
    pool.start(NUM_CPUS=4, MEMORY=4096)
    write(pool, "a b c d large", "PARENT a b c d CHILD large\nESTIMATE ALL_NODES 1h\n"
          'ESTIMATE large 10h\nVARS large request_cpus="4"')
    block(pool, *"abcd")
    cluster = submit(pool, "-plan")
    wait_for_start(pool, *"abcd")
    unblock(pool, *"abcd")
    pool.wait(cluster)


def test_no_node_is_planned_on_the_slot_that_a_service_holds(head, add_host):
    add_host("slow", Speed=1, STARTD_ATTRS="Speed")
    add_host("fast", Speed=10, STARTD_ATTRS="Speed")
    write(head, "late b", "SERVICE server n.sub\nPARENT late CHILD b\nESTIMATE late 0.1\n"
          'ESTIMATE b 1h\nVARS late APPEND requirements="Speed < 5"\n'
          'VARS server APPEND requirements="Speed > 5"')
    block(head, "late", "server")
    cluster = submit(head, "-plan")
    job_of(head, "server", RUNNING)
    wait_until(lambda: any(node["name"] == "b" and node.get("machine") == "slow"
                           for node in head.json("xdag", "-status")["nodes"]), "b to be moved")
    unblock(head, "late")
    head.wait(cluster)


def test_workflows_beyond_the_limit_run_without_a_plan(pool):
    pool.start(NUM_CPUS=1)
    write(pool, "a", "".join(f"SUBDAG EXTERNAL s{n} {n}.dag\n" for n in range(100)))
    for number in range(100):
        pool.write(f"{number}.dag", "JOB n n.sub\n")
    block(pool, "a", "n")
    submit(pool, "-plan")

    def unplanned():
        return [path for path in pool.work.glob("*.dagman.out")
                if "runs without a plan" in path.read_text()]

    last, = wait_until(unplanned)
    status = pool.run("xdag", "-status", last.name.removesuffix(".dagman.out")).stdout
    assert "too many of its owner's workflows" in status
    pool.run("xrm", "-all")
