"""A submit whose answer never arrives is sent again, and queues one copy."""

import os
import select
import signal
import socket
import struct

import pytest

import wire
from harness import TIMEOUT, job_id, wait_until


def read_frame(connection):
    def take(size):
        data = b""
        while len(data) < size:
            more = connection.recv(size - len(data))
            assert more, "one side hung up before the jobs were published"
            data += more
        return data

    header = take(6)
    return header + take(struct.unpack(">I", header[2:])[0])


def relay_all_but_the_last_answer(client, schedd):
    """Return once the schedd has answered the request to publish, which the client never hears."""
    questions = []
    while True:
        source = select.select([client, schedd], [], [], TIMEOUT)[0][0]
        frame = read_frame(source)
        if source is client:
            if frame[1] in (wire.RESERVE, wire.PUBLISH):
                questions.append(frame[1])
            schedd.sendall(frame)
        elif questions.pop(0) == wire.PUBLISH:
            return
        else:
            client.sendall(frame)


def listen_as_schedd(directory):
    listener = socket.socket(socket.AF_UNIX)
    listener.settimeout(TIMEOUT)
    folder = os.open(directory, os.O_PATH)  # its path may be too long for an address
    listener.bind(f"/proc/self/fd/{folder}/schedd.sock")
    os.close(folder)
    listener.listen()
    return listener


def crash_schedd(pool):
    old = pool.daemons()["schedd"]
    os.kill(old, signal.SIGKILL)
    wait_until(lambda: pool.daemons().get("schedd") not in (None, 0, old), "a new schedd")
    pool.queue()


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize("count", [1, 3])  # a single job goes with its reservation
def test_a_submit_whose_reply_is_lost_is_retried_and_queued_once(pool, tmp_path, crashes, count):
    ids = [f"1.{proc}" for proc in range(count)]
    pool.start()
    pool.write("job.sub", f"shell = echo ran >> runs.$(Process)\nlog = log\nqueue {count}\n")
    front = tmp_path / "front"  # the pool as xsubmit sees it
    front.mkdir(mode=0o700)
    (front / "matchmaker.sock").symlink_to(pool.dir / "matchmaker.sock")

    with listen_as_schedd(front) as listener, wire.Peer(pool, "schedd") as schedd:
        submit = pool.spawn("xsubmit", "-terse", "job.sub", env={"XPOOL_DIR": str(front)})
        with listener.accept()[0] as client:
            relay_all_but_the_last_answer(client, schedd.socket)
            pool.wait(1)  # so that only a memory of ended jobs can prevent a second copy
            if crashes:
                crash_schedd(pool)
            (front / "schedd.sock").unlink()
            (front / "schedd.sock").symlink_to(pool.dir / "schedd.sock")
            assert submit.poll() is None

    assert submit.communicate(timeout=TIMEOUT) == (f"1.0 - {ids[-1]}\n", "")
    assert submit.returncode == 0
    assert pool.queue() == []
    assert sorted(map(job_id, pool.history())) == ids
    assert [pool.read(f"runs.{proc}") for proc in range(count)] == ["ran\n"] * count
    assert [event.job for event in pool.events("log") if event.code == 0] == ids
