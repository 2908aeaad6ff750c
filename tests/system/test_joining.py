"""xpool invite, join, hosts, revoke and leave, and what the port does with strangers."""

import contextlib
import hashlib
import os
import resource
import signal
import socket
import ssl
import struct
import subprocess
import time

import pytest

import wire
from harness import LOOPBACK, RUNNING, SOURCE_DIR, TIMEOUT, USER, table, wait_until
from test_crowd import carriers

WHERE = "executable = /bin/true\nqueue\n"
CALL, JOIN, FOLLOW = 160, 161, 162
CLIENT, MATCHMAKER, SCHEDD, STARTD, TUNNEL = 1, 3, 4, 5, 10


def ran_on(pool, cluster):
    pool.wait(cluster)
    return {ad["LastRemoteHost"].partition("@")[2] for ad in pool.history(cluster)}


def states(head):
    return {host["name"]: host["state"] for host in head.json("xpool", "hosts")}


def port_of(token):
    return int(token.split("/")[2])


def forged(token, index):
    """The token with one hex digit of its key or secret changed, and a checksum to fit."""
    body = list(token[:-6])
    body[index] = "1" if body[index] == "0" else "0"
    return "".join(body) + hashlib.sha256("".join(body).encode()).hexdigest()[:6]


def complaints(head):
    return [line for line in head.logs()["relay.log"].splitlines() if " a connection " in line]


@pytest.fixture(params=["relay", "carrier"])
def by_either_process(request, pool):
    """With few descriptors, the head's relay leaves every connection to a carrier."""
    if request.param == "carrier":
        pool.prefix = ["prlimit", "--nofile=40"]
    yield
    assert ("started the carrier" in pool.logs()["relay.log"]) == (request.param == "carrier")


def test_a_host_joins_with_one_command_and_runs_jobs(head, make_pool):
    assert "relay" not in head.daemons()
    invited = head.run("xpool", "invite")
    assert len(invited.stdout.split()) == 1
    assert f"every job on this host runs as {USER}" in invited.stderr
    node = make_pool("node")
    joined = node.run("xpool", "join", invited.stdout.strip(), "-set", "MACHINE_NAME=node")
    assert joined.stdout == f"This host has joined the pool at {LOOPBACK} as node (execute).\n"
    assert f"every job on this host runs as {USER}" in joined.stderr
    assert "node" in head.machines() and node.machines() == head.machines()
    assert set(node.daemons()) == {"supervisor", "launcher", "startd", "relay"}
    assert ran_on(head, head.submit(WHERE)) == {"node"}
    assert table(head.run("xpool", "hosts").stdout, "HOST", "ROLES", "DOMAIN", "STATE") == [
        ("node", "execute", "node", "connected")]
    assert (node.dir / "spool/host.key").stat().st_mode & 0o777 == 0o600


def test_the_example_runs_a_job_on_a_second_host(pool):
    assert "apple\npear\n" in pool.run("sh", SOURCE_DIR / "share/examples/two-hosts.sh").stdout


def test_the_secret_is_kept_nowhere(head, make_pool):
    token = head.invite()
    node = make_pool("node").join(token)
    files = [path for pool in (head, node) for path in pool.dir.rglob("*") if path.is_file()]
    assert [path for path in files if token[-38:-6].encode() in path.read_bytes()] == []


@pytest.mark.parametrize("spoil", [lambda token: f"\ufeff {token.upper()}\r\n\r\n",
                                   lambda token: f"{token[:72]}\n  {token[72:]}"])
def test_a_token_survives_mail_and_terminals(head, make_pool, spoil):
    make_pool("node").run("xpool", "join", "-", input=spoil(head.invite()))
    assert list(states(head).values()) == ["connected"]


