"""What the tests of workflows share."""

import os
import re
import signal

from harness import wait_until

# A node signs the ledger, waits while NAME.wait exists, and exits with the first line of NAME.exit,
# which it takes away.
STEP = """
echo "$1" >> ledger
while [ -e "$1.wait" ]; do sleep 0.02; done
code=$(head -n 1 "$1.exit" 2> /dev/null)
[ -z "$code" ] || { sed -i 1d "$1.exit"; echo "$1 gives $code" >&2; }
exit "${code:-0}"
"""
NODE = "executable = step.sh\narguments = $(JOB)\nerror = $(JOB).err\n$(extra)\nqueue\n"
DIAMOND = "PARENT a CHILD b c\nPARENT b c CHILD d\n"


def write(pool, nodes, lines="", name="flow.dag", extra=""):
    """A DAG file of these nodes, which have blanks between them, and further lines."""
    pool.script("step.sh", STEP)
    pool.write("n.sub", NODE.replace("$(extra)", extra))
    pool.write(name, "".join(f"JOB {node} n.sub\n" for node in nodes.split()) + lines + "\n")


def submit(pool, *options, name="flow.dag"):
    return int(pool.run("xdag", "-terse", *options, name).stdout.split(".")[0])


def run(pool, *options, status=0):
    """Run flow.dag to its end, and return what xdag said on stderr."""
    return pool.run("xdag", "-wait", *options, "flow.dag", status=status).stderr


def fail(pool, node, *codes):
    pool.write(f"{node}.exit", "".join(f"{code}\n" for code in codes))


def block(pool, *nodes):
    for node in nodes:
        pool.write(f"{node}.wait", "")


def unblock(pool, *nodes):
    for node in nodes:
        (pool.work / f"{node}.wait").unlink()


def ledger(pool):
    return pool.read("ledger").split() if (pool.work / "ledger").exists() else []


def wait_for_start(pool, *nodes):
    wait_until(lambda: set(nodes) <= set(ledger(pool)), f"{nodes} to start")


def states(pool, *which):
    return {node["name"]: node["state"] for node in pool.json("xdag", "-status", *which)["nodes"]}


def wait_for_state(pool, node, state):
    wait_until(lambda: states(pool)[node] == state, f"{node} to be {state}")


def job_of(pool, node, status=None):
    """The ad of the node's job, once that is queued and has that status."""
    wish = f'DAGNodeName == "{node}"' + (f" && JobStatus == {status}" if status else "")
    return wait_until(lambda: pool.queue("-constraint", wish), wish)[0]


def done_in(pool, rescue_file="flow.dag.rescue001"):
    return set(re.findall(r"^DONE (.*)$", pool.read(rescue_file), re.M))


def kill_schedd(pool):
    pid = wait_until(lambda: pool.daemons().get("schedd"), "the schedd to be up")
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pool.daemons().get("schedd") != pid, "the supervisor to miss the schedd")
