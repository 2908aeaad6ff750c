"""xjob: what a job can put in its own ad and read from it."""

import json
import sys

import pytest

import parallel
from harness import BUILD_DIR, HELD, RUNNING, SOURCE_DIR, wait_until
from managed import AWAIT_GATE, RANK

JOB = "executable = job.sh\noutput = out\nerror = err\n"


def submit(pool, script, commands=""):
    pool.script("job.sh", script)
    return pool.submit(f"{JOB}{commands}\nqueue\n")


def run(pool, script, commands=""):
    """The ad of a job that runs the script, which must succeed in each of its commands."""
    ad = parallel.finish(pool, submit(pool, f"set -e\n{script}", commands))
    assert ad["ExitCode"] == 0, pool.read("err")
    return ad


def published(ad):
    return {name: ad[name] for name in ad.get("PublishedAttributes", "").split(",") if name}


def refusals(pool, *calls, commands=""):
    """The exit status and the message of each call of xjob, and the job's ad."""
    script = "".join(f'said=$({call} 2>&1) || echo "$? $said"\n' for call in calls)
    ad = run(pool, script, commands)
    return pool.read("out").splitlines(), ad


def test_a_value_is_a_constant_if_it_reads_as_one_and_else_a_string(pool):
    values = {
        "42": 42, "-7": -7, " 3 ": 3, "2.5e3": 2500.0, ".5": 0.5, "TRUE": True, '"a b"': "a b",
        '{1, -2, "x"}': [1, -2, "x"], "[a = 1; b = {true}]": {"a": 1, "b": [True]}, "{}": [],
    }
    for text in ["", "two words", "007", "1+1", "Owner", "error", "undefined", "1e999", "-", "-v",
                 "3 // 4", "{1, x}", "(5)", "a=b", 'say "hi"\\', "line\nbreak", "$$(Machine)", "é"]:
        values[text] = text
    words = " ".join(f"V{index} '{text}'" for index, text in enumerate(values))
    ad = run(pool, f"xjob set {words}")
    for index, (text, value) in enumerate(values.items()):
        found = ad[f"V{index}"]
        assert found == value and type(found) is type(value), text


def test_each_way_of_giving_a_value(pool):
    ad = run(pool, """
        xjob set A=1 B 2 C=x=y
        xjob set -string D 1.10 E='{1}'
        printf '\\357\\273\\277{1,\\r\\n 2}\\r\\n' | xjob set -stdin F G 3
        echo 12 | xjob SET --stdin H -string
        xjob set a 5""")
    assert published(ad) == {"A": 5, "B": 2, "C": "x=y", "D": "1.10", "E": "{1}", "F": [1, 2],
                             "G": 3, "H": "12"}


def test_a_long_list_comes_back_whole(pool):
    ad = run(pool, """
        echo "{$(seq -s, 1000001 1040000)}" | xjob set -stdin Many
        xjob get Many""")
    assert ad["Many"] == list(range(1000001, 1040001))
    assert json.loads(f"[{pool.read('out').strip()[1:-1]}]") == ad["Many"]


def test_get_prints_the_ad_as_it_is_now(pool):
    cluster = submit(pool, f"""
        xjob set Mine 'a "b"'
        {AWAIT_GATE}
        for name in Mine Edited jobstatus NumJobStarts Sum Far; do xjob get $name; done
        xjob get -default none Missing
        xjob get Missing; echo $?""", "+Sum = ProcId + 5\n+Far = TARGET.Cpus + 1")
    wait_until(lambda: "Mine" in pool.queue(cluster)[0], "the value to show")
    pool.run("xqedit", cluster, "Edited", "{1, 2}")
    pool.open_gate()
    pool.wait(cluster)
    assert pool.read("out").splitlines() == [
        'a "b"', "{ 1,2 }", "2", "1", "5", "TARGET.Cpus + 1", "none", "1"]
    assert pool.read("err") == "xjob: the job has no attribute Missing\n"


def test_the_queue_shows_a_value_once_it_is_set(pool):
    run(pool, "xjob set Progress 40; xqueue -af Progress", "getenv = true")
    assert pool.read("out") == "40\n"


def test_policy_sees_values(pool):
    cluster = submit(pool, f"xjob set Loss 9.5; {AWAIT_GATE}", "periodic_hold = Loss > 5")
    assert pool.wait_for_status(cluster, HELD)[0]["Loss"] == 9.5


def test_a_later_run_reads_what_an_earlier_one_set_but_does_not_pass_for_its_source(pool):
    ad = run(pool, """
        step=$(xjob get -default 0 Step)
        [ $step != 0 ] || xjob set First '$$(Missing)'
        [ $step = 2 ] || xjob set Step $((step + 1))""", "on_exit_remove = NumJobStarts == 3")
    assert (ad["Step"], ad["First"], published(ad)) == (2, "$$(Missing)", {})
    assert ad["EarlierPublishedAttributes"] == "First,Step"


