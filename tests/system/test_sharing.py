"""Fair share, groups, limits, wide jobs and preemption. In a personal pool, accounting_group_user
stands for further users."""

import os
import signal
import time
from collections import Counter

import pytest

import wire
from harness import BUILD_DIR, IDLE, RUNNING, USER, job_id, table, wait_until

COMPAT = {"PATH": str(BUILD_DIR / "libexec/xpool/compat")}


@pytest.fixture
def pool(make_pool):
    """Its jobs run until end() is called for them."""
    pool = make_pool()
    pool.script("wait.sh", 'until [ -e "end.$1" ] || [ -e gate ]; do sleep 0.05; done')
    return pool


def start(pool, cpus, **settings):
    pool.start(NUM_CPUS=cpus, UID_DOMAIN="lab", MACHINE_NAME="node", **settings)


def submit(pool, user, count, extra=""):
    return pool.submit(f"executable = wait.sh\narguments = $(Cluster).$(Process)\n"
                       f"accounting_group_user = {user}\n{extra}\nqueue {count}\n")


def end(pool, job):
    pool.write(f"end.{job}", "")
    pool.wait(job)


def running(pool):
    return pool.queue("-constraint", f"JobStatus == {RUNNING}")


def wait_for_shares(pool, **expected):
    wait_until(lambda: Counter(ad["AcctGroupUser"] for ad in running(pool)) == expected, expected)


def wait_for_recalls(pool, count):
    wait_until(lambda: len(pool.json("xstatus", "-constraint", 'Activity == "Retiring"')) == count,
               f"{count} claims to be recalled")


def wait_for_reason(pool, cluster, words):
    def found():
        answer = pool.run("xqueue", "-why", cluster).stdout
        return words in answer and answer
    return wait_until(found, f"xqueue -why to say '{words}'")


def users(pool):
    return {ad["Name"]: ad for ad in pool.json("xstatus", "-users")}


def restart_matchmaker(pool):
    pid = pool.daemons()["matchmaker"]
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: pool.daemons()["matchmaker"] not in (pid, 0, None))


# Fair share

def test_two_full_queues_get_half_of_the_slots_each(pool):
    start(pool, 8)
    sweep = "executable = /bin/sleep\narguments = {}\naccounting_group_user = {}\nqueue 5000\n"
    pool.submit(sweep.format(0.05, "ann"))
    wait_until(lambda: users(pool).get("ann@lab", {}).get("RunningJobs") == 8)
    pool.submit(sweep.format(0.2, "bob"))

    def used():
        return [users(pool).get(name, {}).get("WeightedAccumulatedUsage", 0)
                for name in ("ann@lab", "bob@lab")]
    wait_until(lambda: used()[1] > 1)
    before = used()
    wait_until(lambda: sum(used()) > sum(before) + 24)
    ann, bob = (after - earlier for after, earlier in zip(used(), before))
    assert 0.45 <= ann / (ann + bob) <= 0.55
    assert not pool.history("-constraint", "NumJobStarts != 1")


def test_a_newcomer_starts_at_the_next_job_boundary(pool):
    start(pool, 4)
    first = submit(pool, "ann", 20)
    wait_for_shares(pool, ann=4)
    submit(pool, "bob", 20)
    wait_for_recalls(pool, 4)
    assert "the next goes to bob@lab first" in pool.run("xqueue", "-why", f"{first}.9").stdout
    end(pool, f"{first}.2")
    wait_for_shares(pool, ann=3, bob=1)
    for proc in (0, 1, 3):
        end(pool, f"{first}.{proc}")
    wait_for_shares(pool, ann=2, bob=2)
    assert table(pool.run("xstatus", "-users").stdout, "USER", "SHARE") == [
        ("ann@lab", "50%"), ("bob@lab", "50%")]
    assert {ad["RemoteOwner"] for ad in pool.json("condor_status", "-claimed", env=COMPAT)} \
        == {f"{USER}@lab"}


