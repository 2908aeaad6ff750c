"""A user's folder that hangs delays only the jobs that use it, and they go on when it wakes."""

import contextlib
import os
from pathlib import Path

import pytest

from harness import COMPLETED, HELD, REMOVED, RUNNING, wait_until
from sandboxes import hidden_files
from stalling_fs import AWAKE, DEAF, MUTE, STUCK_WRITING, StallingFolder

SANDBOX = "should_transfer_files = YES\n"
SHORT = "executable = /bin/sh\ntransfer_executable = false\narguments = \"-c 'echo fine'\"\n"
# The ways to use the folder, which is @.
USES = {
    "directory": "initialdir = @",
    "executable": "executable = @/echo.sh\ntransfer_executable = true",
    "input": "input = @/in",
    "output": "output = @/$(name).out",
    "log": "log = @/log",
}


@pytest.fixture
def server(lab):
    return lab.host("server").start("-system", NUM_CPUS=32, MEMORY=64000, UID_DOMAIN="lab",
                                    KILLING_TIMEOUT=1)


@pytest.fixture
def folder(server):
    if not os.access("/dev/fuse", os.W_OK):
        pytest.skip("this machine lacks /dev/fuse")
    made = StallingFolder(server)
    try:
        if not made.set_mode(AWAKE):
            pytest.skip("this machine lacks the right to mount a FUSE file system")
        yield made
    finally:
        made.close()


@pytest.fixture
def ann(server, folder):
    user = server.user("ann")
    user.script(folder.real / "echo.sh", "echo fine")
    user.write(folder.real / "in", "")
    return user


def submit_held(user, folder, commands, count=1):
    """xsubmit itself looks at the files, so it must come before the hang."""
    return user.submit(f"{SHORT}{commands.replace('@', str(folder.path))}\n"
                       f"request_disk = 1M\nhold = true\nqueue {count}\n")


def submit_each_use(user, folder):
    """Their clusters, by name. Each job's stdout is NAME.out."""
    commands = {f"{what}-{place}": f"{sandbox}{use}" for what, use in USES.items()
                for place, sandbox in (("here", ""), ("sandbox", SANDBOX))}
    return {name: submit_held(user, folder, f"name = {name}\noutput = {name}.out\n{text}")
            for name, text in commands.items()}


def submit_workflow(user, folder):
    """Its directory is the folder, and it waits for the gate."""
    script = user.script("pre.sh", f"cd {user.work}; touch began\n"
                                   "until [ -e gate ]; do sleep 0.05; done")
    user.write(folder.real / "flow.dag", "JOB a n.sub\nJOB b n.sub\nPARENT a CHILD b\n"
                                         f"SCRIPT PRE a {script}\n")
    user.write(folder.real / "n.sub", f"{SHORT}output = $(JOB).out\nqueue\n")
    cluster = user.run("env", "-C", folder.path, "xdag", "-terse", "flow.dag").stdout
    wait_until((user.work / "began").exists, "the workflow to begin")
    return int(cluster.split(".")[0])


def hang(user, folder, mode):
    """Return the clusters, once all are at the folder."""
    clusters = submit_each_use(user, folder)
    workflow = submit_workflow(user, folder)
    folder.set_mode(mode)
    user.open_gate()
    user.run("xrelease", *clusters.values())
    wait_until(lambda: all("SentToHost" in ad or ad["JobStatus"] in (RUNNING, COMPLETED)
                           for ad in user.queue(*clusters.values())), "the jobs to be sent")
    return clusters, workflow


def link_of(path):
    with contextlib.suppress(FileNotFoundError):
        return os.readlink(path)


def see_others_go_on(*users):
    for user in users:
        user.write("other.dag", "JOB a other.sub\n")
        user.write("other.sub", f"{SHORT}{SANDBOX}output = other.$(Process)\nlog = other.log\n"
                   "queue 20\n")
        user.run("xdag", "-wait", "-force", "other.dag")
        user.wait(user.submit(f"{SHORT}output = other\nlog = other.log\nqueue\n"))
        assert user.read("other") == user.read("other.19") == "fine\n"
        assert user.events("other.log")[-1].code == 5


def check_finished(user, folder, clusters):
    user.wait(*clusters.values())
    for name, cluster in clusters.items():
        place = folder.real if name.startswith(("directory", "output")) else user.work
        assert (place / f"{name}.out").read_text() == "fine\n"
        assert [ad["ExitCode"] for ad in user.history(cluster)] == [0]
    assert [event.code for event in user.events(folder.real / "log")].count(5) == 2
    assert hidden_files(folder.real) == []


@pytest.mark.parametrize("mode", [DEAF, MUTE])
def test_other_jobs_go_on_and_so_do_its_own_when_it_wakes(server, folder, ann, mode):
    clusters, workflow = hang(ann, folder, mode)
    see_others_go_on(ann, server.user("bob"))
    assert ann.run("xqueue", "-why").stdout and server.machines()
    assert not any(ad["JobStatus"] == HELD for ad in ann.queue())
    folder.set_mode(AWAKE)
    check_finished(ann, folder, clusters)
    ann.wait(workflow)
    assert ann.history(workflow)[0]["ExitCode"] == 0