def test_a_job_that_is_told_to_end_can_still_set(pool):
    cluster = submit(pool, f"trap 'xjob set Last 1; exit' TERM; xjob set Up 1; {AWAIT_GATE}")
    wait_until(lambda: "Up" in pool.queue(cluster)[0], "the trap to be set")
    pool.run("xrm", cluster)
    pool.run("xwait", cluster, status=None)
    assert pool.history(cluster)[0]["Last"] == 1


# Refusals


def test_a_refused_set_says_why_and_changes_nothing(pool):
    said, ad = refusals(
        pool, "xjob set Fine 1 owner bob", "xjob set RequestFPGAs 2", "xjob set Target 1",
        "xjob set 'a b' 1", "xjob set Fine 1 Memory 1", f"xjob set Deep '{'{' * 200}{'}' * 200}'",
        "printf 'a\\0b' | xjob set -stdin Bytes", "xjob set Alone", "xjob get A B", "xjob put f",
        commands="requirements = Memory > 0")
    expected = ["1 xjob: a job cannot set owner", "start with Request", "word of the ClassAd",
                "not a name", "write TARGET.Memory", "deeper than", "NUL",
                "2 xjob: Alone needs a value", "2 xjob: name one", "2 xjob: there is no action"]
    assert [part for part, line in zip(expected, said, strict=True) if part not in line] == []
    assert published(ad) == {}


def test_the_limits_are_on_all_that_a_run_has_set(pool):
    fill = "head -c {} /dev/zero | tr '\\0' x | xjob set -stdin {}".format
    said, ad = refusals(
        pool, fill(400000, "A"), fill(200000, "B"), fill(500000, "A"), fill(9000000, "A"),
        "xjob set A 1 $(seq -f N%g=1 999)", "xjob set OneMore 1", "xjob set N1 2")
    assert ["512 KiB" in line for line in said] == [True, True, False]
    assert "at most 1000 attributes" in said[2]
    assert (len(published(ad)), ad["N1"]) == (1000, 2)


def test_a_job_whose_values_the_schedd_cannot_keep_is_held(pool):
    cluster = submit(pool, """
        head -c 500000 /dev/zero | tr '\\0' x | xjob set -stdin Big$(xjob get NumJobStarts)
        true""", "on_exit_remove = false")
    ad = pool.wait_for_status(cluster, HELD)[0]
    assert "limit of 4 MiB" in ad["HoldReason"]
    assert (ad["NumJobStarts"], ad["HoldReasonCode"]) == (9, 12)


def test_no_attribute_that_xpool_gives_a_job_can_be_set(pool):
    pool.script("job.sh", "exit 1")
    pool.write("job.sub", f"{JOB}should_transfer_files = yes\nmax_retries = 1\nlog = log\nqueue\n")
    pool.write("job.dag", "JOB a job.sub\nJOB b job.sub\n")
    pool.run("xdag", "-wait", "job.dag", status=1)
    run(pool, "true", "universe = parallel\nmachine_count = 1")
    names = {name for ad in pool.history() for name in ad}
    for path in (SOURCE_DIR / "share/examples").glob("*/*.sub"):
        dry = pool.run("xsubmit", "-dry-run", "-json", path.name, cwd=path.parent, status=None)
        names.update(name for ad in json.loads(dry.stdout or "[]") for name in ad
                     if f"+{name}" not in path.read_text())
    assert len(names) > 80
    assert [name for name in sorted(names)
            if "cannot set" not in pool.run("xjob", "set", name, "1", status=1).stderr] == []


def test_outside_a_job_it_says_so_even_with_a_jobs_environment(pool):
    assert "only inside a job" in pool.run("xjob", "set", "A", "1", status=1).stderr
    cluster = submit(pool, f'echo "$_CONDOR_SCRATCH_DIR" >note; mv note scratch; {AWAIT_GATE}')
    wait_until((pool.work / "scratch").exists)
    jobs = {"_CONDOR_SCRATCH_DIR": pool.read("scratch").strip()}
    for words in ["set", "A", "1"], ["get", "Cmd"]:
        assert "not part of a running job" in pool.run("xjob", *words, env=jobs, status=1).stderr
    pool.open_gate()
    assert published(parallel.finish(pool, cluster)) == {}
    pool.stop()
    assert "not a running job" in pool.run("xjob", "get", "A", env=jobs, status=1).stderr


