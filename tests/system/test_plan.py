"""xplan with graphs in its own JSON, on described machines. No test here may start a pool."""

import json
import random
import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest

from harness import SOURCE_DIR, table
from plan_validator import graph_of, validate

EXAMPLES = SOURCE_DIR / "share/examples/planning"
PAPER, MOSAIC, REPORT = (json.loads((EXAMPLES / f"{name}.json").read_text())
                         for name in ("heft-paper", "mosaic", "report"))
ALGORITHMS = ["round-robin", "list:b-level", "list:t-level", "list:sum", "list:critical-path",
              "list:deadline", "heft", "pch", "best"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def xplan(pool):
    """Run it on graphs, which it finds as 1.json, 2.json and so on."""
    def run(graphs, *words, **options):
        names = [pool.write(f"{number}.json", json.dumps(graph)).name
                 for number, graph in enumerate(graphs, 1)]
        return pool.run("xplan", *words, *names, **options)
    yield run
    assert not pool.dir.exists()


@pytest.fixture
def plan(xplan):
    """A valid plan of graphs that list their machines."""
    def make(*graphs, words=(), status=0):
        return validate(json.loads(xplan(graphs, "-json", *words, status=status).stdout), *graphs)
    return make


def on_two(costs, *edges, **rest):
    return graph_of(costs, *edges, machines=[{"name": "p"}, {"name": "q"}], **rest)


def random_graph(seed, size, machine_count=4):
    chance = random.Random(seed)
    machines = [{"name": f"m{i}", "speed": chance.uniform(0.5, 3), "site": "ab"[i % 2],
                 "slots": 1 + (seed + i) % 3 // 2, "failure_rate": chance.choice([0, 0.01])}
                for i in range(machine_count)]
    costs = {f"t{i}": chance.uniform(0, 20) if i % 3 else
             {machine["name"]: chance.uniform(1, 20) for machine in machines[i % 2:]}
             for i in range(size)}
    edges = [(f"t{chance.randrange(i)}", f"t{i}", chance.randrange(1000))
             for i in range(1, size) for _ in range(chance.randrange(3))]
    return graph_of(costs, *edges, machines=machines, latency=0.1, bandwidth=100, detection_time=1,
                    links=[{"from": "a", "to": "b", "bandwidth": 30}])


# Plans

def test_heft_gives_80_on_the_example_of_its_paper(plan):
    made = plan(PAPER, words=["-algorithm", "heft"])
    assert (made["algorithm"], made["makespan"]) == ("heft", 80)
    assert made["tasks"][-1] == {"name": "t10", "machine": "p2", "start": 73, "finish": 80}
    assert (made["slr"], made["speedup"]) == (80 / 41, 127 / 80)


def test_best_is_the_default_and_gives_the_same_plan_each_time(plan):
    made = plan(PAPER)
    assert made["algorithm"] == "best" and made["makespan"] <= 80
    assert made == plan(PAPER, words=["--ALGORITHM=Best"])


@pytest.mark.parametrize("seed", range(4))
def test_all_algorithms_are_compared(xplan, seed):
    graph = random_graph(seed, 30)
    plans = [validate(each, graph)
             for each in json.loads(xplan([graph], "-compare", "-json").stdout)]
    rows = table(xplan([graph], "-compare").stdout, "ALGORITHM", "MAKESPAN")
    assert [name for name, _ in rows] == ALGORITHMS
    assert [float(time) for _, time in rows] == pytest.approx(
        [each["makespan"] for each in plans], abs=0.01)
    assert plans[-1]["makespan"] == min(each["makespan"] for each in plans)


def test_a_priority_may_be_given_in_three_ways(plan):
    made = plan(PAPER, words=["-algorithm", "list", "-priority", "t-level"])
    assert (made["algorithm"], made["priority"]) == ("list", "t-level")
    assert made == plan(PAPER, words=["-algorithm", "list:T_Level"])
    assert made == plan(PAPER, words=["-priority", "tlevel"])
    assert made["tasks"] != plan(PAPER, words=["-algorithm", "list"])["tasks"]


@pytest.mark.parametrize("algorithm", ["best", "heft", "round-robin"])
@pytest.mark.parametrize("graph", [PAPER, MOSAIC, random_graph(1, 12), random_graph(2, 12)])
def test_a_plan_with_backups_survives_each_loss(plan, graph, algorithm):
    made = plan(graph, words=["-backups", "-algorithm", algorithm])
    assert made["worst_case"] > made["makespan"] and made["messages"]


def test_a_graph_that_takes_no_time_gives_valid_json(plan):
    assert plan(on_two({"a": 0, "b": 0}, ("a", "b", 0)))["makespan"] == 0
    apart = on_two({"a": {"p": 0}, "b": {"q": 0}}, ("a", "b", 3))
    assert [plan(apart)[key] for key in ("makespan", "slr")] == [3, None]


def test_a_large_graph_is_planned(xplan, plan):
    graph = random_graph(0, 3000, machine_count=30)
    plan(graph, words=["-algorithm", "heft"])
    assert len(table(xplan([graph], "-algorithm", "heft").stdout, "TASK")) == 3000


# Several graphs

def test_a_second_graph_fills_the_gaps_of_the_first(xplan, plan):
    second = {**MOSAIC, **REPORT}
    both = validate(json.loads(xplan([MOSAIC, REPORT], "-json").stdout), MOSAIC, second)
    alone = plan(MOSAIC)
    assert [task for task in both["tasks"] if task.pop("graph") == "1.json"] == alone["tasks"]
    assert [graph["name"] for graph in both["graphs"]] == ["1.json", "2.json"]
    assert both["makespan"] < alone["makespan"] + plan(second)["makespan"]


@pytest.mark.parametrize("words, start", [([], 0), (["-margin", "25%"], 0), (["-margin", 0.3], 11)])
def test_a_task_fills_a_gap_only_with_its_margin(plan, words, start):
    first = on_two({"a": {"p": 10}, "b": {"q": 1}}, ("a", "b", 0))
    assert plan(first, on_two({"c": {"q": 8}}), words=words)["tasks"][-1]["start"] == start


def test_graphs_share_the_machines_that_have_the_same_name(plan):
    first = on_two({"a": {"q": 10}})
    second = graph_of({"b": 1, "c": 1}, machines=[{"name": "r"}, {"name": "q", "speed": 9}])
    assert [(task["machine"], task["finish"]) for task in plan(first, second)["tasks"]] == [
        ("q", 10), ("r", 1), ("r", 2)]


def test_one_file_may_come_twice_and_backups_are_left_alone(pool, xplan):
    made = validate(json.loads(xplan([PAPER], "-json", "-backups", "1.json").stdout), PAPER, PAPER)
    assert [graph["name"] for graph in made["graphs"]] == ["1.json", "1.json#2"]
    for backup in (task["backup"] for task in made["tasks"][:10]):
        for copy in (copy for task in made["tasks"][10:] for copy in (task, task["backup"])):
            assert (copy["machine"] != backup["machine"] or copy["finish"] <= backup["start"]
                    or copy["start"] >= backup["finish"])


# Machines

def test_machines_may_be_counted(xplan):
    graph = graph_of({name: 2 for name in "abcdef"})
    made = validate(json.loads(xplan([graph], "-json", "-machines", 3).stdout), graph)
    assert made["makespan"] == 4 and {task["machine"] for task in made["tasks"]} == {
        "m1", "m2", "m3"}


def test_a_description_replaces_machines_and_links_and_options_beat_both(pool, xplan):
    graph = on_two({"a": 4, "b": 4, "c": 4, "d": 4}, *(("a", name, 10) for name in "bcd"),
                   bandwidth=1, latency=0.5)
    described = {"machines": [{"name": "big", "slots": 2}, {"name": "small"}], "bandwidth": 10}
    pool.write("machines.json", json.dumps(described))
    for words, links, makespan in [([], {}, 9.5),
                                   (["-bandwidth", "5", "-latency", "0"],
                                    {"bandwidth": 5, "latency": 0}, 10)]:
        made = json.loads(xplan([graph], "-json", "-machines", "machines.json", *words).stdout)
        assert validate(made, {**graph, **described, **links})["makespan"] == makespan
        assert {task["machine"] for task in made["tasks"]} == {
            "slot1@big", "slot2@big", "slot1@small"}


def test_with_no_pool_yet_this_host_is_assumed(xplan):
    graph = graph_of({"a": 2, "b": 2}, ("a", "b", 10**9))
    done = xplan([graph], "-json")
    assert "there is no pool yet" in done.stderr and "-machines" in done.stderr
    assert validate(json.loads(done.stdout), graph)["makespan"] == 4


# The table

def test_the_table_has_the_tasks_by_their_start_and_a_summary(xplan):
    graph = on_two({"late": {"p": 1.25}, "early": {"q": 700}}, ("early", "late", 2))
    assert xplan([graph]).stdout == (
        "TASK   MACHINE   START  FINISH\n"
        "early  q          0.00  700.00\n"
        "late   p        702.00  703.25\n"
        "\n"
        "2 tasks on 2 machines, by best: makespan 703.25 s (11m43s), SLR 1.00, speedup 1.00\n")


def test_the_table_shows_backups_and_graphs(xplan):
    graph = on_two({"a": {"p": 1, "q": 5}}, detection_time=2)
    text = xplan([graph, graph], "-backups").stdout
    assert text.splitlines()[1].split() == ["1.json", "a", "p", "0", "1", "q", "3", "8"]
    assert table(text.split("\n\n")[1], "GRAPH", "WORST CASE")[0] == ("1.json", "8")
    assert "Whichever machine is lost, all end within" in text


# The chart

def chart_of(text):
    """The tooltips of its bars, with the bars; and its texts."""
    root = ElementTree.fromstring(text)
    bars = {bar.find(f"{SVG}title").text: bar.attrib for bar in root.iter(f"{SVG}rect") if len(bar)}
    for bar in bars.values():
        for corner, size in ("x", "width"), ("y", "height"):
            assert 0 < float(bar[corner]) < float(bar[corner]) + float(bar[size]) < float(
                root.get(size))
    return bars, [text.text for text in root.iter(f"{SVG}text")]


def test_the_chart_draws_each_task_in_its_lane_to_scale(pool, plan):
    made = plan(PAPER, words=["-algorithm", "heft", "-svg", "plan.svg"])
    bars, texts = chart_of(pool.read("plan.svg"))
    drawn = [(task, bars["{name} on {machine}, from {start} to {finish} s".format(**task)])
             for task in made["tasks"]]
    left, scale = float(drawn[0][1]["x"]), float(drawn[0][1]["width"]) / 9
    for task, bar in drawn:
        assert float(bar["x"]) == pytest.approx(left + scale * task["start"], abs=0.1)
        assert float(bar["width"]) == pytest.approx(scale * (task["finish"] - task["start"]),
                                                    abs=0.1)
    assert len({(task["machine"], bar["y"]) for task, bar in drawn}) == 3
    assert {"p1", "p2", "p3", "t10", "0 s", "80 s"} <= set(texts)


def test_the_chart_colours_graphs_and_hatches_backups(xplan):
    bars, texts = chart_of(xplan([PAPER, PAPER], "-backups", "-svg", "-").stdout)
    assert {(tip.startswith("backup of"), "2.json" in tip, bar["class"].removesuffix(" thin"))
            for tip, bar in bars.items()} == {
        (False, False, "c0"), (True, False, "c0 backup"), (False, True, "c1"),
        (True, True, "c1 backup")}
    assert len(bars) == 40 and {"1.json", "2.json", "backup"} <= set(texts)


def test_the_chart_colours_the_kinds_of_task_in_one_graph(xplan):
    names = ["cut", "align_ID01", "align_ID02", "sum-1", "sum-2", "7"]
    bars, texts = chart_of(xplan([on_two(dict.fromkeys(names, 1))], "-svg", "-").stdout)
    colours = {tip.split()[0]: bar["class"] for tip, bar in bars.items()}
    assert [colours[name] for name in names] == ["c0", "c1", "c1", "c2", "c2", "c3"]
    assert {"align", "sum"} <= set(texts)


def test_a_crowded_chart_keeps_every_task_and_shortens_names(xplan):
    graph = graph_of({f"t{i}": 1 for i in range(600)},
                     machines=[{"name": "界" * 40 + "end", "slots": 1000}])
    bars, texts = chart_of(xplan([graph], "-algorithm", "heft", "-svg", "-").stdout)
    lanes = [text for text in texts if text.startswith("slot")]
    assert len(bars) == 600 and 100 < len(lanes) < 600
    assert re.fullmatch("slot1@界+…界+end", lanes[0])
    assert texts[2].endswith("400 idle lane(s) left out")


def test_the_chart_of_a_comparison_has_a_panel_for_each_algorithm(xplan):
    texts = chart_of(xplan([PAPER], "-compare", "-svg", "-").stdout)[1]
    assert [text.partition(": ")[0] for text in texts if "makespan" in text] == ALGORITHMS


@pytest.mark.parametrize("cost, tick", [(0, "1 s"), (5e-324, "0 µs"), (0.004, "4 ms"),
                                        (1200, "20 min"), (864000, "10 d"), (1e30, "0 d")])
def test_the_chart_s_axis_has_a_fitting_unit(xplan, cost, tick):
    assert tick in chart_of(xplan([on_two({"a": cost})], "-svg", "-").stdout)[1]


def test_users_names_stay_text(pool, xplan):
    name, machine = "</text><script>&\"'\x1b[2J\x9b\n\uffff]]>é", "<b>\t%s"
    graph = graph_of({name: 1}, machines=[{"name": machine}])
    done = xplan([graph], "-json", "-svg", "plan.svg")
    assert validate(json.loads(done.stdout), graph)["tasks"][0]["name"] == name
    bars, texts = chart_of(pool.read("plan.svg"))
    assert list(bars)[0].startswith("</text><script>&\"' [2J") and "<b> %s" in texts
    assert not re.search("[\x1b\x9b\t]", done.stdout + xplan([graph]).stdout)


# Faults

def test_a_missed_deadline_is_named_and_the_plan_is_still_shown(xplan, plan):
    graph = on_two({"a": 4, "b": 4}, ("a", "b", 0))
    graph["tasks"][1]["deadline"] = 7
    done = xplan([graph], status=1)
    assert done.stderr.startswith('xplan: 1.json: task "b" cannot meet its deadline of 7')
    assert "7 missed" in done.stdout and plan(graph, status=1)["tasks"][1]["late"]
    assert "LATE TASKS" in xplan([graph], "-compare", status=1).stdout
    graph["tasks"][1]["deadline"] = 8
    assert plan(graph)["tasks"][1]["late"] is False
    assert 'task "b"' in xplan([graph], "-backups", status=1).stderr


@pytest.mark.parametrize("graph, words, error", [
    (on_two({"a": 1, "b": 1}, ("a", "b"), ("b", "a")), [], r": .*cycle: a -> b -> a"),
    (on_two({"a": 1}, ("a", "ghost")), [], r':1: .*there is no task "ghost"'),
    (on_two({"a": -1}), [], r':1: task "a": cost must not be negative'),
    (on_two({"a": {"p": -1}}), [], r':1: task "a": on "p": cost must not be negative'),
    (on_two({"a": {"r": 1}}), [], r': task "a" has a cost on "r", which is not among'),
    (on_two({"a": {"p": 1}}), ["-machines", 2], r': task "a" .*no machine'),
    (on_two({"a": {"p": 1}}), ["-backups"], r': task "a"'),
    ([], [], r":1:1: a JSON object in \{ \} was expected"),
    ("no JSON", [], r":1:1: a JSON object in \{ \} was expected"),
    ({"name": "\0", "workflow": {}}, [], r":1:\d+: \\u0000 is not allowed"),
    ({}, [], r": the graph has no tasks"),
])
def test_bad_input_is_named(pool, xplan, graph, words, error):
    done = xplan([graph], "-json", "-svg", "plan.svg", *words, status=1)
    assert re.fullmatch(rf"xplan: 1\.json{error}.*\n", done.stderr) and done.stdout == ""
    assert not (pool.work / "plan.svg").exists()


def test_the_standard_input_is_read_and_named(pool):
    text = "\ufeff" + json.dumps(PAPER, indent=1).replace("\n", "\r\n")
    validate(pool.json("xplan", "-", input=text), PAPER)
    assert pool.run("xplan", "-", input='{\n"tasks"   [}', status=1).stderr.startswith(
        "xplan: stdin:2:11: ")


@pytest.mark.parametrize("words, error", [
    (["absent.json"], "cannot open absent.json"),
    (["."], "cannot read ."),
    (["/dev/zero"], "is not plain text"),
    (["-machines", "empty.json"], 'empty.json: it lists no "machines"'),
    (["-svg", "absent/plan.svg"], "cannot write absent/plan.svg"),
    (["-svg", "/dev/full"], "cannot write /dev/full"),
])
def test_a_file_that_fails_is_named(pool, xplan, words, error):
    pool.write("empty.json", "{}")
    assert error in xplan([PAPER], *words, status=1).stderr


@pytest.mark.parametrize("words, error", [
    ("-algorithm fastest", "no algorithm 'fastest', only best, round-robin, list, heft, pch"),
    ("-algorithm list:age", "no priority 'age', only b-level"),
    ("-algorithm heft -priority sum", "only the algorithm list takes a priority"),
    ("-compare -algorithm heft", "-compare tries all"),
    ("-machines 0", "not a whole number from 1"),
    ("-margin -1", "-margin takes a share"),
    ("-bandwidth 0", "-bandwidth takes bytes a second"),
    ("-latency nan", "-latency takes seconds"),
    ("-json -svg -", "cannot share the standard output"),
    ("- -", "only once"),
    ("-svg ./1.json", "would overwrite ./1.json"),
    ("-svg first.json", "would overwrite first.json"),
])
def test_wrong_usage(pool, xplan, words, error):
    pool.write("first.json", "{}")
    assert error in xplan([PAPER], *words.split(), status=2).stderr
    assert pool.read("first.json") == "{}" and json.loads(pool.read("1.json")) == PAPER


def test_the_examples_work(pool):
    shutil.copytree(EXAMPLES, pool.work, dirs_exist_ok=True)
    commands = re.findall("^ +(xplan .*)", pool.read("README"), re.MULTILINE)
    assert len(commands) == 6
    for command in commands:
        done = pool.run(*shlex.split(command))
        assert " tasks on " in done.stdout and done.stderr == ""
    assert not pool.dir.exists()