def test_a_failed_join_says_why_and_what_to_do(head, make_pool):
    def refusal(token):
        return node.run("xpool", "join", token, status=1).stderr

    node = make_pool("node")
    used, brief, good = head.invite(), head.invite("-expires", 1), head.invite()
    make_pool("first").join(used)
    assert "that is no token; 'xpool invite'" in refusal("node7")
    assert "cut short or mistyped; copy all of it again" in refusal(good[:-1])
    assert "the token has been used; get a new one" in refusal(used)
    assert "the token is not one of this pool's; get a new one" in refusal(forged(good, -1))
    assert len(complaints(head)) == 2
    assert "the host there has another key" in refusal(forged(good, -40))
    issued = (head.dir / "log/relay.log").stat().st_mtime
    wait_until(lambda: time.time() > issued + 2, "the brief token to expire")
    assert "the token has expired; get a new one" in refusal(brief)
    head.stop()
    assert "Connection refused); check that it runs" in refusal(good)
    assert node.daemons() == {} and not (node.dir / "member.ad").exists()
    head.start()
    node.join(good)
    assert "is running; stop it with 'xpool stop'" in refusal(head.invite())


def test_a_head_with_members_cannot_join_another_pool(head, add_host, make_pool):
    add_host("node")
    head.stop()
    token = make_pool("other").start(NETWORK_INTERFACE=LOOPBACK).invite()
    assert "this host is the head of a pool" in head.run("xpool", "join", token, status=1).stderr


def test_names_are_made_plain_and_unique(head, make_pool):
    for number, wanted in enumerate(["node", "NODE", "chief", "head", "a@b/c"]):
        make_pool(f"host{number}").join(head.invite(), MACHINE_NAME=wanted)
    assert list(states(head)) == ["node", "NODE-2", "chief-2", "head-2", "a-b-c"]
    assert set(states(head)) <= set(head.machines())


def test_the_invitation_fixes_the_domain(head, make_pool):
    node = make_pool("node")
    joined = node.run("xpool", "join", head.invite("-domain", "guests"), "-set", "UID_DOMAIN=lab")
    assert "UID_DOMAIN is guests, not lab: the invitation fixes it" in joined.stderr
    assert node.run("xconfig", "UID_DOMAIN").stdout == "guests\n"
    head.start(UID_DOMAIN="lab")
    make_pool("server").join(head.invite(), MACHINE_NAME="server")
    assert [host["domain"] for host in head.json("xpool", "hosts")] == ["guests", "lab"]
    assert "is no domain" in head.run("xpool", "invite", "-domain", "a b", status=1).stderr


def test_an_execute_host_has_no_queue_and_no_say_in_the_pool(head, add_host):
    node = add_host("node")
    node.write("job.sub", WHERE)
    for command in ["xsubmit job.sub", "xqueue"]:
        assert "has no queue; use a submit host" in node.run(*command.split(), status=1).stderr
    assert "only the pool's head" in node.run("xpool", "invite", status=1).stderr
    head.stop()
    assert "cannot reach the pool's head" in node.run("xstatus", status=1).stderr


def test_a_further_submit_host_has_its_own_queue_and_uses_every_machine(head, add_host):
    add_host("early")
    desk = add_host("desk", "-role", "submit")
    add_host("late")
    head.start(NUM_CPUS=1)
    assert "desk" not in desk.machines()
    for name in "early", "late", "chief":
        assert ran_on(desk, desk.submit(f'requirements = Machine == "{name}"\n{WHERE}')) == {name}
    desk.wait(desk.submit(f"universe = local\n{WHERE}"))
    assert head.history() == []


@pytest.mark.parametrize("side, daemon", [("head", "relay"), ("head", "schedd"),
                                          ("head", "matchmaker"), ("node", "relay"),
                                          ("node", "startd")])
def test_a_job_runs_on_through_a_daemons_death_on_either_host(head, add_host, side, daemon):
    node = add_host("node")
    cluster = head.submit_gated()
    head.wait_for_status(cluster, RUNNING)
    os.kill({"head": head, "node": node}[side].daemons()[daemon], signal.SIGKILL)
    head.open_gate()
    head.wait(cluster)
    assert [(ad["NumJobStarts"], ad["ExitCode"]) for ad in head.history(cluster)] == [(1, 0)]
    assert ran_on(head, head.submit(WHERE)) == {"node"}


def test_stopping_the_head_vacates_its_jobs_on_other_hosts_and_keeps_its_port(head, add_host):
    add_host("node")
    cluster = head.submit_gated(extra="log = job.log")
    head.wait_for_status(cluster, RUNNING)
    head.stop()
    assert [event.code for event in head.events("job.log")] == [0, 1, 4]
    head.open_gate()
    assert ran_on(head.start(), cluster) == {"node"}


