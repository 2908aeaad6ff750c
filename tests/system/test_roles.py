"""Every cell of the tables of roles and requests in doc/security.md, in a system pool.

test_joining.py has the rows for other hosts.
"""

import contextlib
import os
import re
import socket

import pytest

import wire
from harness import SOURCE_DIR, TIMEOUT
from lab import USERS

DAEMONS = ["supervisor", "relay", "matchmaker", "schedd", "startd"]
MESSAGES = (SOURCE_DIR / "src/wire/messages.h").read_text()
ROLES = {name.lower(): int(number) for name, number in re.findall(r"ROLE_(\w+) = (\d+)", MESSAGES)}
TYPES = {name: int(number) for name, number in re.findall(r"MSG_(\w+) = (\d+)", MESSAGES)}
WRITTEN = {
    (daemon, role): {TYPES[name] for name in re.findall(r"\w+", names)}
    for daemon, role, names in re.findall(r"^\| (\w+) \| (\w+) \| (`.*`) \|$",
                                          (SOURCE_DIR / "doc/security.md").read_text(), re.M)}
FOR_ALL_USERS = {"client", "agent", "courier", "steward", "manager"}
INTRODUCE, NO_SUCH_TYPE = TYPES["INTRODUCE"], 255


@pytest.fixture
def server(lab):
    server = lab.host("server").start("-system", ADMINISTRATORS="eve")
    server.run("xpool", "hosts")
    server.uids = {**USERS, "root": 0, "xpool": int(server.run("id", "-u", "xpool").stdout)}
    return server


def call(server, daemon, user, *frames, last=wire.frame(NO_SUCH_TYPE)):
    """All that the daemon answers and logs until it drops a caller who is that user."""
    log = server.dir / f"log/{daemon}.log"
    known, answer = log.stat().st_size, b""
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(TIMEOUT)
        os.seteuid(server.uids[user])
        try:
            line.connect(str(server.dir / f"{daemon}.sock"))
        finally:
            os.seteuid(0)
        with contextlib.suppress(ConnectionError):
            line.sendall(b"".join(frames) + last)
            while more := line.recv(1 << 16):
                if (answer := answer + more) and not last:
                    break
    return (answer + log.read_bytes()[known:]).decode(errors="replace")


def hello(role):
    return wire.frame(wire.HELLO, ROLES[role], "probe")


def is_let_in(server, daemon, user, greeting):
    said = call(server, daemon, user, greeting)
    assert "dropped the connection" in said
    return f"type {NO_SUCH_TYPE}" in said


def is_allowed(server, daemon, user, role, kind):
    """With no fields a request is malformed or harmless, but it is judged before that is seen."""
    request = hello(role), wire.frame(kind)
    if role == "client" and kind in WRITTEN.get((daemon, "administrator"), ()):
        said = call(server, daemon, user, *request, last=b"")
    else:
        said = call(server, daemon, user, *request)
    refusal = rf"(may not send a|knows no) message of type {kind}\b|ADMINISTRATORS"
    return not re.search(refusal, said)


def written_roles(daemon):
    return {role.replace("administrator", "client") for name, role in WRITTEN if name == daemon}


@pytest.mark.parametrize("daemon", DAEMONS)
def test_each_user_gets_only_the_roles_written(server, daemon):
    roles = set(ROLES)
    if daemon == "relay":  # it passes these on to other hosts, which judge them
        roles -= {"startd", "schedd", "tunnel"}
    for user in server.uids:
        expected = written_roles(daemon) & (roles if user == "xpool" else FOR_ALL_USERS)
        assert {role for role in roles if is_let_in(server, daemon, user, hello(role))} == expected
        introduction = wire.frame(INTRODUCE, ROLES["client"], "node", "lab")
        assert is_let_in(server, daemon, user, introduction) == (user == "xpool")


@pytest.mark.parametrize("daemon", DAEMONS)
def test_each_role_may_send_only_the_requests_written(server, daemon):
    def allowed(user, role):
        kinds = set(range(1, NO_SUCH_TYPE)) - {wire.ERROR}  # which is a way to hang up
        return {kind for kind in kinds if is_allowed(server, daemon, user, role, kind)}

    for role in written_roles(daemon):
        user = "ann" if role in FOR_ALL_USERS else "xpool"
        assert allowed(user, role) == WRITTEN.get((daemon, role), set()), role
    for user in "eve", "root":
        assert allowed(user, "client") == (WRITTEN.get((daemon, "client"), set())
                                           | WRITTEN.get((daemon, "administrator"), set()))


def test_only_the_daemons_user_may_tell_the_relay_whose_key_a_peer_has(server):
    carried = wire.frame(wire.HELLO, ROLES["relay"], "", "0" * 64, "far away")
    for user in server.uids:
        said = call(server, "relay", user, carried, wire.frame(TYPES["FOLLOW"], "", 0))
        assert ("from far away: its key is not known" in said) == (user == "xpool")


def test_the_launcher_serves_only_the_daemons(server):
    for user in server.uids:
        assert ("another user" in call(server, "launcher", user)) == (user != "xpool")
