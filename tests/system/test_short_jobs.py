"""Jobs that follow a short one on their claim, which the launcher starts in a cheaper way."""

import os
import signal
import sys

from harness import HELD, is_alive, wait_until

LEAD = 5  # short jobs, so that a slow start of one does not matter


def submit_after_short_ones(pool, lines):
    pool.start(NUM_CPUS=0)
    cluster = pool.submit(f"executable = /bin/sh\narguments = -c :\nqueue {LEAD}\n{lines}\nqueue\n")
    return f"{cluster}.{LEAD}"


def test_one_that_cannot_start_is_held_with_the_cause(pool):
    pool.write("gone", "")
    job = submit_after_short_ones(pool, "input = gone")
    (pool.work / "gone").unlink()
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    assert pool.wait_for_status(job, HELD)[0]["HoldReason"].endswith(
        "gone: No such file or directory")


def test_one_whose_input_never_opens_holds_up_only_itself_and_is_killed_outright(pool):
    pool.write("pipe", "")
    job = submit_after_short_ones(
        pool, "input = pipe\nkill_sig = SIGWINCH\njob_max_vacate_time = 1000")
    (pool.work / "pipe").unlink()
    os.mkfifo(pool.work / "pipe")
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    wait_until(lambda: len(pool.history()) == LEAD, "the short jobs to end")
    pool.run("xconfig", "-set", "NUM_CPUS=2")
    pool.wait(pool.submit("executable = /bin/true\nqueue 20\n"))
    pool.run("xrm", job)
    pool.wait(job)


def test_it_has_a_session_default_signals_and_only_its_streams(pool):
    pool.write("look.sh", "echo $$ $(cut -d' ' -f6 /proc/$$/stat); ls /proc/self/fd | xargs\n"
                          "exec grep -E '^Sig(Blk|Ign)' /proc/self/status\n")
    job = submit_after_short_ones(pool, "arguments = look.sh\noutput = out")
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    pool.wait(job)
    ids, descriptors, *masks = pool.read("out").splitlines()
    assert len(set(ids.split())) == 1 and descriptors == "0 1 2 3"  # the last is that of ls
    assert [int(mask.split()[1], 16) for mask in masks] == [0, 0]


def test_a_sibling_that_it_starts_ends_with_it(pool):
    pool.write("sibling.py", """import ctypes, os, signal, struct
CLONE3, CLONE_PARENT = 435, 0x8000
pid = ctypes.CDLL(None).syscall(CLONE3, struct.pack("8Q", CLONE_PARENT, *[0] * 7), 64)
if pid == 0:
    signal.pause()
print(pid if pid > 0 else os.getpid())
""")
    job = submit_after_short_ones(
        pool, f"arguments = \"-c 'exec {sys.executable} sibling.py'\"\noutput = out")
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    pool.wait(job)
    assert not is_alive(int(pool.read("out")))


def test_it_dies_with_the_launcher_even_if_the_supervisor_is_stopped(pool):
    submit_after_short_ones(pool, "arguments = \"-c 'echo $$ >pid; exec sleep 1000'\"")
    pool.run("xconfig", "-set", "NUM_CPUS=1")
    path = pool.work / "pid"
    wait_until(lambda: path.exists() and path.read_text(), "the job to start")
    pid, daemons = int(path.read_text()), pool.daemons()
    os.kill(daemons["supervisor"], signal.SIGSTOP)
    try:
        os.kill(daemons["launcher"], signal.SIGKILL)
        wait_until(lambda: not is_alive(pid), "the job to die")
    finally:
        os.kill(daemons["supervisor"], signal.SIGCONT)
