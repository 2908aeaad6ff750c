"""xplan with WfFormat instances and workflows, and on the machines of a pool."""

import json

import pytest

import workflows
from harness import SOURCE_DIR, table
from plan_validator import graph_of, validate

READS = SOURCE_DIR / "share/examples/planning/reads.json"
READS_GRAPH = graph_of(
    {"split": 40, "align_1": 400, "align_2": 300, "align_3": 200, "merge": 90},
    *(("split", f"align_{part}", size) for part, size in [(1, 2e9), (2, 1.5e9), (3, 1e9)]),
    *((f"align_{part}", "merge", size) for part, size in [(1, 500e6), (2, 375e6), (3, 250e6)]),
    bandwidth=100e6)
DIAMOND_EDGES = ["ab", "ac", "bd", "cd"]


def planned(pool, graph, *words):
    """A valid plan, and what was said of it."""
    done = pool.run("xplan", "-json", *words)
    return validate(json.loads(done.stdout), graph), done.stderr


def machines_of(plan):
    return {task["name"]: task["machine"] for task in plan["tasks"]}


# WfFormat

def test_an_instance_is_planned_on_its_own_machines(pool):
    plan, said = planned(pool, READS_GRAPH, READS)
    assert set(machines_of(plan).values()) == {"node1", "node2"}
    assert said == "" and not pool.dir.exists()


def test_an_instance_is_planned_on_other_machines_and_links(pool):
    plan, _ = planned(pool, {**READS_GRAPH, "bandwidth": 1e9}, READS, "-machines", 3,
                      "-bandwidth", "1e9")
    assert plan["makespan"] == 530


def test_an_instance_may_describe_the_machines_of_another_graph(pool):
    graph = graph_of({"a": 1, "b": 1})
    pool.write("graph.json", json.dumps(graph))
    plan, _ = planned(pool, graph, "graph.json", "-machines", READS)
    assert set(machines_of(plan).values()) == {"node1", "node2"}


def test_an_early_instance_has_slots_speeds_and_warnings(pool):
    pool.write("any-name", json.dumps({"schemaVersion": "1.2", "workflow": {
        "machines": [{"nodeName": "quick", "cpu": {"count": 2, "speed": 3000}},
                     {"nodeName": "slow", "cpu": {"count": 1, "speed": 1000}}],
        "jobs": [{"name": "a", "runtime": 30, "machine": "slow", "cores": 2, "parents": []},
                 {"name": "b", "parents": []}]}}))
    plan, said = planned(pool, graph_of({"a": 10, "b": 10}), "any-name")
    assert sorted(machines_of(plan).values()) == ["slot1@quick", "slot2@quick"]
    assert "no run time for 1 of its 2 task(s)" in said and "1 task(s) of several cores" in said


def test_a_fault_of_an_instance_has_its_line(pool):
    pool.write("bad.json", READS.read_text().replace('"parents": ["split"]', '"parents": ["x"]'))
    assert pool.run("xplan", "bad.json", status=1).stderr == (
        'xplan: bad.json:9: the parents of "align_1": there is no task "x"\n')


# Workflows on described machines

def test_a_workflow_is_planned_by_its_estimates_without_a_pool(pool):
    workflows.write(pool, "a b c d",
                    workflows.DIAMOND + "ESTIMATE ALL_NODES 10\nESTIMATE c 1m")
    graph = graph_of({"a": 10, "b": 10, "c": 60, "d": 10}, *DIAMOND_EDGES, stages_files=True)
    plan, said = planned(pool, graph, "flow.dag", "-machines", 2)
    assert plan["makespan"] == 80 and {task["cost_from"] for task in plan["tasks"]} == {"estimate"}
    assert said == "xplan: flow.dag: costs: 4 from ESTIMATE lines\n"
    planned(pool, {**graph, "stages_files": False}, "flow.dag", "-machines", 2, "-backups")
    assert not pool.dir.exists()
    assert sorted(path.name for path in pool.work.iterdir()) == ["flow.dag", "n.sub", "step.sh"]


def test_a_node_s_time_includes_fetching_its_files(pool):
    workflows.write(pool, "a b c", "PARENT a CHILD b c\nESTIMATE ALL_NODES 10 OUTPUT 300")
    graph = graph_of(dict.fromkeys("abc", 10), ("a", "b", 300), ("a", "c", 300), bandwidth=100,
                     stages_files=True)
    assert planned(pool, graph, "flow.dag", "-machines", 2, "-bandwidth", 100)[0]["makespan"] == 23


def test_nodes_that_take_no_time_are_not_shown(pool):
    workflows.write(pool, "a b c d e", "JOB idle n.sub NOOP\nJOB past n.sub DONE\n"
                    "PARENT a b past CHILD c d e idle\nESTIMATE ALL_NODES 1")
    graph = graph_of(dict.fromkeys("abcde", 1), *((a, b) for a in "ab" for b in "cde"))
    assert planned(pool, graph, "flow.dag", "-machines", 3)[0]["makespan"] == 2


