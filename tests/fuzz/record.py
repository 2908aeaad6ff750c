"""Records what the daemons of real pools are sent, as the scripts that player.h plays.

    record.py FOLDER COMMAND...

runs the command under strace, with no more of the environment than XP_*, and writes FOLDER/DAEMON/*
for each daemon that it starts. Names, times and serials become those of world.h's host. For a
corpus of all that some tests do:

    XP_BUILD_DIR=build record.py build-fuzz/corpus tests/system/run -k WORD
"""
import collections
import getpass
import hashlib
import os
import pathlib
import re
import socket
import subprocess
import sys
import tempfile

DAEMONS = ("matchmaker", "schedd", "startd", "global")
LARGEST = 30 << 10
FRAME_VERSION = 1
HELLO, RENEWED, ANSWERS_TO_ADMINISTRATORS = 32, 110, (45, 46, 47, 74)
ROLES_OF_USERS = (1, 7, 11, 12, 13)
DAEMON_UID, USER_UID = 900, 1001
FIRST_BOOT_MS, FIRST_WALL_MS = 1000000, 1700001000000
CALL = re.compile(r"([\d.]+) (\w+)\((\d*)(.*)\) += (\d+)")


def number_at(body, at):
    value = shift = 0
    while True:
        value |= (body[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if body[at - 1] < 128:
            return value >> 1 ^ -(value & 1), at


def fields_of(body):
    """A frame does not say which are bytes, but a wrong guess is still sent as the same frame."""
    fields, at = [], 0
    while at < len(body):
        value, at = number_at(body, at)
        text = body[at:at + max(value, 0)]
        if value > 0 and body[at + value:at + value + 1] == b"\0" and (is_text(text) or value > 12):
            fields.append(text)
            at += value + 1
        else:
            fields.append(value)
    return fields


def is_text(text):
    return re.fullmatch(rb"[\t\n -~]*", text)


class Recording:
    def __init__(self, began):
        self.began = self.now = began
        self.lines = []
        self.callers = {}
        self.dialled = {}
        self.unread = {}
        self.opened = 0

    def name_of(self, fd):
        if fd not in self.dialled:
            return self.callers[fd]
        alike = [other for other, name in self.dialled.items() if name == self.dialled[fd]]
        return self.dialled[fd] + (str(alike.index(fd) + 1) if alike[0] != fd else "")

    def words_of(self, field):
        if isinstance(field, int):
            if abs(field - self.began * 1000) < 1e7:
                field += FIRST_WALL_MS - int(self.began * 1000)
            elif abs(field) >> 32 > 100000 and abs(field) % (1 << 32) < 100000:
                field = (1 << 32 | abs(field) % (1 << 32)) * (1 if field > 0 else -1)
            return [str(field)]
        if not is_text(field) and field[-1] < 128:
            return ["{", *(word for part in fields_of(field) for word in self.words_of(part)), "}"]
        text = field.decode("latin-1").replace(socket.gethostname(), "host.example")
        text = re.sub(rf"\b{getpass.getuser()}\b", "ann", text.replace("@host.", "@"))
        text = re.sub(r"/(tmp|dev/shm|home)/[^\s\"':;,]*/", "/work/", text)
        return ["'" + re.sub(r"[^ -$&-~]", lambda odd: f"%{ord(odd[0]):02X}", text)]

    def add_frame(self, fd, kind, body):
        fields, name = fields_of(body), self.name_of(fd)
        opening = f"open\t{name}\t"
        if kind == HELLO and fields[0] in ROLES_OF_USERS or kind in ANSWERS_TO_ADMINISTRATORS:
            uid = USER_UID if kind == HELLO else 0
            self.lines = [f"{opening}{uid}" if line.startswith(opening) else line
                          for line in self.lines]
        if kind == RENEWED:
            fields = [FIRST_BOOT_MS + int((self.now - self.began) * 1000)]
        words = [word for field in fields for word in self.words_of(field)]
        self.lines.append("\t".join(["also", name, str(kind), *words]))

    def read(self, fd, data, when):
        if when - self.now > 0.015:
            self.lines.append(f"wait\t{int((when - self.now) * 1000)}")
            self.now = when
        data = self.unread[fd] + data
        if data[0] != FRAME_VERSION:  # TLS
            return
        while len(data) >= 6 and len(data) >= (end := 6 + int.from_bytes(data[2:6], "big")):
            self.add_frame(fd, data[1], data[6:end])
            data = data[end:]
        self.unread[fd] = data
        if self.lines and self.lines[-1].startswith("also"):
            self.lines[-1] = "send" + self.lines[-1][4:]

    def take(self, when, call, fd, rest, result):
        data = bytes.fromhex("".join(re.findall(r"\\x(..)", rest)))
        if call == "accept4":
            self.opened += 1
            self.callers[result], self.unread[result] = f"p{self.opened}", b""
            self.lines.append(f"open\t{self.callers[result]}\t{DAEMON_UID}")
        elif call == "connect" and (server := re.search(rb"/(\w+)\.sock$", data)):
            self.dialled[fd], self.unread[fd] = server[1].decode(), b""
        elif call == "close":
            for known in (self.callers, self.dialled, self.unread):
                known.pop(fd, None)
        elif fd in self.unread and result > 0:
            self.read(fd, data[:result], when)
        elif fd in self.unread and call.startswith("read"):
            self.lines.append(f"close\t{self.name_of(fd)}")


def decoded(text):
    return bytes.fromhex(text.replace("\\x", "")).decode("latin-1")


def life_in(trace):
    """Its daemon, its pool and its recording, if the process was a daemon."""
    daemon = pool = recording = None
    for call in filter(None, map(CALL.match, trace.open())):
        when, name, fd, rest, result = call.groups()
        if name == "execve":
            program, *others = map(decoded, rest.split('"')[1::2])
            daemon = program.rpartition("-")[2]
            pool = [word for word in others if word.startswith("XPOOL_DIR=")] or trace
        elif daemon in DAEMONS and not recording and name == "timerfd_create":
            recording = Recording(float(when))
        elif recording and fd:
            recording.take(float(when), name, int(fd), rest, int(result))
    return recording and (daemon, str(pool), recording)


def shifted(number, began_s):
    is_time = abs(number - began_s) < 10000
    return str(number - began_s + FIRST_WALL_MS // 1000 if is_time else number)


def condensed(script):
    """Without the third and later times of a frame that only asks, and calls left with no more."""
    seen = collections.Counter()

    def unless_stale(line):
        seen[line[1]] += 1
        return line[0] if seen[line[1]] < 3 else ""

    script = re.sub(r"^\w+\t\w+\t((55|70|76|187|190)\t.*|191\t-3\t0\t0(?=\t)).*\n", unless_stale,
                    script, flags=re.M)
    script = re.sub(r"^open\t(\w+)\t.*\n(wait.*\n)*.*\t\1\t32\t.*\n(wait.*\n)*close\t\1\n", "",
                    script, flags=re.M)
    return re.sub(r"[\w+/]{43}=", "secret", script)


def write(folder, recordings):
    lives = ["".join(f"{line}\n" for line in recording.lines)
             for recording in sorted(recordings, key=lambda recording: recording.began)]
    began_s = int(min(recording.began for recording in recordings))
    script = re.sub(r"\b\d{10}\b", lambda number: shifted(int(number[0]), began_s),
                    condensed("restart\n".join(lives)))
    script = script[:LARGEST].rpartition("\n")[0].encode() + b"\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(script).hexdigest()).write_bytes(script)


def main(folder, command):
    lives = collections.defaultdict(list)
    with tempfile.TemporaryDirectory() as traces:
        subprocess.run(["strace", "-ff", "-o", f"{traces}/trace", "--seccomp-bpf", "-ttt", "-xx",
                        "-v", "-s", "1000000", "-e", "signal=none", "-e",
                        "execve,timerfd_create,accept4,connect,read,readv,close", *command],
                       env={"PATH": os.defpath, **{name: value for name, value in os.environ.items()
                                                   if name.startswith("XP_")}})
        for daemon, pool, recording in filter(None, map(life_in, pathlib.Path(traces).iterdir())):
            lives[daemon, pool].append(recording)
    for (daemon, _), recordings in lives.items():
        write(pathlib.Path(folder) / daemon, recordings)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
