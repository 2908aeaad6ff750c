"""What the tests of file transfer share."""

import contextlib
import os
import signal

from harness import HELD, wait_until

VICTIMS = ["schedd", "startd", "schedd's agent", "startd's agent"]
# A sandbox hides the submit directory, but on one host a job can still reach it to meet the test.
PRELUDE = 'await() { until [ -e "$HOME_DIR/$1" ]; do sleep 0.05; done; }'


def submit(pool, script, commands="", count=1):
    """Submit a shell script that runs in a sandbox, and return its cluster."""
    pool.script("job.sh", f"{PRELUDE}\n{script}")
    return pool.submit(
        "executable = job.sh\nshould_transfer_files = YES\noutput = out\nerror = err\n"
        f"environment = HOME_DIR={pool.work}\n{commands}\nqueue {count}\n")


def run_job(pool, script, commands=""):
    """The same, to its end. Returns its ad."""
    cluster = submit(pool, script, commands)
    pool.wait(cluster)
    return pool.history(cluster)[0]


def held(pool, cluster):
    return pool.wait_for_status(cluster, HELD)[0]


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def hidden_files(folder):
    return list(folder.rglob(".xpool-*"))


def agents(pool):
    """The pid of the agent of the "schedd" and of the "startd"."""
    return {os.fsdecode(words[1]): pid for pid, command in pool.processes().items()
            if (words := command.split()) and words[0].endswith(b"/xpool-agent")}


def kill(pool, victim):
    daemon, _, agent = victim.partition("'s ")
    pid = wait_until(lambda: (agents(pool) if agent else pool.daemons()).get(daemon), victim)
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
