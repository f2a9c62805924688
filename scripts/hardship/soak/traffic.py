"""The mixed load. Each client has partitions of its own, and all share a few counters and registers."""

import hashlib
import random
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from cqlclient import QUORUM

from ..client import Client, integer, long, number
from ..client import Row as Cells
from .model import Register, Row, Span, Tally, Version, WrongAnswer

PARTITION_ROWS = 50
VALUE_BYTES = 1024
SHARED_KEYS = 8
SERIAL = 8  # The protocol's code for that consistency level.
UNAVAILABLE, OVERLOADED, WRITE_TIMEOUT, READ_TIMEOUT = 0x1000, 0x1001, 0x1100, 0x1200
PATIENCE_SECONDS = 30

# The grace is short, so that tombstones are purged during the run and a row that came back would show.
TABLES = [
    "CREATE TABLE {}.rows (k int, c int, v blob, PRIMARY KEY (k, c)) WITH gc_grace_seconds = 60",
    "CREATE TABLE {}.tallies (k int PRIMARY KEY, v counter)",
    "CREATE TABLE {}.registers (k int PRIMARY KEY, v int)",
]


class NoAnswer(Exception):
    """The request may take effect."""


class Refused(NoAnswer):
    """It will not."""


def value_at(timestamp: int) -> bytes:
    """It names its write, and compresses by half."""
    return (long(timestamp) + hashlib.shake_128(long(timestamp)).digest(VALUE_BYTES // 2)).ljust(VALUE_BYTES, b".")


@dataclass
class Shared:
    lock: threading.Lock = field(default_factory=threading.Lock)
    tallies: list[Tally] = field(default_factory=lambda: [Tally(f"counter {k}") for k in range(SHARED_KEYS)])
    registers: list[Register] = field(default_factory=lambda: [Register(f"register {k}") for k in range(SHARED_KEYS)])


class Worker:
    """One request at a time, each through any node that takes a connection."""

    def __init__(self, nodes: Sequence[Callable[[], Client]], keyspace: str, keys: range, shared: Shared) -> None:
        self.nodes, self.keyspace, self.keys, self.shared = nodes, keyspace, keys, shared
        self.rows = {k: [Row(f"row ({k}, {c})") for c in range(PARTITION_ROWS)] for k in keys}
        self._clients: dict[int, Client] = {}
        self._timestamp = 0

    def step(self) -> None:
        k, c = random.choice(self.keys), random.randrange(PARTITION_ROWS)
        few, many = (range(c, min(c + random.randint(1, most), PARTITION_ROWS)) for most in (5, 30))
        shared_key = random.randrange(SHARED_KEYS)
        mix: list[tuple[float, Callable[[], None]]] = [
            (35, lambda: self.insert(k, c)),
            (8, lambda: self.insert(k, c, ttl=random.randint(1, 60))),
            (5, lambda: self.delete(k, range(c, c + 1), " AND c = ?", c)),
            (1.9, lambda: self.delete(k, few, " AND c >= ? AND c < ?", few.start, few.stop)),
            (0.1, lambda: self.delete(k, range(PARTITION_ROWS), "")),
            (20, lambda: self.select(k, range(c, c + 1), " AND c = ?", c)),
            (5, lambda: self.slice(k, many)),
            (5, lambda: self.slice(k, many[::-1])),
            (8, lambda: self.add(shared_key)),
            (4, lambda: self.read_tally(shared_key)),
            (6, lambda: self.swap(shared_key)),
            (2, lambda: self.read_register(shared_key)),
        ]
        random.choices(mix, [percent for percent, _ in mix])[0][1]()

    def fill(self) -> None:
        for k in self.keys:
            for c in range(PARTITION_ROWS):
                self.insert(k, c)

    def read_everything(self) -> None:
        for k in self.keys:
            self.select(k, range(PARTITION_ROWS), "")
        for k in range(SHARED_KEYS):
            self.read_tally(k)
            self.read_register(k)

    def insert(self, k: int, c: int, ttl: int = 0) -> None:
        version = Version(self._next_timestamp(), ttl=ttl)
        values = [integer(k), integer(c), value_at(version.timestamp), long(version.timestamp), integer(ttl)]
        statement = "INSERT INTO rows (k, c, v) VALUES (?, ?, ?) USING TIMESTAMP ? AND TTL ?"
        self._write([self.rows[k][c]], version, statement, values)

    def delete(self, k: int, places: range, clause: str, *bounds: int) -> None:
        version = Version(self._next_timestamp(), is_deletion=True)
        values = [long(version.timestamp), *map(integer, [k, *bounds])]
        statement = f"DELETE FROM rows USING TIMESTAMP ? WHERE k = ?{clause}"
        self._write([self.rows[k][c] for c in places], version, statement, values)

    def slice(self, k: int, places: range) -> None:
        clause = f" AND c >= ? AND c <= ? ORDER BY c {'ASC' if places.step > 0 else 'DESC'}"
        self.select(k, places, clause, min(places), max(places), limit=random.randint(1, 30))

    def select(self, k: int, places: range, clause: str, *bounds: int, limit: int = PARTITION_ROWS) -> None:
        """`places` are the rows that the clause names, in the order in which it asks for them."""
        began = time.time()
        answer = self._ask(f"SELECT c, v FROM rows WHERE k = ?{clause} LIMIT ?", map(integer, [k, *bounds, limit]))
        read, order = Span(began, time.time()), [number(c) for c, _ in answer]
        if len(order) > limit or order != [c for c in places if c in order]:
            raise WrongAnswer(f"partition {k} gives the rows {order} for {places} with a limit of {limit}")
        found = {}
        for c, (_, value) in zip(order, answer, strict=True):
            found[c] = number(value[:8]) if value else 0
            if value != value_at(found[c]):
                raise WrongAnswer(f"row ({k}, {c}) holds what was never written: {value!r}")
        for c in places[: places.index(order[-1]) + 1] if len(order) == limit else places:
            self.rows[k][c].read(found.get(c), read)

    def add(self, k: int) -> None:
        tally = self.shared.tallies[k]
        with self.shared.lock:
            tally.sent += 1
        try:
            self._ask("UPDATE tallies SET v = v + 1 WHERE k = ?", [integer(k)])
        except Refused:
            with self.shared.lock:
                tally.sent -= 1
            raise
        with self.shared.lock:
            tally.acknowledged += 1

    def read_tally(self, k: int) -> None:
        self._read_number(self.shared.tallies[k], "SELECT v FROM tallies WHERE k = ?", k, QUORUM)

    def swap(self, k: int) -> None:
        register = self.shared.registers[k]
        with self.shared.lock:
            value = register.propose()
        values = [integer(value), integer(k), integer(value - 1) if value > 1 else None]
        try:
            [[applied, *found]] = self._ask("UPDATE registers SET v = ? WHERE k = ? IF v = ?", values)
        except Refused:
            with self.shared.lock:
                register.withdraw(value)
            raise
        with self.shared.lock:
            if number(applied):
                register.applied(value)
            else:
                register.refused(value, number(found[0]) if found and found[0] else 0)

    def read_register(self, k: int) -> None:
        self._read_number(self.shared.registers[k], "SELECT v FROM registers WHERE k = ?", k, SERIAL)

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def _read_number(self, model: Tally | Register, statement: str, k: int, consistency: int) -> None:
        with self.shared.lock:
            floor = model.floor
        answer = self._ask(statement, [integer(k)], consistency)
        with self.shared.lock:
            model.read(number(answer[0][0]) if answer else 0, floor)

    def _next_timestamp(self) -> int:
        self._timestamp = max(self._timestamp + 1, time.time_ns() // 1000)
        return self._timestamp

    def _write(self, rows: list[Row], version: Version, statement: str, values: list[bytes]) -> None:
        began, acknowledged = time.time(), False
        try:
            self._ask(statement, values)
            acknowledged = True
        except Refused:
            rows = []
            raise
        finally:
            for row in rows:
                row.write(version._replace(written=Span(began, time.time())), acknowledged)

    def _ask(self, statement: str, values: Iterable[bytes | None], consistency: int = QUORUM) -> list[Cells]:
        """All pages of the answer, which are short so that there are often several."""
        node, rows, state, values = self._any_node(), [], None, list(values)
        try:
            while True:
                reply = self._clients[node].execute(statement, values, consistency, page_size=16, state=state)
                if failure := reply.failure():
                    break
                page, state = reply.page()
                rows += page
                if state is None:
                    return rows
        except ConnectionError:
            self._clients.pop(node).close()
            raise NoAnswer("a broken connection") from None
        if failure.code not in (UNAVAILABLE, OVERLOADED, WRITE_TIMEOUT, READ_TIMEOUT):
            raise WrongAnswer(f"{statement}: {failure.lines()[0]}")
        raise (Refused if failure.code == UNAVAILABLE else NoAnswer)(f"error {failure.code:#06x}")

    def _any_node(self) -> int:
        for node in random.sample(range(len(self.nodes)), len(self.nodes)):
            try:
                if node not in self._clients:
                    client = self.nodes[node]()
                    client.set_timeout(PATIENCE_SECONDS)
                    client.run(f"USE {self.keyspace}")
                    self._clients[node] = client
                return node
            except ConnectionError:
                continue
        raise Refused("no node")
