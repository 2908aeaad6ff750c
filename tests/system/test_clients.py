"""Programs that were written for HTCondor do real work on xpool, unchanged.

Each is looked for in XP_CLIENTS_DIR, which `scripts/check -full` fills, and then on the system.
That folder stays off the PATH, since it has HTCondor's own commands.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from harness import BUILD_DIR, REMOVED, RUNNING, SOURCE_DIR, TIMEOUT

CLIENTS_BIN = Path(os.environ.get("XP_CLIENTS_DIR", SOURCE_DIR / "build-clients")).resolve() / "bin"


@pytest.fixture
def pool(pool):
    pool.env["PATH"] = f"{BUILD_DIR / 'libexec/xpool/compat'}{os.pathsep}{pool.env['PATH']}"
    # No settings of the user's, and none that could name a real pool.
    pool.env.update(HOME=str(pool.work), CONDOR_CONFIG=os.devnull)
    return pool


def skip_without(name):
    pytest.skip(f"{name} is not installed; scripts/check -full installs it")


def python_with(pool, module):
    for python in (CLIENTS_BIN / "python", Path(sys.executable)):
        probe = python, "-c", f"import {module}"
        if python.exists() and pool.run(*probe, status=None).returncode == 0:
            return python
    skip_without(module)


def program(name):
    """The real one: xpool's link of that name leads to a file of another."""
    for folder in (CLIENTS_BIN, *os.get_exec_path()):
        if (path := shutil.which(name, path=folder)) and Path(path).resolve().name == name:
            return path
    skip_without(name)


def result_of(pool, python, source):
    """What a script prints last, as JSON."""
    return json.loads(pool.run(python, pool.write("client.py", source)).stdout.splitlines()[-1])


DASK = f"""
import json, os, psutil
from dask_jobqueue import HTCondorCluster
from distributed import Client

def slot():
    return os.environ["_CONDOR_SLOT"]

def listening():
    return [each.laddr.ip for each in psutil.Process().net_connections() if each.status == "LISTEN"]

if __name__ == "__main__":
    with HTCondorCluster(
        cores=1, memory="500 MiB", disk="10 MiB", log_directory="logs", nanny=False,
        scheduler_options=dict(host="127.0.0.1", dashboard=False, dashboard_address="127.0.0.1:0"),
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard",
                           "--dashboard-address", "127.0.0.1:0"],
    ) as cluster, Client(cluster) as client:
        cluster.scale(jobs=2)
        client.wait_for_workers(2, timeout={TIMEOUT})
        total = client.submit(sum, client.map(pow, range(100), [2] * 100)).result()
        slots = sorted(client.run(slot).values())
        addresses = sorted(set(listening()).union(*client.run(listening).values()))
    print(json.dumps([total, slots, addresses]))
"""


def test_dask_computes_on_workers_and_removes_them(pool):
    python = python_with(pool, "dask_jobqueue")
    pool.start(NUM_CPUS=2, MEMORY=1024)
    assert result_of(pool, python, DASK) == [328350, ["slot1_1", "slot1_2"], ["127.0.0.1"]]
    pool.wait(1, 2)
    assert [job["JobStatus"] for job in pool.history()] == [REMOVED, REMOVED]
    assert "Registered to" in pool.read("logs/worker-1.0.err")


PYCONDOR = """
import json, pycondor

job = pycondor.Job("square", "square.sh", submit="submit", log="log", output="out", error="err",
                   request_memory="64MB", request_cpus=1, getenv=True, universe="vanilla",
                   notification="never", arguments=["3", "4", "5"])
job.build_submit(fancyname=False, submit_options="-maxjobs 10")
print(json.dumps(pycondor.utils.get_condor_version()))
"""


def test_pycondor_runs_a_job_for_each_argument(pool):
    python = python_with(pool, "pycondor")
    pool.script("square.sh", 'echo $(($1 * $1)) > "square.$1"')
    assert result_of(pool, python, PYCONDOR) >= [8, 7, 2]
    pool.run("condor_wait", "log/square.log")
    assert [pool.read(f"square.{n}") for n in (3, 4, 5)] == ["9\n", "16\n", "25\n"]


PYCONDOR_DAG = """
import json, subprocess, pycondor
from pycondor.cli import line_to_datetime, status_generator

folders = dict(submit="submit", log="log", output="out", error="err")
inner = pycondor.Dagman("inner", submit="submit")
pycondor.Job("middle", "note.sh", arguments="middle", dag=inner, **folders)
outer = pycondor.Dagman("outer", submit="submit")
first = pycondor.Job("first", "note.sh", dag=outer, **folders)
first.add_args(["one", "one"])
last = pycondor.Job("last", "note.sh", arguments="last", retry=2, dag=outer, **folders)
outer.add_subdag(inner)
inner.add_parent(first)
inner.add_child(last)
outer.build_submit(fancyname=False, submit_options="-maxjobs 10")
subprocess.run(["condor_wait", "submit/outer.submit.dagman.log"], check=True)

journal = "submit/outer.submit.dagman.out"
line_to_datetime(open(journal).readline())
print(json.dumps(next(status_generator(journal))[0]._asdict()))
"""


