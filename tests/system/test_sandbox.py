"""Which files a job finds in its sandbox, and which come back, and where to."""

import os
import stat

import pytest

from harness import COMPLETED, HELD, RUNNING, wait_until
from sandboxes import held, hidden_files, run_job, submit, tree

LIST = "find . -mindepth 1 ! -name '.*' ! -name '_condor_*' ! -name job.sh | LC_ALL=C sort"


def test_a_job_runs_among_copies_and_its_outputs_come_back(pool):
    pool.write("data", "3\n")
    pool.write("typed", "4\n")
    ad = run_job(pool, 'read b; echo $(($(cat data) * b)) > product; pwd; echo note >&2',
                 "input = typed\ntransfer_input_files = data")
    assert (ad["JobStatus"], ad["ExitCode"]) == (COMPLETED, 0)
    assert (pool.read("product"), pool.read("err")) == ("12\n", "note\n")
    assert pool.read("out").startswith(str(pool.dir / "execute"))
    assert tree(pool.work) == ["data", "err", "job.sh", "job.sub", "out", "product", "typed"]
    wait_until(lambda: not os.listdir(pool.dir / "execute"), "the sandbox to be deleted")


def test_the_copy_of_a_program_is_made_runnable(pool):
    pool.write("plain", "#!/bin/sh\necho ran", mode=0o600)
    pool.wait(pool.submit("executable = plain\nshould_transfer_files = YES\noutput = out\nqueue"))
    assert pool.read("out") == "ran\n"
    assert stat.S_IMODE((pool.work / "plain").stat().st_mode) == 0o600


@pytest.mark.parametrize("commands, expected", [
    ("transfer_input_files = a/b/deep", ["deep"]),
    ("transfer_input_files = a", ["a", "a/b", "a/b/deep", "a/empty", "a/link", "a/top"]),
    ("transfer_input_files = a/", ["b", "b/deep", "empty", "link", "top"]),
    ("transfer_input_files = a/b, ./a/top", ["b", "b/deep", "top"]),
    ("transfer_input_files = a/b/, a/top\npreserve_relative_paths = true",
     ["a", "a/b", "a/b/deep", "a/top"]),
    ("transfer_input_files = $ENV(WORK)/a/top, ../work/a/b\npreserve_relative_paths = true",
     ["b", "b/deep", "top"]),
    ("initialdir = a\ntransfer_input_files = top\noutput = ../out", ["top"]),
])
def test_inputs_arrive_under_htcondors_names(pool, commands, expected):
    pool.env["WORK"] = str(pool.work)
    pool.write("a/top", "1")
    pool.write("a/b/deep", "2")
    (pool.work / "a/empty").mkdir()
    (pool.work / "a/link").symlink_to("b/deep")
    (pool.work / "a/dangling").symlink_to("nowhere")
    (pool.work / "a/b/loop").symlink_to(".")
    run_job(pool, LIST, commands)
    assert pool.read("out").split() == [f"./{name}" for name in expected]


@pytest.mark.parametrize("commands, expected", [
    ("", ["one", "two.txt"]),
    ('transfer_output_files = ""', []),
    ("transfer_output_files = d/e/deep, one", ["deep", "one"]),
    ("transfer_output_files = d", ["d", "d/e", "d/e/deep", "d/empty", "d/top.txt"]),
    ("transfer_output_files = d/", ["e", "e/deep", "empty", "top.txt"]),
    ("transfer_output_files = d/e/\npreserve_relative_paths = true", ["d", "d/e", "d/e/deep"]),
    ("transfer_output_files = *.txt, d/t?p.*, *.none", ["top.txt", "two.txt"]),
    (r'transfer_output_remaps = "one = new/1; two.txt = a\=b"', ["a=b", "new", "new/1"]),
    ('transfer_output_files = d/e/deep\ntransfer_output_remaps = "deep=x"', ["x"]),
    ('transfer_output_files = d/e\ntransfer_output_remaps = "e = f"', ["f", "f/deep"]),
    ('transfer_output_remaps = "one = /dev/null; two.txt = in/"', ["in", "in/two.txt"]),
    ("output_directory = to", ["to", "to/one", "to/two.txt"]),
    ('transfer_output_remaps = "one = on.$$(OpSys)"', ["on.LINUX", "two.txt"]),
])
def test_outputs_arrive_under_htcondors_names(pool, commands, expected):
    (pool.work / "home").mkdir()
    run_job(pool, "mkdir -p d/e d/empty; touch one two.txt d/top.txt d/e/deep",
            f"initialdir = home\noutput = ../out\nerror = ../err\n{commands}")
    assert tree(pool.work / "home") == expected


