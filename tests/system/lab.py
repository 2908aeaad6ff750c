"""Hosts for tests that need root. Each has a network and an /etc of its own, in namespaces that
end with the test, so the real machine gains no account, address or file.

The first host has a bridge, to which the others are wired.
"""

import contextlib
import copy
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BUILD_DIR, Pool

USERS = {"ann": 41001, "bob": 41002, "eve": 41003}
STAFF_GID = 41100  # eve is in this group too


class Host(Pool):
    """Its commands run as root; those of user(name) as that user, in that user's home."""

    def __init__(self, lab, name):
        self.name = name
        self.root = lab.root / name
        self.root.mkdir()
        super().__init__(self.root / "pool", self.root / "work")
        self.address = f"10.77.0.{len(lab.hosts) + 1}"
        self.env["PATH"] = f"{lab.root}/build/bin:/usr/bin:/usr/sbin:/bin:/sbin"
        self._make_etc()
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--net", "--uts", "sh", "-c", "echo; read _"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.holder.stdout.readline()
        self.prefix = self._prefix()
        self.run("sh", "-ec", f"""
            mount --bind {BUILD_DIR} {lab.root}/build
            mount --bind {self.root}/etc /etc
            mount -t tmpfs -o mode=755 none /var/lib
            echo {name} > /proc/sys/kernel/hostname
            ip link set lo up""")

    def _make_etc(self):
        etc = self.root / "etc"
        etc.mkdir()
        subprocess.run(["cp", "-a", "--dereference", "/etc/ld.so.cache", "/etc/os-release", etc],
                       check=True)
        shutil.copytree("/etc/alternatives", etc / "alternatives", symlinks=True)
        (etc / "login.defs").touch()
        (etc / "hosts").write_text("127.0.0.1 localhost\n")
        (etc / "nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        accounts = {"root": 0, **USERS}
        (etc / "passwd").write_text("".join(f"{name}:x:{uid}:{uid}::{self.root / name}:/bin/sh\n"
                                            for name, uid in accounts.items()))
        (etc / "group").write_text("".join(f"{name}:x:{uid}:\n" for name, uid in accounts.items())
                                   + f"staff:x:{STAFF_GID}:eve\n")

    def _prefix(self, *become):
        return ["nsenter", "--target", self.holder.pid, "--mount", "--net", "--uts", *become,
                "env", "-C", self.work]

    def user(self, name):
        user = copy.copy(self)
        user.uid = USERS[name]
        user.work = self.root / name
        user.work.mkdir(mode=0o700, exist_ok=True)
        os.chown(user.work, user.uid, user.uid)
        user.env = {**self.env, "HOME": str(user.work), "USER": name}
        user.prefix = user._prefix("setpriv", "--reuid", name, "--regid", name, "--init-groups")
        return user

    def end(self):
        with self.holder:
            self.holder.kill()


class Lab:
    def __enter__(self):
        if os.geteuid() != 0:
            pytest.skip("only root can make accounts and networks")
        if subprocess.run(["unshare", "--mount", "--net", "--uts", "ip", "link", "add", "type",
                           "veth"], stderr=subprocess.DEVNULL).returncode != 0:
            pytest.skip("this machine lacks mount and network namespaces")
        self.umask = os.umask(0o022)
        self.root = Path(tempfile.mkdtemp(prefix="xpool-lab-", dir="/tmp"))
        self.root.chmod(0o755)
        (self.root / "build").mkdir()
        self.hosts = []
        return self

    def __exit__(self, *exception):
        for host in self.hosts:
            host.end()
        os.umask(self.umask)
        with contextlib.suppress(OSError):
            shutil.rmtree(self.root)

    def host(self, name):
        host = Host(self, name)
        self.hosts.append(host)
        if len(self.hosts) == 1:
            host.run("ip", "link", "add", "eth0", "type", "bridge")
        else:
            self.hosts[0].run("ip", "link", "add", f"to-{name}", "up", "master", "eth0",
                              "type", "veth", "peer", "eth0", "netns", host.holder.pid)
        host.run("ip", "address", "add", f"{host.address}/24", "dev", "eth0")
        host.run("ip", "link", "set", "eth0", "up")
        return host

    def cut_off(self, host):
        """Its packets vanish, and neither side is told."""
        self.hosts[0].run("ip", "link", "set", f"to-{host.name}", "nomaster")

    def reconnect(self, host):
        self.hosts[0].run("ip", "link", "set", f"to-{host.name}", "master", "eth0")
