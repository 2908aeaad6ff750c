"""Each example works as its comments say."""

import shutil

import pytest

from harness import SOURCE_DIR

EXAMPLES = SOURCE_DIR / "share/examples"
RESULTS = {
    "files": {"results/rain": "rain 3\n", "results/tide": "tide 2\n"},
    "hello": {"hello.out": "Hello from job 1.0\n"},
    "list": {"house.out": "300000 at 4.5% over 30 years: 1520.06 a month\n",
             "car.out": "25000 at 7% over 5 years: 495.03 a month\n"},
    "progress": {"progress.out": "The squares up to 100 add up to 338350.\n"},
    "retry": {"retry.out": "It worked after 2 failures.\n"},
    "sharing": {"survey.3.out": "survey 3\n", "solver.1.out": "solver 1\n"},
    "sweep": {"out.0": "There are 22044 primes from 1 to 250000.\n",
              "out.3": "There are 18260 primes from 750001 to 1000000.\n"},
}


def copy_example(pool, name):
    for path in (EXAMPLES / name).iterdir():
        shutil.copy(path, pool.work)


@pytest.mark.parametrize("name", sorted(
    path.stem for path in EXAMPLES.glob("*/*.sub")
    if path.stem == path.parent.name not in ("farm", "pi")))
def test_example(pool, name):
    copy_example(pool, name)
    done = pool.run("xsubmit", "-wait", f"{name}.sub")
    assert f"{name}.sub:" not in done.stderr
    assert {file: pool.read(file) for file in RESULTS[name]} == RESULTS[name]


@pytest.mark.parametrize("name, file, words", [
    ("diamond", "bottom.out", "bottom ( left ( top ( ) ) right ( top ( ) ) )"),
    ("map-reduce", "commonest.txt", "9 the 3 a 3 and"),
])
def test_workflow_example(pool, name, file, words):
    copy_example(pool, name)
    pool.run("xdag", "-wait", f"{name}.dag")
    assert pool.read(file).split() == words.split()
    assert "Warning" not in pool.read(f"{name}.dag.dagman.out")


def test_the_planned_example(pool):
    copy_example(pool, "planning")
    assert "guess" not in pool.run("xplan", "primes.dag").stderr
    pool.run("xdag", "-plan", "-wait", "primes.dag")
    assert pool.read("total.out") == "78498\n"
    assert "Round 1: 4 node(s) are planned" in pool.read("primes.dag.dagman.out")


def test_the_example_that_fails_resumes_once_it_is_mended(pool):
    copy_example(pool, "resume")
    said = pool.run("xdag", "-wait", "resume.dag", status=1).stderr
    assert "factor.txt" in said and "it blocks report" in said
    pool.write("factor.txt", "3\n")
    assert "done (prepare)" in pool.run("xdag", "-wait", "resume.dag").stderr
    assert pool.read("report.out") == "The result is 42.\n"


@pytest.mark.skipif(not shutil.which("mpicc"), reason="needs Open MPI's mpicc")
def test_the_mpi_example_runs_in_all_three_ways(pool):
    copy_example(pool.start(NUM_CPUS=2), "pi")
    pool.run("mpicc", "-o", "pi", "pi.c")
    assert pool.run("xmpiexec", "-n", 4, "./pi").stdout == "4 ranks make pi 3.141592654.\n"
    for file, ranks in ("pi.sub", 4), ("pi.jdl", 2):
        assert "warning" not in pool.run("xsubmit", "-wait", file).stderr
        assert pool.read("pi.out") == f"{ranks} ranks make pi 3.141592654.\n"
