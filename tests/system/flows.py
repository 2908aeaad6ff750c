"""What the tests of flows share. workflows.py has the ledger, and how to block and fail a step."""

import workflows
from workflows import STEP

# A call of step() is a node of workflows.py, whose result has its Name.
ACTIVITY = """
activity step(name) {
    executable = step.sh
    arguments = $(name)
    error = $(name).err
}
"""


def write(pool, text, name="a.flow"):
    """The text starts on line 1."""
    pool.script("step.sh", f'xjob set -string Name "$1"\n{STEP}')
    pool.write(name, text.lstrip("\n") + "\n" + ACTIVITY)


def submit(pool, *options):
    return workflows.submit(pool, *options, name="a.flow")


def run(pool, *options, status=0):
    """Run a.flow to its end."""
    return pool.run("xdag", "-wait", *options, "a.flow", status=status)


def outline(pool, *which):
    return pool.json("xdag", "-status", *which)


def result_of(pool, *options):
    run(pool, *options)
    return outline(pool)["result"]


def answers(pool, name="a.flow.rescue001"):
    """The lines of a rescue file that tell of activities."""
    return [line for line in pool.read(name).splitlines() if line.startswith("[ Number")]
