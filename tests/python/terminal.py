"""Runs a program in a pseudo-terminal, and keeps the screen that a person would see."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

import pyte
from nodes import PATIENCE_SECONDS

UP, LEFT, HOME, END = "\x1b[A", "\x1b[D", "\x1b[H", "\x1b[F"
ENTER, TAB, BACKSPACE, CTRL_C, CTRL_D, CTRL_R = "\r", "\t", "\x7f", "\x03", "\x04", "\x12"
COLUMNS, LINES = 120, 100


class Terminal:
    def __init__(self, command, env):
        self.fd, other = os.openpty()
        fcntl.ioctl(other, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self.screen = pyte.Screen(COLUMNS, LINES)
        self.screen.write_process_input = self.type
        self.stream, self.received = pyte.ByteStream(self.screen), b""
        self.process = subprocess.Popen(command, env=env, preexec_fn=lambda: os.login_tty(other), pass_fds=[other])
        os.close(other)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def text(self):
        rows = (self.screen.buffer[y] for y in range(LINES))
        return "\n".join("".join(row[x].data for x in range(max(row, default=0) + 1)).rstrip() for row in rows).rstrip()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.text()
            if select.select([self.fd], [], [], 0.02)[0]:
                try:
                    data = os.read(self.fd, 65536)
                except OSError:  # The program has ended.
                    continue
                self.received += data
                self.stream.feed(data)

    def expect(self, keys, ending):
        """Types, and waits until the screen ends so and the program reads keys one by one."""
        self.type(keys)
        self.wait_until(lambda: not self.echoes() and self.text().endswith(ending))

    def echoes(self):
        return bool(termios.tcgetattr(self.fd)[3] & termios.ECHO)

    def color_of(self, word):
        """That of the last place where it stands."""
        y, line = [(y, line) for y, line in enumerate(self.text().split("\n")) if word in line][-1]
        return self.screen.buffer[y][line.rindex(word)].fg

    def status(self):
        self.wait_until(lambda: self.process.poll() is not None)
        return self.process.returncode
