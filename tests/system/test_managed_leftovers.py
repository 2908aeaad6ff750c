"""What a managed rank leaves behind is killed, and nothing else is."""

import contextlib
import ctypes
import os
import signal
import struct
from pathlib import Path

import pytest

from harness import is_alive, wait_until
from managed import AWAIT_GATE, RANK, Job

SYS_CLONE3 = 435


@contextlib.contextmanager
def bystander(pid):
    """A sleeping process that has that pid, and leads a group."""
    wanted = ctypes.c_int(pid)
    request = struct.pack("10Q", 0, 0, 0, 0, signal.SIGCHLD, 0, 0, 0, ctypes.addressof(wanted), 1)
    made = ctypes.PyDLL(None).syscall(SYS_CLONE3, request, ctypes.c_size_t(len(request)))
    if made < 0:
        pytest.skip("only root may choose a pid")
    if made == 0:
        try:
            os.setpgid(0, 0)
            os.execvp("sleep", ["sleep", "1000"])
        finally:
            os._exit(1)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def test_a_process_that_has_got_the_pid_of_an_ended_rank_is_spared(pool):
    job = Job(pool, 1, f"setsid sh -c 'echo >>apart; exec sleep 1000' &\n{AWAIT_GATE}")
    job.wait_for_lines("apart", 1)
    pid = job.births()[0].pid
    pool.open_gate()
    wait_until(lambda: not Path(f"/proc/{pid}").exists(), "the rank to be reaped")
    with bystander(pid):
        job.succeed()
        assert is_alive(pid)


def test_what_keeps_an_ended_ranks_output_open_is_killed_while_the_job_goes_on(pool):
    pool.start(NUM_CPUS=2)
    job = Job(pool, 2, f'[ {RANK} = 0 ] && {{ sleep 1000 & echo $! >>left; exit; }}\n{AWAIT_GATE}')
    job.wait_for_lines("left", 1)
    wait_until(lambda: not is_alive(job.lines("left")[0]), "the leftover to end")
    pool.open_gate()
    job.succeed()