def test_a_factor_sets_the_share_and_outlives_a_crash(pool):
    start(pool, 0)
    assert pool.run("xuserprio", "-setfactor", "ann", 3000).stdout == \
        "The priority factor of ann@lab was set to 3000\n"
    restart_matchmaker(pool)
    submit(pool, "ann", 10)
    submit(pool, "bob", 10)
    wait_until(lambda: [ad["IdleJobs"] for ad in users(pool).values()] == [10, 10])
    pool.run("xconfig", "-set", "NUM_CPUS=8")
    wait_for_shares(pool, ann=2, bob=6)
    pool.run("xuserprio", "-resetfactor", "ann@lab")
    assert pool.run("condor_userprio", "-allusers", "ann", "-af", "PriorityFactor",
                    env=COMPAT).stdout.split() == ["1000.0"]
    assert "there is no user 'cy@lab'" in pool.run("xuserprio", "-resetusage", "cy",
                                                   status=1).stderr


def test_usage_outlives_the_pool_and_is_reported_by_period(pool):
    start(pool, 2, PRIORITY_HALFLIFE=600)
    pool.wait(pool.submit("executable = /bin/sleep\narguments = 0.3\nrequest_cpus = 2\nqueue\n"))
    pool.stop()
    mine = users(pool)[f"{USER}@lab"]
    assert mine["WeightedAccumulatedUsage"] >= 0.6 and mine["RecentUsage"] > 0
    for period, form in ("day", "%Y-%m-%d"), ("month", "%Y-%m"):
        rows = pool.json("xstatus", "-users", "-since", "2d", "-by", period)
        assert sum(row["WeightedAccumulatedUsage"] for row in rows) == \
            pytest.approx(mine["WeightedAccumulatedUsage"])
        assert rows[-1]["Period"] in {time.strftime(form, time.localtime(time.time() - back))
                                      for back in (0, 7200)}
    week = pool.json("xstatus", "-users", "-by", "week")[0]["Period"]
    assert time.strptime(week, "%Y-%m-%d").tm_wday == 0
    assert "nothing was used" in pool.run("xstatus", "-users", "-until", "2001-02-03").stderr
    pool.run("xuserprio", "-resetusage", USER)
    after = pool.json("condor_status", "-submitters", env=COMPAT)[0]
    assert (after["RecentUsage"], after["WeightedAccumulatedUsage"]) == \
        (0, mine["WeightedAccumulatedUsage"])


@pytest.mark.parametrize("words, complaint", [
    ("xstatus -users -since yesterday", "not a time"),
    ("xstatus -users -since 2026-02-30", "not a time"),
    ("xstatus -users -by fortnight", "-by takes"),
    ("xstatus -by day", "go with -users"),
    ("xstatus -users -groups", "only one of"),
    ("xuserprio -setfactor ann", "a number from 1"),
    ("xuserprio -setfactor ann 0", "a number from 1"),
    ("xuserprio -resetusage ann bob", "no other option or name"),
])
def test_wrong_usage(pool, words, complaint):
    assert complaint in pool.run(*words.split(), status=2).stderr
    assert not pool.dir.exists()


def test_a_grant_names_the_owner_with_the_domain_of_its_schedd(pool):
    start(pool, 1)
    with wire.Machine(pool, "far") as machine:
        pool.run("xconfig", "-set", "UID_DOMAIN=campus")
        submit(pool, "ann", 1, '+User = "root@elsewhere"\nrequirements = Machine == "far"')
        grant = machine.matchmaker.expect(wire.GRANT)
        assert (grant.int(), grant.text(), grant.int(), grant.text())[3] == f"{USER}@campus"


# Caps

def test_a_group_keeps_to_its_quota_until_it_may_take_surplus(pool):
    start(pool, 4, GROUP_QUOTA_physics=2)
    cluster = submit(pool, "ann", 6, "accounting_group = Physics")
    wait_for_shares(pool, ann=2)
    wait_for_reason(pool, cluster, "the quota of the group physics is 2, with 2 in use")
    assert "at the quota of physics" in pool.run("xqueue").stdout
    assert pool.run("xstatus", "-groups").stdout.split()[-4:] == ["physics", "2", "2", "no"]
    wide = submit(pool, "bob", 1, "accounting_group = physics\nrequest_cpus = 3")
    wait_for_reason(pool, wide, "the quota of the group physics is 2, and the job needs 3")
    pool.run("xrm", wide)
    pool.run("xconfig", "-set", "GROUP_ACCEPT_SURPLUS=true")
    wait_for_shares(pool, ann=4)
    assert users(pool)["physics.ann@lab"]["AccountingGroup"] == "physics"


