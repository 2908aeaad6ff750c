"""Jobs so short that their sandboxes are filled ahead of their turn, and emptied after it."""

import pytest

from harness import HELD, wait_until
from sandboxes import VICTIMS, hidden_files, kill, submit

COUNT = 300
OWN_FILES = ("arguments = $(Process)\ntransfer_input_files = in/$(Process)\n"
             "output = outs/$(Process)\nerror = /dev/null\n")
# With the shell's own commands, to be short.
ECHO = 'read -r text < "$1"; echo "$text" *; echo "$text" > "made.$1"'


def write_inputs(pool, numbers):
    (pool.work / "outs").mkdir(exist_ok=True)
    for number in numbers:
        pool.write(f"in/{number}", f"text{number}\n")


def assert_echoed(pool, cluster, count=COUNT):
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.history(cluster)] == \
        [(0, 1)] * count
    for number in range(count):
        assert pool.read(f"made.{number}") == f"text{number}\n"
        assert pool.read(f"outs/{number}").split() == \
            [f"text{number}", str(number), "_condor_stdout", "job.sh"]
    assert not hidden_files(pool.work)


def test_each_job_sees_its_own_files_and_no_others(pool):
    pool.start(NUM_CPUS=2)
    write_inputs(pool, range(COUNT))
    pool.wait(cluster := submit(pool, ECHO, OWN_FILES, COUNT))
    assert_echoed(pool, cluster)
    wait_until(lambda: not any((pool.dir / "execute").iterdir()), "the sandboxes to go")


@pytest.mark.parametrize("victim", VICTIMS)
def test_each_runs_once_though_a_process_dies(pool, victim):
    pool.start(NUM_CPUS=2)
    write_inputs(pool, range(COUNT))
    cluster = submit(pool, ECHO + '; echo >> "$HOME_DIR/tally"; [ "$1" != 299 ] || await gate',
                     OWN_FILES, COUNT)
    wait_until((pool.work / "made.40").exists, "progress")
    kill(pool, victim)
    pool.open_gate()
    pool.wait(cluster)
    assert_echoed(pool, cluster)
    assert len(pool.read("tally")) == COUNT


def test_a_fault_holds_only_the_job_that_it_concerns(pool):
    pool.start(NUM_CPUS=2)
    write_inputs(pool, set(range(COUNT)) - {100})
    cluster = submit(pool, f'[ "$1" != 200 ] || exit 0; {ECHO}', f"{OWN_FILES}"
                     "transfer_output_files = made.$(Process)\nskip_filechecks = true", COUNT)
    wait_until(lambda: len(pool.history(cluster)) == COUNT - 2, "the others to end")
    assert {(ad["ProcId"], ad["HoldReasonCode"]) for ad in pool.wait_for_status(cluster, HELD, 2)} \
        == {(100, 13), (200, 12)}


@pytest.mark.parametrize("slots, commands", [(1, ""), (2, "concurrency_limits = counter")])
def test_jobs_that_run_one_at_a_time_see_each_others_outputs(pool, slots, commands):
    pool.start(NUM_CPUS=slots, COUNTER_LIMIT=1)
    pool.write("counter", "0\n")
    pool.wait(submit(pool, "read -r n < counter; echo $((n + 1)) > counter",
                     f"transfer_input_files = counter\n{commands}", 60))
    assert pool.read("counter") == "60\n"


def test_an_input_that_changes_while_the_slots_are_busy_is_read_again(pool):
    pool.start(NUM_CPUS=2)
    pool.write("shared", "old\n" * 1000)
    cluster = submit(pool, 'read -r text < shared; [ "$1" -lt 100 ] || await gate; '
                     'echo $text > "made.$1"',
                     "arguments = $(Process)\ntransfer_input_files = shared", 200)

    def running():
        ads = pool.queue(cluster)
        procs = {ad["ProcId"] for ad in ads if ad["JobStatus"] == 2}
        is_stuck = len(procs) == 2 and min(procs) >= 100
        return procs if is_stuck and not any("SentToHost" in ad for ad in ads) else None
    stuck = wait_until(running, "both slots to be stuck, and the jobs behind them to be back")
    waiting = {ad["ProcId"] for ad in pool.queue(cluster)} - stuck
    pool.write("shared", "new\n" * 1000)
    pool.open_gate()
    pool.wait(cluster)
    assert {pool.read(f"made.{number}") for number in waiting} == {"new\n"}


def test_a_removed_sweep_leaves_nothing_behind(pool):
    pool.start(NUM_CPUS=2)
    cluster = submit(pool, 'echo > "made.$1"', "arguments = $(Process)", 5000)
    wait_until((pool.work / "made.50").exists, "progress")
    pool.run("xrm", cluster)
    wait_until(lambda: not pool.queue() and not any((pool.dir / "execute").iterdir())
               and not hidden_files(pool.work), "the jobs and their files to go")


def test_the_jobs_of_one_slot_share_its_uid(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0)
    lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=2)
    ann = server.user("ann")
    ann.wait(submit(ann, 'while read -r key uid _; do [ $key != Uid: ] || '
                    'echo $uid > "made.$1"; done < /proc/self/status',
                    "arguments = $(Process)", 100))
    # One more for a slot whose last outputs are still on their way.
    assert len({int(ann.read(f"made.{number}")) for number in range(100)}) < 10
