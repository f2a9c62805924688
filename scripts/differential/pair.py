"""The two servers, asked the same thing."""

from dataclasses import dataclass

from cqlclient import QUORUM, Answer, Body, Connection, Done, Failure

from .statement import Effect, Statement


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


class Twin(Connection):
    """Cassandra in the part of Helenus, to show that a run has one right answer.

    It may be the same node as the reference, so it works in a second keyspace, and renames that in every message.
    """

    def __init__(self, host: str, port: int, keyspace: str) -> None:
        self._name = keyspace.encode()
        self._second_name = self._name[:-1] + (b"1" if keyspace.endswith("0") else b"0")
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
    keyspace: str

    def reset(self) -> None:
        for server in (self.reference, self.candidate):
            server.use_fresh_keyspace(self.keyspace)

    def drop(self) -> None:
        for server in (self.reference, self.candidate):
            server.require(f"DROP KEYSPACE IF EXISTS {self.keyspace}")

    def ask(self, statement: Statement) -> Exchange:
        try:
            if statement.effect is Effect.ADMIN:
                return self._administer(statement)
            request = (statement.text, statement.values, statement.page_size)
            return Exchange(statement, Reply(*self.reference.ask(*request)), Reply(*self.candidate.ask(*request)))
        except (OSError, ValueError) as error:
            error.add_note(f"The statement was:\n{statement.script()}")
            raise

    def _administer(self, statement: Statement) -> Exchange:
        ok = Reply([], Done("ok"))
        if isinstance(self.candidate, Twin):
            return Exchange(statement, ok, ok)
        ours = Reply([], self.candidate.query(f"{statement.text} {self.keyspace}"))
        return Exchange(statement, ok, ours if ours.failed else ok)