def test_a_workflow_of_nothing_but_such_nodes_has_an_empty_plan(pool):
    workflows.write(pool, "", "JOB idle n.sub NOOP")
    plan = pool.json("xplan", "flow.dag", "-machines", 2, "-backups", "-svg", "plan.svg")
    assert (plan["makespan"], plan["tasks"]) == (0, [])
    assert "0 tasks on 2 machines" in pool.run("xplan", "flow.dag", "-machines", 2).stdout


def test_a_jdl_dag_is_planned(pool):
    node = '[ Description = [ Executable = "/bin/true"; EstimatedSeconds = %d; ]; ]'
    pool.write("flow.jdl", f'[ Type = "DAG"; Nodes = [ a = {node % 3}; b = {node % 4}; ];\n'
               "Dependencies = { {a, b} }; ]")
    plan, _ = planned(pool, graph_of({"a": 3, "b": 4}, "ab"), "flow.jdl", "-machines", 2)
    assert plan["makespan"] == 7


def test_what_is_supposed_of_a_workflow_is_said(pool):
    pool.write("dags/flow.dag", "JOB a n.sub\nJOB many many.sub\n")
    pool.write("dags/n.sub", "executable = /bin/true\nqueue\n")
    pool.write("dags/many.sub", "executable = /bin/true\nqueue 4\n")
    done = pool.run("xplan", "dags/flow.dag", "-machines", 2)
    assert "costs: 2 guessed" in done.stderr and 'a guess, as for node "a"' in done.stderr
    assert '2 node(s), such as "a", are planned as plain jobs' in done.stderr
    done = pool.run("xplan", "dags/flow.dag", "dags/flow.dag", "-machines", 2, "-usedagdir")
    assert "plain jobs" not in done.stderr and "(unsteered) has the 1 node(s)" in done.stderr
    assert table(done.stdout, "TASK", "MACHINE", "START", "COST FROM") == [
        ("a", "m1", "0", "guess"), ("a", "m2", "0", "guess"),
        ("many", "(unsteered)", "0", "guess"), ("many", "(unsteered)#2", "0", "guess")]


def test_nodes_that_take_no_slot_add_no_machine_and_rename_none(pool):
    pool.write("flow.dag", "JOB a n.sub\nJOB b many.sub\nJOB c many.sub\n")
    pool.write("n.sub", "executable = /bin/true\nqueue\n")
    pool.write("many.sub", "executable = /bin/true\nqueue 4\n")
    shown = pool.run("xplan", "flow.dag", "-machines", 2).stdout
    assert "3 tasks on 2 machines" in shown
    assert table(shown, "MACHINE") == [("m1",), ("slot1@(unsteered)",), ("slot2@(unsteered)",)]


@pytest.mark.parametrize("node", ["SUBDAG EXTERNAL b inner.dag", "JOB b many.sub"])
def test_a_node_that_takes_no_slot_can_have_no_backup(pool, node):
    pool.write("flow.dag", f"JOB a n.sub\n{node}\n")
    pool.write("spliced.dag", "JOB a n.sub\nSPLICE b inner.dag\n")
    pool.write("inner.dag", "JOB c n.sub\n")
    pool.write("n.sub", "executable = /bin/true\nqueue\n")
    pool.write("many.sub", "executable = /bin/true\nqueue 4\n")
    done = pool.run("xplan", "-backups", "-machines", 2, "flow.dag", status=1)
    assert 'flow.dag: node "b" can have no backup, since' in done.stderr
    shown = pool.run("xplan", "-backups", "-machines", 2, "spliced.dag").stdout
    assert table(shown, "TASK", "BACKUP") == [("a", "m2"), ("b+c", "m1")]


def test_a_link_to_a_site_without_machines_is_warned_of(pool):
    machines = [{"name": "p", "site": "rack"}, {"name": "q", "site": "cloud"}]
    for site, is_warned_of in ("CLOUD", False), ("clod", True):
        graph = graph_of({"a": 1}, machines=machines, links=[{"from": "rack", "to": site}])
        pool.write("graph.json", json.dumps(graph))
        said = planned(pool, graph, "graph.json")[1]
        assert f'no machine is at the site "{site}"' in said if is_warned_of else said == ""


@pytest.mark.parametrize("lines, error", [
    ("PARENT a CHILD b\nPARENT b CHILD a", "a -> b -> a"),
    ("PARENT a CHILD ghost", "flow.dag:3: "),
    ("ESTIMATE a -5", "flow.dag:3: "),
])
def test_a_fault_of_a_workflow_is_named(pool, lines, error):
    workflows.write(pool, "a b", lines)
    assert error in pool.run("xplan", "flow.dag", status=1).stderr


