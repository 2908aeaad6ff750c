"""Judges what `xplan -json` prints by the rules of doc/graphs.md and doc/planning.md alone."""

import graphlib
import itertools
import math
import re
from collections import defaultdict

from pytest import approx

SLACK = 1e-9


def at_most(time, limit):
    return time <= limit + SLACK * max(1, limit)


class Model:
    """A graph in xplan's JSON, which must list its machines.

    With the key "stages_files" it stands for a workflow, whose jobs move their own files.
    """

    def __init__(self, graph):
        self.graph = graph
        self.stages_files = graph.get("stages_files", False)
        self.machines = {machine["name"]: machine for machine in graph["machines"]}
        self.tasks = {task["name"]: task for task in graph["tasks"]}
        self.inputs = {name: defaultdict(float) for name in self.tasks}
        for edge in graph.get("edges", []):
            self.inputs[edge["to"]][edge["from"]] += edge.get("bytes", 0)
        self.order = list(graphlib.TopologicalSorter(self.inputs).static_order())

    def host(self, copy):
        if copy["machine"] in self.machines:
            return copy["machine"]
        slot, name = re.fullmatch(r"slot(\d+)@(.*)", copy["machine"]).groups()
        assert 1 <= int(slot) <= self.machines[name].get("slots", 1)
        return name

    def time(self, task, machine):
        cost = self.tasks[task]["cost"]
        if isinstance(cost, dict):
            return cost.get(machine, math.inf)
        return cost / self.machines[machine].get("speed", 1)

    def upload_time(self, task, machine):
        largest = max(inputs.get(task, 0) for inputs in self.inputs.values())
        return largest / self.machines[machine].get("bandwidth", math.inf)

    def shortest_time(self, task):
        return min(self.time(task, machine) for machine in self.machines)

    def edge_time(self, sender, receiver):
        """Between two copies. A pool's machine has its own link."""
        ends = [self.machines[self.host(copy)] for copy in (sender, receiver)]
        if ends[0] is ends[1]:
            return 0
        link = {"latency": 0, "bandwidth": 1, **self.graph}
        for other in self.graph.get("links", []):
            if {other["from"], other["to"]} == {end.get("site") for end in ends}:
                link.update(other)
        link.update(ends[1])
        size = self.inputs[receiver["name"]][sender["name"]]
        return link["latency"] + size / link["bandwidth"] if size or not self.stages_files else 0

    def arrival(self, sender, receiver):
        return sender["finish"] + (0 if self.stages_files else self.edge_time(sender, receiver))

    def longest_path(self):
        ends = {}
        for task in self.order:
            ends[task] = max(map(ends.get, self.inputs[task]), default=0) + self.shortest_time(task)
        return max(ends.values())


def check_no_overlap(copies):
    lanes = defaultdict(list)
    for copy in copies:
        if copy["finish"] > copy["start"]:
            lanes[copy["machine"]].append(copy)
    for lane in lanes.values():
        lane.sort(key=lambda copy: copy["start"])
        for one, other in itertools.pairwise(lane):
            assert at_most(one["finish"], other["start"]), (one, other)


def check_copy(model, copy, senders=()):
    time = model.time(copy["name"], model.host(copy))
    if model.stages_files:
        time += sum(model.edge_time(sender, copy) for sender in senders)
        time += model.upload_time(copy["name"], model.host(copy))
    assert copy["start"] >= 0 and copy["finish"] == approx(copy["start"] + time, rel=SLACK)


def ratio(over, under):
    return approx(over / under) if under else None if over else 1


def check_summary(summary, models, tasks):
    assert summary["makespan"] == max(task["finish"] for task in tasks)
    assert summary["slr"] == ratio(summary["makespan"], max(map(Model.longest_path, models)))
    shared = set.intersection(*(set(model.machines) for model in models))
    serial = min((sum(model.time(task, machine) for model in models for task in model.tasks)
                  for machine in shared), default=math.inf)
    if serial < math.inf:
        assert summary["speedup"] == ratio(serial, summary["makespan"])


