"""Fixtures for tests that drive real pools. harness.py has what they can do."""

import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import LOOPBACK, Pool  # noqa: E402 (after the line above, for its asserts)
from lab import Lab  # noqa: E402
from parallel import compile_program  # noqa: E402
from testimony import compile_witness  # noqa: E402


def pytest_configure():
    """In the background or under nohup, commands would inherit a deafness to these signals."""
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """Add the queue, the slots and the daemons' logs to the report of a test that failed."""
    report = (yield).get_result()
    if report.failed:
        for pool in getattr(item, "pools", []):
            report.sections.extend(pool.snapshot() + pool.log_tails())


@pytest.fixture
def make_pool(request, tmp_path):
    """Make pools that are not started yet, and check afterwards that each ended cleanly."""
    pools = request.node.pools = []

    def make(name="pool"):
        pools.append(Pool(tmp_path / name, tmp_path / "work"))
        return pools[-1]

    yield make
    faults = [fault for pool in reversed(pools) for fault in pool.close()]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.fixture
def pool(make_pool):
    """A pool that the first submit, or pool.start(), starts."""
    return make_pool()


@pytest.fixture
def head(pool):
    """A running pool that has no CPUs of its own, and listens on loopback once it invites."""
    return pool.start(NETWORK_INTERFACE=LOOPBACK, NUM_CPUS=0, MACHINE_NAME="chief")


@pytest.fixture
def add_host(make_pool, pool):
    """Join a host with one CPU, which shares the files of `head`. The words go to xpool invite."""
    def add(name, *invitation, **settings):
        settings = {"MACHINE_NAME": name, "NUM_CPUS": 1, "NETWORK_INTERFACE": LOOPBACK,
                    "FILESYSTEM_DOMAIN": "chief", **settings}
        return make_pool(name).join(pool.invite(*invitation), **settings)
    return add


@pytest.fixture
def grid(head, add_host):
    """The hosts of 2 sites, north and south, with 2 hosts of 2 CPUs each, by their names."""
    return {f"{site}{number}": add_host(f"{site}{number}", SITE=site, NUM_CPUS=2)
            for site in ("north", "south") for number in (1, 2)}


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    """The MPI program mpi/probe.c."""
    return compile_program("mpicc", "probe.c", tmp_path_factory.mktemp("mpi"))


@pytest.fixture(scope="session")
def witness(tmp_path_factory):
    """The program witness.c."""
    return compile_witness(tmp_path_factory.mktemp("witness"))


@pytest.fixture
def lab(request):
    """Hosts with networks and accounts of their own. It needs root."""
    with Lab() as made:
        request.node.pools = made.hosts
        yield made
        faults = [fault for host in reversed(made.hosts) for fault in host.close()]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)
