"""What is measured of a job's files and its machine's link, and outputs that stay for a child."""

import contextlib
import os

import pytest

from harness import HELD, RUNNING, wait_until
from sandboxes import VICTIMS, hidden_files, kill, run_job, submit

MIB = 1 << 20
KEEP = "keep_outputs = true\n"


def make(name, mib=1):
    return f"head -c {mib * MIB} /dev/urandom > {name}"


def crossed_mib(ad):
    return int(ad["BytesRecvd"]) // MIB


def cached_mib(pool):
    with contextlib.suppress(FileNotFoundError):
        return sum(path.stat().st_size for path in pool.dir.glob("cache/*/*")) // MIB


def read_back(pool, name):
    """Run a job that fails unless it gets what the submit host has."""
    ad = run_job(pool, f'diff -r {os.path.basename(name)} "$HOME_DIR/{name}"',
                 f"transfer_input_files = {name}")
    assert ad["ExitCode"] == 0
    return ad


def test_a_jobs_ad_has_the_size_of_its_files_and_what_of_them_crossed(pool):
    pool.write("data", bytes(MIB))
    for crossed in MIB, 0:
        ad = run_job(pool, "echo hello; head -c 1000 data > part", "transfer_input_files = data")
        program = (pool.work / "job.sh").stat().st_size
        assert (ad["RunInputBytes"], ad["BytesRecvd"]) == (MIB + program, crossed + program)
        assert ad["RunOutputBytes"] == ad["BytesSent"] == 1006
        assert 0 < ad["RunSeconds"] <= ad["RemoteWallClockTime"]


def test_the_bytes_that_crossed_add_up_over_runs(pool):
    ad = run_job(pool, "echo hello; exit 1", "max_retries = 2")
    assert (ad["NumJobStarts"], ad["RunOutputBytes"], ad["BytesSent"]) == (3, 6, 18)
    assert ad["BytesRecvd"] == 3 * ad["RunInputBytes"]


def test_a_job_that_runs_in_place_has_times_and_no_bytes(pool):
    cluster = pool.submit_gated()
    pool.wait_for_status(cluster, RUNNING)
    pool.open_gate()
    pool.wait(cluster)
    ad = pool.history()[0]
    assert ad["RunSeconds"] == ad["LastRemoteWallClockTime"]
    assert not {"RunInputBytes", "BytesSent"} & set(ad)


def test_a_restarted_startd_still_knows_what_the_inputs_took(pool):
    pool.write("data", bytes(MIB))
    cluster = submit(pool, "await gate", "transfer_input_files = data")
    pool.wait_for_status(cluster, RUNNING)
    kill(pool, "startd")
    pool.open_gate()
    pool.wait(cluster)
    assert crossed_mib(pool.history()[0]) == 1


def test_a_machine_tells_of_its_link_once_it_has_measured_it(head, add_host):
    def link(name):
        return head.json("xstatus", "node")[0].get(name)

    add_host("node", FILESYSTEM_DOMAIN="far", UPDATE_INTERVAL=100000)
    assert link("LinkLatency") is None
    run_job(head, make("made"))
    assert wait_until(lambda: link("LinkLatency"), "its latency") > 0
    run_job(head, make("made", 8))
    assert wait_until(lambda: link("LinkBandwidth"), "its bandwidth") > 0


def test_a_child_gets_its_parents_outputs_without_a_transfer(head, add_host):
    node = add_host("node", FILESYSTEM_DOMAIN="far")
    run_job(head, f"mkdir -p d/e; {make('one')}; {make('d/e/two', 2)}",
            f'{KEEP}transfer_output_files = one, d\ntransfer_output_remaps = "one = in/first"')
    assert cached_mib(node) == 3
    assert [crossed_mib(read_back(head, name)) for name in ("in/first", "d", "d")] == [0, 0, 0]


@pytest.mark.parametrize("post, crossed", [
    ("true", 0),
    ("touch -r $1 was; printf spoilt | dd of=$1 conv=notrunc; touch -r was $1", 1),
    ("tr a b < $1 > new; touch -r $1 new; rm $1; cp -p new $1", 1)])