def test_pycondor_runs_a_dagman_and_follows_its_journal(pool):
    python = python_with(pool, "pycondor")
    pool.script("note.sh", 'echo "$1" >> notes')
    counts = result_of(pool, python, PYCONDOR_DAG)
    assert pool.read("notes").split() == ["one", "one", "middle", "last"]
    assert (counts["Done"], sum(counts.values())) == (4, 4)


MAKEFLOW = """
total: a.count b.count
\tcat a.count b.count > total

a.count: count.sh a.txt
\t./count.sh a.txt > a.count

b.count: count.sh b.txt
\t./count.sh b.txt > b.count
"""


def test_makeflow_runs_a_workflow_in_sandboxes(pool):
    makeflow = program("makeflow")
    pool.script("count.sh", 'wc -w < "$1"')
    pool.write("a.txt", "one two three")
    pool.write("b.txt", "four five")
    pool.write("flow.mf", MAKEFLOW)
    pool.start(NUM_CPUS=2, MEMORY=4096)
    # Debian's starts MPI, which is to open no port.
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
    pool.run(makeflow, "-T", "condor", "flow.mf", env=alone)
    assert pool.read("total") == "3\n2\n"
    assert [ad["ShouldTransferFiles"] for ad in pool.history()] == ["YES"] * 3


PARSL = """
import json, os, sys, parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider

@parsl.python_app
def square(number):
    import os
    return number * number, os.getcwd() == os.environ["_CONDOR_SCRATCH_DIR"]

if __name__ == "__main__":
    os.environ["PATH"] += ":" + os.path.dirname(sys.executable)  # for Parsl's own programs
    provider = CondorProvider(max_blocks=1, environment={"PATH": os.environ["PATH"]})
    executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=1,
                                      provider=provider)
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
        results = [each.result() for each in [square(number) for number in range(4)]]
    print(json.dumps(results))
"""


def test_parsl_computes_in_a_sandbox_and_removes_its_worker(pool):
    python = python_with(pool, "parsl")
    pool.start(NUM_CPUS=2, MEMORY=4096)
    assert result_of(pool, python, PARSL) == [[0, True], [1, True], [4, True], [9, True]]
    pool.wait(1)
    assert [job["JobStatus"] for job in pool.history()] == [REMOVED]


def test_htcondors_condor_wait_follows_a_log(pool):
    condor_wait = program("condor_wait")
    pool.start(NUM_CPUS=1).submit_gated(3, "log = log")
    assert "Time expired" in pool.run(condor_wait, "-wait", 1, "log", status=1).stdout
    waiting = pool.spawn(condor_wait, "log")
    pool.run("condor_rm", "1.2")
    pool.run(condor_wait, "log", "1.2")
    assert waiting.poll() is None
    pool.open_gate()
    assert waiting.communicate(timeout=TIMEOUT)[0] == "All jobs done.\n"
    assert waiting.returncode == 0


READ_LOG = """
import json, htcondor2

wanted = "ReturnValue", "TerminatedBySignal", "HoldReasonCode", "HoldReason", "Reason", "SlotName"
print(json.dumps([[event.cluster, event.type.name, {k: event[k] for k in wanted if k in event}]
                  for event in htcondor2.JobEventLog("log").events(stop_after=0)]))
"""


def test_htcondors_python_reader_understands_every_kind_of_event(pool):
    python = python_with(pool, "htcondor2")
    pool.start(NUM_CPUS=1, MACHINE_NAME="node")
    pool.wait(pool.submit("shell = exit 3\nmax_retries = 1\nlog = log\nqueue\n"))
    pool.wait(pool.submit("shell = kill -9 0\nlog = log\nqueue\n"))
    pool.submit_gated(extra="log = log")
    pool.wait_for_status(3, RUNNING)
    pool.run("condor_rm", "-reason", "not needed", 3)
    pool.wait(3)
    pool.submit("shell = true\nrequirements = false\nlog = log\nqueue\n")
    for command in ("condor_hold", "condor_release", "condor_rm"):
        pool.run(command, "-reason", f"by {command}", 4)
    pool.wait(4)

    events = result_of(pool, python, READ_LOG)
    assert [cluster for cluster, _, _ in events] == [
        int(event.job.split(".")[0]) for event in pool.events("log")]
    details = {(cluster, kind): values for cluster, kind, values in events}
    assert [kind for cluster, kind, _ in events if cluster == 1] == [
        "SUBMIT", "EXECUTE", "JOB_EVICTED", "EXECUTE", "JOB_TERMINATED"]
    assert details[1, "EXECUTE"]["SlotName"].endswith("@node")
    assert details[1, "JOB_TERMINATED"] == {"ReturnValue": 3}
    assert details[2, "JOB_TERMINATED"] == {"TerminatedBySignal": 9}
    assert "not needed" in details[3, "JOB_ABORTED"]["Reason"]
    assert details[4, "JOB_HELD"]["HoldReasonCode"] == 1
    assert "by condor_hold" in details[4, "JOB_HELD"]["HoldReason"]
    assert "by condor_release" in details[4, "JOB_RELEASED"]["Reason"]
