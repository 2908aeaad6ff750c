"""Each benchmark works at a small scale, and the table says what was measured. Nothing is timed."""

import json
import os
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import BUILD_DIR, SOURCE_DIR, TIMEOUT

RUN = sys.executable, "-B", SOURCE_DIR / "bench/run.py"
NAMES = [line.split()[0]
         for line in subprocess.check_output([*RUN, "--list"], text=True).splitlines()]
# With the topics that each measures.
PEERS = {"htcondor": ["one job", "sweep", "chain"], "slurm": ["one job", "sweep", "chain"],
         "htcondor_queue": ["submit", "memory", "summary"], "gnu_parallel": ["one job", "sweep"],
         "makeflow": ["one job", "sweep", "chain"]}
SWEEP = {"work": "sweep", "figures": [1.2, 1.4, 1.5], "at_most": 1.3, "per": "job",
         "ours": [0.0014], "baseline_name": "xargs", "baseline": [0.00099999], "topic": "sweep"}

needs_peers = pytest.mark.skipif("XP_PEERS_DIR" not in os.environ,
                                 reason="scripts/check -full tries the peers")


def bench(pool, *words, **options):
    return pool.run(*RUN, "--build", BUILD_DIR, "--folder", pool.work, "--scale", 0.001,
                    "--runs", 2, *words, timeout=5 * TIMEOUT, **options)


def rows(done):
    """The cells of the table, below its headings."""
    lines = [line for line in done.stdout.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in line[1:-1].split(" |")] for line in lines[1:]]


def save(pool, **results):
    pool.write("saved.json", json.dumps({name: {"machine": "an abacus", "results": rows}
                                         for name, rows in results.items()}))


def peer_row(peer, topic, figure, unit="s", size=""):
    return {"work": topic, "figures": [figure], "at_most": None, "unit": unit, "topic": topic,
            "peer": peer, "size": size}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("managed_loss", *PEERS)])
def test_benchmark(pool, name):
    if name.startswith(("mpi_", "managed_")) and not shutil.which("mpicc"):
        pytest.skip("needs Open MPI's mpicc")
    assert rows(bench(pool, name))
    assert list(pool.work.iterdir()) == []


@needs_peers
@pytest.mark.parametrize("name", PEERS)
def test_peer(pool, name):
    done = bench(pool, name)
    if "this machine lacks" in done.stdout:
        pytest.skip("this machine lacks user namespaces")
    assert [row[0] for row in rows(done)] == PEERS[name]
    assert list(pool.work.iterdir()) == []


@needs_peers
def test_libclassad_agrees_and_is_the_matchers_baseline(pool):
    if not os.path.isdir(f"{os.environ['XP_PEERS_DIR']}/libclassad"):
        pytest.skip("scripts/install-peers has left libclassad out")
    [pairs, places, _] = rows(bench(pool, "match_pairs", "place_jobs"))
    assert pairs[2].startswith("libclassad: ")
    assert places[2].startswith("libclassad on every pair: ")


def test_what_is_absent_is_named(pool):
    (pool.work / "df").symlink_to(shutil.which("df"))
    done = bench(pool, "makeflow", "managed_loss",
                 env={"PATH": str(pool.work), "XP_PEERS_DIR": str(pool.work)})
    assert done.stdout.splitlines()[-2:] == ["Skipped managed_loss: Open MPI is not installed.",
                                             "Skipped makeflow: `makeflow` is not installed."]


def test_peers_stand_beside_the_same_work(pool):
    save(pool, short_jobs=[SWEEP], slurm=[peer_row("Slurm", "sweep", 0.5, size="9 jobs")],
         htcondor=[peer_row("HTCondor", "sweep", 0.05), peer_row("HTCondor", "memory", 2140, "B")])
    assert [(row[0], row[-1]) for row in rows(bench(pool, "--show", "saved.json"))] == [
        ("sweep", "HTCondor: 50.0 ms; Slurm: 500 ms (9 jobs)"), ("memory", "HTCondor: 2,140 B")]


@needs_peers
def test_the_chart_has_xpool_between_its_floor_and_a_peer(pool):
    save(pool, short_jobs=[SWEEP], slurm=[peer_row("Slurm", "sweep", 0.5)])
    bench(pool, "--show", "saved.json", "--chart", "chart.svg")
    labels = ["floor: xargs", "xpool", "Slurm", "1.00 ms", "1.40 ms", "500 ms"]
    texts = ElementTree.parse(pool.work / "chart.svg").getroot().itertext()
    assert [text for text in texts if text in labels] == labels


def test_the_table_judges_each_median_by_its_aim(pool):
    save(pool, chain=[{"work": "a|b", "figures": [1000, 123456, 2], "at_most": 1000, "unit": "MB"}],
         short_jobs=[SWEEP])
    done = bench(pool, "--show", "saved.json")
    assert [row[:6] for row in rows(done)] == [
        ["sweep", "1.40 ms a job", "xargs: 1.00 ms", "1.40 (1.20 to 1.50)", "≤ 1.3", "**missed**"],
        [r"a\|b", "1,000 MB (2.00 to 123,000)", "", "", "≤ 1,000 MB", "met"]]
    assert "Measured on an abacus." in done.stdout


def test_a_failure_costs_neither_other_rows_nor_saved_ones(pool):
    old = [{"work": "old", "figures": [1], "at_most": None}]
    save(pool, one_job=old, chain=old, large_input=old)
    pool.script("make", "echo no rule today >&2; exit 2")
    done = bench(pool, "--save", "saved.json", "chain", "one_job", status=1,
                 env={"PATH": f"{pool.work}:{pool.env['PATH']}"})
    assert "Failed chain: make -r -f chain.mk failed: no rule today" in done.stdout
    [new] = rows(done)
    assert new[0].startswith("one job")
    assert [row[0] for row in rows(bench(pool, "--show", "saved.json"))] == [new[0], "old", "old"]


@pytest.mark.parametrize("content", ["notes", "[]", '{"chain": {"results": [{}]}}'])
def test_a_file_that_holds_no_results_is_refused_and_kept(pool, content):
    pool.write("notes", content)
    done = bench(pool, "--save", "notes", "one_job", status=1)
    assert "cannot read results from notes" in done.stderr and done.stdout == ""
    assert pool.read("notes") == content
