"""xpool drain empties a machine, and keeps it empty."""

import socket

from harness import IDLE, LOOPBACK, RUNNING, TIMEOUT, wait_until


def test_a_drained_machine_finishes_its_jobs_and_takes_no_more_even_after_a_restart(pool):
    pool.start(NUM_CPUS=1)
    cluster = pool.submit_gated(2)
    pool.wait_for_status(cluster, RUNNING)
    assert "waits for the 1 that it has" in pool.run("xpool", "drain").stdout
    waiting = pool.spawn("xpool", "drain", "-wait")
    pool.open_gate()
    assert "is empty" in waiting.communicate()[0]
    pool.wait(f"{cluster}.0")
    assert pool.history(cluster)[0]["NumJobStarts"] == 1

    pool.stop()
    assert pool.start().json("xstatus")[0]["State"] == "Drained"
    assert "drain" in pool.run("xqueue", "-why", cluster).stdout.lower()
    assert pool.queue(cluster)[0]["JobStatus"] == IDLE
    assert "takes jobs again" in pool.run("xpool", "drain", "-cancel").stdout
    pool.wait(cluster)


def test_the_head_drains_another_machine_at_once_and_its_job_moves(head, add_host):
    add_host("old")
    cluster = head.submit("executable = /bin/sleep\narguments = 1000\nlog = log\nqueue\n")
    head.wait_for_status(cluster, RUNNING)
    add_host("new")
    assert "old is empty" in head.run("xpool", "drain", "-now", "-wait", "old").stdout
    wait_until(lambda: head.queue(cluster)[0].get("RemoteHost", "").endswith("@new"), "the move")
    wait_until(lambda: "The machine was drained" in head.read("log"), "the eviction's event")
    head.run("xpool", "drain", "-cancel", "old")
    assert not head.json("xstatus", "-constraint", "Draining")


def test_a_machine_is_not_empty_while_it_sends_outputs(head, add_host):
    add_host("old", FILESYSTEM_DOMAIN="old")
    head.script("job.sh", "echo done > result")
    with socket.create_server((LOOPBACK, 0)) as server:
        cluster = head.submit(f"""executable = job.sh
            transfer_output_files = result
            transfer_output_remaps = "result = http://{LOOPBACK}:{server.getsockname()[1]}/result"
            queue""")
        server.settimeout(TIMEOUT)
        with server.accept()[0]:
            assert "the 1 that it has" in head.run("xpool", "drain", "-now", "old").stdout
            head.run("xrm", cluster)
            assert "is empty" in head.run("xpool", "drain", "-wait", "old").stdout


def test_a_drain_that_makes_no_sense_is_refused(pool):
    pool.start()
    assert "nosuch" in pool.run("xpool", "drain", "nosuch", status=1).stderr
    assert "-cancel" in pool.run("xpool", "drain", "-cancel", "-now", status=2).stderr
    assert pool.json("xstatus")[0]["State"] == "Unclaimed"
