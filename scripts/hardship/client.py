"""A protocol v4 client that can have many requests in flight, and does no work that a load does not ask for."""

import socket
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from cqlclient import ONE, Body, Failure, pack_value
from cqlclient import connection as wire

Row = list[bytes | None]


def integer(value: int) -> bytes:
    return value.to_bytes(4, "big", signed=True)


def long(value: int) -> bytes:
    return value.to_bytes(8, "big", signed=True)


def integers(values: Sequence[int]) -> bytes:
    """A list to bind to `IN ?`."""
    return integer(len(values)) + b"".join(pack_value(integer(value)) for value in values)


def number(cell: bytes | None) -> int:
    assert cell is not None
    return int.from_bytes(cell, "big", signed=True)


@dataclass
class Reply:
    opcode: int
    warnings: list[str]
    body: Body

    def failure(self) -> Failure | None:
        body = Body(self.body.data[self.body.at :]) if self.opcode == wire.ERROR else None
        return Failure(body.integer(), body.string()) if body else None

    def require(self) -> Reply:
        if failure := self.failure():
            raise RuntimeError(failure.lines()[0])
        return self

    def page(self) -> tuple[list[Row], bytes | None]:
        if self.require().body.integer() != wire.ROWS:
            return [], None
        page, state = wire.read_page(self.body)
        return page.rows, state


def query(statement: str, *values: bytes, page_size: int = 0, state: bytes | None = None) -> bytes:
    """A QUERY message without its header."""
    return pack_value(statement.encode()) + parameters(values, ONE, page_size, state)


def parameters(values: Sequence[bytes | None], consistency: int, page_size: int, state: bytes | None) -> bytes:
    flags = wire.WITH_VALUES | (wire.WITH_PAGE_SIZE if page_size else 0) | (wire.WITH_PAGING_STATE if state else 0)
    paging = (integer(page_size) if page_size else b"") + (pack_value(state) if state else b"")
    return struct.pack(">HBH", consistency, flags, len(values)) + b"".join(map(pack_value, values)) + paging


class Client:
    def __init__(self, connected: socket.socket, role: str = "cassandra") -> None:
        """If the server asks for a login, the password is the role's name."""
        self._socket, self._input = connected, connected.makefile("rb")
        self._prepared: dict[str, bytes] = {}
        if self.request(wire.STARTUP, wire.STARTUP_BODY).require().opcode == wire.AUTHENTICATE:
            self.request(wire.AUTH_RESPONSE, wire.credentials(role, role)).require()

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def set_timeout(self, seconds: float) -> None:
        self._socket.settimeout(seconds)

    def send(self, opcode: int, messages: Iterable[bytes]) -> None:
        frames = (wire.FRAME_HEADER.pack(4, 0, at, opcode, len(body)) + body for at, body in enumerate(messages))
        self._socket.sendall(b"".join(frames))

    def receive(self) -> Reply:
        return Reply(*wire.read_frame(self._input))

    def request(self, opcode: int, message: bytes) -> Reply:
        self.send(opcode, [message])
        return self.receive()

    def ask(self, statement: str, *values: bytes, page_size: int = 0, state: bytes | None = None) -> Reply:
        return self.request(wire.QUERY, query(statement, *values, page_size=page_size, state=state))

    def execute(
        self, statement: str, values: Sequence[bytes | None], consistency: int, page_size: int, state: bytes | None
    ) -> Reply:
        """Prepares the statement on its first use."""
        if statement not in self._prepared:
            body = self.request(wire.PREPARE, pack_value(statement.encode())).require().body
            body.integer()
            length = body.short()
            self._prepared[statement] = struct.pack(">H", length) + body.take(length)
        return self.request(wire.EXECUTE, self._prepared[statement] + parameters(values, consistency, page_size, state))

    def run(self, statement: str, *values: bytes) -> None:
        self.ask(statement, *values).require()

    def rows(self, statement: str, *values: bytes, page_size: int = 0) -> Iterator[Row]:
        state = None
        while True:
            rows, state = self.ask(statement, *values, page_size=page_size, state=state).page()
            yield from rows
            if state is None:
                return

    def value(self, statement: str) -> int:
        [[cell]] = self.rows(statement)
        return number(cell)

    def pipeline(self, opcode: int, messages: Iterable[bytes], in_flight: int = 500) -> None:
        """Sends messages that must all succeed."""
        remaining = iter(messages)
        while some := list(islice(remaining, in_flight)):
            self.send(opcode, some)
            for _ in some:
                self.receive().require()
