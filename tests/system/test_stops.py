"""Two attempts of a job never overlap, whichever of a host's processes are stopped or dead."""

import contextlib
import os
import shutil
import signal

import pytest

from harness import RUNNING, wait_until
from lab import STAFF_GID, USERS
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


@pytest.mark.parametrize("commands, more_words", [
    ("", ""), ("universe = parallel\nmachine_count = 1\nmax_retries = 9", "/bin/true")])
def test_the_kernel_ends_a_job_whose_daemons_all_die(head, court, node, add_host, submit_witness,
                                                     commands, more_words):
    start_job(court, submit_witness, f"+JobLeaseDuration = 2\n{commands}", more_words)
    add_host("other")
    parent = node["machine manager" if more_words else "launcher"]
    wait_until(parent.tethered, "it to be tethered")
    node.kill_all()
    see_second_start(court)


def test_a_new_launcher_kills_what_outlived_all_the_daemons(head, court, node, witness):
    """In a session of its own, it is out of the kernel's reach."""
    head.submit(f"shell = setsid -w {witness} {court.folder} job {FOR_EVER_MS} -1; true\nqueue\n")
    wait_until(lambda: court.said("start"), "the first attempt")
    node.kill_all()
    node.pool.start()
    see_second_start(court)


def start_script(pool, witness):
    court = Court(pool, {})
    write(pool, "a", f"SCRIPT PRE a {witness} {court.folder} pre {FOR_EVER_MS} -1")
    submit(pool)
    wait_until(lambda: court.said("start"), "the script")
    return court


def test_a_new_launcher_kills_a_script_that_outlived_all_the_daemons(pool, witness):
    court = start_script(pool, witness)
    Family(pool).kill_all()
    pool.start()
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
    court = start_script(pool, witness)
    Family(pool)["steward"].kill()
    see_second_start(court)


def test_a_job_that_may_not_be_killed_keeps_its_slot(lab):
    """As after sudo, in a personal pool."""
    host = lab.host("desk")
    eve = host.user("eve")
    eve.dir = host.dir = eve.work / "pool"
    eve.env["XPOOL_DIR"] = host.env["XPOOL_DIR"] = str(eve.dir)
    eve.start(NUM_CPUS=1, KILLING_TIMEOUT=1, USE_CGROUPS="false")
    as_bob = shutil.copy(shutil.which("setpriv"), host.root)
    if os.statvfs(as_bob).f_flag & os.ST_NOSUID:
        pytest.skip("this machine's temporary folder takes no set-user-ID programs")
    os.chown(as_bob, USERS["bob"], STAFF_GID)
    os.chmod(as_bob, 0o4550)
    os.mkfifo(eve.work / "fifo")
    with open(eve.work / "fifo", "r+b", buffering=0) as fifo:
        cluster = eve.submit(f"executable = {as_bob}\narguments = --reuid bob cat\ninput = fifo\n"
                             "output = out\ntransfer_executable = false\nqueue\n")
        fifo.write(b"ready\n")
        eve.wait_for_status(cluster, RUNNING)
        wait_until(lambda: eve.read("out") == "ready\n", "it to be bob's")
        eve.run("xrm", cluster)
        wait_until(lambda: "may not kill" in eve.logs()["launcher.log"] or not eve.queue())
        assert eve.queue(cluster)
    wait_until(lambda: not eve.queue(), "it to end by itself")
    eve.stop()