def test_a_workflow_cannot_come_through_a_pipe(pool):
    assert "must be in a plain file" in pool.run("xplan", "-", input="JOB a a.sub", status=1).stderr


# The pool

@pytest.fixture
def hosts(head, add_host):
    """`big` has two slots at speed 1, and `quick` one at speed 4."""
    add_host("big", NUM_CPUS=2, Speed=1, STARTD_ATTRS="Speed")
    add_host("quick", Speed=4, STARTD_ATTRS="Speed")
    return head


def test_each_slot_of_the_pool_is_a_machine(hosts):
    graph = graph_of({f"t{i}": 4 for i in range(6)})
    hosts.write("graph.json", json.dumps(graph))
    plan, said = planned(hosts, graph, "graph.json")
    assert {machine["name"]: (machine["slots"], machine["speed"])
            for machine in plan["machines"]} == {"big": (2, 1), "quick": (1, 4)}
    assert set(machines_of(plan).values()) == {"slot1@big", "slot2@big", "slot1@quick"}
    assert plan["makespan"] == 4 and said == ""


def test_the_pool_s_links_give_way_to_those_that_a_graph_states(hosts):
    graph = graph_of({"a": {"big": 1}, "b": {"quick": 1}}, ("a", "b", 1000))
    for links, least, most in [({}, 2, 3), ({"bandwidth": 100, "latency": 3}, 15, 15),
                               ({"links": [{"from": "local", "to": "local", "bandwidth": 10}]},
                                102, 102)]:
        hosts.write("graph.json", json.dumps({**graph, **links}))
        assert least <= planned(hosts, {**graph, **links}, "graph.json")[0]["makespan"] <= most


def test_a_cost_may_name_a_host_by_its_slots(hosts):
    hosts.write("graph.json", json.dumps(graph_of({"a": {"slot1@big": 2, "slot2@big": 2}})))
    assert planned(hosts, graph_of({"a": {"big": 2}}), "graph.json")[0]["makespan"] == 2


def test_the_pool_may_replace_the_machines_of_an_instance(hosts):
    plan, _ = planned(hosts, READS_GRAPH, READS, "-machines", "pool")
    assert machines_of(plan)["align_1"] == "slot1@quick"


def test_a_workflow_keeps_its_requirements(hosts):
    workflows.write(hosts, "a b", 'ESTIMATE ALL_NODES 8\nVARS a host="big"\nVARS b host="quick"',
                    extra='requirements = Machine == "$(host)"')
    plan, _ = planned(hosts, graph_of({"a": {"big": 8}, "b": {"quick": 2}}), "flow.dag")
    assert machines_of(plan) == {"a": "slot1@big", "b": "slot1@quick"}
    hosts.write("flow.dag", hosts.read("flow.dag").replace("quick", "absent"))
    assert 'node "b" can run on no machine' in hosts.run("xplan", "flow.dag", status=1).stderr


def test_in_the_pool_a_node_also_sends_its_output_home(hosts):
    workflows.write(hosts, "a b", "PARENT a CHILD b\nESTIMATE ALL_NODES 8 OUTPUT 300",
                    extra="should_transfer_files = yes")
    graph = graph_of({"a": 8, "b": 8}, ("a", "b", 300), stages_files=True)
    assert planned(hosts, graph, "flow.dag", "-bandwidth", 100)[0]["makespan"] == 2 + 3 + 2


def test_large_jobs_keep_several_slots_from_a_later_graph(pool):
    workflows.write(pool.start(NUM_CPUS=4), "a", "ESTIMATE a 10", extra="request_cpus = 4")
    pool.write("graph.json", json.dumps(graph_of({"b": 1})))
    assert pool.json("xplan", "flow.dag", "graph.json")["tasks"][1]["start"] == 10


def test_costs_come_from_the_history_of_a_run(pool):
    workflows.write(pool.start(NUM_CPUS=2), "a b c d", workflows.DIAMOND)
    assert "costs: 4 guessed" in pool.run("xplan", "flow.dag").stderr
    workflows.run(pool)
    seconds = {ad["DAGNodeName"]: ad["RunSeconds"] for ad in pool.history() if "DAGNodeName" in ad}
    pool.stop()
    done = pool.run("xplan", "-json", "flow.dag", "-machines", 2, "-bandwidth", "1e30")
    assert "costs: 4 from the node's history" in done.stderr and "guess" not in done.stderr
    validate(json.loads(done.stdout), graph_of(dict(sorted(seconds.items())), *DIAMOND_EDGES))


def test_a_pool_without_slots_is_no_place_for_a_plan(head):
    head.write("graph.json", json.dumps(graph_of({"a": 1})))
    assert "the pool has none" in head.run("xplan", "graph.json", status=1).stderr


def test_a_graph_that_lists_its_machines_leaves_a_stopped_pool_alone(pool):
    pool.start().stop()
    assert planned(pool, READS_GRAPH, READS)[1] == "" and not pool.processes()