@pytest.mark.parametrize("settings, command, reason", [
    ({"SOLVER_LIMIT": 4}, "concurrency_limits = Solver:2", "limit solver is 4, with 4 in use"),
    ({"MAX_RUNNING_JOBS_PER_OWNER": 2}, "", f"OWNER for {USER}@lab is 2, with 2 in use"),
    ({}, "max_materialize = 2", "max_materialize for cluster 1 is 2, with 2 in use"),
])
def test_a_cap_holds_and_is_explained(pool, settings, command, reason):
    start(pool, 4, **settings)
    cluster = submit(pool, "ann", 4, command)
    wait_for_reason(pool, cluster, reason)
    wait_for_shares(pool, ann=2)
    end(pool, f"{cluster}.0")
    pool.wait_for_status(f"{cluster}.2", RUNNING)
    assert [job_id(ad) for ad in running(pool)] == [f"{cluster}.1", f"{cluster}.2"]


def test_a_claim_without_a_licence_does_not_pass_to_a_job_that_needs_one(pool):
    start(pool, 2, SOLVER_LIMIT=1)
    plain = submit(pool, "ann", 1)
    licensed = submit(pool, "ann", 2, "concurrency_limits = solver")
    wait_for_shares(pool, ann=2)
    later = submit(pool, "ann", 1)
    end(pool, f"{plain}.0")
    pool.wait_for_status(later, RUNNING)
    assert pool.queue(f"{licensed}.1")[0]["JobStatus"] == IDLE


def test_a_limit_counts_a_machine_that_has_not_reported_since_a_crash(pool):
    start(pool, 2, SOLVER_LIMIT=1)
    with wire.Machine(pool, "far") as machine:
        submit(pool, "ann", 1, 'concurrency_limits = solver\nrequirements = Machine == "far"')
        machine.start(machine.take_run())
        restart_matchmaker(pool)
        second = submit(pool, "ann", 1, "concurrency_limits = solver")
        pool.wait_for_status(submit(pool, "bob", 1), RUNNING)
        wait_for_reason(pool, second, "the concurrency limit solver is 1, with 1 in use")
        assert pool.run("xstatus", "-limits").stdout.split()[-3:] == ["solver", "1", "1"]
        with wire.Machine(pool, "far"):  # back, with no claim
            pool.wait_for_status(second, RUNNING)


# Making room

@pytest.mark.parametrize("user", ["ann", "bob"])
def test_a_wide_job_is_not_starved_by_narrow_ones(pool, user):
    start(pool, 3, RESERVATION_DELAY=0)
    first = submit(pool, "ann", 3)
    wait_for_shares(pool, ann=3)
    wide = submit(pool, user, 1, "request_cpus = 3")
    later = submit(pool, "ann", 10)
    wait_for_reason(pool, wide, "room is being made on node")
    end(pool, f"{first}.0")
    wait_for_reason(pool, later, f"node has room, but is reserved for job {wide}.0")
    end(pool, f"{first}.1")
    end(pool, f"{first}.2")
    pool.wait_for_status(wide, RUNNING)
    assert not pool.queue(later, "-constraint", "NumJobStarts > 0")
    end(pool, f"{wide}.0")
    pool.wait_for_status(later, RUNNING, 3)


@pytest.mark.parametrize("settings", [
    {"RANK": 'TARGET.AcctGroupUser == "bob"'},
    {"PREEMPTION_REQUIREMENTS": "RemoteUserPrio >= SubmitterUserPrio"},
])
def test_one_job_is_evicted_for_another_after_its_retirement_time(pool, settings):
    start(pool, 3, MAXJOBRETIREMENTTIME=2, **settings)
    first = submit(pool, "ann", 3, "log = ann.log")
    wait_for_shares(pool, ann=3)
    submit(pool, "bob", 1)
    wait_for_shares(pool, ann=2, bob=1)
    evicted, = pool.wait_for_status(first, IDLE)
    assert evicted["LastRemoteWallClockTime"] >= 1.5
    pool.open_gate()
    pool.wait(first)
    assert Counter(event.code for event in pool.events("ann.log")) == {0: 3, 1: 4, 4: 1, 5: 3}