def test_a_peaceful_stop_waits_for_jobs_on_other_hosts_and_starts_no_more(head, add_host):
    add_host("node")
    cluster = head.submit_gated(2, extra="log = job.log")
    head.wait_for_status(cluster, RUNNING)
    stop = head.spawn("xpool", "stop", "-peaceful")
    wait_until(lambda: "stopping" in head.logs()["schedd.log"] and "chief" not in head.machines())
    head.open_gate()
    assert stop.wait(TIMEOUT) == 0
    assert [event.code for event in head.events("job.log")] == [0, 0, 1, 5]


@pytest.mark.usefixtures("by_either_process")
def test_a_revoked_host_stops_and_its_job_runs_elsewhere(head, add_host):
    node = add_host("node")
    cluster = head.submit_gated(extra="job_lease_duration = 2")
    head.wait_for_status(cluster, RUNNING)
    add_host("other")
    assert "did you mean node?" in head.run("xpool", "revoke", "nodee", status=1).stderr
    head.run("xpool", "revoke", "node")
    wait_until(lambda: "node" not in head.machines(), "the machine to go")
    wait_until(lambda: head.queue(cluster)[0]["NumJobStarts"] == 2, "the job to start again")
    head.open_gate()
    assert ran_on(head, cluster) == {"other"}
    wait_until(lambda: not node.processes(), "the host to stop")
    assert "this host has been revoked" in node.run("xpool", "start", status=1).stderr
    assert any("its key has been revoked" in line for line in complaints(head))
    assert states(head) == {"node": "revoked", "other": "connected"}
    node.join(head.invite())
    assert "node" in head.machines()


def test_a_submit_host_stops_hearing_a_revoked_machine(head, add_host):
    desk = add_host("desk", "-role", "submit")
    node = add_host("node")
    cluster = desk.submit_gated(extra="job_lease_duration = 2")
    desk.wait_for_status(cluster, RUNNING)
    head.run("xpool", "revoke", "node")
    add_host("other")
    wait_until(lambda: not node.processes(), "the host to stop")
    desk.open_gate()
    assert ran_on(desk, cluster) == {"other"}


def test_a_host_that_leaves_is_a_pool_of_its_own_again(head, add_host):
    node = add_host("node")
    node.run("xpool", "leave")
    wait_until(lambda: states(head) == {"node": "away"})
    assert ran_on(node, node.submit(WHERE)) == {"node"}
    assert "has joined no pool" in node.run("xpool", "leave", status=1).stderr


def test_a_host_that_joins_to_execute_is_told_what_becomes_of_its_queue(head, make_pool):
    node = make_pool("node")
    cluster = node.submit("executable = /bin/true\nhold = true\nqueue\n")
    node.stop()
    assert "until 'xpool leave'" in node.run("xpool", "join", head.invite()).stderr
    node.run("xpool", "leave")
    assert len(node.queue(cluster)) == 1


def test_a_port_that_is_taken_fails_the_invitation_alone(head):
    with socket.create_server((LOOPBACK, 0)) as squatter:
        head.start(POOL_PORT=squatter.getsockname()[1])
        assert "Address already in use" in head.run("xpool", "invite", status=1).stderr
        head.stop()
        head.start()


# The port


