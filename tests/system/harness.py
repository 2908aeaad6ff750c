"""Drives a pool through its commands, as a user would.

The programs come from XP_BUILD_DIR, by default ./build.
"""

import contextlib
import json
import os
import pwd
import re
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("XP_BUILD_DIR", "build")).resolve()
USER = pwd.getpwuid(os.getuid()).pw_name
LOOPBACK = "127.0.0.1"

# Only a hang reaches this, so it can be generous to a busy machine.
TIMEOUT = int(os.environ.get("XP_TEST_TIMEOUT", 120))

IDLE, RUNNING, REMOVED, COMPLETED, HELD = range(1, 6)

SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
EVENT = re.compile(r"(\d{3}) \((\d+)\.(\d+)\.000\) \d{4}-\d\d-\d\d \d\d:\d\d:\d\d (.*)", re.DOTALL)

needs_ordinary_user = pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")


def wait_until(condition, what="the condition to hold", timeout=TIMEOUT):
    """Return the first true result of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return result


def is_alive(pid):
    """Whether the process exists and is no zombie."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def set_options(settings):
    return [word for item in settings.items() for word in ("-set", "%s=%s" % item)]


def job_id(ad):
    return f"{ad['ClusterId']}.{ad['ProcId']}"


def table(text, *headings):
    """These columns of each row of a table whose columns are two spaces apart."""
    heading, *rows = (re.split("  +", line) for line in text.split("\n\n")[0].splitlines())
    return [tuple(row[heading.index(name)] for name in headings) for row in rows]


@dataclass
class Event:
    code: int
    job: str  # "12.0"
    text: str  # all that follows the date, without the closing "..."


