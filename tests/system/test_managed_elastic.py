"""A managed MPI job's slots come and go. Its ranks are scripts, which dawdle until a gate opens."""

import os
import signal

import pytest

from harness import RUNNING, TIMEOUT, wait_until
from parallel import finish, managers

RANKS = 200
RANK = '[ -e gate ] || sleep 0.4; echo $OMPI_COMM_WORLD_RANK'


def submit(pool, commands="", rank=RANK):
    pool.script("rank.sh", rank)
    return pool.submit("universe = parallel\nmpi_mode = managed\nexecutable = rank.sh\n"
                       f"mpi_ranks = {RANKS}\noutput = out\n{commands}\nqueue\n")


def wait_for_slots(pool, cluster, slots, machines=None):
    def has_them():
        ad = pool.queue(cluster)[0]
        return (ad["JobStatus"], ad.get("CurrentHosts")) == (RUNNING, slots) and (
            machines in (None, ad["AllRemoteHosts"]))
    wait_until(has_them, f"the job to run in {slots} slots")


def assert_ran_once(pool, cluster):
    pool.open_gate()
    ad = finish(pool, cluster)
    assert (ad["ExitCode"], ad["NumJobStarts"]) == (0, 1)
    assert sorted(map(int, pool.read("out").split())) == list(range(RANKS))
    return ad


def test_it_grows_onto_a_new_host_and_leaves_one_that_is_drained(head, add_host):
    first = add_host("first", NUM_CPUS=2)
    cluster = submit(head)
    wait_for_slots(head, cluster, 2, "first")
    first.run("xpool", "drain")
    wait_for_slots(head, cluster, 0)
    assert "is running, but has no slot now" in head.run("xqueue", "-why", cluster).stdout
    os.kill(head.daemons()["schedd"], signal.SIGKILL)
    add_host("second", SITE="south", NUM_CPUS=3)
    wait_for_slots(head, cluster, 3, "second")
    first.run("xpool", "drain", "-cancel")
    wait_for_slots(head, cluster, 5, "second,first")
    assert assert_ran_once(head, cluster)["AllRemoteHosts"] == "first,second"


def test_it_shrinks_to_its_share_for_another_user(pool):
    cluster = submit(pool.start(NUM_CPUS=4), "accounting_group_user = ann")
    wait_for_slots(pool, cluster, 4)
    other = pool.submit_gated(9, "accounting_group_user = bob")
    pool.wait_for_status(other, RUNNING, count=2)
    wait_for_slots(pool, cluster, 2)
    pool.run("xrm", other)
    wait_for_slots(pool, cluster, 4)
    assert_ran_once(pool, cluster)


def test_it_follows_max_hosts(pool):
    cluster = submit(pool.start(NUM_CPUS=4), "machine_count = 2")
    wait_for_slots(pool, cluster, 2)
    for most, slots in (9, 4), (1, 1):
        pool.run("xqedit", cluster, "MaxHosts", most)
        wait_for_slots(pool, cluster, slots)
    assert "is running in 1 of at most 1 slots" in pool.run("xqueue", "-why", cluster).stdout
    assert_ran_once(pool, cluster)


def test_a_new_mode_waits_for_the_next_start(pool):
    cluster = submit(pool.start(NUM_CPUS=2), "machine_count = 1")
    wait_for_slots(pool, cluster, 1)
    pool.run("xqedit", cluster, "MpiMode", '"native"')
    pool.run("xqedit", cluster, "MaxHosts", 2)
    wait_for_slots(pool, cluster, 2)
    assert_ran_once(pool, cluster)


@pytest.mark.parametrize("level", ["machine", "site"])
def test_a_dead_manager_is_replaced(pool, level):
    cluster = submit(pool.start(NUM_CPUS=2, MACHINE_NAME="here"))
    dead = managers(pool, cluster)[level, "here"]
    os.kill(dead, signal.SIGKILL)
    wait_until(lambda: managers(pool, cluster).get((level, "here"), dead) != dead, "another")
    wait_for_slots(pool, cluster, 2)
    assert_ran_once(pool, cluster)


def test_xmpiexec_rides_through_the_death_of_the_global_manager(pool):
    pool.start(NUM_CPUS=2, MACHINE_NAME="here")
    process = pool.spawn("xmpiexec", "-managed", "-n", RANKS, "sh", "-c", RANK)
    first = process.stdout.readline()
    os.kill(managers(pool, 1)["global", "here"], signal.SIGKILL)
    pool.open_gate()
    rest = process.stdout.read()
    assert process.wait(timeout=TIMEOUT) == 0
    assert set(map(int, (first + rest).split())) == set(range(RANKS))
    ad = pool.history(1)[0]
    assert (ad["NumMpiRestarts"], ad["NumJobCompletions"]) == (1, 1)


def test_users_of_a_system_pool_share_hosts_of_two_domains(lab):
    server = lab.host("server").start("-system", NUM_CPUS=0, UID_DOMAIN="lab")
    lab.host("near").join(server.invite(), "-system", NUM_CPUS=1)
    lab.host("guest").join(server.invite("-domain", "guests"), "-system", NUM_CPUS=1)
    ann, bob = server.user("ann"), server.user("bob")
    cluster = submit(ann, "mpi_trace = trace", RANK.replace("gate", f"{server.work}/gate"))
    wait_for_slots(ann, cluster, 2)
    assert bob.run("xmpiexec", "-managed", "-n", 3, "echo", "hi").stdout == "hi\n" * 3
    wait_for_slots(ann, cluster, 2)
    server.open_gate()
    assert_ran_once(ann, cluster)
    assert (ann.work / "trace").stat().st_uid == ann.uid
