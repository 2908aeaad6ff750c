"""The checks of scripts/check can fail."""

import subprocess
import sys

import pytest

from harness import SOURCE_DIR


def run_script(pool, name, *arguments, status):
    done = pool.run(sys.executable, SOURCE_DIR / "scripts" / name, *arguments, status=status)
    return done.stdout + done.stderr


@pytest.mark.parametrize("folder, header, allowed", [
    ("job", '"config/config.h"', True),
    ("config", '"job/job_id.h"', False),
    ("tools", '"schedd/queue.h"', False),
    ("tools", '"../schedd/queue.h"', False),
    ("launcher", '"classad/classad.h"', False),
    ("base", "<glib.h>", False),
])
def test_the_include_rule(pool, folder, header, allowed):
    pool.write(f"src/{folder}/a.c", f"#include <stdio.h>\n#include {header}\n")
    report = run_script(pool, "check_includes.py", "src", status=0 if allowed else 1)
    assert allowed or report.startswith(f"src/{folder}/a.c:2: {folder} may not include")


def write_run(pool, name, **outcomes):
    cases = "".join(f'<testcase classname="t" name="{test}">{outcome}</testcase>'
                    for test, outcome in outcomes.items())
    pool.write(f"runs/{name}/pytest.xml", f"<testsuite>{cases}</testsuite>")


def test_the_total_counts_both_kinds_of_test_and_failed_steps(pool):
    write_run(pool, "plain", a="", b="<skipped/>")
    assert run_script(pool, "tally.py", "total", "runs", 0, status=0) == "1 passed, 0 failed\n"
    assert run_script(pool, "tally.py", "total", "runs", 1, status=1) == "1 passed, 1 failed\n"
    write_run(pool, "other", a="<error/>")
    pool.write("runs/other/unit.trs", ":test-result: FAIL\n")
    pool.write("runs/other/unit.log", "     tests      8      8      6      2        0\n")
    assert run_script(pool, "tally.py", "total", "runs", 1, status=1) == "7 passed, 3 failed\n"


def test_a_skip_fails_unless_another_run_or_the_machine_excuses_it(pool):
    skip = '<skipped message="later"/>'
    write_run(pool, "root", a=skip, b=skip, c='<skipped message="this machine lacks a GPU"/>')
    write_run(pool, "user", a="", b=skip)
    assert run_script(pool, "tally.py", "skips", "runs", status=1) == "t.b never ran: later\n"


ADDR_NO_RANDOMIZE = 0x40000
MOCK_HARNESS = """#!/bin/sh
echo "$(cat /proc/self/personality) $*" >>../../calls
echo "#1 cov: 99999"
echo "Done 1 runs"
"""


@pytest.mark.parametrize("build, options, replay_s", [
    ("build-fuzz-quick", ["-quick"], 30),
    ("build-fuzz", ["-seconds", "1"], 10),
])
def test_inputs_that_found_a_fault_are_replayed_under_limits(tmp_path, build, options, replay_s):
    for name, text in {
        "scripts/fuzz": (SOURCE_DIR / "scripts/fuzz").read_text(),
        "scripts/setup.sh": "PYTHON=true FUZZ_NEEDS=\ninstall_missing() { :; }\nquietly() { :; }\n",
        "tests/fuzz/found/token/slow": "",
        f"{build}/tests/fuzz/fuzz_token": MOCK_HARNESS,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    subprocess.run(["env", "-u", "XP_FUZZ_CORPUS", tmp_path / "scripts/fuzz", *options, "token"],
                   check=True)
    can_fix_addresses = subprocess.run(["setarch", "-R", "true"]).returncode == 0
    replay, search = (line.split() for line in (tmp_path / "calls").read_text().splitlines())
    assert replay[-1].endswith("found/token/slow")
    assert f"-timeout={replay_s}" in replay and "-timeout=10" in search
    for call in replay, search:
        assert "-rss_limit_mb=2048" in call
        assert int(call[0], 16) & ADDR_NO_RANDOMIZE or not can_fix_addresses
