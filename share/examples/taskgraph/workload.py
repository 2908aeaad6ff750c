#!/usr/bin/env python3
"""Makes task graphs, and the workloads that taskgraph.c runs. All goes to standard output.

A workload is text. Its first line is the number of tasks, and the next have the offset of each
task's line; all these are 16 bytes wide, so a rank can seek its own. A task's line has its cost in
nanoseconds, then its inputs and its outputs, each as a count and pairs of peer and bytes.
"""

import argparse
import graphlib
import itertools
import json
import random
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

INDEX_LINE_BYTES = 16
LARGEST_MESSAGE = 2**31 - 1
MASK = 2**64 - 1
NETWORK = {"latency": 0.0002, "bandwidth": 100_000_000}  # gigabit Ethernet

# Each task's name, its share of the full cost and message size, and its predecessors' names.
Shape = Iterator[tuple[str, float, list[str]]]


@dataclass
class Task:
    seconds: float
    inputs: dict[int, int] = field(default_factory=dict)  # bytes by peer
    outputs: dict[int, int] = field(default_factory=dict)


# Graphs

def gauss(size: int) -> Shape:
    """Gaussian elimination of SIZE columns: (SIZE^2 + SIZE - 2) / 2 tasks, which shrink"""
    for step in range(1, size):
        share = (size - step) / (size - 1)
        yield f"pivot{step}", share, [f"update{step - 1}.{step}"] if step > 1 else []
        for column in range(step + 1, size + 1):
            earlier = [f"update{step - 1}.{column}"] if step > 1 else []
            yield f"update{step}.{column}", share, [f"pivot{step}", *earlier]


def fork_join(size: int) -> Shape:
    """one task, then SIZE side by side, then one: SIZE + 2 tasks"""
    branches = [f"branch{number}" for number in range(size)]
    yield "fork", 1, []
    yield from ((branch, 1, ["fork"]) for branch in branches)
    yield "join", 1, branches


def independent(size: int) -> Shape:
    """SIZE tasks with no edges"""
    return ((f"task{number}", 1, []) for number in range(size))


SHAPES: dict[str, Callable[[int], Shape]] = {
    "gauss": gauss, "fork-join": fork_join, "independent": independent}


def graph_text(shape: Shape, options: argparse.Namespace) -> str:
    dice = random.Random(options.seed)

    def vary(amount: float) -> float:
        return amount * dice.uniform(1 - options.spread, 1 + options.spread)

    tasks: list[dict[str, object]] = []
    edges: list[dict[str, object]] = []
    for name, share, predecessors in shape:
        tasks.append({"name": name, "cost": round(vary(options.cost * share), 9)})
        edges += ({"from": other, "to": name, "bytes": round(vary(options.bytes * share))}
                  for other in predecessors)
    return json.dumps({**NETWORK, "tasks": tasks, "edges": edges}).replace('{"', '\n{"').lstrip()


def read_tasks(path: Path) -> list[Task]:
    def lower_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key.lower(): value for key, value in pairs}

    graph = json.loads(path.read_bytes(), object_pairs_hook=lower_keys)
    tasks: list[Task] = []
    ranks: dict[str, int] = {}
    for rank, entry in enumerate(graph["tasks"]):
        name, cost = entry["name"], entry["cost"]
        tasks.append(Task(statistics.fmean(cost.values()) if isinstance(cost, dict) else cost))
        if ranks.setdefault(name, rank) != rank:
            raise ValueError(f'two tasks are named "{name}"')
        if tasks[rank].seconds < 0:
            raise ValueError(f'the cost of "{name}" is negative')
    for edge in graph.get("edges", []):
        sender, receiver = ranks[edge["from"]], ranks[edge["to"]]
        size = tasks[receiver].inputs.get(sender, 0) + round(edge.get("bytes", 0))
        if not 0 <= size <= LARGEST_MESSAGE:
            raise ValueError(f'no MPI message can have the {size} bytes from "{edge["from"]}"')
        tasks[receiver].inputs[sender] = tasks[sender].outputs[receiver] = size
    try:
        sorted_ranks(tasks)
    except graphlib.CycleError as error:
        cycle = " -> ".join(graph["tasks"][rank]["name"] for rank in error.args[1])
        raise ValueError(f"the edges make a cycle: {cycle}") from error
    return tasks


def sorted_ranks(tasks: list[Task]) -> list[int]:
    inputs = {rank: task.inputs for rank, task in enumerate(tasks)}
    return list(graphlib.TopologicalSorter(inputs).static_order())


# Workloads

def workload_text(tasks: list[Task], scale: float) -> str:
    def listed(messages: dict[int, int]) -> str:
        return " ".join(map(str, [len(messages), *itertools.chain(*messages.items())]))

    lines = [f"{round(task.seconds * scale * 1e9)} {listed(task.inputs)} {listed(task.outputs)}"
             for task in tasks]
    offsets = itertools.accumulate((len(line) + 1 for line in lines[:-1]),
                                   initial=(len(tasks) + 1) * INDEX_LINE_BYTES)
    index = [str(number).rjust(INDEX_LINE_BYTES - 1) for number in (len(tasks), *offsets)]
    return "\n".join(index + lines)


def mix(state: int, value: int) -> int:
    state = ((state ^ value) * 0x9E3779B97F4A7C15 + 1) & MASK
    return state ^ (state >> 32)


def message_digest(sender: int, checksum: int, receiver: int, size: int) -> int:
    state, digest = mix(checksum, receiver), mix(0, sender)
    for _ in range(size):
        state = mix(state, 0)
        digest = mix(digest, state & 0xFF)
    return digest


def expected_text(tasks: list[Task]) -> str:
    checksums = [0] * len(tasks)
    for rank in sorted_ranks(tasks):
        digests = (message_digest(sender, checksums[sender], rank, size)
                   for sender, size in tasks[rank].inputs.items())
        checksums[rank] = mix(sum(digests) & MASK, rank)
    return "\n".join(f"rank {rank} checksum {value:016x}" for rank, value in enumerate(checksums))


# The command

def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(dest="command", required=True)
    for name, shape in SHAPES.items():
        command = commands.add_parser(name, help=f"a graph of {shape.__doc__}")
        command.add_argument("size", type=int)
        command.add_argument("--cost", type=float, default=0.01, help="seconds a task (0.01)")
        command.add_argument("--bytes", type=int, default=1000, help="of an edge (1000)")
        command.add_argument("--spread", type=float, default=0,
                             help="vary each at random by up to this fraction (0)")
        command.add_argument("--seed", type=int, default=0)
    command = commands.add_parser("write", help="a graph's workload")
    command.add_argument("graph", type=Path)
    command.add_argument("--scale", type=float, default=1, help="multiply each cost by this")
    command = commands.add_parser("expect", help="the lines that its ranks must print")
    command.add_argument("graph", type=Path)
    options = parser.parse_args()
    if options.command in SHAPES and not (options.size > 1 and 0 <= options.spread <= 1):
        parser.error("the size must be at least 2, and the spread from 0 to 1")
    return options


def result(options: argparse.Namespace) -> str:
    if options.command in SHAPES:
        return graph_text(SHAPES[options.command](options.size), options)
    try:
        tasks = read_tasks(options.graph)
    except KeyError as error:
        sys.exit(f"{options.graph}: {error} is missing")
    except (OSError, TypeError, ValueError) as error:
        sys.exit(f"{options.graph}: {error}")
    if options.command == "write":
        return workload_text(tasks, options.scale)
    return expected_text(tasks)


if __name__ == "__main__":
    print(result(parse_options()))
