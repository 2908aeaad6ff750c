"""Runs a command on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import termios

from harness import TIMEOUT


class Terminal:
    """A running command, `process`, and what it has written so far, `text`."""

    def __init__(self, pool, *command, columns=80, env=None):
        self.text = ""
        self._screen, device = pty.openpty()
        termios.tcsetwinsize(device, (24, columns))
        self.process = pool.spawn(*command, stdout=device, stderr=device, env=env)
        os.close(device)

    def _read(self):
        assert select.select([self._screen], [], [], TIMEOUT)[0], f"stuck after {self.text!r}"
        with contextlib.suppress(OSError):  # how Linux says that the command has gone
            self.text += os.read(self._screen, 65536).decode()
            return True
        return False

    def expect(self, words):
        while words not in self.text:
            assert self._read(), f"ended without {words!r}, after {self.text!r}"

    def finish(self, status=0):
        """Return all that the command wrote."""
        while self._read():
            pass
        os.close(self._screen)
        assert self.process.wait(TIMEOUT) == status, self.text
        return self.text
