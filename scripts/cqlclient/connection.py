"""One connection, with one request in flight."""

import socket
import struct
from collections.abc import Sequence
from io import BufferedIOBase

from .answer import Answer, Columns, Done, Failure, Rows, header
from .body import Body, Bound, pack_value
from .types import read_type

ERROR, STARTUP, QUERY, PREPARE, EXECUTE = 0x00, 0x01, 0x07, 0x09, 0x0A
AUTHENTICATE, AUTH_RESPONSE = 0x03, 0x0F
ONE, QUORUM = 1, 4
ROWS, SET_KEYSPACE, SCHEMA_CHANGE = 2, 3, 5
WITH_VALUES, WITH_PAGE_SIZE, WITH_PAGING_STATE = 0x01, 0x04, 0x08
ONE_TABLE, MORE_PAGES = 0x01, 0x02
WITH_WARNINGS = 0x08
FRAME_HEADER = struct.Struct(">BBhBi")
MAX_PAGES = 10_000
STARTUP_BODY = b"\0\1\0\x0bCQL_VERSION\0\x053.0.0"


def credentials(role: str, password: str) -> bytes:
    """The body of AUTH_RESPONSE."""
    return pack_value(f"\0{role}\0{password}".encode())


def read_frame(stream: BufferedIOBase) -> tuple[int, list[str], Body]:
    """The opcode, the warnings and the rest of the next response."""
    if len(frame_header := stream.read(FRAME_HEADER.size)) < FRAME_HEADER.size:
        raise ConnectionError("the server closed the connection")
    _, flags, _, opcode, length = FRAME_HEADER.unpack(frame_header)
    if len((body := Body(stream.read(length))).data) < length:
        raise ConnectionError("the server closed the connection within a response")
    return opcode, [body.string() for _ in range(body.short() if flags & WITH_WARNINGS else 0)], body


def read_columns(body: Body, flags: int, count: int) -> Columns:
    if flags & ONE_TABLE:
        body.string(), body.string()
    columns = []
    for _ in range(count):
        if not flags & ONE_TABLE:
            body.string(), body.string()
        columns.append((body.string(), read_type(body)))
    return columns


def read_page(body: Body) -> tuple[Rows, bytes | None]:
    flags, count = body.integer(), body.integer()
    paging_state = body.value() if flags & MORE_PAGES else None
    columns = read_columns(body, flags, count)
    return Rows(columns, [[body.value() for _ in columns] for _ in range(body.integer())]), paging_state


class Connection:
    def __init__(
        self, host: str, port: int = 9042, consistency: int = ONE, timeout: float = 60, role: str = "cassandra"
    ) -> None:
        """If the server asks for a login, the password is the role's name."""
        self.consistency = consistency
        self.keyspaces_created: list[str] = []
        with socket.create_connection((host, port), timeout) as connected:
            self._stream = connected.makefile("rwb")
        if self.request(STARTUP, STARTUP_BODY)[0] == AUTHENTICATE:
            opcode, body = self.request(AUTH_RESPONSE, credentials(role, role))
            if opcode == ERROR:
                raise PermissionError(Failure(body.integer(), body.string()).message)

    def close(self) -> None:
        self._stream.close()

    def query(self, statement: str, page_size: int = 5000) -> Answer:
        return self._all_pages(QUERY, pack_value(statement.encode()), [], page_size)

    def require(self, statement: str) -> None:
        """Runs a statement that must succeed."""
        if isinstance(answer := self.query(statement), Failure):
            raise RuntimeError(f"{statement}: {answer.message}")

    def use_fresh_keyspace(self, name: str, replicas: int = 1) -> None:
        self.require(f"DROP KEYSPACE IF EXISTS {name}")
        replication = f"{{'class': 'SimpleStrategy', 'replication_factor': {replicas}}}"
        self.require(f"CREATE KEYSPACE {name} WITH replication = {replication}")
        self.require(f"USE {name}")

    def ask(self, statement: str, values: Sequence[Bound] | None, page_size: int) -> tuple[list[str], Answer]:
        """Runs a statement, prepared if it has values. One that was prepared also yields a line on its bind markers."""
        if values is None:
            return [], self.query(statement, page_size)
        opcode, body = self.request(PREPARE, pack_value(statement.encode()))
        kind = body.integer()
        if opcode == ERROR:
            return [], Failure(kind, body.string())
        statement_id = body.take(body.short())
        flags, count = body.integer(), body.integer()
        key_markers = [body.short() for _ in range(body.integer())]
        markers = f"markers: {header(read_columns(body, flags, count))}; partition key at {key_markers}"
        return [markers], self._all_pages(
            EXECUTE, struct.pack(">H", len(statement_id)) + statement_id, values, page_size
        )

    def request(self, opcode: int, payload: bytes) -> tuple[int, Body]:
        self._stream.write(FRAME_HEADER.pack(4, 0, 0, opcode, len(payload)) + payload)
        self._stream.flush()
        opcode, _warnings, body = read_frame(self._stream)
        return opcode, body

    def _all_pages(self, opcode: int, statement: bytes, values: Sequence[Bound], page_size: int) -> Answer:
        bound = struct.pack(">H", len(values)) + b"".join(map(pack_value, values)) if values else b""
        result, state = Rows([], []), None
        for _page in range(MAX_PAGES):
            flags = (
                (WITH_PAGE_SIZE if page_size else 0)
                | (WITH_VALUES if values else 0)
                | (WITH_PAGING_STATE if state else 0)
            )
            parameters = (
                struct.pack(">HB", self.consistency, flags)
                + bound
                + (struct.pack(">i", page_size) if page_size else b"")
            )
            reply, body = self.request(opcode, statement + parameters + (pack_value(state) if state else b""))
            kind = body.integer()
            if reply == ERROR:
                return Failure(kind, body.string())
            if kind != ROWS:
                return self._outcome(kind, body)
            page, state = read_page(body)
            result.columns = page.columns
            result.rows += page.rows
            if 0 < page_size < len(page.rows):
                result.paging_faults.append(f"(a page of {len(page.rows)} rows)")
            if state is None:
                return result
        return Rows(result.columns, [], ["(paging does not end)"])

    def _outcome(self, kind: int, body: Body) -> Done:
        if kind == SET_KEYSPACE:
            return Done(f"using {body.string()}")
        if kind != SCHEMA_CHANGE:
            return Done("ok")
        change, target, name = body.string(), body.string(), body.string()
        if target != "KEYSPACE":
            name += "." + body.string()
        elif change == "CREATED":
            self.keyspaces_created.append(name)
        return Done(f"{change} {target} {name}")