# Machines

def test_a_machine_that_refuses_a_job_is_named(pool):
    start(pool, 1)
    with wire.Machine(pool, "far") as machine:
        cluster = submit(pool, "ann", 1, 'requirements = Machine == "far"')

        def refuse_and_ask():
            machine.matchmaker.expect(wire.GRANT)
            machine.grants += 1
            machine.report()
            return "turned away by far" in pool.run("xqueue", "-why", cluster).stdout
        wait_until(refuse_and_ask)


def test_a_silent_machine_is_dropped(pool):
    start(pool, 1, CLASSAD_LIFETIME=2, UPDATE_INTERVAL=1)
    with wire.Machine(pool, "far") as machine:
        assert machine.matchmaker.read() is None
    wait_until(lambda: [ad["Machine"] for ad in pool.json("xstatus")] == ["node"])
    assert "dropping the machine head/far" in pool.logs()["matchmaker.log"]


def test_an_order_to_drain_reaches_its_machine(pool):
    drain = 45
    start(pool, 1)
    with wire.Machine(pool, "far") as machine, wire.Peer(pool, "matchmaker", wire.CLIENT) as admin:
        admin.ask(drain, "FAR", 1)
        order = machine.matchmaker.expect(drain)
        assert (order.text(), order.int()) == ("FAR", 1)
        admin.send(drain, "farther", 1)
        assert "no machine 'farther'" in admin.expect(wire.ERROR).text()


def test_a_machine_that_had_the_inputs_is_preferred(pool):
    start(pool, 1)
    pool.write("table.csv", "1,2\n")
    job = "executable = /bin/true\ntransfer_input_files = table.csv\nrequirements = {}\nqueue\n"
    with wire.WillingMachine(pool, "a", "Far = true"), wire.WillingMachine(pool, "b", "Far = true"):
        for wanted in 'Machine == "b"', "Far":
            cluster = pool.submit(job.format(wanted))
            pool.wait(cluster)
            assert pool.history(cluster)[0]["LastRemoteHost"] == "slot1_1@b"
            wait_until(lambda: not pool.json("xstatus", "-constraint", "DynamicSlot"))


@pytest.mark.parametrize("daemon", ["matchmaker", "startd"])
def test_rank_and_retirement_outlast_a_restart(pool, daemon):
    start(pool, 2, RANK="TARGET.Level", MAXJOBRETIREMENTTIME="TARGET.Level == 0 ? 3600 : 0")
    patient, hasty = (submit(pool, "ann", 1, f"+Level = {level}") for level in (0, 1))
    wait_for_shares(pool, ann=2)
    os.kill(pool.daemons()[daemon], signal.SIGKILL)
    pool.wait_for_status(submit(pool, "ann", 2, "+Level = 2"), RUNNING)
    wait_for_recalls(pool, 1)
    assert [pool.queue(each)[0]["JobStatus"] for each in (patient, hasty)] == [RUNNING, IDLE]


def test_a_machine_that_cannot_reach_a_submit_host_is_named(pool):
    start(pool, 0)
    with wire.Machine(pool, "far") as machine:
        cluster = submit(pool, "ann", 1)
        grant = machine.matchmaker.expect(wire.GRANT)
        claim, *_, share = grant.int(), grant.text(), grant.int(), grant.text(), grant.share()
        machine.claims[claim], machine.grants = share, 1
        machine.report()
        machine.matchmaker.expect(wire.RETIRE)
        machine.claims.clear()
        machine.report()
        wait_for_reason(pool, cluster, "far has a slot for it, but cannot connect to this host")
    assert "far does not reach the submit host" in pool.logs()["matchmaker.log"]
