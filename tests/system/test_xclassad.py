"""xclassad, which needs no running pool."""

import json

import pytest

from harness import SOURCE_DIR

JOB = 'Owner = "ines"\nRequirements = TARGET.Memory >= 1024\nRank = Memory / 2\n'


def cases(name, step=1):
    """Every step-th conformance case. CUnit runs them all without starting a process for each."""
    lines = (SOURCE_DIR / "tests/conformance" / name).read_text().splitlines()
    return [json.loads(line) for line in lines[::step]]


def typed(pool, *words):
    return json.loads(pool.run("xclassad", "eval", "-typed", *words, env={"TZ": "UTC"}).stdout)


def test_eval_typed_prints_the_conformance_values(pool):
    for case in cases("classad-eval.jsonl", step=7):
        ads = [word for side in ("my", "target") if side in case
               for word in (f"-{side}", case[side])]
        assert typed(pool, *ads, "--", case["expr"]) == case["want"], case


def test_eval_typed_reads_the_old_syntax_cases_from_files(pool):
    for case in cases("classad-old.jsonl"):
        assert typed(pool, "-my", pool.write("old.ad", case["text"]), case["attr"]) == case["want"]


def test_match_json_prints_the_conformance_outcomes(pool):
    for case in cases("classad-match.jsonl", step=3):
        want = {key: case[key] for key in ("match", "job_rank", "machine_rank")}
        assert pool.json("xclassad", "match", case["job"], case["machine"]) == want, case


def test_eval_prints_a_string_bare_and_a_list_as_written(pool):
    assert pool.run("xclassad", "eval", 'strcat("a", 1)').stdout == "a1\n"
    assert pool.run("xclassad", "eval", '{1 / 4.0, "a"}').stdout == '{ 0.25,"a" }\n'


def test_an_empty_target_is_still_a_target(pool):
    assert typed(pool, "-target", "[]", "isClassAd(TARGET)") == {"bool": True}


def test_local_time_follows_tz(pool):
    done = pool.run("xclassad", "eval", 'string(absTime("2021-07-04T05:06:07"))',
                    env={"TZ": "CST6CDT,M3.2.0,M11.1.0"})
    assert done.stdout == "2021-07-04T05:06:07-05:00\n"


def test_match_says_which_side_refuses(pool):
    pool.write("job.ad", JOB)
    done = pool.run("xclassad", "match", "job.ad", "-",
                    input='{"Memory": 2048, "Requirements": "/Expr(Owner != \\"ines\\")/"}')
    assert done.stdout.splitlines() == [
        "They do not match.",
        "The job's Requirements hold, and its Rank is 1024.",
        "The machine's Requirements do not hold, and its Rank is 0.",
    ]


@pytest.mark.parametrize("syntax", ["-long", "-json", "-new"])
def test_convert_loses_nothing(pool, syntax):
    text = JOB.replace("Rank = Memory / 2\n", "") + '\nList = { 1,0.1 }\nPath = "C:\\x \\"y\\""\n'
    converted = pool.run("xclassad", "convert", syntax, input=text).stdout
    assert pool.run("xclassad", "convert", input=converted).stdout == text


@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n"])
def test_any_line_ends_give_the_same_ads(pool, line_end):
    text = "A = 1\nB = 2\n\nA = 3\n"
    pool.write("a.ad", text.replace("\n", line_end).encode())
    assert pool.json("xclassad", "convert", "a.ad") == [{"A": 1, "B": 2}, {"A": 3}]


def test_convert_makes_one_array_of_several_files(pool):
    pool.write("a.ad", "A = 1\n")
    assert pool.json("xclassad", "convert", "a.ad", "[B = x]") == [{"A": 1}, {"B": "/Expr(x)/"}]


@pytest.mark.parametrize("content, message", [
    ('A = 1\nB = "open\n', "bad.ad:2: unclosed string"),
    ("A = 1\n\nA = 2\n", "bad.ad holds 2 ads where one is needed"),
    ("A = 1\n".encode("utf-16"), "bad.ad is binary or UTF-16"),
])
def test_a_bad_ad_is_refused_with_its_cause(pool, content, message):
    pool.write("bad.ad", content)
    done = pool.run("xclassad", "eval", "-my", "bad.ad", "A", status=1)
    assert message in done.stderr and not done.stdout


def test_a_missing_file_is_no_syntax_error(pool):
    done = pool.run("xclassad", "eval", "-typed", "-my", "gone.ad", "A", status=1)
    assert "cannot open gone.ad" in done.stderr and not done.stdout


def test_a_bad_expression_fails(pool):
    assert "a value is missing after '+'" in pool.run("xclassad", "eval", "1 +", status=1).stderr


@pytest.mark.parametrize("words", [
    [], ["evaluate", "1"], ["eval"], ["eval", "1", "+", "1"], ["eval", "-json", "1"],
    ["match", "[a = 1]"], ["convert", "-new", "-json"],
])
def test_wrong_usage_exits_with_2(pool, words):
    assert pool.run("xclassad", *words, status=2).stderr