def test_of_the_inputs_only_those_that_the_job_changed_come_back(pool):
    for name in ("same", "edited", "replaced"):
        pool.write(f"in/{name}", "old")
    run_job(pool, "printf new > edited; printf new > r; mv r replaced; cp job.sh j; mv j job.sh",
            "transfer_input_files = in/")
    assert list(map(pool.read, ["edited", "replaced", "in/edited"])) == ["new", "new", "old"]
    assert not (pool.work / "same").exists()


def test_odd_names_and_modes_survive_both_ways(pool):
    names = ["a b", "-rf", "new\nline", "é$(x)", os.fsdecode(b"\xff")]
    for name in names:
        pool.write(f"in/{name}", b"x", mode=0o750)
    pool.write("in/empty", "", mode=0o600)
    run_job(pool, "mv in back", "transfer_input_files = in\ntransfer_output_files = back")
    assert tree(pool.work / "back") == sorted([*names, "empty"])
    assert [stat.S_IMODE((pool.work / "back" / name).stat().st_mode) & 0o707
            for name in ("a b", "empty")] == [0o700, 0o600]


def test_both_streams_can_share_a_file(pool):
    run_job(pool, "echo 1; echo 2 >&2; echo 3", "error = ./out")
    assert pool.read("out") == "1\n2\n3\n"


def test_an_output_does_not_replace_the_event_log(pool):
    run_job(pool, "echo junk > log", "log = log")
    pool.run("xwait", "log")
    assert [event.code for event in pool.events("log")] == [0, 1, 5]


# Failures

@pytest.mark.parametrize("ending, attribute, value", [("exit 3", "ExitCode", 3),
                                                      ("kill -9 $$", "ExitSignal", 9)])
def test_a_job_that_fails_without_its_output_is_not_held(pool, ending, attribute, value):
    pool.write("result", "older")
    ad = run_job(pool, f"echo why >&2; echo half > partial; {ending}",
                 "transfer_output_files = result, partial")
    assert (ad["JobStatus"], ad[attribute]) == (COMPLETED, value)
    assert list(map(pool.read, ["err", "result", "partial"])) == ["why\n", "older", "half\n"]


@pytest.mark.parametrize("code, expected", [(0, "older"), (2, "new\n")])
def test_on_success_brings_back_only_the_streams_of_a_failure(pool, code, expected):
    pool.write("result", "older")
    run_job(pool, f"echo said; echo new > result; exit {code}",
            "when_to_transfer_output = ON_SUCCESS\nsuccess_exit_code = 2\nmax_retries = 0")
    assert (pool.read("out"), pool.read("result")) == ("said\n", expected)


def test_a_job_that_succeeds_without_its_output_is_held(pool):
    ad = held(pool, submit(pool, "echo said; date > other", "transfer_output_files = lost, other"))
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (12, 2)
    assert "did not make lost" in ad["HoldReason"]
    assert pool.read("out") == "said\n" and pool.read("other")


def test_a_missing_input_is_refused_at_submit(pool):
    pool.write("in.0", "")
    pool.write("job.sub", "shell = true\ntransfer_input_files = in.$(Process)\nqueue 2\n")
    assert "job.sub:2: cannot read in.1 of transfer_input_files" in pool.run(
        "xsubmit", "job.sub", status=1).stderr
    assert pool.queue() == []


def test_a_malformed_remap_is_refused_at_submit(pool):
    pool.write("job.sub", 'shell = true\ntransfer_output_remaps = "a = b; c"\nqueue\n')
    assert "job.sub:2: the remap of 'c'" in pool.run("xsubmit", "job.sub", status=1).stderr


def test_an_input_that_is_missing_at_the_start_holds_the_job_until_it_is_made(pool):
    cluster = submit(pool, "cat late", "transfer_input_files = late\nskip_filechecks = true")
    ad = held(pool, cluster)
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (13, 2)
    assert f"{pool.work}/late: No such file" in ad["HoldReason"]
    pool.write("late", "here")
    pool.run("xrelease", cluster)
    pool.wait(cluster)
    assert pool.read("out") == "here"


def test_a_pipe_among_the_files_holds_the_job_and_hangs_nothing(pool):
    os.mkfifo(pool.work / "pipe")
    ad = held(pool, submit(pool, "", "transfer_input_files = pipe"))
    assert "neither a file" in ad["HoldReason"]
    ad = held(pool, submit(pool, "mkfifo made", "transfer_output_files = made"))
    assert "cannot read the output" in ad["HoldReason"]


