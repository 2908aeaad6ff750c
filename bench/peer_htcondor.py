"""The benchmarks of HTCondor: a personal pool, with its timers at one second."""

import contextlib
from collections.abc import Iterator

from measure import Setup, expect
from peers import HOME, Island, installed, island_for, report_basics, report_peer
from sweeps import SLOTS

TIMERS = """NEGOTIATOR_INTERVAL NEGOTIATOR_MIN_INTERVAL NEGOTIATOR_CYCLE_DELAY SCHEDD_INTERVAL
    SCHEDD_MIN_INTERVAL UPDATE_INTERVAL POLLING_INTERVAL DAGMAN_USER_LOG_SCAN_INTERVAL""".split()
SETTINGS = f"""
LOCAL_DIR = {HOME}
LIBEXEC = $(RELEASE_DIR)/libexec/condor
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
ENABLE_IPV6 = false
USE_SHARED_PORT = false
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
ALLOW_NEGOTIATOR = *
SEC_DEFAULT_AUTHENTICATION_METHODS = FS
FS_LOCAL_DIR = {HOME}
LOCAL_DISK_LOCK_DIR = {HOME}/locks
SCHEDD_ARGS = -pidfile {HOME}/schedd.pid
NUM_CPUS = {SLOTS}

# Static slots, whose claims pass from job to job, and nothing to do besides.
NUM_SLOTS = {SLOTS}
RUNBENCHMARKS = false
BASE_CGROUP =
MOUNT_UNDER_SCRATCH =
MAX_JOBS_PER_OWNER = 10000000
MAX_JOBS_PER_SUBMISSION = 10000000
""" + "".join(f"{timer} = 1\n" for timer in TIMERS)
TRUE = "executable = /bin/true\nshould_transfer_files = no\n"
BATCHES = 10


@contextlib.contextmanager
def personal_pool(setup: Setup, daemons: str) -> Iterator[Island]:
    master = installed("condor_master")
    with island_for(setup, master, CONDOR_CONFIG=f"{HOME}/condor_config") as island:
        (island.work / "condor_config").write_text(
            f"RELEASE_DIR = {master.parents[1]}\nDAEMON_LIST = MASTER {daemons}\n{SETTINGS}")
        for folder in "log", "spool", "execute":
            (island.work / folder).mkdir()
        island.start(master, "-f")
        island.wait_for(lambda: island.run("condor_status", "-schedd", "-af", "Name"))
        yield island


def name_of(island: Island) -> str:
    return f"HTCondor {island.version('condor_version')}"


def successes(island: Island, log: str) -> int:
    return sum("(return value 0)" in line for line in island.lines(log))


def htcondor(setup: Setup) -> None:
    """A sweep, one job, and a chain under DAGMan in HTCondor."""
    with personal_pool(setup, "COLLECTOR NEGOTIATOR SCHEDD STARTD") as island:
        def idle() -> bool:
            return island.run("condor_status", "-af", "State").count("Unclaimed") == SLOTS

        def sweep(count: int) -> float:
            (island.work / "true.log").unlink(missing_ok=True)
            (island.work / "true.sub").write_text(f"{TRUE}log = true.log\nqueue {count}\n")
            island.wait_for(idle)
            seconds = (island.time("condor_submit", "true.sub")[0]
                       + island.time("condor_wait", "true.log")[0])
            expect("jobs that succeeded", successes(island, "true.log"), count)
            return seconds

        def chain(count: int) -> float:
            (island.work / "node.sub").write_text(f"{TRUE}queue\n")
            (island.work / "chain.dag").write_text(
                "".join(f"JOB n{n} node.sub\n" for n in range(count))
                + "".join(f"PARENT n{n} CHILD n{n + 1}\n" for n in range(count - 1)))
            island.wait_for(idle)
            seconds = (island.time("condor_submit_dag", "chain.dag")[0]
                       + island.time("condor_wait", "chain.dag.dagman.log")[0])
            expect("nodes that succeeded", successes(island, "chain.dag.nodes.log"), count)
            return seconds

        report_basics(setup, name_of(island), sweep, 400, chain, 15)


def schedd_pss_bytes(island: Island) -> int:
    summary = island.run("cat", f"/proc/{island.lines('schedd.pid')[0]}/smaps_rollup")
    return int(summary.partition("Pss:")[2].split()[0]) * 1024


def htcondor_queue(setup: Setup) -> None:
    """Submitting to a deep queue in HTCondor, the memory for an idle job, and the summary."""
    each = setup.scaled(100_000 // BATCHES)
    count = each * BATCHES
    with personal_pool(setup, "COLLECTOR SCHEDD") as island:
        def submit(batch: int) -> float:
            (island.work / "items").write_text("".join(f"{batch}-{n}\n" for n in range(each)))
            return island.time("condor_submit", "-terse", "deep.sub")[0]

        def summary() -> float:
            seconds, said = island.time("condor_q")
            expect("summaries of all the jobs", said.count(f"for query: {count} jobs;"), 1)
            return seconds

        (island.work / "deep.sub").write_text(f"{TRUE}arguments = $(item)\nqueue item from items\n")
        peer, size, empty = name_of(island), f"{count:,} jobs", schedd_pss_bytes(island)
        report_peer(setup, peer, "submit", [sum(map(submit, range(BATCHES))) / count], size)
        report_peer(setup, peer, "memory", [(schedd_pss_bytes(island) - empty) / count], size,
                    "bytes")
        report_peer(setup, peer, "summary", [summary() for _ in range(setup.runs)], size)
