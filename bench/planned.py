"""The benchmarks of planned workflows, on a real pool of unequal hosts.

Jobs sleep for their work over their host's speed, which lets two cores stand for six hosts. Their
files are real.
"""

import os
import random
import time
from dataclasses import dataclass

from measure import Pool, Setup, alternate, expect, report_ratio
from planned_pool import LINK_MBIT, SPEEDS, can_limit_links, unequal_pool

# Each sample goes through the stages, and then all are merged. Its size scales both figures of a
# stage: the seconds at speed 1, and the MB of its output.
SAMPLE_SIZES = 1.0, 0.6, 1.6, 0.8, 2.0, 0.5, 1.2, 0.7
RAW_MB = 6
STAGES = {"trim": (0.5, 5), "align": (1.5, 8), "sort": (0.5, 6), "call": (1.0, 0.1)}
MERGE = 0.8, 0.5
ESTIMATE_ERROR = 0.2  # at most, either way

SLOWED_HOST, SLOWED_AFTER_S, SLOWED_BY = "new1", 3, 5

# The file SLOWDOWN names a host, the time from which it is slow, and by how much.
PROGRAM = r"""#!/bin/sh
work=$1 input_bytes=$2 output_bytes=$3 output=$4
shift 4
[ "$(stat -c %s "$@" | awk '{ sum += $1 } END { print sum }')" = "$input_bytes" ] || exit 1
sleep "$(awk -v work="$work" -v now="$(date +%s.%N)" '
    $1 == "Speed" { seconds = work / $3 }
    $1 == "Machine" { host = $3 }
    $1 == host && (late = now + seconds - $2) > 0 {
        seconds += (late < seconds ? late : seconds) * ($3 - 1) }
    END { printf "%f", seconds }' "$_CONDOR_MACHINE_AD" "$SLOWDOWN")"
head -c "$output_bytes" /dev/zero > "$output"
"""
DESCRIPTION = """executable = step.sh
arguments = $(work) $(input_bytes) $(output_bytes) $(JOB) $(listed)
transfer_input_files = $(sources)
transfer_output_files = $(JOB)
rank = TARGET.Speed
"""
TUNING = """keep_outputs = true
requirements = TARGET.Speed >= 1
"""


@dataclass
class Step:
    """A node, whose output has its name."""

    name: str
    seconds: float
    output_bytes: int
    inputs: dict[str, int]  # the bytes of each


def pipeline(scale: float) -> list[Step]:
    def size(megabytes: float) -> int:
        return round(megabytes * scale * 1e6)

    steps, results = [], {}
    for number, sample in enumerate(SAMPLE_SIZES):
        inputs = {f"raw{number}": size(RAW_MB * sample)}
        for stage, (seconds, megabytes) in STAGES.items():
            steps.append(Step(f"{stage}{number}", seconds * sample * scale,
                              size(megabytes * sample), inputs))
            inputs = {steps[-1].name: steps[-1].output_bytes}
        results.update(inputs)
    return [*steps, Step("merge", MERGE[0] * scale, size(MERGE[1]), results)]


def priorities(steps: list[Step]) -> list[str]:
    """The more work still depends on a node, the sooner it goes."""
    left: dict[str, float] = {}
    for step in reversed(steps):
        left[step.name] = step.seconds + max(
            (left[child.name] for child in steps if step.name in child.inputs), default=0)
    order = sorted(left, key=lambda name: left[name])
    return [f"PRIORITY {name} {place}" for place, name in enumerate(order)]


def write_workflow(head: Pool, steps: list[Step], is_tuned: bool, seed: int) -> None:
    """The seed decides how far off each estimate is. A tuned one has what a user might give it in
    place of a plan."""
    chance = random.Random(seed)
    names = {step.name for step in steps}
    lines = []
    for step in steps:
        seconds, size = (figure * chance.uniform(1 - ESTIMATE_ERROR, 1 + ESTIMATE_ERROR)
                         for figure in (step.seconds, step.output_bytes))
        lines += [f"JOB {step.name} step.sub",
                  f'VARS {step.name} work="{step.seconds:f}" output_bytes="{step.output_bytes}" '
                  f'input_bytes="{sum(step.inputs.values())}" sources="{",".join(step.inputs)}" '
                  f'listed="{" ".join(step.inputs)}"',
                  f"ESTIMATE {step.name} {seconds:f} OUTPUT {size:.0f}"]
        for name, input_bytes in step.inputs.items():
            if name in names:
                lines.append(f"PARENT {name} CHILD {step.name}")
            else:
                (head.work / name).write_bytes(bytes(input_bytes))
    lines += priorities(steps) if is_tuned else []
    (head.work / "pipeline.dag").write_text("\n".join(lines) + "\n")
    (head.work / "step.sub").write_text(
        f"{DESCRIPTION}environment = SLOWDOWN={head.work}/slowdown\n"
        + TUNING * is_tuned + "queue\n")
    (head.work / "step.sh").write_text(PROGRAM)
    (head.work / "step.sh").chmod(0o755)


@dataclass
class Contender:
    """Each run has a new pool, so that none learns from another's history or caches."""

    setup: Setup
    limits_links: bool
    options: tuple[str, ...] = ()
    is_tuned: bool = False
    slowed_by: int = 1
    runs: int = 0

    def __call__(self) -> float:
        steps = pipeline(self.setup.scale)
        self.runs += 1
        with unequal_pool(self.setup, self.limits_links) as head:
            write_workflow(head, steps, self.is_tuned, seed=self.runs)
            os.sync()
            slow_from = time.time() + SLOWED_AFTER_S * self.setup.scale
            (head.work / "slowdown").write_text(f'"{SLOWED_HOST}" {slow_from} {self.slowed_by}\n')
            seconds = head.time("xdag", *self.options, "-wait", "pipeline.dag")[0]
            log = (head.work / "pipeline.dag.nodes.log").read_text()
            expect("jobs that succeeded", log.count("(return value 0)"), len(steps))
        return seconds


def describe(setup: Setup, limits_links: bool) -> str:
    links = f"{LINK_MBIT} Mbit/s links" if limits_links else "loopback"
    return (f"a workflow of {len(pipeline(setup.scale))} nodes with large files, on {len(SPEEDS)} "
            f"unequal hosts and {links}")


def planned_workflow(setup: Setup) -> None:
    """How much sooner a workflow with large intermediate files ends if it is planned."""
    limits = can_limit_links()
    timings = alternate(setup, {"plain": Contender(setup, limits),
                                "tuned": Contender(setup, limits, is_tuned=True),
                                "planned": Contender(setup, limits, ("-plan",))})
    report_ratio(setup, f"`xdag -plan`: {describe(setup, limits)}", timings["planned"],
                 "plain `xdag`", timings["plain"], 0.75)
    report_ratio(setup, "the same", timings["planned"], "tuned, without a plan",
                 timings["tuned"], None)


def planned_slowdown(setup: Setup) -> None:
    """What planning again in rounds gains when a host slows down midway."""
    limits = can_limit_links()
    print(f"  {describe(setup, limits)}; {SLOWED_HOST} slows down after {SLOWED_AFTER_S} s")
    timings = alternate(setup, {
        "fixed": Contender(setup, limits, ("-plan", "-fixed"), slowed_by=SLOWED_BY),
        "rounds": Contender(setup, limits, ("-plan",), slowed_by=SLOWED_BY)})
    report_ratio(setup, f"`xdag -plan` when a fast host becomes {SLOWED_BY} times slower midway",
                 timings["rounds"], "`xdag -plan -fixed`", timings["fixed"], 1)
