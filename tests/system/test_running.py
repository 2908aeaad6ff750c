"""How a job is started, what stops it from starting, and what it leaves behind."""

import os
import signal

import pytest

from harness import HELD, RUNNING, is_alive, needs_ordinary_user, wait_until


def test_a_sweep_with_requirements_rank_and_streams_gives_each_its_output(pool):
    pool.script("double.sh", 'read -r number; echo $((2 * number))')
    for number in range(150):
        pool.write(f"in.{number}", f"{number}\n")
    pool.write("sweep.sub", """
        executable   = double.sh
        requirements = Memory > 128 && Machine != "server.example.org"
        rank         = KFlops
        image_size   = 180
        input        = in.$(Process)
        output       = out.$(Process)
        queue 150
    """)
    pool.run("xsubmit", "-wait", "sweep.sub")
    assert [pool.read(f"out.{n}") for n in range(150)] == [f"{2 * n}\n" for n in range(150)]


def test_a_job_gets_its_own_environment_and_nothing_of_the_daemons(pool):
    pool.run("xpool", "start", env={"OF_THE_STARTER": "1"})
    pool.script("look.sh", "env; pwd; ls /proc/self/fd; grep ^Sig[BI] /proc/self/status")
    (pool.work / "there").mkdir()
    pool.wait(pool.submit("executable = look.sh\ninitialdir = there\noutput = out\n"
                          "environment = \"GREETING='a b'\"\nqueue\n"))
    lines = pool.read("there/out").splitlines()
    assert "GREETING=a b" in lines and "OF_THE_STARTER=1" not in lines
    assert lines[-7:] == [str(pool.work / "there"), "0", "1", "2", "3",
                          f"SigBlk:\t{0:016}", f"SigIgn:\t{0:016}"]


def test_output_and_error_may_share_a_file(pool):
    pool.script("both.sh", "echo one; echo two >&2; echo three")
    pool.write("all", "left from an earlier run\n")
    pool.wait(pool.submit("executable = both.sh\noutput = all\nerror = all\nqueue\n"))
    assert pool.read("all") == "one\ntwo\nthree\n"


def test_exit_codes_and_signals_reach_the_history_and_the_log(pool):
    pool.script("end.sh", '[ "$1" = 0 ] && exit 7; kill -SEGV $$')
    pool.wait(pool.submit("executable = end.sh\narguments = $(Process)\nlog = log\nqueue 2\n"))
    assert pool.run("xhistory", 1, "-af", "ProcId", "ExitBySignal", "ExitCode",
                    "ExitSignal").stdout == "1 true undefined 11\n0 false 7 undefined\n"
    ends = {event.job: event.text.split("\n")[1] for event in pool.events("log") if event.code == 5}
    assert ends == {"1.0": "\t(1) Normal termination (return value 7)",
                    "1.1": "\t(0) Abnormal termination (signal 11)"}


def remove_folder(path):
    for entry in path.iterdir():
        entry.unlink()
    path.rmdir()


@pytest.mark.parametrize("spoil, words, code", [
    (lambda work: (work / "job.sh").unlink(), "job.sh: No such file", 6),
    (lambda work: (work / "job.sh").chmod(0o644), "job.sh: Permission denied", 6),
    (lambda work: (work / "job.sh").write_text("#!/no/shell\n"), "interpreter", 6),
    (lambda work: (work / "job.sh").write_text("echo\n"), "needs a #! line", 6),
    (lambda work: (work / "here/in").unlink(), "cannot open the input file", 8),
    (lambda work: remove_folder(work / "results"), "cannot write the output file", 7),
    (lambda work: remove_folder(work / "here"), "cannot enter the directory", 14),
    pytest.param(lambda work: (remove_folder(work / "results"), (work / "results").mkdir(0o555)),
                 "out: Permission denied", 7, marks=needs_ordinary_user),
], ids=["gone", "mode", "interpreter", "text", "input", "output", "directory", "unwritable"])
def test_a_job_that_cannot_start_is_held_with_the_reason(pool, spoil, words, code):
    pool.start(NUM_CPUS=0)
    pool.script("job.sh", "true")
    pool.write("here/in", "")
    (pool.work / "results").mkdir()
    pool.submit(f"executable = job.sh\ninitialdir = here\ninput = in\nlog = {pool.work}/log\n"
                "output = ../results/out\nqueue\n")
    spoil(pool.work)
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    job = pool.wait_for_status(1, HELD)[0]
    assert words in job["HoldReason"] and "\n" not in job["HoldReason"]
    assert (job["HoldReasonCode"], job["NumJobStarts"]) == (code, 0)
    held = wait_until(lambda: pool.events("log")[1:])[0]
    assert (held.code, held.text.split("\n")[1]) == (12, f"\t{job['HoldReason']}")


def test_a_held_job_runs_once_it_is_mended_and_released(pool):
    pool.start(NUM_CPUS=0)
    pool.script("job.sh", "echo mended")
    pool.submit("executable = job.sh\noutput = out\nqueue\n")
    (pool.work / "job.sh").chmod(0o644)
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    pool.wait_for_status(1, HELD)
    (pool.work / "job.sh").chmod(0o755)
    pool.run("xrelease", 1)
    pool.wait(1)
    assert pool.read("out") == "mended\n" and "HoldReason" not in pool.history()[0]


