"""The files that a managed MPI job's ranks write in a sandbox. Its ranks are scripts."""

import filecmp
import os
import signal

import pytest

from harness import wait_until
from parallel import finish, managers
from sandboxes import PRELUDE, held, hidden_files, tree


def submit(pool, ranks, script, commands=""):
    """Each rank has its number in $r, and notes in the file runs that it has begun."""
    pool.script("rank.sh",
                f'{PRELUDE}\nr=$OMPI_COMM_WORLD_RANK\necho $r >>"$HOME_DIR/runs"\n{script}')
    return pool.submit("universe = parallel\nmpi_mode = managed\nexecutable = rank.sh\n"
                       f"mpi_ranks = {ranks}\nshould_transfer_files = YES\noutput = out\n"
                       f"environment = HOME_DIR={pool.work}\n{commands}\nqueue\n")


def wait_for_file(pool, name):
    wait_until((pool.work / name).exists, f"the file {name}")


@pytest.mark.parametrize("level", ["machine", "site", "global"])
def test_finished_ranks_keep_their_files_when_a_manager_dies(pool, level):
    # A host's news arrives in order, so by the time of c/3, ranks 0 and 1 count as finished.
    cluster = submit(pool.start(NUM_CPUS=1, MACHINE_NAME="here"), 5, """
        mkdir -p parts
        case $r in
        0) echo early >first ;;
        2) await c/1; echo said ;;
        3) await c/2 ;;
        4) await gate ;;
        esac
        echo $r >parts/$r""", 'transfer_output_files = first, parts\n'
                              'transfer_output_remaps = "first = a/b; parts = c"')
    wait_for_file(pool, "c/3")
    os.kill(managers(pool, cluster)[level, "here"], signal.SIGKILL)
    pool.open_gate()
    assert finish(pool, cluster)["ExitCode"] == 0
    assert [pool.read(f"c/{rank}") for rank in range(5)] == [f"{rank}\n" for rank in range(5)]
    assert pool.read("a/b") == "early\n"
    assert [pool.read("runs").split().count(rank) for rank in "01"] == [1, 1]
    assert not hidden_files(pool.work)


def test_a_file_waits_while_it_is_open_and_none_goes_twice(pool):
    pool.write("input", "as it was")
    cluster = submit(pool.start(NUM_CPUS=2), 2, """
        if [ $r = 0 ]; then
            exec >long; echo half; echo scrap >scrap; await gate; echo whole; rm scrap
        else
            until [ -e scrap ]; do sleep 0.05; done; echo done >short
        fi""", "transfer_input_files = input")
    wait_for_file(pool, "short")
    assert not (pool.work / "long").exists()
    pool.write("short", "edited at home")
    pool.write("input", "edited too")
    pool.open_gate()
    assert finish(pool, cluster)["ExitCode"] == 0
    assert [pool.read(name) for name in ("long", "short", "input")] == [
        "half\nwhole\n", "edited at home", "edited too"]
    assert not (pool.work / "scrap").exists()


def test_a_host_that_leaves_does_not_replace_a_file_with_its_half(head, add_host):
    first = add_host("first", FILESYSTEM_DOMAIN="far")
    cluster = submit(head, 2, """
        [ $r = 0 ] || exit 0
        echo half >result
        [ -e "$HOME_DIR/begun" ] || { touch "$HOME_DIR/begun"; await never; }
        echo whole >>result""", "machine_count = 2\ntransfer_output_files = result")
    wait_for_file(head, "begun")
    add_host("second", SITE="south", FILESYSTEM_DOMAIN="further")
    wait_until(lambda: ("machine", "second") in managers(head, cluster), "the second host")
    first.run("xpool", "drain")
    assert finish(head, cluster)["ExitCode"] == 0
    assert head.read("result") == "half\nwhole\n"


def test_hosts_send_large_and_small_files_at_once(head, add_host):
    for name in "ab":
        add_host(name, FILESYSTEM_DOMAIN=name)
    data = head.write("data", os.urandom(10 << 20).hex())
    cluster = submit(head, 40, "mkdir -p d; [ $r -gt 1 ] && : >d/$r || cp data d/$r",
                     "transfer_input_files = data\ntransfer_output_files = d")
    assert finish(head, cluster)["ExitCode"] == 0
    assert tree(head.work / "d") == sorted(map(str, range(40)))
    assert all(filecmp.cmp(data, head.work / "d" / rank, shallow=False) for rank in "01")


@pytest.mark.parametrize("script, commands, cause", [
    ("touch taken", "", "taken on the submit host: Is a directory"),
    ("touch one", "transfer_output_files = one, two", "did not make two"),
    ("head -c 600k /dev/zero >$r", "max_transfer_output_mb = 1", "max_transfer_output_mb = 1"),
])
def test_a_failure_holds_the_job(pool, script, commands, cause):
    (pool.work / "taken").mkdir()
    ad = held(pool, submit(pool.start(NUM_CPUS=1), 2, script, commands))
    assert (ad["HoldReasonCode"], cause in ad["HoldReason"]) == (12, True), ad["HoldReason"]
    assert not hidden_files(pool.work)


def test_a_job_whose_file_could_not_be_written_makes_it_again(pool):
    (pool.work / "taken").mkdir()
    cluster = submit(pool.start(NUM_CPUS=1), 1, "echo mine >taken")
    held(pool, cluster)
    (pool.work / "taken").rmdir()
    pool.run("xrelease", cluster)
    assert (finish(pool, cluster)["ExitCode"], pool.read("taken")) == (0, "mine\n")