def test_each_node_of_a_chain_gets_what_the_last_ones_script_left(pool, post, crossed):
    count = 8
    pool.script("post.sh", post)
    pool.script("step.sh", f'[ $1 = 0 ] || cmp $1 "{pool.work}/$1" && {make("$2")}')
    pool.write("0", "")
    pool.write("step.sub", f"executable = step.sh\narguments = $(from) $(JOB)\n{KEEP}"
               "should_transfer_files = YES\ntransfer_input_files = $(from)\nqueue\n")
    pool.write("chain.dag", "".join(
        f'JOB {n} step.sub\nVARS {n} from="{n - 1}"\nSCRIPT POST {n} post.sh {n}\n'
        + (f"PARENT {n - 1} CHILD {n}\n" if n > 1 else "") for n in range(1, count + 1)))
    pool.run("xdag", "-wait", "chain.dag")
    children = [ad for ad in pool.history() if ad.get("DAGNodeName", "1") != "1"]
    assert [(ad["ExitCode"], crossed_mib(ad)) for ad in children] == [(0, crossed)] * (count - 1)


def test_a_link_that_the_job_made_cannot_spoil_what_is_kept(pool):
    run_job(pool, f'{make("made")}; ln made "$HOME_DIR/twin"', KEEP)
    with (pool.work / "twin").open("r+b") as twin:
        twin.write(b"spoilt")
    assert crossed_mib(read_back(pool, "made")) == 0


def test_kept_outputs_keep_to_the_size_of_the_cache(pool):
    pool.start(INPUT_CACHE_SIZE=10)
    for name, mib in (("a", 4), ("b", 4), ("c", 4), ("huge", 11)):
        run_job(pool, make(name, mib), KEEP)
    wait_until(lambda: cached_mib(pool) == 8, "the oldest output to be dropped")
    assert [crossed_mib(read_back(pool, name)) for name in ("huge", "c", "b", "a")] == [11, 0, 0, 4]


@pytest.mark.parametrize("victim", VICTIMS)
def test_outputs_are_kept_though_a_process_died_while_the_job_ran(pool, victim):
    cluster = submit(pool, f"await gate; {make('made')}", KEEP)
    pool.wait_for_status(cluster, RUNNING)
    kill(pool, victim)
    pool.open_gate()
    pool.wait(cluster)
    assert crossed_mib(read_back(pool, "made")) == 0


@pytest.mark.parametrize("victim", VICTIMS)
def test_no_output_is_lost_to_a_crash_while_outputs_enter_the_cache(pool, victim):
    count = 200
    cluster = submit(pool, f"for n in $(seq {count}); do yes $n | head -c 70000 > $n; done",
                     f"{KEEP}output_directory = made\ntransfer_output_files = "
                     + ",".join(str(n) for n in range(1, count + 1)))
    wait_until(lambda: any(pool.dir.glob("cache/*/*")), "the first entry")
    kill(pool, victim)
    wait_until(lambda: all(ad["JobStatus"] == HELD for ad in pool.queue(cluster)), "its end")
    assert pool.history(cluster)[0]["NumJobStarts"] == 1 and not hidden_files(pool.work)
    assert len(list(pool.work.glob("made/[0-9]*"))) == count
    read_back(pool, "made")


def test_another_slot_uid_gets_what_its_owners_job_kept(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0)
    guest = lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=2)
    ann = server.user("ann")
    run_job(ann, f"umask 077; {make('made')}", KEEP)
    meet = f"until [ -e {guest.work}/gate ]; do sleep 0.05; done"
    cluster = submit(ann, f"{meet}; id -u; cksum < made",
                     "transfer_input_files = made\noutput = out.$(Process)", count=2)
    ann.wait_for_status(cluster, RUNNING, 2)
    guest.open_gate()
    ann.wait(cluster)
    uids, sums = zip(*(ann.read(f"out.{number}").split("\n", 1) for number in (0, 1)))
    assert len(set(uids)) == 2 and set(sums) == {ann.run("sh", "-c", "cksum < made").stdout}
    assert [crossed_mib(ad) for ad in ann.history(cluster)] == [0, 0]
