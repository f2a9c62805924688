"""The two servers, asked the same thing."""

import ipaddress
import re
from dataclasses import dataclass

from cqlclient import QUORUM, Answer, Body, Connection, Done, Failure, Rows

from .builds import await_builds, first_column
from .statement import Effect, Statement

INDEX_OR_VIEW_DDL = re.compile(r"(CREATE|ALTER|DROP) (CUSTOM )?(INDEX|MATERIALIZED VIEW)")


@dataclass(frozen=True)
class Reply:
    markers: list[str]
    answer: Answer

    def lines(self) -> list[str]:
        return self.markers + self.answer.lines()

    @property
    def failed(self) -> bool:
        return isinstance(self.answer, Failure)


@dataclass(frozen=True)
class Exchange:
    statement: Statement
    theirs: Reply
    """Cassandra's."""
    ours: Reply


class CassandraStuck(Exception):
    """Now and then Cassandra loses a file of an index that it is building, and never answers by that index."""


def ask(server: Connection, statement: Statement) -> Reply:
    markers, answer = server.ask(statement.text, statement.values, statement.page_size)
    # A vector search comes in one page, whatever size was asked for.
    if statement.ranking and isinstance(answer, Rows) and answer.rows:
        answer.paging_faults.clear()
    return Reply(markers, answer)


class Twin(Connection):
    """Cassandra in a second part: that of the witness, or of Helenus, to show that a run has one right answer.

    It is the same node as the reference, so it works in a keyspace of its own, and renames that in every message.
    """

    def __init__(self, host: str, port: int, keyspace: str, number: int) -> None:
        self._name = keyspace.encode()
        self._second_name = self._name[:-1] + [it for it in (b"0", b"1", b"2") if it != self._name[-1:]][number]
        super().__init__(host, port)

    def request(self, opcode: int, payload: bytes) -> tuple[int, Body]:
        opcode, body = super().request(opcode, payload.replace(self._name, self._second_name))
        body.data = body.data.replace(self._second_name, self._name)
        return opcode, body


class Replicated(Connection):
    """A cluster in the part of one node. Its keyspace has more replicas than DESCRIBE then says."""

    def __init__(self, host: str, port: int, replicas: int) -> None:
        self._replicas = replicas
        super().__init__(host, port, QUORUM)
        first = Connection(host, port)
        peers = first_column(first, "SELECT rpc_address FROM system.peers")
        self.nodes = [first, *(Connection(str(ipaddress.ip_address(peer)), port) for peer in peers)]

    def use_fresh_keyspace(self, name: str, replicas: int = 1) -> None:
        super().use_fresh_keyspace(name, replicas * self._replicas)

    def request(self, opcode: int, payload: bytes) -> tuple[int, Body]:
        opcode, body = super().request(opcode, payload)
        body.data = body.data.replace(b"'replication_factor': '%d'" % self._replicas, b"'replication_factor': '1'")
        return opcode, body


@dataclass(frozen=True)
class Pair:
    reference: Connection
    candidate: Connection
    witness: Connection
    """Cassandra again, with the same table and data but no index or view."""
    keyspace: str

    def reset(self) -> None:
        for server in (self.reference, self.candidate, self.witness):
            server.use_fresh_keyspace(self.keyspace)

    def drop(self) -> None:
        for server in (self.reference, self.candidate, self.witness):
            server.require(f"DROP KEYSPACE IF EXISTS {self.keyspace}")

    def ask(self, statement: Statement) -> Exchange:
        try:
            if statement.effect is Effect.ADMIN:
                return self._administer(statement)
            exchange = Exchange(statement, ask(self.reference, statement), ask(self.candidate, statement))
            if INDEX_OR_VIEW_DDL.match(statement.text):
                self._await_builds()
            elif statement.effect is not Effect.READ and not exchange.theirs.failed:
                ask(self.witness, statement)
            return exchange
        except (OSError, ValueError) as error:
            error.add_note(f"The statement was:\n{statement.script()}")
            raise

    def _await_builds(self) -> None:
        nodes = self.candidate.nodes if isinstance(self.candidate, Replicated) else [self.candidate]
        for node in nodes:
            await_builds(node, self.keyspace)
        try:
            await_builds(self.reference, self.keyspace)
        except TimeoutError as error:
            raise CassandraStuck from error

    def _administer(self, statement: Statement) -> Exchange:
        ok = Reply([], Done("ok"))
        if isinstance(self.candidate, Twin):
            return Exchange(statement, ok, ok)
        ours = Reply([], self.candidate.query(f"{statement.text} {self.keyspace}"))
        return Exchange(statement, ok, ours if ours.failed else ok)