TREE = """
sleep 1000 & echo $! >> pids
(setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 1000' &)
until [ "$(wc -l < pids)" = 2 ]; do sleep 0.01; done
"""


def test_removing_a_job_ends_its_whole_tree_and_no_other(pool):
    pool.start(NUM_CPUS=2)
    trees = []
    for folder in "a", "b":
        pool.script(f"{folder}/tree.sh", f"{TREE}\ntouch ready; wait")
        pool.submit(f"executable = {folder}/tree.sh\ninitialdir = {folder}\nqueue\n")
        wait_until((pool.work / folder / "ready").exists)
        trees.append(pool.read(f"{folder}/pids").split())
    pool.run("xrm", 1)
    pool.wait(1)
    assert [list(map(is_alive, tree)) for tree in trees] == [[False, False], [True, True]]


def test_what_a_finished_job_left_running_is_ended(pool):
    pool.script("tree.sh", TREE)
    pool.wait(pool.submit("executable = tree.sh\nqueue\n"))
    assert list(map(is_alive, pool.read("pids").split())) == [False, False]


def test_a_job_that_ignores_the_request_to_end_is_killed(pool):
    pool.start(KILLING_TIMEOUT=1)
    pool.script("deaf.sh", "trap 'touch asked' TERM; touch ready; while :; do sleep 0.05; done")
    pool.submit("executable = deaf.sh\nqueue\n")
    wait_until((pool.work / "ready").exists)
    pool.run("xrm", 1)
    pool.wait(1)
    assert (pool.work / "asked").exists()


def test_a_job_can_choose_the_signal_that_asks_it_to_end(pool):
    pool.script("tidy.sh", "trap 'touch tidied; exit' USR1; touch ready; while :; do sleep 1; done")
    pool.submit("executable = tidy.sh\nkill_sig = SIGUSR1\nqueue\n")
    wait_until((pool.work / "ready").exists)
    pool.run("xrm", 1)
    pool.wait(1)
    assert (pool.work / "tidied").exists()


def test_an_input_that_never_opens_holds_up_only_its_own_job(pool):
    pool.start(NUM_CPUS=0)
    pool.write("pipe", "")
    pool.submit("executable = /bin/cat\ninput = pipe\nqueue\n")
    (pool.work / "pipe").unlink()
    os.mkfifo(pool.work / "pipe")
    pool.run("xconfig", "-set", "NUM_CPUS=2")
    pool.wait(pool.submit("executable = /bin/true\nqueue 20\n"))
    pool.run("xrm", 1)
    pool.wait(1)


def test_a_job_can_submit_to_its_own_pool(pool):
    pool.write("inner.sub", "executable = /bin/echo\narguments = inner\noutput = out\nqueue\n")
    pool.script("outer.sh", "xsubmit inner.sub")
    pool.wait(pool.submit(f"executable = outer.sh\nenvironment = PATH={pool.env['PATH']}\nqueue\n"))
    pool.wait(2)
    assert pool.read("out") == "inner\n"


def test_holding_and_releasing_a_sweep_in_flight_loses_nothing(pool):
    pool.start(NUM_CPUS=2)
    pool.submit("executable = /bin/true\nlog = log\nqueue 3000\n")
    for _ in range(5):
        pool.run("xhold", 1, status=None)
        pool.run("xrelease", 1, status=None)
    wait_until(lambda: pool.run("xrelease", "-all") and not pool.queue("-limit", 1))
    pool.wait(1)
    codes = {}
    for event in pool.events("log"):
        codes.setdefault(event.job, []).append(event.code)
    assert len(codes) == 3000
    assert all(each.count(5) == 1 and each[-1] == 5 for each in codes.values())


def test_a_job_that_was_stopped_by_a_signal_can_be_removed(pool):
    pool.start(KILLING_TIMEOUT=1)
    pool.script("pid.sh", "echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 1000")
    pool.wait_for_status(pool.submit("executable = pid.sh\nqueue\n"), RUNNING)
    wait_until((pool.work / "pid").exists)
    os.kill(int(pool.read("pid")), signal.SIGSTOP)
    pool.run("xrm", 1)
    pool.wait(1)
    assert not is_alive(int(pool.read("pid")))


def test_a_jobs_orphans_live_while_it_does_and_are_not_its_children(pool):
    pool.start(NUM_CPUS=2)
    pool.script("parent.sh", "(env -i setsid sleep 1000 & echo $! > pid.tmp); mv pid.tmp pid\n"
                "until [ -e gate ]; do sleep 0.05; done\n"
                'grep -qx "PPid:.$PPID" "/proc/$(cat pid)/status"')
    pool.submit("executable = parent.sh\nqueue\n")
    wait_until((pool.work / "pid").exists)
    pool.wait(pool.submit("executable = /bin/true\nqueue 20\n"))
    pool.open_gate()
    pool.wait(1)
    assert pool.history(1)[0]["ExitCode"] == 0 and not is_alive(int(pool.read("pid")))


def test_large_ads_on_many_slots_are_sent_as_fast_as_they_are_taken(pool):
    pool.start(NUM_CPUS=100, MEMORY=100_000)
    pool.wait(pool.submit(f'executable = /bin/true\n+Big = "{"x" * 1_000_000}"\nqueue 100\n'))
    assert "dropped" not in "".join(pool.logs().values())
