"""Reads the results that scripts/check gathers: Automake's logs and pytest's JUnit files.

    tally.py show RUN            each program's closing lines, or all of its log if it failed
    tally.py skips RUNS          fails on tests that never ran although they could have
    tally.py total RUNS STEPS    prints "N passed, N failed"; STEPS is how many steps failed
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

CUNIT_TESTS = re.compile(r"^ +tests +\d+ +\d+ +(?P<passed>\d+) +(?P<failed>\d+) ", re.MULTILINE)
CLOSING_LINES = re.compile(r"^(Run Summary:|=+ short test summary|=+ \d+ \w+.* in ).*",
                           re.MULTILINE | re.DOTALL)
EXCUSE = "this machine lacks"


def program_logs(folder: Path) -> Iterator[tuple[Path, bool, str]]:
    """Each test program's name, whether it passed, and its output."""
    for verdict in sorted(folder.rglob("*.trs")):
        yield (verdict.relative_to(folder).with_suffix(""),
               ":test-result: PASS" in verdict.read_text(),
               verdict.with_suffix(".log").read_text(errors="replace"))


def pytest_cases(folder: Path) -> Iterator[ElementTree.Element]:
    for report in sorted(folder.rglob("pytest.xml")):
        yield from ElementTree.parse(report).iter("testcase")


def show(run: Path) -> bool:
    for name, passed, log in program_logs(run):
        closing = CLOSING_LINES.search(log)
        print(f"-- {name}\n{closing[0] if passed and closing else log}")
    return True


def check_skips(runs: Path) -> bool:
    unexcused, settled = {}, set()
    for case in pytest_cases(runs):
        name = f"{case.get('classname')}.{case.get('name')}"
        skip = case.find("skipped")
        if skip is None or skip.get("message", "").startswith(EXCUSE):
            settled.add(name)
        else:
            unexcused[name] = skip.get("message")
    never_run = sorted(unexcused.keys() - settled)
    for name in never_run:
        print(f"{name} never ran: {unexcused[name]}")
    return not never_run


def total(runs: Path, failed_steps: int) -> bool:
    passed = failed = 0
    for _, _, log in program_logs(runs):
        if counts := CUNIT_TESTS.search(log):
            passed += int(counts["passed"])
            failed += int(counts["failed"])
    for case in pytest_cases(runs):
        outcomes = {child.tag for child in case} & {"failure", "error", "skipped"}
        passed += not outcomes
        failed += bool(outcomes - {"skipped"})
    # A linter's finding, a crash or a leak fails a step without failing any one test.
    failed = max(failed, failed_steps)
    print(f"{passed} passed, {failed} failed")
    return passed > 0 and failed == 0


def main(arguments: list[str]) -> bool:
    if arguments[:1] == ["show"] and len(arguments) == 2:
        return show(Path(arguments[1]))
    if arguments[:1] == ["skips"] and len(arguments) == 2:
        return check_skips(Path(arguments[1]))
    if arguments[:1] == ["total"] and len(arguments) == 3:
        return total(Path(arguments[1]), int(arguments[2]))
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