@pytest.mark.parametrize("direction, code", [("input", 13), ("output", 12)])
def test_the_limits_on_size_hold_the_job(pool, direction, code):
    pool.write("big", bytes(3 << 20))
    ad = held(pool, submit(pool, "echo said; cp big copy",
                           f"transfer_input_files = big\nmax_transfer_{direction}_mb = 2"))
    assert ad["HoldReasonCode"] == code and f"max_transfer_{direction}_mb = 2" in ad["HoldReason"]
    assert not (pool.work / "copy").exists() and not hidden_files(pool.work)


def test_no_output_is_replaced_unless_all_can_be(pool):
    pool.write("first", "older")
    pool.write("second/x", "")
    ad = held(pool, submit(pool, "echo said; date > first; date > second"))
    assert "second on the submit host: Is a directory" in ad["HoldReason"]
    assert (pool.read("first"), pool.read("out")) == ("older", "said\n")
    assert not hidden_files(pool.work)


def test_a_name_that_the_job_chose_leads_through_no_link(pool, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "precious").write_text("kept")
    (pool.work / "plain").symlink_to(tmp_path / "precious")
    run_job(pool, "echo new > plain")
    assert ((tmp_path / "precious").read_text(), pool.read("plain")) == ("kept", "new\n")
    (pool.work / "way").symlink_to(tmp_path / "elsewhere")
    ad = held(pool, submit(pool, "mkdir -p d/way; date > d/way/x", "transfer_output_files = d/"))
    assert "symbolic link" in ad["HoldReason"] and tree(tmp_path / "elsewhere") == []


def test_a_link_that_the_owner_names_is_followed(pool):
    pool.write("store/result", "older")
    (pool.work / "result").symlink_to("store/result")
    run_job(pool, "echo new > result", "transfer_output_files = result")
    assert pool.read("store/result") == "new\n" and (pool.work / "result").is_symlink()


def test_a_machines_value_cannot_lead_an_output_elsewhere(pool):
    pool.start(STARTD_ATTRS="Tag", Tag='"../escaped"')
    ad = held(pool, submit(pool, "date > one", 'transfer_output_remaps = "one = $$(Tag)"'))
    assert "$$(Tag) is '../escaped'" in ad["HoldReason"]
    assert not (pool.work.parent / "escaped").exists()


# While it runs

def test_streamed_output_is_seen_while_the_job_runs_and_the_rest_at_its_end(pool):
    pool.write("out", "from an earlier run, and longer")
    pool.write("err", "older")
    cluster = submit(pool, "echo 1; echo e >&2; date > made; await gate; echo 2",
                     "stream_output = true")
    wait_until(lambda: pool.read("out") == "1\n", "the first line")
    assert pool.read("err") == "older" and not (pool.work / "made").exists()
    pool.open_gate()
    pool.wait(cluster)
    assert (pool.read("out"), pool.read("err")) == ("1\n2\n", "e\n")


def started_after(pool, cluster, name):
    pool.wait_for_status(cluster, RUNNING)
    wait_until((pool.work / name).exists, f"the job to make {name}")


COUNT_STARTS = 'echo x >> starts; touch "$HOME_DIR/start.$(wc -l < starts)"; await gate'


def test_an_evicted_job_starts_afresh(pool):
    cluster = submit(pool, COUNT_STARTS)
    started_after(pool, cluster, "start.1")
    pool.run("xhold", cluster)
    pool.wait_for_status(cluster, HELD)
    pool.open_gate()
    assert not (pool.work / "starts").exists()
    pool.run("xrelease", cluster)
    pool.wait(cluster)
    assert pool.read("starts") == "x\n"


@pytest.mark.parametrize("listed", ["", "transfer_output_files = starts"])
def test_on_exit_or_evict_gives_the_next_start_the_files_of_the_last(pool, listed):
    cluster = submit(pool, COUNT_STARTS, f"when_to_transfer_output = ON_EXIT_OR_EVICT\n{listed}")
    for start in (1, 2):
        started_after(pool, cluster, f"start.{start}")
        pool.run("xvacate", cluster)
    started_after(pool, cluster, "start.3")
    assert not (pool.work / "starts").exists()
    pool.open_gate()
    pool.wait(cluster)
    assert pool.read("starts") == "x\nx\nx\n" and not hidden_files(pool.work)


def test_a_removed_job_brings_nothing_back(pool):
    cluster = submit(pool, COUNT_STARTS, "when_to_transfer_output = ON_EXIT_OR_EVICT")
    started_after(pool, cluster, "start.1")
    pool.run("xrm", cluster)
    pool.wait(cluster)
    assert tree(pool.work) == ["job.sh", "job.sub", "start.1"]
