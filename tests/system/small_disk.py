"""A file system that a test can fill."""
import contextlib
import os
from pathlib import Path

import pytest


class SmallDisk:
    """So many MiB under a folder, which only the pool's commands see."""

    def __init__(self, pool, folder, mib=32):
        folder.mkdir(parents=True, exist_ok=True)
        as_user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        holder = pool.spawn("unshare", "--mount", *as_user, "sh", "-c",
                            f'mount -t tmpfs -o size={mib}m,mode=700 small "$0" && echo && '
                            'exec env -i sleep infinity', folder)
        if not holder.stdout.readline():
            pytest.skip("this machine lacks mount namespaces for this user")
        self.path = Path(f"/proc/{holder.pid}/root{folder}")
        pool.prefix = ["nsenter", f"--target={holder.pid}", "--mount", f"--wd={pool.work}",
                       *["--user", "--preserve-credentials"] * bool(as_user)]

    def fill(self):
        with contextlib.suppress(OSError), open(self.path / "ballast", "ab", 0) as ballast:
            while True:
                ballast.write(bytes(4096))
        assert os.statvfs(self.path).f_bavail == 0

    def make_room(self):
        (self.path / "ballast").unlink()
