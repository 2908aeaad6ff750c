"""A folder that hangs on demand: a FUSE file system that passes all on to another folder.

As a program, stalling_fs.py REAL MOUNT-POINT, it mounts that and serves it, in the mode that the
last byte of its input names, and echoes each. It exits when its input ends, at which the kernel
fails all that wait, so nothing can be left hanging.
"""

import contextlib
import ctypes
import errno
import os
import select
import struct
import subprocess
import sys
from pathlib import Path

# Callers hang in the last two. SIGKILL ends their wait only until their request has been read.
AWAKE, DEAF, MUTE = b"a", b"d", b"m"
STUCK_WRITING = b"w"  # awake until the first write, and then deaf

IN_HEADER = struct.Struct("<IIQQIIII")
ROOT_NODE = 1
UNANSWERED = {2, 36, 42}  # FORGET, INTERRUPT, BATCH_FORGET
WRITE = 16
SET_MODE, SET_SIZE = 1, 8


class Server:
    """The layouts are those of <linux/fuse.h>, version 7.22. Nothing is cached."""

    def __init__(self, real):
        self.paths = {ROOT_NODE: Path(real)}
        self.listings = {}
        self.operations = {
            1: self.lookup, 3: self.getattr, 4: self.setattr, 9: self.mkdir, 10: self.unlink,
            12: self.rename, 14: self.open, 15: self.read, 16: self.write, 18: self.release,
            20: self.nothing, 25: self.nothing, 26: self.init, 27: self.opendir, 28: self.readdir,
            29: self.nothing, 30: self.nothing, 35: self.create}

    def answer(self, request):
        _, code, unique, node, uid, gid, _, _ = IN_HEADER.unpack_from(request)
        self.caller, error, body = (uid, gid), 0, b""
        if code in UNANSWERED:
            return None
        try:
            if code not in self.operations:
                raise OSError(errno.ENOSYS, "")
            body = self.operations[code](self.paths.get(node), request[IN_HEADER.size:]) or b""
        except OSError as failure:
            error = failure.errno
        return struct.pack("<IiQ", 16 + len(body), -error, unique) + body

    def attributes(self, path):
        status = path.lstat()
        return struct.pack("<6Q10I", status.st_ino, status.st_size, status.st_blocks,
                           *status[7:10], 0, 0, 1, status.st_mode, status.st_nlink, status.st_uid,
                           status.st_gid, 0, 4096, 0)

    def entry(self, path):
        node = path.lstat().st_ino + ROOT_NODE
        self.paths[node] = path
        return struct.pack("<4Q2I", node, 0, 0, 0, 0, 0) + self.attributes(path)

    def child(self, folder, names, which=0):
        return folder / os.fsdecode(names.split(b"\0")[which])

    def nothing(self, path, body):
        pass

    def init(self, path, body):
        return struct.pack("<4I2HI", 7, 22, 0, 0, 0, 0, 1 << 16)

    def lookup(self, path, body):
        return self.entry(self.child(path, body))

    def getattr(self, path, body):
        return bytes(16) + self.attributes(path)

    def setattr(self, path, body):
        valid, size, mode = struct.unpack_from("<I12xQ44xI", body)
        if valid & SET_SIZE:
            os.truncate(path, size)
        if valid & SET_MODE:
            path.chmod(mode & 0o7777)
        return self.getattr(path, body)

    def mkdir(self, path, body):
        made = self.child(path, body[8:])
        made.mkdir()
        os.chown(made, *self.caller)
        return self.entry(made)

    def unlink(self, path, body):
        self.child(path, body).unlink()

    def rename(self, path, body):
        target = self.child(self.paths[struct.unpack_from("<Q", body)[0]], body[8:], 1)
        self.entry(self.child(path, body[8:]).rename(target))

    def open(self, path, body):
        return struct.pack("<Q8x", os.open(path, os.O_RDWR))

    def create(self, path, body):
        made = self.child(path, body[16:])
        made.touch(struct.unpack_from("<4xI", body)[0] & 0o777)
        os.chown(made, *self.caller)
        return self.entry(made) + self.open(made, body)

    def read(self, path, body):
        fd, offset, size = struct.unpack_from("<QQI", body)
        return os.pread(fd, size, offset)

    def write(self, path, body):
        fd, offset = struct.unpack_from("<QQ", body)
        return struct.pack("<I4x", os.pwrite(fd, body[40:], offset))

    def release(self, path, body):
        os.close(struct.unpack_from("<Q", body)[0])

    def opendir(self, path, body):
        self.listings[len(self.listings)] = os.listdir(bytes(path))
        return struct.pack("<Q8x", len(self.listings) - 1)

    def readdir(self, path, body):
        listing, place = struct.unpack_from("<QQ", body)
        for name in self.listings[listing][place:place + 1]:
            return struct.pack("<QQII", 1, place + 1, len(name), 0) + name + bytes(-len(name) % 8)


def serve(real, mount_point):
    device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    if ctypes.CDLL(None).mount(b"stalling", os.fsencode(mount_point), b"fuse", 0, options.encode()):
        sys.exit("cannot mount")
    server, mode, requests = Server(real), AWAKE, []
    while mode:
        ready = select.select([0] + [device] * (mode != DEAF), [], [])[0]
        if 0 in ready:
            os.write(1, mode := os.read(0, 1))
        else:
            with contextlib.suppress(BlockingIOError):
                requests.append(os.read(device, 1 << 20))
        if mode == STUCK_WRITING and any(IN_HEADER.unpack_from(r)[1] == WRITE for r in requests):
            mode = DEAF
        while mode in (AWAKE, STUCK_WRITING) and requests:
            if answer := server.answer(requests.pop(0)):
                with contextlib.suppress(FileNotFoundError):  # its caller was killed
                    os.write(device, answer)


class StallingFolder:
    """For a host of a lab. The test itself sees its files only in `real`, which never hangs."""

    def __init__(self, host):
        self.real, self.path = host.root / "real", host.root / "stalling"
        for folder in self.real, self.path:
            folder.mkdir()
            folder.chmod(0o777)
        self.server = subprocess.Popen(
            [str(word) for word in (*host.prefix, sys.executable, __file__, self.real, self.path)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def set_mode(self, mode):
        """Return whether it is mounted."""
        with contextlib.suppress(BrokenPipeError):
            self.server.stdin.write(mode)
        return self.server.stdout.read(1) == mode

    def close(self):
        self.set_mode(AWAKE)
        self.server.communicate()


if __name__ == "__main__":
    serve(*sys.argv[1:])