def tls_context(key, tmp_path, version=ssl.TLSVersion.TLSv1_3):
    certificate = tmp_path / "peer.pem"
    subprocess.run(["openssl", "req", "-x509", "-subj", "/CN=peer", "-key", key,
                    "-out", certificate], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.maximum_version = version
    context.load_cert_chain(certificate, key)
    return context


@contextlib.contextmanager
def tls_peer(port, context):
    """A relay's connection that has done its handshake."""
    peer = wire.Peer.__new__(wire.Peer)
    with socket.create_connection((LOOPBACK, port), TIMEOUT) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with context.wrap_socket(plain) as peer.socket:
            yield peer


def new_key(tmp_path, algorithm="ed25519"):
    subprocess.run(["openssl", "genpkey", "-quiet", "-algorithm", algorithm,
                    "-out", tmp_path / "stranger.key"], check=True)
    return tmp_path / "stranger.key"


@pytest.mark.usefixtures("by_either_process")
def test_each_bad_peer_is_dropped_with_one_line_while_the_pool_goes_on(head, add_host, tmp_path):
    def expect(text):
        expected.append(text)
        wait_until(lambda: len(complaints(head)) >= len(expected), text)
        assert len(complaints(head)) == len(expected) and text in complaints(head)[-1]

    node = add_host("node")
    port, expected = port_of(head.invite()), []
    with socket.create_connection((LOOPBACK, port)) as plain:
        plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
        expect("http request")
    with pytest.raises(OSError):
        tls_peer(port, tls_context(new_key(tmp_path), tmp_path, ssl.TLSVersion.TLSv1_2)).__enter__()
    expect("unsupported protocol")
    with tls_peer(port, tls_context(new_key(tmp_path, "rsa"), tmp_path)):
        expect("its key is not one of xpool's")
    for sent, text in [(wire.frame(FOLLOW, "", 0), "its key is not known in this pool"),
                       (struct.pack(">BBI", 1, JOIN, 1 << 20), "oversized frame"),
                       (wire.frame(JOIN, 7), "malformed"), (b"\x09garbled", "version")]:
        with tls_peer(port, tls_context(new_key(tmp_path), tmp_path)) as peer:
            peer.socket.sendall(sent)
            expect(text)
    with socket.create_connection((LOOPBACK, port), TIMEOUT) as silent:
        assert ran_on(head, head.submit(WHERE)) == {"node"}
        assert silent.recv(1) == b""
        expect("it does not answer")
    assert [each["restarts"] for pool in (head, node) for each in pool.json("xpool", "status")
            if each["name"] == "relay"] == [0, 0]


@pytest.mark.usefixtures("by_either_process")
def test_a_host_of_another_wire_version_is_told_this_ones(head, tmp_path):
    with tls_peer(port_of(head.invite()), tls_context(new_key(tmp_path), tmp_path)) as peer:
        peer.socket.sendall(b"\x02" + wire.frame(JOIN, "secret", "node")[1:])
        assert "wire version 2 and this program version 1" in peer.expect(wire.ERROR).text()


def test_strangers_whom_a_carrier_has_passed_on_count_against_the_limit(pool, tmp_path):
    most_strangers, open_files, others = 512, 2000, 32
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < open_files:
        pytest.skip(f"it takes {open_files} descriptors")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    pool.prefix = ["prlimit", f"--nofile={open_files}"]
    port = port_of(pool.start(NETWORK_INTERFACE=LOOPBACK).invite())
    context, own = tls_context(new_key(tmp_path), tmp_path), open_files // 4
    with contextlib.ExitStack() as stack:
        for _ in range(own):
            stack.enter_context(wire.Peer(pool, "relay", CLIENT))
        pool.run("xpool", "hosts")  # which it accepts after those
        for _ in range(most_strangers + 200):
            peer = stack.enter_context(tls_peer(port, context))
            peer.send(FOLLOW, "", 0)
            assert "not known" in peer.expect(wire.ERROR).text()
        [carrier] = carriers(pool)
        assert len(os.listdir(f"/proc/{carrier}/fd")) < 2 * most_strangers + others
        assert len(os.listdir(f"/proc/{pool.daemons()['relay']}/fd")) < (
            own + most_strangers + others)


CALLS = {
    "execute": {(CLIENT, MATCHMAKER), (STARTD, MATCHMAKER), (STARTD, SCHEDD), (TUNNEL, SCHEDD)},
    "submit": {(CLIENT, MATCHMAKER), (SCHEDD, MATCHMAKER)},
}


@pytest.mark.usefixtures("by_either_process")
@pytest.mark.parametrize("role", CALLS)
def test_a_host_can_call_only_what_its_invitation_allows(head, add_host, tmp_path, role):
    def is_put_through(caller, server):
        with tls_peer(port, context) as peer:
            peer.send(CALL, caller, server)
            return peer.read().kind == wire.DONE

    node = add_host("node", "-role", role)
    node.stop()
    port, context = port_of(head.invite()), tls_context(node.dir / "spool/host.key", tmp_path)
    cells = [(caller, server) for caller in range(1, 12) for server in range(1, 12)]
    assert {cell for cell in cells if is_put_through(*cell)} == CALLS[role]