def test_its_jobs_can_be_held_and_removed_and_give_up_their_slots(server, folder, ann):
    clusters, workflow = hang(ann, folder, MUTE)
    stuck = [cluster for name, cluster in clusters.items() if name != "log-here"]
    ann.run("xhold", *stuck)
    wait_until(lambda: all(ad["State"] == "Unclaimed" for ad in server.json("xstatus")),
               "the slots to be free")
    ann.run("xrm", *stuck, workflow)
    wait_until(lambda: not ann.queue(*stuck), "the jobs to leave")
    assert {ad["JobStatus"] for ad in ann.history(*stuck)} == {REMOVED}
    ann.run("xrm", "-forcex", workflow, status=None)
    wait_until(lambda: not ann.queue(workflow), "the workflow to leave")
    server.run("xconfig", "-set", "NUM_CPUS=1")
    ann.wait(ann.submit(f"{SHORT}queue 200\n"))  # which must not each wait for the undying
    see_others_go_on(ann)


def test_the_pool_stops_and_starts_again(server, folder, ann):
    clusters, workflow = hang(ann, folder, MUTE)
    server.stop()
    server.start()
    see_others_go_on(ann)
    folder.set_mode(AWAKE)
    check_finished(ann, folder, clusters)
    ann.wait(workflow)


def test_a_workflow_starts_while_a_log_hangs_in_the_midst_of_a_write(server, folder, ann):
    cluster = submit_held(ann, folder, USES["log"])
    folder.set_mode(STUCK_WRITING)
    ann.run("xrm", cluster)
    agent = Path(f"/proc/{server.daemons()['agent']}/fd")
    wait_until(lambda: f"{folder.path}/log" in map(link_of, agent.iterdir()), "the log to be open")
    see_others_go_on(ann)


def test_parallel_jobs_wait_for_it_beyond_their_heartbeat(server, folder, ann):
    server.run("xconfig", "-set", "MPI_HEARTBEAT_LIMIT=1")
    names = [(mode, use) for mode in ("native", "managed") for use in ("directory", "executable")]
    clusters = [submit_held(ann, folder, f"universe = parallel\nmpi_mode = {mode}\nmpi_ranks = 2\n"
                            f"output = {ann.work}/{mode}-{use}\n{USES[use]}")
                for mode, use in names]
    folder.set_mode(DEAF)
    ann.run("xrelease", *clusters)
    ann.wait(ann.submit("executable = /bin/sleep\narguments = 6\nqueue\n"))
    folder.set_mode(AWAKE)
    ann.wait(*clusters)
    assert [(ad.get("ExitCode"), ad["NumJobStarts"], ad.get("NumMpiRestarts"))
            for ad in ann.history(*clusters)] == [(0, 1, None)] * len(names)
    assert {ann.read(f"{mode}-{use}") for mode, use in names} == {"fine\nfine\n"}


def test_short_jobs_do_not_wait_for_one_in_their_convoy(server, folder, ann):
    server.run("xconfig", "-set", "NUM_CPUS=2")
    places = [folder.path if proc % 100 == 50 else ann.work for proc in range(300)]
    ann.write("places", "".join(f"{place}\n" for place in places))
    cluster = ann.submit(f"{SHORT}{SANDBOX}output = $(place)/out.$(Process)\nhold = true\n"
                         "queue place from places\n")
    folder.set_mode(MUTE)
    ann.run("xrelease", cluster)

    def waits_for_the_folder_alone():
        ads = ann.queue(cluster)
        sent = [ad["ProcId"] for ad in ads if ad["JobStatus"] == RUNNING]
        return sent and all(proc % 100 == 50 for proc in sent) and (len(sent) >= 2)
    wait_until(waits_for_the_folder_alone, "the others to end")
    folder.set_mode(AWAKE)
    ann.wait(cluster)
    for proc, place in enumerate(places):
        real = folder.real if place == folder.path else place
        assert (real / f"out.{proc}").read_text() == "fine\n"
    assert hidden_files(folder.real) + hidden_files(ann.work) == []


def test_many_transfers_that_hang_leave_room_for_others(server, folder, ann):
    server.run("xconfig", "-set", "NUM_CPUS=150")
    cluster = submit_held(ann, folder, SANDBOX + USES["input"], 140)
    folder.set_mode(DEAF)
    ann.run("xrelease", cluster)
    wait_until(lambda: all("SentToHost" in ad for ad in ann.queue(cluster)), "the jobs to be sent")
    see_others_go_on(ann)
    folder.set_mode(AWAKE)
    ann.wait(cluster)


def test_many_logs_that_hang_leave_room_for_others(server, folder, ann):
    cluster = submit_held(ann, folder, "log = @/log.$(Process)", count=600)
    folder.set_mode(DEAF)
    ann.run("xrm", cluster)
    see_others_go_on(ann)
    folder.set_mode(AWAKE)
    wait_until(lambda: all([event.code for event in ann.events(log)][-1:] == [9]
                           for log in folder.real.glob("log.*")), "the logs to be written")
    assert len(list(folder.real.glob("log.*"))) == 600


@pytest.mark.parametrize("stream", ["input", "output"])
def test_a_fifo_that_nobody_opens_keeps_only_its_own_job_waiting(pool, stream):
    """This much can be seen without root."""
    os.mkfifo(pool.start(NUM_CPUS=3).work / "fifo")
    kept, dropped = (pool.submit(f"{SHORT}{stream} = fifo\nskip_filechecks = true\nqueue\n")
                     for _ in range(2))
    wait_until(lambda: all("SentToHost" in ad for ad in pool.queue()), "both to be sent")
    see_others_go_on(pool)
    pool.run("xrm", dropped)
    wait_until(lambda: not pool.queue(dropped), "it to leave")
    with open(pool.work / "fifo", "w" if stream == "input" else "r"):
        pool.wait(kept)
