"""A server of one load's own, with a small memory budget."""

import os
import re
import socket
import ssl
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from comparison.meter import Meter

from .client import Client

MEMORY_MIB = 256
READY = re.compile(r"listening for CQL clients on .+:(\d+)\n")
START_LIMIT_SECONDS = 120


class Node:
    def __init__(
        self,
        binary: Path,
        folder: Path,
        flags: Sequence[str] = (),
        address: tuple[str, int] = ("127.0.0.1", 0),
        memory_mib: int = MEMORY_MIB,
    ) -> None:
        self.binary, self.folder, self.data, self.log = binary, folder, folder / "data", folder / "log"
        self.host, port = address
        self._flags = [f"--data={self.data}", f"--listen={self.host}", f"--port={port}", f"--memory={memory_mib}MiB"]
        self._flags += flags
        self._earlier_peak = 0
        self._tls: ssl.SSLContext | None = None
        folder.mkdir(exist_ok=True)
        self.start()

    def start(self) -> None:
        """Returns once it takes clients."""
        variables = os.environ | {"HELENUS_SUPERUSER_PASSWORD": "cassandra"}
        with self.log.open("ab") as log:
            earlier = log.tell()
            self.process = subprocess.Popen([self.binary, "serve", *self._flags], stderr=log, env=variables)
        deadline = time.monotonic() + START_LIMIT_SECONDS
        while not (ready := READY.search(said := self.log.read_bytes()[earlier:].decode(errors="replace"))):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError(f"the node on {self.host} did not start:\n{said}")
            time.sleep(0.002)
        self.port, self.meter = int(ready[1]), Meter(self.process.pid)

    def secure(self) -> None:
        """Restarts it with login and TLS."""
        certs = self.folder / "certs"
        subprocess.run([self.binary, "certs", "--out", certs, self.host], check=True, capture_output=True)
        self._flags += ["--auth", f"--tls={certs / 'nodes' / self.host}"]
        self._tls = ssl.create_default_context(cafile=certs / "ca.crt")
        self.restart()

    def open(self) -> socket.socket:
        """A connection on which no CQL has been sent."""
        plain = socket.create_connection((self.host, self.port), timeout=600)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._tls.wrap_socket(plain, server_hostname=self.host) if self._tls else plain

    def connect(self, role: str = "cassandra") -> Client:
        return Client(self.open(), role)

    def bench(self, *arguments: str) -> None:
        """Runs `helenus bench`, which checks its answers."""
        command = [str(self.binary), "bench", f"--host={self.host}", f"--port={self.port}", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def restart(self) -> None:
        self._earlier_peak = self.peak_resident_bytes()
        self.process.terminate()
        self.process.wait()
        self.start()

    def peak_resident_bytes(self) -> int:
        return max(self._earlier_peak, self.meter.peak_resident_bytes())

    def count(self, kind: str) -> int:
        """How many threads (`task`) or open files (`fd`) it has."""
        return sum(1 for _ in Path(f"/proc/{self.process.pid}/{kind}").iterdir())

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
