"""The benchmark of Slurm: a cluster of one node, with a key and a munged of its own."""

import contextlib
import os
import time
from collections.abc import Iterator

from measure import Setup, Skipped, expect
from peers import HOME, USER, Island, installed, island_for, report_basics
from sweeps import SLOTS

SETTINGS = f"""
ClusterName=bench
SlurmctldHost=localhost
NodeName=localhost CPUs={SLOTS}
PartitionName=all Nodes=localhost Default=YES
SlurmdParameters=config_overrides
SlurmUser={USER}
SlurmdUser={USER}
AuthInfo=socket={HOME}/munge.socket
StateSaveLocation={HOME}/state
SlurmdSpoolDir={HOME}/spool
MailProg=/bin/true
MaxArraySize=100000
JobCompType=jobcomp/filetxt
JobCompLoc={HOME}/job.log

# The least work for a job, and no pause before it is scheduled.
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
"""
SBATCH = "sbatch --parsable --output=/dev/null"


@contextlib.contextmanager
def cluster(setup: Setup) -> Iterator[Island]:
    controller = installed("slurmctld")
    plugins = [f"PluginDir={path}\n" for path in controller.parents[1].glob("lib/*/slurm-wlm")]
    with island_for(setup, controller, SLURM_CONF=f"{HOME}/slurm.conf") as island:
        (island.work / "slurm.conf").write_text(SETTINGS + "".join(plugins))
        if int(island.version(str(controller), "-V").partition(".")[0]) < 24:
            raise Skipped("before version 24, Slurm cannot do without the machine's cgroups")
        (island.work / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
        (island.work / "true.sh").write_text("#!/bin/true\n")
        (island.work / "spool").mkdir()
        (island.work / "munge.key").touch(0o600)
        (island.work / "munge.key").write_bytes(os.urandom(128))
        island.start(installed("munged"), "--foreground", "--force", f"-S{HOME}/munge.socket",
                     *(f"--{name}-file={HOME}/munge.{name}" for name in ("key", "pid", "seed")))
        island.wait_for((island.work / "munge.socket").exists)
        island.start(controller, "-D")
        island.start(installed("slurmd"), "-D", "-d", str(installed("slurmstepd")))
        island.wait_for(lambda: island.run("sinfo", "--noheader", "--format=%t") == "idle\n")
        yield island


def time_jobs(island: Island, count: int, submit: str) -> float:
    """Until the log has them all: sbatch --wait looks only every few seconds."""
    before, began = len(island.lines("job.log")), time.perf_counter()
    island.run("sh", "-ec", submit)
    island.wait_for(lambda: len(island.lines("job.log")) >= before + count)
    seconds = time.perf_counter() - began
    expect("jobs that succeeded",
           sum("JobState=COMPLETED" in line for line in island.lines("job.log")[before:]), count)
    return seconds


def slurm(setup: Setup) -> None:
    """A sweep as a job array, one job, and a chain of dependencies in Slurm."""
    with cluster(setup) as island:
        def sweep(count: int) -> float:
            array = f"--array=1-{count}" if count > 1 else ""
            return time_jobs(island, count, f"exec {SBATCH} {array} true.sh")

        def chain(count: int) -> float:
            return time_jobs(island, count, f"id=$({SBATCH} true.sh)" + (count - 1)
                             * f"; id=$({SBATCH} --dependency=afterok:$id true.sh)")

        report_basics(setup, f"Slurm {island.version('sinfo', '--version')}", sweep, 50, chain, 25)
