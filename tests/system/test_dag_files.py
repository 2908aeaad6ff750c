"""DAG files are read as DAGMan reads them, and mistakes in them queue nothing."""

import json

import pytest

from harness import SOURCE_DIR


def cases():
    for name in ("dag", "dag-corners"):
        lines = (SOURCE_DIR / f"tests/conformance/{name}.jsonl").read_text().splitlines()
        for number, line in enumerate(lines, start=1):
            yield pytest.param(line, id=f"{name}:{number}")


@pytest.mark.parametrize("line", cases())
def test_conformance(pool, line):
    case = json.loads(line.replace("$DIR", str(pool.work)))
    for name, text in case["files"].items():
        if not name.endswith("/"):
            pool.write(name, text, mode=0o755 if text.startswith("#!") else 0o644)
    refused = "error" in case["want"]
    done = pool.run("xdag", "-check", "-json", "flow.dag", status=int(refused))
    if refused:
        assert done.stdout == "" and done.stderr.count("\n") == 1
    else:
        assert json.loads(done.stdout) == case["want"]
    if "says" in case:
        messages = done.stderr.splitlines()
        assert len(messages) == len(case["says"]), done.stderr
        assert all(part in message for part, message in zip(case["says"], messages)), done.stderr
    assert not pool.dir.exists()


def test_a_mistake_queues_nothing_and_writes_nothing(pool):
    pool.start().write("flow.dag", "JOB a n.sub\nPARENT a CHILD a\n")
    assert "cycle: a -> a" in pool.run("xdag", "flow.dag", status=1).stderr
    assert pool.queue() == pool.history() == []
    assert [path.name for path in pool.work.iterdir()] == ["flow.dag"]


def test_splices_that_multiply_without_end_are_refused(pool):
    for level in range(40):
        pool.write(f"{level}.dag", f"SPLICE a {level + 1}.dag\nSPLICE b {level + 1}.dag\n")
    pool.write("40.dag", "JOB x n.sub\n")
    assert "at most 200000 files" in pool.run("xdag", "-check", "0.dag", status=1).stderr


def test_many_parents_of_many_children_are_counted_in_full(pool):
    parents, children = ([f"{side}{number}" for number in range(5000)] for side in "pc")
    pool.write("flow.dag", "".join(f"JOB {name} n.sub\n" for name in parents + children)
               + f"PARENT {' '.join(parents)} CHILD {' '.join(children)}\n")
    assert pool.json("xdag", "-check", "flow.dag") == {"nodes": 10000, "edges": 25_000_000}


def test_xsubmit_sends_a_dag_file_to_xdag(pool):
    pool.write("flow.dag", "# two steps\nJOB a n.sub\n")
    assert "run it with xdag" in pool.run("xsubmit", "flow.dag", status=1).stderr
