"""Submitting a managed MPI job. None of these needs a pool."""

import json

import pytest


def dry_ad(pool, *words):
    return json.loads(pool.run("xmpiexec", "-dry-run", "-json", *words, "true").stdout)[0]


def test_a_managed_job_asks_for_single_processors_in_any_site(pool):
    ad = dry_ad(pool, "-n", 100000, "-managed", "-slots", 8)
    names = ["MpiMode", "MpiRanks", "MinHosts", "MaxHosts", "RequestCpus", "MpiSites"]
    assert [ad[name] for name in names] == ["managed", 100000, 1, 8, 1, "many"]


def test_options_become_the_jobs_terms(pool):
    ad = dry_ad(pool, "-n", 4, "-trace", "$(t).json", "-record-graph", "g", "-balance", "Steal",
                "-rescue", "r", "-append", "mpi_levels=2", "-managed")
    names = ["MpiTrace", "MpiRecordGraph", "MpiBalance", "MpiRescue", "MpiLevels"]
    assert [ad[name] for name in names] == ["$(t).json", "g", "steal", "r", 2]


def test_a_graph_says_how_many_ranks_there_are(pool):
    pool.write("g.json", json.dumps({"tasks": [{"name": name, "cost": 1} for name in "abc"]}))
    assert dry_ad(pool, "-managed", "-graph", "g.json")["MpiRanks"] == 3


def test_earlier_abbreviations_keep_their_meaning(pool):
    ad = dry_ad(pool, "-n", 2, "-m", "1GB", "-r", 3, "-t")
    assert [ad["RequestMemory"], ad["JobMaxRetries"], ad["MpiTagOutput"]] == [1024, 3, True]


@pytest.mark.parametrize("words, status, complaint", [
    ("-n 2 -trace t", 2, "-trace needs -managed"),
    ("-n 65537", 2, "more than 65536 ranks need -managed"),
    ("-n 2 -managed -balance fair", 2, "-balance takes static, steal"),
    ("-n 2 -backups", 2, "-backups needs -managed"),
    ("-n 2 -managed -backups", 2, "-backups needs a -graph"),
    ("-n 2 -managed -graph gone", 1, "gone: No such file"),
    ("-n 2 -managed -rescue gone/r", 1, "there is no folder gone"),
])
def test_a_mistake_is_named(pool, words, status, complaint):
    assert complaint in pool.run("xmpiexec", *words.split(), "true", status=status).stderr