def replay_loss(model, tasks, messages, lost, when):
    """The copies that end if the machine is lost at that time."""
    def has_input(copy, sender):
        is_sent = (sender is tasks[sender["name"]] and copy is tasks[copy["name"]]) or (
            sender["name"], copy["name"], "backup" not in sender, "backup" not in copy) in messages
        arrival = model.arrival(sender, copy)
        return is_sent and at_most(arrival, copy["start"]) and (
            model.host(sender) != lost or arrival <= when)

    def ends(copy):
        return (model.host(copy) != lost or copy["finish"] <= when) and all(
            any(has_input(copy, sender) for sender in ended[name])
            for name in model.inputs[copy["name"]])

    def is_cut_off(primary):
        return model.host(primary) == lost and any(
            model.arrival(primary, copy) > when for task in tasks.values()
            if primary["name"] in model.inputs[task["name"]] for copy in (task, task["backup"]))

    ended = {}
    for name in model.order:
        primary = tasks[name]
        ended[name] = [primary] if ends(primary) else []
        assert ended[name] or not primary["strong"] or model.host(primary) == lost
        if (not ended[name] or is_cut_off(primary)) and ends(primary["backup"]):
            ended[name].append(primary["backup"])
    return ended


def check_backups(model, tasks, messages, worst_case):
    listed = {(m["from"], m["to"], m["from_backup"], m["to_backup"]) for m in messages}
    moments = {0}
    for task in tasks.values():
        backup = task["backup"]
        check_copy(model, backup)
        assert backup["name"] == task["name"] and model.host(backup) != model.host(task)
        assert at_most(task["finish"] + model.graph.get("detection_time", 0), backup["start"])
        moments |= {copy[key] for copy in (task, backup) for key in ("start", "finish")}
    moments |= {(one + other) / 2 for one, other in itertools.pairwise(sorted(moments))}
    for lost, when in itertools.product(model.machines, moments):
        ended = replay_loss(model, tasks, listed, lost, when)
        for name, copies in ended.items():
            assert copies and at_most(copies[0]["finish"], worst_case), (name, lost, when)
        check_no_overlap(itertools.chain(*ended.values()))


def check_graph(model, summary, planned, messages):
    tasks = {task["name"]: task for task in planned}
    assert [task["name"] for task in planned] == list(model.tasks)
    for name, task in tasks.items():
        check_copy(model, task, map(tasks.get, model.inputs[name]))
        for sender in model.inputs[name]:
            assert at_most(model.arrival(tasks[sender], task), task["start"]), (sender, name)
        end = task.get("backup", task)["finish"]
        assert task.get("late", False) != at_most(end, model.tasks[name].get("deadline", end))
    check_summary(summary, [model], planned)
    if "worst_case" in summary:
        check_backups(model, tasks, messages, summary["worst_case"])


def graph_of(costs, *edges, **rest):
    """From costs by name, and edges as (from, to) or (from, to, bytes)."""
    return {"tasks": [{"name": name, "cost": cost} for name, cost in costs.items()],
            "edges": [dict(zip(("from", "to", "bytes"), edge)) for edge in edges], **rest}


def validate(plan, *graphs):
    """Return the plan. A graph that lists no machines has those that the plan lists."""
    models = [Model({"machines": plan["machines"], **graph}) for graph in graphs]
    summaries = plan.get("graphs", [plan])
    for model, summary in zip(models, summaries, strict=True):
        own = {key: [item for item in plan.get(key, []) if item.get("graph") == summary.get("name")]
               for key in ("tasks", "messages")}
        check_graph(model, summary, own["tasks"], own["messages"])
    check_no_overlap(plan["tasks"])
    if len(models) > 1:
        check_summary(plan, models, plan["tasks"])
    return plan
