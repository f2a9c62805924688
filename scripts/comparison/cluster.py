"""The running nodes of one server, and how to tell that they act as one."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from cqlclient import ONE, Connection, Rows

from .meter import Meter

ALL = 5  # The protocol's code for that consistency level.
STATEMENT_LIMIT_SECONDS = 1800
AGREEMENT_LIMIT_SECONDS = 120
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Cluster:
    """One node or several. The meter sums over them."""

    hosts: list[str]
    directories: list[Path]
    meter: Meter
    start_seconds: float

    def run(self, statement: str) -> None:
        """Runs a statement on the first node. If it changes the schema, all have the change afterwards."""
        run_on(self.hosts[0], statement)
        wait_until("agree on the schema", self._agree_on_schema)

    def evict(self) -> None:
        """Drops the nodes' files from the page cache. The kernel keeps only the pages that a process has mapped."""
        for path in (path for directory in self.directories for path in directory.rglob("*") if path.is_file()):
            with suppress(FileNotFoundError), path.open("rb") as file:
                os.fdatasync(file)  # A dirty page would stay too.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def wait_until_joined(self) -> None:
        """Waits until each node gets answers from all the others."""
        others = len(self.hosts) - 1
        if not others:
            return
        wait_until("list each other", lambda: all(peer_count(host) == others for host in self.hosts))
        # `system.peers` also lists nodes that are held to be down. A read at ALL succeeds only if none is.
        replication = f"{{'class': 'SimpleStrategy', 'replication_factor': {len(self.hosts)}}}"
        self.run(f"CREATE KEYSPACE roll_call WITH replication = {replication}")
        self.run("CREATE TABLE roll_call.empty (key int PRIMARY KEY)")
        read = "SELECT key FROM roll_call.empty WHERE key = 0"
        wait_until("reach each other", lambda: all(select(host, read, ALL) is not None for host in self.hosts))
        self.run("DROP KEYSPACE roll_call")

    def _agree_on_schema(self) -> bool:
        first, *rest = (select(host, "SELECT schema_version FROM system.local") for host in self.hosts)
        return all(version == first for version in rest)


def run_on(host: str, statement: str) -> None:
    with closing(Connection(host, timeout=STATEMENT_LIMIT_SECONDS)) as connection:
        connection.require(statement)


def select(host: str, statement: str, consistency: int = ONE) -> list[list[bytes | None]] | None:
    """The rows, or nothing if the node answers with an error."""
    with closing(Connection(host, consistency=consistency)) as connection:
        answer = connection.query(statement)
    return answer.rows if isinstance(answer, Rows) else None


def peer_count(host: str) -> int:
    """How many other nodes it knows to hold tokens."""
    return sum(tokens is not None for (tokens,) in select(host, "SELECT tokens FROM system.peers") or [])


def wait_until(goal: str, reached: Callable[[], bool]) -> None:
    deadline = time.monotonic() + AGREEMENT_LIMIT_SECONDS
    while not reached():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the nodes do not {goal} after {AGREEMENT_LIMIT_SECONDS} seconds")
        time.sleep(POLL_SECONDS)
