"""Fixtures for tests that drive real pools. harness.py has what they can do."""

import pytest

pytest.register_assert_rewrite("harness")

from harness import Pool  # noqa: E402 (after the line above, so that its asserts show values)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Add the daemons' logs to the report of a test that failed."""
    report = (yield).get_result()
    if report.failed:
        for pool in getattr(item, "pools", []):
            report.sections.extend(pool.log_tails())


@pytest.fixture
def make_pool(request, tmp_path):
    """Make pools that are not started yet, and check afterwards that each ended cleanly."""
    pools = request.node.pools = []

    def make(name="pool"):
        pools.append(Pool(tmp_path / name, tmp_path / "work"))
        return pools[-1]

    yield make
    faults = [fault for pool in pools for fault in pool.close()]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.fixture
def pool(make_pool):
    """A pool that the first submit, or pool.start(), starts."""
    return make_pool()
