"""A server of one load's own, with a small memory budget."""

import os
import socket
import ssl
import subprocess
from pathlib import Path

from comparison.meter import Meter

from .client import Client

MEMORY_MIB = 256
READY = "listening for CQL clients on 127.0.0.1:"


class Node:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self._earlier_peak = 0
        self._flags: list[str] = []
        self._tls: ssl.SSLContext | None = None
        self._start()

    def _start(self) -> None:
        flags = [f"--data={self.folder}", "--port=0", f"--memory={MEMORY_MIB}MiB", *self._flags]
        variables = os.environ | {"HELENUS_SUPERUSER_PASSWORD": "cassandra"}
        self.process = subprocess.Popen(
            [self.binary, "serve", *flags], stderr=subprocess.PIPE, text=True, env=variables
        )
        assert self.process.stderr
        self.port = int(next(line for line in self.process.stderr if READY in line).split(READY)[1])
        self.process.stderr.close()
        self.meter = Meter(self.process.pid)

    def secure(self) -> None:
        """Restarts it with login and TLS."""
        certs = self.folder / "certs"
        subprocess.run([self.binary, "certs", "--out", certs, "127.0.0.1"], check=True, capture_output=True)
        self._flags = ["--auth", f"--tls={certs / 'nodes' / '127.0.0.1'}"]
        self._tls = ssl.create_default_context(cafile=certs / "ca.crt")
        self.restart()

    def open(self) -> socket.socket:
        """A connection on which no CQL has been sent."""
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=600)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._tls.wrap_socket(plain, server_hostname="127.0.0.1") if self._tls else plain

    def connect(self, role: str = "cassandra") -> Client:
        return Client(self.open(), role)

    def bench(self, *arguments: str) -> None:
        """Runs `helenus bench`, which checks its answers."""
        command = [str(self.binary), "bench", f"--port={self.port}", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def restart(self) -> None:
        self._earlier_peak = self.peak_resident_bytes()
        self.process.terminate()
        self.process.wait()
        self._start()

    def peak_resident_bytes(self) -> int:
        return max(self._earlier_peak, self.meter.peak_resident_bytes())

    def count(self, kind: str) -> int:
        """How many threads (`task`) or open files (`fd`) it has."""
        return sum(1 for _ in Path(f"/proc/{self.process.pid}/{kind}").iterdir())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
