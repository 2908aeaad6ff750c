"""Inputs from URLs and outputs to them, with servers on loopback."""

import contextlib
import http.server
import socket
import socketserver
import ssl
import threading

import pytest

from harness import TIMEOUT, wait_until
from parallel import needs
from sandboxes import held, run_job, submit, tree


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves server.files, after doing each of server.faults to one request."""

    protocol_version = "HTTP/1.1"

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Connection": "close", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def misbehaves(self):
        self.server.requests.append(self.path)
        self.server.logins.append(self.headers["Authorization"])
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "stall":
            self.server.ended.wait(TIMEOUT)
        elif fault == "cut":
            self.answer(200, b"much longer than the real file", **{"Content-Length": 99})
        elif fault == "cut between chunks":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nda\r\n")
            self.close_connection = True
        elif isinstance(fault, str):
            self.answer(307, Location=fault)
        elif isinstance(fault, tuple):
            self.answer(fault[0], Location=fault[1])
        elif fault:
            self.answer(fault)
        return fault

    def do_GET(self):
        if not self.misbehaves():
            body = self.server.files.get(self.path)
            self.answer(404 if body is None else 200, body or b"")

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.misbehaves():
            self.server.files[self.path] = body
            self.answer(201, b"stored")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def pool(pool):
    pool.env["no_proxy"] = "*"
    return pool


@contextlib.contextmanager
def serving():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"/data": b"data\n"}, [], []
        server.logins = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.ended = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


def test_urls_arrive_under_their_last_names_and_are_no_outputs(pool, server, tmp_path):
    server.files.update({"/d/signed?key=a/b": b"signed\n", "/typed": b"typed\n"})
    (tmp_path / "local").write_text("local\n")
    run_job(pool, "cat data signed local -",
            f"transfer_input_files = {server.url}/data, {server.url}/d/signed?key=a/b, "
            f"file://{tmp_path}/local\ninput = {server.url}/typed")
    assert pool.read("out") == "data\nsigned\nlocal\ntyped\n"
    assert tree(pool.work) == ["err", "job.sh", "job.sub", "out"]


@pytest.mark.parametrize("fault", [503, 429, "cut", "cut between chunks", "stall", "/data"])
def test_a_fault_that_may_pass_is_outlasted(pool, server, fault):
    pool.start(URL_TIMEOUT=1 if fault == "stall" else TIMEOUT)
    server.faults = [fault]
    run_job(pool, "cat data", f"transfer_input_files = {server.url}/data")
    assert pool.read("out") == "data\n"


@pytest.mark.parametrize("faults, tries, cause", [
    ([404], 1, "status 404"),
    ([503, 503, 503], 2, "on try 2: the server answered with status 503"),
    ([304], 1, "status 304"),
    ([202], 1, "status 202"),
    ([206], 1, "status 206"),
    ([401], 1, "status 401"),
    (["file:///dev/null"], 1, '"file"'),
    (["/again"] * 20, 11, "redirects"),
])
def test_a_fault_that_lasts_holds_the_job_and_shows_no_secret(pool, server, faults, tries, cause):
    pool.start(URL_TRIES=2)
    server.faults = faults
    url = server.url.replace("//", "//user:secret@")
    ad = held(pool, submit(pool, "", f"transfer_input_files = {url}/data?secret"))
    assert ad["HoldReasonCode"] == 13 and len(server.requests) == tries
    assert f"cannot download {server.url}/data: " in ad["HoldReason"] and cause in ad["HoldReason"]
    assert "secret" not in ad["HoldReason"] + "".join(pool.logs().values())


def test_a_password_does_not_follow_a_redirect_to_another_host(pool, server):
    server.faults = ["/moved", f"http://localhost:{server.server_port}/data"]
    url = server.url.replace("//", "//user:secret@")
    run_job(pool, "cat data", f"transfer_input_files = {url}/data")
    assert pool.read("out") == "data\n"
    assert [login is not None for login in server.logins] == [True, True, False]


def test_a_port_that_refuses_holds_the_job(pool):
    pool.start(URL_TRIES=1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = "http://%s:%d/data" % closed.getsockname()
        ad = held(pool, submit(pool, "", f"transfer_input_files = {url}"))
    assert "connect" in ad["HoldReason"]


def test_removing_a_job_ends_its_download(pool, server):
    server.faults = ["stall"]
    cluster = submit(pool, "", f"transfer_input_files = {server.url}/data")
    wait_until(lambda: server.requests, "the download to begin")
    fetching = [line for line in pool.processes().values() if b"xpool-fetch" in line]
    assert fetching and b"http" not in fetching[0]
    pool.run("xrm", cluster)
    pool.wait(cluster)
    wait_until(lambda: fetching[0] not in pool.processes().values(), "the download to end")


def certify(pool, name):
    needs("openssl")
    pool.run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", "key", "-out",
             name, "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1")


def speak_tls(pool, server):
    certify(pool, "cert")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pool.work / "cert", pool.work / "key")
    accept = server.get_request
    server.get_request = lambda: (tls.wrap_socket(accept()[0], server_side=True), ("test", 0))


def test_https_needs_a_certificate_that_the_machine_trusts(pool, server):
    speak_tls(pool, server)
    cluster = submit(pool, "cat data", f"transfer_input_files = https{server.url[4:]}/data")
    assert "certificate" in held(pool, cluster)["HoldReason"]
    pool.run("xconfig", "-set", f"URL_CA_FILE={pool.work}/cert")
    pool.run("xrelease", cluster)
    pool.wait(cluster)
    assert pool.read("out") == "data\n"


def test_url_ca_file_takes_the_place_of_the_systems_authorities(pool, server):
    certify(pool, "other")
    speak_tls(pool, server)
    system = pool.write("system/ca-certificates.crt", pool.read("cert")).parent
    pool.run("openssl", "rehash", system)
    apart = ["unshare", "--mount", "sh", "-c", f'mount --bind {system} /etc/ssl/certs && exec "$@"']
    if pool.run(*apart, "sh", "true", status=None).returncode != 0:
        pytest.skip("only root can stand in for the system's certificates")
    pool.run(*apart, "sh", "xpool", "start")
    wanted = f"transfer_input_files = https{server.url[4:]}/data"
    run_job(pool, "cat data", wanted)
    pool.run("xconfig", "-set", f"URL_CA_FILE={pool.work}/other")
    assert "certificate" in held(pool, submit(pool, "cat data", wanted))["HoldReason"]


MAKE = "echo said; mkdir d; echo 1 > 'd/a b'; echo 2 > two"


def test_output_destination_takes_all_but_the_streams(pool, server):
    server.faults = [500]
    run_job(pool, MAKE, f"transfer_output_files = d, two\noutput_destination = {server.url}/to?key")
    assert server.files == {"/data": b"data\n", "/to/d/a%20b?key": b"1\n", "/to/two?key": b"2\n"}
    assert tree(pool.work) == ["err", "job.sh", "job.sub", "out"] and pool.read("out") == "said\n"


def test_a_file_url_gets_its_folders_made(pool, tmp_path):
    url = f"file://{tmp_path}/to"
    run_job(pool, MAKE, f"transfer_output_files = d\noutput_destination = {url}\noutput = {url}")
    assert tree(tmp_path / "to") == ["_condor_stdout", "d", "d/a b"]


def test_a_remap_sends_one_output_to_a_url(pool, server):
    server.faults = ["/moved"]
    run_job(pool, f"{MAKE}; echo 3 > three", f'transfer_output_remaps = "two = {server.url}/2"')
    assert server.files["/moved"] == b"2\n"
    assert pool.read("three") == "3\n" and not (pool.work / "two").exists()


@pytest.mark.parametrize("status", [301, 302, 308])
def test_a_redirected_upload_is_sent_again_whole(pool, server, status):
    server.faults = [(status, "/moved")]
    run_job(pool, MAKE, f"output_destination = {server.url}/to")
    assert server.files["/moved"] == b"2\n"


@pytest.fixture
def secure(pool):
    """The address of a server for HTTPS that the pool trusts, with a password, and the server."""
    with serving() as server:
        speak_tls(pool, server)
        pool.start(URL_CA_FILE=pool.work / "cert")
        yield server.url.replace("http://", "https://user:secret@"), server


def test_an_upload_over_https_follows_no_redirect_to_http(pool, server, secure):
    url, first = secure
    first.faults = ["/moved", f"{server.url}/clear"]
    ad = held(pool, submit(pool, MAKE, f"output_destination = {url}/to"))
    assert ad["HoldReasonCode"] == 12 and '"http"' in ad["HoldReason"]
    assert (first.requests, server.requests) == (["/to/two", "/moved"], [])


def test_a_download_follows_a_redirect_from_https_to_http_without_password(pool, server, secure):
    url, first = secure
    first.faults = [f"{server.url}/data"]
    run_job(pool, "cat data", f"transfer_input_files = {url}/data")
    assert pool.read("out") == "data\n" and first.logins[0] and server.logins == [None]


def test_an_upload_that_is_sent_to_see_another_page_does_not_pass_for_stored(pool, server):
    server.faults = [(303, "/data")]
    ad = held(pool, submit(pool, MAKE, f"output_destination = {server.url}/to"))
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (12, 303)


def test_an_upload_that_is_refused_holds_the_job_with_its_streams(pool, server):
    server.faults = [403]
    ad = held(pool, submit(pool, MAKE, f"output_destination = {server.url}/to"))
    assert (ad["HoldReasonCode"], ad["HoldReasonSubCode"]) == (12, 403)
    assert f"cannot upload to {server.url}/to/two" in ad["HoldReason"]
    assert pool.read("out") == "said\n"


def test_a_url_as_a_stream_is_not_looked_for_on_the_disk(pool, server):
    pool.write("job.sub",
               f"executable = /bin/cat\ninput = {server.url}/data\noutput = out\nqueue\n")
    assert "job.sub:" not in pool.run("xsubmit", "-wait", "job.sub").stderr
    assert pool.read("out") == "data\n"


def test_a_vacated_job_whose_upload_hangs_gives_up_its_slot(pool, server):
    pool.start(NUM_CPUS=1, URL_TIMEOUT=10 * TIMEOUT)
    server.faults.append("stall")
    stuck = submit(pool, "touch made", f'transfer_output_remaps = "made = {server.url}/made"')
    wait_until(lambda: server.requests, "the upload to begin")
    pool.run("xvacate", "-fast", stuck)
    pool.wait(pool.submit("executable = /bin/true\nqueue\n"))
    pool.run("xrm", stuck)


class FtpHandler(socketserver.StreamRequestHandler):
    """Serves server.files, after refusing a transfer with each of server.faults."""

    def say(self, line):
        self.wfile.write(f"{line}\r\n".encode())

    def transfer(self, verb, name, door):
        self.server.requests.append(name)
        if self.server.faults:
            return f"{self.server.faults.pop(0)} refused"
        self.say("150 begin")
        with door.accept()[0] as data, data.makefile("rb") as arriving:
            if verb == "STOR":
                self.server.files[name] = arriving.read()
            else:
                data.sendall(self.server.files[name])
        return "226 done"

    def handle(self):
        with socket.create_server(("127.0.0.1", 0)) as door:
            answers = {"USER": "230 in", "PWD": '257 "/"', "TYPE": "200 yes", "QUIT": "221 bye",
                       "EPSV": f"229 (|||{door.getsockname()[1]}|)"}
            self.say("220 ready")
            for line in self.rfile:
                verb, _, name = line.decode().strip().partition(" ")
                self.say(self.transfer(verb, name, door) if verb in ("RETR", "STOR")
                         else answers.get(verb, "502 unknown"))


@pytest.fixture
def ftp():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), FtpHandler) as server:
        server.files, server.faults, server.requests = {"data": b"data\n"}, [], []
        server.url = "ftp://%s:%d" % server.server_address
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_ftp_is_tried_again_after_a_transient_refusal(pool, ftp):
    ftp.faults = [450]
    run_job(pool, "cp data copy",
            f"transfer_input_files = {ftp.url}/data\noutput_destination = {ftp.url}/")
    assert ftp.files["copy"] == b"data\n"


def test_ftp_is_not_tried_again_after_a_permanent_refusal(pool, ftp):
    ftp.faults = [550]
    held(pool, submit(pool, "", f"transfer_input_files = {ftp.url}/data"))
    assert ftp.requests == ["data"]
