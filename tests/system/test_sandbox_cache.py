"""An input that many jobs share crosses to a machine once, and no job gets a stale one."""

import contextlib
import os
import re
from pathlib import Path

from harness import RUNNING, wait_until
from sandboxes import agents, held, run_job, submit

MIB = 1 << 20


def figure(pid, file, name):
    return int(re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())[1])


def sent_mib(pool):
    """All that the submit side's agent has read."""
    return figure(agents(pool)["schedd"], "io", "rchar") // MIB


def cached_mib(pool):
    return sum(path.stat().st_size for path in pool.dir.glob("cache/*/*")) // MIB


def test_jobs_that_start_together_or_later_share_one_crossing(pool):
    pool.start(NUM_CPUS=4, MEMORY=4096)
    pool.write("shared", os.urandom(32 * MIB))
    for _ in range(2):
        pool.wait(submit(pool, 'cmp shared "$HOME_DIR/shared" && echo spoilt > shared',
                         'transfer_input_files = shared\ntransfer_output_files = ""', count=6))
    assert [ad["ExitCode"] for ad in pool.history()] == [0] * 12
    assert 32 <= sent_mib(pool) < 64 and cached_mib(pool) == 32


def test_a_folder_of_small_files_crosses_once_too(pool):
    for number in range(400):
        pool.write(f"library/{number}", os.urandom(30_000))
    for _ in range(3):
        ad = run_job(pool, 'diff -r library "$HOME_DIR/library"', "transfer_input_files = library")
        assert ad["ExitCode"] == 0
    assert 11 <= sent_mib(pool) < 16


def test_a_change_that_keeps_size_and_time_is_noticed(pool):
    path = pool.write("shared", bytes(MIB))
    for letter in b"abc":
        with path.open("r+b") as file:
            file.write(bytes([letter]))
        os.utime(path, (1e9, 1e9))
        run_job(pool, "head -c 1 shared", "transfer_input_files = shared")
        assert pool.read("out") == chr(letter)


def test_an_input_that_has_gone_is_not_taken_from_the_cache(pool):
    pool.write("shared", bytes(MIB))
    run_job(pool, 'rm "$HOME_DIR/shared"', "transfer_input_files = shared")
    cluster = submit(pool, "", "transfer_input_files = shared\nskip_filechecks = true")
    assert "No such file" in held(pool, cluster)["HoldReason"]


def test_of_two_inputs_with_one_name_the_later_counts(pool):
    pool.write("large/data", bytes(MIB))
    pool.write("small/data", "x")
    for first, second, size in (("large", "small", 1), ("small", "large", MIB)):
        run_job(pool, "wc -c < data", f"transfer_input_files = {first}/data, {second}/data")
        assert int(pool.read("out")) == size


def test_the_cache_keeps_to_its_size(pool):
    pool.start(INPUT_CACHE_SIZE=10)
    for name, size in (("a", 4), ("b", 4), ("c", 4), ("huge", 11)):
        pool.write(name, bytes(size * MIB))
        run_job(pool, f"wc -c < {name}", f"transfer_input_files = {name}")
        assert int(pool.read("out")) == size * MIB

    def is_trimmed():
        with contextlib.suppress(FileNotFoundError):
            return cached_mib(pool) == 8
    wait_until(is_trimmed, "the oldest input to be dropped")


def test_a_file_is_never_held_in_memory(pool):
    pool.start(INPUT_CACHE_SIZE=0)
    with pool.write("large", "").open("wb") as file:
        file.truncate(256 * MIB)
    run_job(pool, "mv large back", "transfer_input_files = large")
    assert (pool.work / "back").stat().st_size == 256 * MIB and cached_mib(pool) == 0
    (pool.work / "back").unlink()
    assert max(figure(pid, "status", "VmHWM") for pid in agents(pool).values()) < 64 << 10


def test_slot_uids_share_their_owners_cache_and_no_other(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0)
    guest = lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=2)
    ann, bob = server.user("ann"), server.user("bob")
    shared = ann.write("shared", os.urandom(16 * MIB))
    meet = f"until [ -e {guest.work}/gate ]; do sleep 0.05; done"
    cluster = submit(ann, f"{meet}; id -u; wc -c < shared",
                     "transfer_input_files = shared\noutput = out.$(Process)", count=2)
    ann.wait_for_status(cluster, RUNNING, 2)
    guest.open_gate()
    ann.wait(cluster)
    uids, sizes = zip(*(ann.read(f"out.{number}").split() for number in (0, 1)))
    assert len(set(uids)) == 2 and set(sizes) == {str(16 * MIB)}
    assert 16 <= sent_mib(server) < 32 and cached_mib(guest) == 16

    cluster = submit(bob, "", f"transfer_input_files = {shared}\nskip_filechecks = true")
    assert "Permission denied" in held(bob, cluster)["HoldReason"]
