"""Two attempts of a job never overlap, whichever of a host's processes are stopped or dead."""

import contextlib
import signal

import pytest

from harness import RUNNING, wait_until
from parallel import needs
from processes import Family, stopped
from testimony import Court
from workflows import submit, write

FOR_EVER_MS = 10**7


@pytest.fixture
def court(head):
    return Court(head, {})


@pytest.fixture
def node(add_host):
    """With a control group, a job would be found by that alone."""
    return Family(add_host("node", USE_CGROUPS="false"))


@pytest.fixture
def submit_witness(head, court, witness):
    def submit(commands="", more_words=""):
        return head.submit(
            f"executable = {witness}\n{commands}\n"
            f"arguments = {court.folder} job {FOR_EVER_MS} -1 {more_words}\nqueue\n")
    return submit


def see_second_start(court):
    wait_until(lambda: len(court.said("start")) >= 2, "the second attempt")
    assert court.said("overlap") == []
    court.call_off_work()


def start_job(court, submit_witness, *words):
    submit_witness(*words)
    wait_until(lambda: court.said("start"), "the first attempt")


def has_unread_input(pool, process):
    needs("ss")
    return any(f"pid={process.pid}," in line and int(line.split()[2]) > 0
               for line in pool.run("ss", "--unix", "--processes").stdout.splitlines())


def test_a_stopped_launcher_still_enforces_the_lease(court, node, add_host, submit_witness):
    start_job(court, submit_witness, "+JobLeaseDuration = 2")
    add_host("other")
    with stopped(node["startd"]):
        node["launcher"].signal(signal.SIGSTOP)
        see_second_start(court)


def test_a_stopped_launcher_does_not_start_a_job_whose_lease_is_over(head, court, node, add_host,
                                                                     submit_witness):
    with stopped(node["launcher"]):
        cluster = submit_witness("+JobLeaseDuration = 2")
        wait_until(lambda: has_unread_input(head, node["launcher"]), "the job to reach it")
        node["startd"].stop()
        add_host("other")
        head.wait_for_status(cluster, RUNNING)
    wait_until(lambda: "lease ran out" in node.pool.logs()["launcher.log"], "the launcher to see")
    node["startd"].signal(signal.SIGCONT)
    assert "killing" not in node.pool.logs()["launcher.log"]
    assert [entry.host for entry in court.said("start") if entry.host != "other"] == []


@pytest.mark.parametrize("blows", [
    "stop supervisor, kill startd, kill launcher",
    "stop launcher, kill supervisor, kill launcher",
    "stop launcher, kill supervisor, stop startd, kill launcher",
])
def test_the_children_of_a_dead_launchers_job_are_killed(court, node, add_host, submit_witness,
                                                         blows):
    start_job(court, submit_witness, "+JobLeaseDuration = 2")
    add_host("other")
    daemons = dict(node.daemons())
    with contextlib.ExitStack() as ending:
        for blow, kind in map(str.split, blows.split(", ")):
            if blow == "stop":
                daemons[kind].signal(signal.SIGSTOP)
                ending.callback(daemons[kind].signal, signal.SIGCONT)
            else:
                daemons[kind].kill()
        see_second_start(court)


def test_a_new_launcher_kills_what_outlived_all_the_daemons(court, node, submit_witness):
    start_job(court, submit_witness)
    doomed = [node[kind] for kind in ("relay", "startd", "supervisor", "launcher")]
    doomed[2].stop()
    for process in doomed:
        process.signal(signal.SIGKILL)
    node.pool.start()
    see_second_start(court)


@pytest.mark.parametrize("victim", ["global manager", "site manager", None])
def test_a_stopped_machine_manager_ends_its_ranks_before_the_retry(head, court, node, add_host,
                                                                   submit_witness, victim):
    head.run("xconfig", "-set", "MPI_HEARTBEAT_LIMIT=2")
    start_job(court, submit_witness, "universe = parallel\nmachine_count = 1\nmax_retries = 9",
              "/bin/true")
    add_host("other")
    with stopped(node["startd"], node["machine manager"]):
        if victim:
            (node if victim == "site manager" else Family(head))[victim].kill()
        see_second_start(court)


def test_a_script_leaves_no_child_when_its_steward_is_killed(pool, witness):
    court = Court(pool, {})
    write(pool, "a", f"SCRIPT PRE a {witness} {court.folder} pre {FOR_EVER_MS} -1")
    submit(pool)
    wait_until(lambda: court.said("start"), "the script")
    Family(pool)["steward"].kill()
    see_second_start(court)
