"""The pool keeps its promises while its daemons are killed and stopped at random.

XP_BLOWS=N sets how many signals there are, and XP_SEED=N their order. The timing is the machine's,
so a seed makes a failure likelier but does not replay it.
"""

import copy
import os
import random
import time
from collections import Counter
from functools import partial

import pytest

from campaign import KINDS, LEASE_S, Storm, Users, repeating, revive
from harness import LOOPBACK, REMOVED, wait_until
from managed import built
from processes import Family
from sandboxes import hidden_files
from testimony import TERMINATED, Batch, Court, Evidence, Trial

BLOWS = int(os.environ.get("XP_BLOWS", 2 * sum(KINDS.values())))
SLOTS = {"pool": 4, "near": 4, "far": 4}
STANDING = {"supervisor", "launcher", "matchmaker", "schedd", "startd", "relay", "carrier",
            "schedd's agent", "startd's agent"}

actor = built("actor.c")


@pytest.fixture
def hosts(pool, make_pool):
    """A head, a host that shares its files, and one at another site that does not. The head's
    relay has so few descriptors that it needs carriers. Control groups would find what the pool
    loses sight of, but few users have them."""
    common = {"NETWORK_INTERFACE": LOOPBACK, "KILLING_TIMEOUT": 2, "USE_CGROUPS": "false"}
    pool.prefix = ["prlimit", "--nofile=112"]
    pool.start(NUM_CPUS=SLOTS["pool"], MACHINE_NAME="pool", JOB_DEFAULT_LEASE_DURATION=LEASE_S,
               MPI_HEARTBEAT_LIMIT=2, **common)
    return [pool] + [
        make_pool(name).join(pool.invite(), MACHINE_NAME=name, NUM_CPUS=SLOTS[name], SITE=name,
                             FILESYSTEM_DOMAIN=domain, **common)
        for name, domain in (("near", "pool"), ("far", "far"))]


def leftovers(family):
    def descendants(process):
        return [each for child in process.children() for each in (child, *descendants(child))]
    return ([f"process {process.pid}" for process in descendants(family.supervisor)
             if process.is_alive() and process.kind() not in STANDING]
            + list(family.pool.dir.glob("execute/*")))


def test_the_promises_hold_through_a_campaign_of_kills_and_stops(hosts, witness, actor):
    seed = int(os.environ.get("XP_SEED", random.randrange(1 << 32)))
    print(f"XP_SEED={seed} XP_BLOWS={BLOWS}")
    head, families = hosts[0], [Family(host) for host in hosts]
    court = Court(head, SLOTS)
    users, storm = Users(head, court, witness, actor, seed), Storm(families, seed)
    users.step()
    assert users.deeds["submits"] == len(users.trades)  # later, a refusal may be the storm's work

    with repeating(*(partial(revive, family) for family in families)):
        with repeating(users.step):
            storm.rage(BLOWS)
        calm = time.monotonic()
        court.call_off_work()
        wait_until(lambda: all(family.supervisor.is_alive() for family in families), "all hosts")
    users.see_queue_empty()
    settled = time.monotonic()
    head.run("xwait", *(batch.cluster for batch in users.batches if batch.cluster), status=None)
    evidence = Evidence.gather(head, court, users.batches)

    print(f"{calm - storm.began:.0f} s of storm, and {settled - calm:.0f} s to empty the queue",
          storm.sorts, storm.blows, users.deeds,
          Counter(entry.what for entry in evidence.ledger),
          Counter((ad.get("Witness", "").rstrip("-0123456789"), ad["JobStatus"])
                  for ad in evidence.history), sep="\n")
    assert Trial(evidence).faults() == []
    wait_until(lambda: not any(map(leftovers, families)) and not court.living(),
               "the jobs' processes and folders to be gone")
    wait_until(lambda: not hidden_files(head.work), "half-delivered outputs to be deleted")
    assert BLOWS < 1000 or set(storm.blows) == set(KINDS)


# The checks can fail

def kinds_of_faults(evidence):
    return {fault.partition(":")[0] for fault in Trial(evidence).faults()}


def test_witnesses_see_a_twin_and_a_slot_too_many(pool, witness):
    court = Court(pool, {"pool": 2})
    for count, name in enumerate(["one", "one", "two"], 1):
        pool.spawn(witness, court.folder, name, 10**7, -1,
                   env={"_CONDOR_SCRATCH_DIR": f"{pool.dir}/execute/job"})
        wait_until(lambda: len(court.said("start")) == count, f"{name} to start")
    assert court.living() == ["one", "two"]
    court.call_off_work()
    wait_until(lambda: not court.living())
    faults = Trial(Evidence([], court.ledger(), [], {}, {})).faults()
    assert [fault.split(" on ")[0] for fault in faults] == ["overlap: one", "overfull: two"]


def test_each_sort_of_false_evidence_is_found_out(pool, witness):
    court = Court(pool.start(NUM_CPUS=2), {"pool": 2})
    court.call_off_work()
    users = Users(pool, court, witness, None, seed=1)
    users.submit(users.workflow)
    users.see_queue_empty()
    true = Evidence.gather(pool, court, users.batches)
    flow, first, second = "workflow0", "workflow0-0", "workflow0-1"
    assert Trial(true).faults() == []

    def ad_of(evidence):
        return next(ad for ad in evidence.history if ad.get("Witness") == second)

    def end_of(evidence):
        return next(event for event in evidence.events[flow] if event.code == TERMINATED)

    def start_of(evidence, name):
        return next(entry for entry in evidence.ledger if entry[:2] == ("start", name))

    for kinds, forge in [
        ({"outcomes"}, lambda false: false.history.remove(ad_of(false))),
        ({"outcomes"}, lambda false: false.history.append(ad_of(false))),
        ({"outcomes"}, lambda false: false.batches.append(Batch("lost", {"lost": 0}, cluster=99))),
        ({"status", "events"}, lambda false: ad_of(false).update(JobStatus=REMOVED)),
        ({"status", "order"}, lambda false: ad_of(false).update(ExitCode=1)),
        ({"events"}, lambda false: false.events[flow].remove(end_of(false))),
        ({"events"}, lambda false: false.events[flow].append(end_of(false))),
        ({"order"}, lambda false: false.ledger.insert(0, start_of(false, second))),
        ({"order"}, lambda false: false.ledger.append(start_of(false, first))),
        ({"output"}, lambda false: false.files.pop(f"{first}.result")),
        ({"output"}, lambda false: false.files.update(
            {f"{first}.out": false.files[f"{first}.out"][:-1]})),
    ]:
        forge(false := copy.deepcopy(true))
        assert kinds_of_faults(false) == kinds
