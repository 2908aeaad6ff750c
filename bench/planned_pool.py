"""A pool of unequal hosts that share no files, each behind a slow link of its own.

The links are virtual wires between network namespaces, so the real machine gains no address.
"""

import contextlib
import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from measure import Pool, Setup, started_pool, wait_for

SPEEDS = {"new1": 2.0, "new2": 2.0, "usual1": 1.0, "usual2": 1.0, "old1": 0.5, "old2": 0.5}
LINK_MBIT = 200
AS_ROOT = [] if os.geteuid() == 0 else ["--user", "--map-root-user"]
LIMIT = f"root tbf rate {LINK_MBIT}mbit burst 128kb latency 50ms"


@dataclass
class Place:
    """Where a host's commands run."""

    address: str
    prefix: list[str]
    pid: int = 0

    def configure(self, script: str) -> None:
        subprocess.run([*self.prefix, "sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin; {script}"],
                       check=True, capture_output=True)


@contextlib.contextmanager
def namespace(address: str, command: list[str]) -> Iterator[Place]:
    """It lasts until its holder's input is closed."""
    with subprocess.Popen([*command, "--net", "sh", "-c", "echo; read _"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as holder:
        if not holder.stdout or not holder.stdout.readline():
            raise OSError("there are no network namespaces")
        user = ["--user", "--preserve-credentials"] if AS_ROOT else []
        yield Place(address, ["nsenter", f"--target={holder.pid}", *user, "--net"], holder.pid)


@contextlib.contextmanager
def wired(count: int) -> Iterator[list[Place]]:
    """The first place has a switch, and each of the others a limited link to that."""
    with contextlib.ExitStack() as stack:
        hub = stack.enter_context(namespace("10.78.0.1", ["unshare", *AS_ROOT]))
        places = [hub] + [stack.enter_context(namespace(f"10.78.0.{2 + number}",
                                                        [*hub.prefix, "unshare"]))
                          for number in range(count)]
        hub.configure("ip link add name eth0 type bridge")
        for number, place in enumerate(places[1:]):
            hub.configure(f"ip link add name to{number} up master eth0 type veth peer name eth0 "
                          f"netns {place.pid}; tc qdisc add dev to{number} {LIMIT}")
            place.configure(f"tc qdisc add dev eth0 {LIMIT}")
        for place in places:
            place.configure(f"ip address add {place.address}/24 dev eth0; ip link set eth0 up;"
                            "ip link set lo up")
        yield places


def can_limit_links() -> bool:
    try:
        with wired(1):
            return True
    except (OSError, subprocess.CalledProcessError):
        return False


def use_links(head: Pool) -> None:
    """A file goes to each host and back, so that its ad has LinkBandwidth as in any used pool."""
    (head.work / "there").write_bytes(bytes(5_000_000))
    (head.work / "links.sub").write_text(
        "shell = cp there back.$(host)\ntransfer_input_files = there\n"
        f'requirements = Machine == "$(host)"\nqueue host in {" ".join(SPEEDS)}\n')
    head.run("xsubmit", "-wait", "links.sub")
    ready = "LinkBandwidth > 0 && Cpus == 1 && PartitionableSlot"
    wait_for(lambda: head.run("xstatus", "-constraint", ready, "-af", "Machine").count("\n")
             == len(SPEEDS))


@contextlib.contextmanager
def unequal_pool(setup: Setup, limits_links: bool) -> Iterator[Pool]:
    """The head, which has no slot. Each host of SPEEDS has one, and its `Speed` in its ad."""
    with contextlib.ExitStack() as stack:
        hub, *places = (stack.enter_context(wired(len(SPEEDS))) if limits_links
                        else [Place("127.0.0.1", [])] * (len(SPEEDS) + 1))
        head = stack.enter_context(
            started_pool(setup, "", hub.prefix, NUM_CPUS=0, NETWORK_INTERFACE=hub.address))
        for place, (name, speed) in zip(places, SPEEDS.items(), strict=True):
            stack.enter_context(started_pool(
                setup, head.run("xpool", "invite"), place.prefix, NUM_CPUS=1, MACHINE_NAME=name,
                FILESYSTEM_DOMAIN=name, NETWORK_INTERFACE=place.address, Speed=str(speed),
                STARTD_ATTRS="Speed"))
        use_links(head)
        yield head
