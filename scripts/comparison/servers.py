"""The two servers: how each is started, compacted and measured on disk."""

import os
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cqlclient import Connection

from .meter import Meter

CASSANDRA_SCRIPT = Path(__file__).resolve().parent.parent / "cassandra"
START_LIMIT_SECONDS = 300
STATEMENT_LIMIT_SECONDS = 1800


@dataclass(frozen=True)
class Machine:
    """Where the servers run."""

    host: str
    scratch: Path
    server_core: int
    client_core: int

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """An empty folder for a node, which is gone afterwards whatever happens."""
        with tempfile.TemporaryDirectory(prefix="compare-", dir=self.scratch) as name:
            yield Path(name)


@dataclass(frozen=True)
class Node:
    """A running server."""

    host: str
    directory: Path
    meter: Meter
    start_seconds: float

    def run(self, statement: str) -> None:
        with closing(Connection(self.host, timeout=STATEMENT_LIMIT_SECONDS)) as connection:
            connection.require(statement)


class Server(ABC):
    name: str

    @abstractmethod
    def command(self, directory: Path, host: str, memory_mib: int, syncs: bool) -> tuple[list[str], dict[str, str]]:
        """The arguments and the added environment that start it. With `syncs`, it must sync before it acknowledges."""

    @abstractmethod
    def compacted_bytes(self, node: Node, keyspace: str) -> int:
        """Flushes and compacts the only keyspace that has data, and returns the size of its files."""

    @contextmanager
    def running(self, machine: Machine, folder: Path, memory_mib: int, syncs: bool = False) -> Iterator[Node]:
        """A node on `folder`, which is stopped afterwards whatever happens."""
        if answers(machine.host):
            raise RuntimeError(f"another server is already listening on {machine.host}; choose another --host")
        directory, log = folder / "node", folder / "output"
        arguments, environment = self.command(directory, machine.host, memory_mib, syncs)
        with log.open("w") as output, pinned(machine.server_core, then=machine.client_core):
            started = time.monotonic()
            process = subprocess.Popen(arguments, env=os.environ | environment, stdout=output, stderr=output)
        try:
            while not answers(machine.host):
                if process.poll() is not None or time.monotonic() - started > START_LIMIT_SECONDS:
                    raise RuntimeError(f"{self.name} did not start")
                time.sleep(0.0005)
            yield Node(machine.host, directory, Meter(process.pid), time.monotonic() - started)
            # A clean stop, so that the folder can be used again.
            process.terminate()
            process.wait(START_LIMIT_SECONDS)
        except Exception as error:
            error.add_note(f"{self.name}'s last output:\n{log.read_text(errors='replace')[-2000:]}")
            raise
        finally:
            process.kill()
            process.wait()


class Cassandra(Server):
    name = "Cassandra"
    # Neither server takes a snapshot on DROP or TRUNCATE. And on one core, a long pause must not fail the run.
    SETTINGS = (
        "auto_snapshot: false",
        "native_transport_timeout: 300s",
        *(f"{kind}request_timeout: 300s" for kind in ("", "read_", "range_", "write_", "counter_write_", "truncate_")),
    )

    def __init__(self) -> None:
        # The script downloads Cassandra on first use, which must not count as start-up.
        subprocess.run([CASSANDRA_SCRIPT, "nodetool", "help"], check=True, stdout=subprocess.DEVNULL)

    def command(self, directory: Path, host: str, memory_mib: int, syncs: bool) -> tuple[list[str], dict[str, str]]:
        arguments = [str(CASSANDRA_SCRIPT), "run", str(directory), host, *self.SETTINGS]
        arguments += ["commitlog_sync: batch", "commitlog_sync_period:"] if syncs else []
        return arguments, {"PROFILE": "fast", "HEAP": f"{memory_mib}M", "SEEDS": host}

    def compacted_bytes(self, node: Node, keyspace: str) -> int:
        for verb in ("flush", "compact"):
            subprocess.run([CASSANDRA_SCRIPT, "nodetool", "-h", node.host, verb, keyspace], check=True)
        node.meter.wait_until_quiet()
        return bytes_under(node.directory / "data" / "data" / keyspace)


class Helenus(Server):
    name = "Helenus"

    def __init__(self, binary: Path) -> None:
        self.binary = binary

    def command(self, directory: Path, host: str, memory_mib: int, syncs: bool) -> tuple[list[str], dict[str, str]]:
        return [
            str(self.binary),
            "serve",
            "--data",
            str(directory),
            "--listen",
            host,
            "--memory",
            f"{memory_mib}MiB",
            "--no-auto-snapshot",
        ], {}

    def compacted_bytes(self, node: Node, keyspace: str) -> int:
        node.run(f"ADMIN FLUSH {keyspace}")
        node.run(f"ADMIN COMPACT {keyspace}")
        node.meter.wait_until_quiet()
        return bytes_under(node.directory) - bytes_under(node.directory / "commitlog")


@contextmanager
def pinned(core: int, then: int) -> Iterator[None]:
    """Children started inside inherit `core` from their first instruction."""
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, {then})


def answers(host: str) -> bool:
    try:
        with closing(Connection(host)) as connection:
            connection.require("SELECT release_version FROM system.local")
    except ConnectionError:
        return False
    return True


def bytes_under(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