def test_another_jobs_environment_does_not_reach_that_job(pool):
    pool.start(NUM_CPUS=2)
    first = submit(pool, f"export -p >note; mv note variables; {AWAIT_GATE}")
    wait_until((pool.work / "variables").exists)
    pool.script("second.sh", ". ./variables; xjob set Whose second")
    second = pool.submit("executable = second.sh\nqueue\n")
    assert published(parallel.finish(pool, second)) == {"Whose": "second"}
    pool.open_gate()
    assert published(parallel.finish(pool, first)) == {}


# Every kind of job


@pytest.mark.parametrize("commands", [
    "should_transfer_files = yes", "universe = local", "universe = scheduler", "getenv = true",
    'environment = "XPOOL_DIR=/elsewhere PATH=/nowhere"',
])
def test_it_works_however_the_job_runs(pool, commands):
    assert published(run(pool, "xjob set A 1; xjob set B $(xjob get A)", commands)) == {
        "A": 1, "B": 1}


def test_a_process_that_has_left_the_jobs_session_is_still_part_of_it(pool):
    ad = run(pool, f"(setsid sh -c 'xjob set Far 1; touch gate' &); {AWAIT_GATE}")
    assert published(ad) == {"Far": 1}


@pytest.mark.parametrize("commands", ["", "should_transfer_files = yes"])
def test_each_of_many_short_jobs_sets_its_own(pool, commands):
    pool.start(NUM_CPUS=2)
    pool.wait(pool.submit(f"executable = {BUILD_DIR}/bin/xjob\ntransfer_executable = false\n"
                          f"arguments = set Mine $(Process)\n{commands}\nqueue 200\n"))
    assert sorted((ad["ProcId"], published(ad)) for ad in pool.history()) == [
        (proc, {"Mine": proc}) for proc in range(200)]


@pytest.mark.parametrize("commands", [
    "machine_count = 2\nmpi_ranks = 4", "mpi_mode = managed\nmpi_ranks = 4"])
def test_the_ranks_on_several_hosts_share_their_jobs_ad(head, add_host, commands):
    add_host("one"), add_host("two", FILESYSTEM_DOMAIN="two")
    ad = run(head, f"xjob set Rank{RANK} $(xjob get ClusterId)", f"universe = parallel\n{commands}")
    assert published(ad) == {f"Rank{rank}": 1 for rank in range(4)}


def test_a_rank_reads_what_one_on_another_host_has_set(head, add_host):
    add_host("one"), add_host("two")
    run(head, f"""
        if [ $_CONDOR_PROCNO = 0 ]; then for n in $(seq 50); do xjob set Turn $n; done; touch gate
        else {AWAIT_GATE}; xjob get Turn; fi""",
        "universe = parallel\nmachine_count = 2\n+ParallelShutdownPolicy = \"WAIT_FOR_ALL\"")
    assert head.read("out") == "50\n"


def test_a_tight_loop_leaves_its_last_value(pool):
    cluster = submit(pool, f"for n in $(seq 300); do xjob set Count $n; done; {AWAIT_GATE}")
    wait_until(lambda: pool.queue(cluster)[0].get("Count") == 300, "the last value to show")
    assert pool.queue(cluster)[0]["JobStatus"] == RUNNING


# Finding it


def test_the_path_gains_only_xjob_and_at_its_end(pool):
    run(pool, 'echo "$PATH"; ls "${PATH##*:}"', 'environment = "PATH=/usr/bin:/bin"')
    assert pool.read("out") == f"/usr/bin:/bin:{BUILD_DIR}/libexec/xpool/job\nxjob\n"


def test_a_bash_script_with_no_path_of_its_own_still_finds_a_program_beside_it(pool):
    pool.script("helper", "xjob set Found true")
    pool.script("xjob", "exit 1")
    assert published(run(pool, "/bin/bash -c helper")) == {"Found": True}


def test_a_program_that_is_no_shell_finds_it_in_the_empty_environment(pool):
    pool.write("job.py", "import subprocess\nsubprocess.run(['xjob', 'set', 'A=1'], check=True)\n")
    cluster = pool.submit(f"executable = {sys.executable}\ntransfer_executable = false\n"
                          "arguments = job.py\nqueue\n")
    assert published(parallel.finish(pool, cluster)) == {"A": 1}


def test_condor_chirp_sets_and_gets_attributes(pool):
    ad = run(pool, """
        condor_chirp set_job_attr Colour '"red"'
        condor_chirp set_job_attr_delayed ChirpStep -3
        condor_chirp get_job_attr Colour
        condor_chirp get_job_attr Missing
        condor_chirp fetch a b || echo $?""", "want_io_proxy = true")
    assert published(ad) == {"Colour": "red", "ChirpStep": -3}
    assert pool.read("out") == '"red"\nUNDEFINED\n2\n'