class Pool:
    """An XPOOL_DIR, `dir`, and a working directory, `work`, in which commands run."""

    def __init__(self, directory, work):
        self.dir = directory
        self.work = work
        self.work.mkdir(exist_ok=True)
        self.env = {
            **os.environ,
            "XPOOL_DIR": str(directory),
            "PATH": f"{BUILD_DIR / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "TERM": "xterm",
        }
        self.env.pop("NO_COLOR", None)
        self.prefix = []  # what goes before each command, to run it elsewhere or as another user
        self._children = []

    # Commands

    def _options(self, env, options):
        return {"cwd": self.work, "env": {**self.env, **(env or {})}, "encoding": "utf-8",
                "errors": "surrogateescape", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                **options}

    def run(self, *command, status=0, input="", env=None, timeout=TIMEOUT, **options):
        """Run a command to its end. Its exit status must be `status`, unless that is None."""
        words = [str(word) for word in (*self.prefix, *command)]
        done = subprocess.run(words, input=input, timeout=timeout, **self._options(env, options))
        assert not SANITIZER_REPORT.search(done.stderr or ""), done.stderr
        assert status in (None, done.returncode), f"{words}\n{done.stdout}{done.stderr}"
        return done

    def spawn(self, *command, env=None, **options):
        """Start a command and return its Popen. It is killed if it outlives the test."""
        words = [str(word) for word in (*self.prefix, *command)]
        options = self._options(env, {"stdin": subprocess.DEVNULL, **options})
        self._children.append(subprocess.Popen(words, **options))
        return self._children[-1]

    def json(self, *command, **options):
        return json.loads(self.run(*command, "-json", **options).stdout)

    # Files

    def write(self, name, content, mode=0o644):
        path = self.work / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)
        return path

    def script(self, name, body):
        """Write an executable shell script, unless it is there: a job may be starting it."""
        path, content = self.work / name, f"#!/bin/sh\n{body}\n".encode()
        if os.access(path, os.X_OK) and path.read_bytes() == content:
            return path
        return self.write(name, content, mode=0o755)

    def read(self, name):
        return (self.work / name).read_text()

    def events(self, name):
        """The whole events of a job event log, which must be well formed."""
        events = []
        for block in self.read(name).split("\n...\n")[:-1]:
            match = EVENT.fullmatch(block)
            assert match, block
            events.append(Event(int(match[1]), f"{int(match[2])}.{int(match[3])}", match[4]))
        return events

    # Jobs

    def submit(self, description, *options):
        """Submit the text of a submit file, and return the id of its (first) cluster."""
        self.write("job.sub", description)
        return int(self.run("xsubmit", "-terse", *options, "job.sub").stdout.split(".")[0])

    def submit_gated(self, count=1, extra=""):
        """Submit jobs that run until open_gate() is called."""
        if not (self.work / "gated.sh").exists():
            self.script("gated.sh", "until [ -e gate ]; do sleep 0.05; done")
        return self.submit(f"executable = gated.sh\n{extra}\nqueue {count}\n")

    def open_gate(self):
        self.write("gate", "")

    def queue(self, *selection):
        return self.json("xqueue", *selection)

    def history(self, *selection):
        return self.json("xhistory", *selection)

    def wait(self, *ids):
        """Wait until these clusters or jobs have left the queue."""
        self.run("xwait", *ids)

    def wait_for_status(self, selection, status, count=1):
        """Wait until `count` queued jobs of a cluster or id have a status, and return their ads."""
        def found():
            ads = self.queue(selection, "-constraint", f"JobStatus == {status}")
            return len(ads) >= count and ads
        return wait_until(found, f"{count} of {selection} to have status {status}")

    # Daemons

    def start(self, *options, **settings):
        self.run("xpool", "start", *options, *set_options(settings))
        return self

    def invite(self, *options):
        """A token. Start the head with NETWORK_INTERFACE=LOOPBACK, unless it is in a lab."""
        return self.run("xpool", "invite", *options).stdout.strip()

    def join(self, token, *options, **settings):
        self.run("xpool", "join", token, *options, *set_options(settings))
        return self

    def machines(self):
        return sorted({ad["Machine"] for ad in self.json("xstatus")})

    def stop(self):
        self.run("xpool", "stop")

    def daemons(self):
        """Each daemon's pid by its name; empty if the pool is stopped."""
        return {each["name"]: each["pid"] for each in self.json("xpool", "status", status=None)}

    def processes(self):
        """The command line, by pid, of each live process that has this pool's XPOOL_DIR."""
        mark = b"XPOOL_DIR=" + bytes(self.dir)
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (entry / "environ").read_bytes().split(b"\0"):
                    found[int(entry.name)] = (entry / "cmdline").read_bytes().replace(b"\0", b" ")
        return found

    def signal_all(self, number):
        """Signal each of processes(), and return them."""
        found = self.processes()
        for pid in found:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return found

    def logs(self):
        """The text of each daemon's log, by its file's name."""
        return {path.name: path.read_text(errors="replace")
                for path in sorted(self.dir.glob("log/*.log"))}

    def snapshot(self):
        """What a running pool says of its jobs and slots, as titles and texts."""
        job = ("-af:j", "JobStatus", "NumJobStarts", "RemoteHost", "ExitCode", "HoldReason")
        asked = [("xqueue", *job), ("xhistory", *job), ("xqueue", "-why"), ("xstatus",)]
        sections = []
        with contextlib.suppress(subprocess.TimeoutExpired):
            for words in asked if self.processes() else []:
                text = self.run(*words, status=None, timeout=10).stdout
                sections.append((f"{self.dir.parent.name}: {' '.join(words[:2])}", text[:3000]))
        return [section for section in sections if section[1]]

    def log_tails(self):
        return [(f"{self.dir.name}/log/{name}", "\n".join(text.splitlines()[-60:]))
                for name, text in self.logs().items() if text]

    # The end of a test

    def close(self):
        """Stop everything, and return a sentence for each thing that did not end cleanly."""
        for child in self._children:
            with child:
                child.kill()
        faults = self._stop_daemons() + self.kill_leftovers()
        return faults + [f"{name} has a sanitizer's report"
                         for name, text in self.logs().items() if SANITIZER_REPORT.search(text)]

    def _stop_daemons(self):
        try:
            if self.processes():
                self.stop()
        except (AssertionError, subprocess.TimeoutExpired) as error:
            return [f"xpool stop failed: {error}"]
        return []

    def kill_leftovers(self, patience=10):
        with contextlib.suppress(TimeoutError):
            wait_until(lambda: not self.processes(), timeout=patience)
        left = self.signal_all(signal.SIGKILL)
        return [f"process {pid} was left behind: {command}" for pid, command in left.items()]
