"""xpool's wire format, so that a test can play a client or a made-up machine.

src/base/frame.h has the layout, and src/wire/messages.h the messages.
"""

import functools
import os
import select
import socket
import struct
import threading
import time

from harness import TIMEOUT

CLIENT, STARTD, AGENT = 1, 5, 7
HELLO, ERROR, DONE = 32, 33, 34
SUBMIT, RESERVE, CLUSTER_AD, JOB_AD, PUBLISH = range(50, 55)
MACHINE, MACHINE_KNOWN, GRANT, RETIRE = range(90, 94)
RUNS, RENEW, OFFER, CLAIM_CLOSED, STARTED, ENDED = range(100, 106)
RENEWED, RUN, KILL, RECORDED, RELEASE = range(110, 115)


def encode(field):
    if isinstance(field, str):
        return encode(len(os.fsencode(field))) + os.fsencode(field) + b"\0"
    if isinstance(field, (list, tuple)):
        return b"".join(map(encode, field))
    rest, result = field << 1 if field >= 0 else ~field << 1 | 1, b""
    while rest >= 0x80:
        result += bytes([rest & 0x7f | 0x80])
        rest >>= 7
    return result + bytes([rest])


def frame(kind, *fields):
    body = encode(fields)
    return struct.pack(">BBI", 1, kind, len(body)) + body


class Frame:
    def __init__(self, kind, body):
        self.kind, self._bytes = kind, iter(body)

    def int(self):
        value = 0
        for index, byte in enumerate(self._bytes):
            value |= (byte & 0x7f) << 7 * index
            if byte < 0x80:
                return ~(value >> 1) if value & 1 else value >> 1
        raise EOFError("the frame has no more fields")

    def text(self):
        return bytes(next(self._bytes) for _ in range(self.int() + 1))[:-1].decode()

    def run(self):
        return self.int(), self.int(), self.int()

    def share(self):
        return {self.text(): self.int() for _ in range(self.int())}


class Peer:
    """A connection to one of a pool's daemons."""

    def __init__(self, pool, daemon, role=None, name=""):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        folder = os.open(pool.dir, os.O_PATH)  # its path may be too long for an address
        self.socket.connect(f"/proc/self/fd/{folder}/{daemon}.sock")
        os.close(folder)
        if role:
            self.send(HELLO, role, name)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def fileno(self):
        return self.socket.fileno()

    def send(self, kind, *fields):
        self.socket.sendall(frame(kind, *fields))

    def _take(self, size):
        data = b""
        while len(data) < size:
            if not (more := self.socket.recv(size - len(data))):
                raise ConnectionResetError
            data += more
        return data

    def read(self):
        """The next frame, or None if the daemon has hung up."""
        try:
            _, kind, size = struct.unpack(">BBI", self._take(6))
            return Frame(kind, self._take(size))
        except ConnectionResetError:
            return None

    def expect(self, kind):
        message = self.read()
        assert message and message.kind == kind, message and message.kind
        return message

    def ask(self, kind, *fields):
        self.send(kind, *fields)
        return self.expect(DONE)


def share_fields(share):
    return [len(share), list(share.items())]


def outcome(exit_code, ended_ms, run_us=1_000_000):
    return [0, exit_code, 0, "", ended_ms, run_us, 0, 0, 0, 0]


@functools.lru_cache(maxsize=1)
def real_machine(pool):
    return pool.json("xstatus", "-constraint", "KeyboardIdle >= 0")[0]


class Machine:
    """A startd that runs nothing, and says what the test has it say."""

    def __init__(self, pool, name, attributes="", cpus=1, memory=1024):
        self.pool, self.name = pool, name
        self.total = {"Cpus": cpus, "Memory": memory, "Disk": 1 << 30}
        self.ad = (f'[ Name = "slot1@{name}"; Machine = "{name}"; Requirements = true; '
                   f'HasFileTransfer = true; Arch = "{self._host("Arch")}"; OpSys = "LINUX"; '
                   f'FileSystemDomain = "{self._host("FileSystemDomain")}"; {attributes} ]')
        self.claims, self.grants = {}, 0
        self.clock_error_s = 0
        self.schedd = None
        self.matchmaker = Peer(pool, "matchmaker", STARTD, name)
        self.report(self.ad)
        self.matchmaker.expect(MACHINE_KNOWN)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.matchmaker.socket.close()
        self.hang_up()

    def _host(self, name):
        return real_machine(self.pool)[name]

    def report(self, ad=""):
        claims = [[claim, number, "someone", share_fields(share), 0, "", 0]
                  for number, (claim, share) in enumerate(self.claims.items(), 1)]
        self.matchmaker.send(MACHINE, self.grants, share_fields(self.total),
                             len(claims), claims, ad)

    def dial(self, *runs):
        self.schedd = Peer(self.pool, "schedd", STARTD, self.name)
        self.schedd.send(RUNS, len(runs), runs)

    def hang_up(self):
        if self.schedd:
            self.schedd.socket.close()
        self.schedd = None

    def accept(self, grant):
        claim, _, class_id, _, share = grant.int(), grant.text(), grant.int(), grant.text(), \
            grant.share()
        left = {name: amount - sum(each[name] for each in self.claims.values())
                for name, amount in self.total.items()}
        self.grants += 1
        self.claims[claim] = share
        self.report()
        if not self.schedd:
            self.dial()
        amounts = "".join(f"{name} = {amount}; " for name, amount in left.items())
        self.schedd.send(OFFER, claim, class_id, share_fields(share), f"[ {amounts}{self.ad[1:]}")

    def take_run(self):
        """Wait for a grant, offer it, and return the run that the schedd sends."""
        while (message := self.matchmaker.read()).kind != GRANT:
            pass
        self.accept(message)
        order = self.schedd.expect(RUN)
        order.int()
        return order.run()

    def now_ms(self):
        return int((time.time() + self.clock_error_s) * 1000)

    def start(self, run):
        self.schedd.send(STARTED, run, self.now_ms(), f"slot1_1@{self.name}", self.now_ms())

    def end(self, run, exit_code=0):
        self.schedd.send(ENDED, run, outcome(exit_code, self.now_ms()), self.now_ms())


class WillingMachine(Machine):
    """Says at once that each job that it is given has succeeded."""

    def __enter__(self):
        self._stop, self._stopper = socket.socketpair()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stopper.close()
        self._thread.join()
        self._stop.close()
        super().__exit__()

    def _serve(self):
        while True:
            peers = [self._stop, self.matchmaker] + [self.schedd] * bool(self.schedd)
            peer = select.select(peers, [], [])[0][0]
            if peer is self._stop or not (message := peer.read()):
                return
            if message.kind == GRANT:
                self.accept(message)
            elif message.kind == RUN:
                _, run = message.int(), message.run()
                self.start(run)
                self.end(run)
            elif message.kind == RELEASE:
                del self.claims[message.int()]
                self.report()
