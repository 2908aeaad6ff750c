"""Sandboxes when a process dies or a disk is full."""

import os
import select
import signal

import pytest

from harness import RUNNING, wait_until
from processes import Family, stopped
from sandboxes import VICTIMS, agents, held, hidden_files, kill, run_job, submit, tree
from small_disk import SmallDisk

MIB = 1 << 20


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_running_job_keeps_its_sandbox_and_its_stream(pool, victim):
    pool.write("in/data", "")
    pool.write("out", "")
    cluster = submit(pool, "echo 1; await second; echo 2; await gate; echo 3; date > made",
                     "transfer_input_files = in/data\nstream_output = true")
    wait_until(lambda: pool.read("out") == "1\n", "the first line")
    kill(pool, victim)
    pool.write("second", "")
    wait_until(lambda: pool.read("out") == "1\n2\n", "the second line")
    pool.open_gate()
    pool.wait(cluster)
    assert pool.read("out") == "1\n2\n3\n" and pool.history()[0]["NumJobStarts"] == 1
    assert (pool.work / "made").exists() and not (pool.work / "data").exists()


def test_a_sweep_has_the_right_outputs_though_processes_die_all_the_while(pool):
    count = 60
    pool.start(NUM_CPUS=3, MEMORY=4096)
    shared = pool.write("shared", os.urandom(2 * MIB)).read_bytes()
    for number in range(count):
        pool.write(f"in/{number}", f"{number}\n")
    cluster = submit(pool, 'cat "$1" shared > "result.$1"; await "go.$(($1 / 5))"',
                     "arguments = $(Process)\ntransfer_input_files = shared, in/$(Process)\n"
                     "output_directory = results", count)
    for step in range(count // 5):
        pool.write(f"go.{step}", "")
        wait_until(lambda: len(list(pool.work.glob("results/result.*"))) > step * 5, "progress")
        if step < count // 5 - 1:
            kill(pool, VICTIMS[step % len(VICTIMS)])
    pool.wait(cluster)
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.history()] == [(0, 1)] * count
    for number in range(count):
        assert (pool.work / f"results/result.{number}").read_bytes() == b"%d\n" % number + shared
    assert not hidden_files(pool.work)


def test_a_job_is_not_finished_until_its_outputs_are_in_place(pool):
    cluster = submit(pool, 'await gate; date > made; touch "$HOME_DIR/ended"')
    pool.wait_for_status(cluster, RUNNING)
    agent = agents(pool)["schedd"]
    os.kill(agent, signal.SIGSTOP)
    pool.open_gate()
    wait_until((pool.work / "ended").exists, "the job to end")
    pool.run("xwait", "-wait", 1, cluster, status=1)
    os.kill(agent, signal.SIGCONT)
    pool.wait(cluster)
    assert pool.read("made")


@pytest.mark.parametrize("ending", ["removed", "makes other outputs"])
def test_a_delivery_that_is_killed_leaves_nothing_once_its_job_is_gone(pool, tmp_path, ending):
    """Its last output goes to a terminal that nobody reads, where the delivery stalls."""
    screen, terminal = os.openpty()
    pool.start(NUM_CPUS=1)
    strangers = [pool.write(f".xpool-{name}", "") for name in ("1.1.0-a", "mine")]
    for folder in pool.work / "there", tmp_path / "afar":
        folder.mkdir()
    cluster = submit(
        pool, '[ -e "$HOME_DIR/gate" ] && exit 1\nmkdir d; touch a b c d/e; seq 100000 > last',
        "transfer_output_files = a, b, c, d, last\noutput_directory = there/new\n"
        f'transfer_output_remaps = "b = {tmp_path}/afar/new/b; c = c; '
        f'last = {os.ttyname(terminal)}"')

    def leftovers():
        return set(hidden_files(pool.work) + hidden_files(tmp_path / "afar")) - set(strangers)
    wait_until(lambda: select.select([screen], [], [], 0)[0], "the last output to be under way")
    family = Family(pool)
    with stopped(family["startd's agent"]):
        family["schedd's agent"].kill()
        assert {path.parent.name for path in leftovers()} == {pool.work.name, "there", "afar"}
        if ending == "removed":
            pool.run("xrm", cluster)
            family["startd's agent"].kill()
        else:
            pool.open_gate()
            family["launcher"].kill()
    wait_until(lambda: not pool.queue() and not leftovers(), "the job and its files to be gone")
    assert all(path.exists() for path in strangers)
    os.close(screen)
    os.close(terminal)


def test_outputs_do_not_land_where_the_jobs_directory_used_to_be(pool):
    (pool.work / "home").mkdir()
    ad = held(pool, submit(pool, 'rmdir "$HOME_DIR/home"; date > made', "initialdir = home"))
    assert "cannot enter the directory" in ad["HoldReason"] and not (pool.work / "home").exists()


def start_with_small_disk(pool, folder):
    """Start the pool where it alone sees 8 MiB mounted on folder. Returns the way to that."""
    disk = SmallDisk(pool, folder, mib=8)
    pool.run("xpool", "start")
    pool.prefix = []
    return disk.path


def test_a_full_disk_on_the_submit_host_holds_the_job_and_spares_older_files(pool):
    disk = start_with_small_disk(pool, pool.work / "small")
    (disk / "result").write_text("older")
    (disk / "ballast").write_bytes(bytes(6 * MIB))
    cluster = submit(pool, "echo said; head -c 4M /dev/zero > result", "output_directory = small")
    ad = held(pool, cluster)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (12, 28)
    assert "small/result on the submit host: No space left on device" in ad["HoldReason"]
    assert tree(disk) == ["ballast", "result"] and (disk / "result").read_text() == "older"
    assert pool.read("out") == "said\n"
    (disk / "ballast").unlink()
    pool.run("xrelease", cluster)
    pool.wait(cluster)
    assert (disk / "result").stat().st_size == 4 * MIB


def test_a_full_disk_on_the_execute_host_holds_the_job(pool):
    pool.dir.mkdir(mode=0o700)
    start_with_small_disk(pool, pool.dir / "execute")
    pool.write("large", bytes(9 * MIB))
    ad = held(pool, submit(pool, "", "transfer_input_files = large\nrequest_disk = 1"))
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (13, 28)
    assert "input large on the execute host: No space left on device" in ad["HoldReason"]


def test_a_job_that_fails_on_a_full_disk_is_held_with_that_cause(pool):
    pool.dir.mkdir(mode=0o700)
    disk = start_with_small_disk(pool, pool.dir / "execute")
    cluster = submit(pool, "echo said; await gate; date > made",
                     "request_disk = 1\nstream_output = true")
    wait_until(lambda: (pool.work / "out").exists() and pool.read("out"), "the job to start")
    with pytest.raises(OSError):
        (disk / "ballast").write_bytes(bytes(9 * MIB))
    pool.open_gate()
    ad = held(pool, cluster)
    assert ad["HoldReasonSubCode"] == 28 and "execute host's disk is full" in ad["HoldReason"]


def test_a_full_cache_costs_no_job_its_input(pool):
    pool.dir.mkdir(mode=0o700)
    start_with_small_disk(pool, pool.dir / "cache")
    pool.write("large", bytes(9 * MIB))
    run_job(pool, "wc -c < large", "transfer_input_files = large")
    assert int(pool.read("out")) == 9 * MIB
