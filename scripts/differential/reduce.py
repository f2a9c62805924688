"""Shrinks a difference to the few statements that it needs."""

import time
from dataclasses import dataclass

from .kinds import kind_of
from .pair import CassandraStuck, Exchange, Pair
from .statement import Statement
from .verdicts import judge


@dataclass(frozen=True)
class Case:
    """A difference, and how to get to it from an empty keyspace."""

    seed: int
    definitions: list[Statement]
    history: list[Statement]
    exchange: Exchange

    def script(self) -> str:
        """For `scripts/replay`, with the two answers in comments."""
        lines = [f"-- From the episode with seed {self.seed}.", ""]
        lines += [statement.script() for statement in (*self.definitions, *self.history, self.exchange.statement)]
        for server, reply in (("Cassandra", self.exchange.theirs), ("Helenus", self.exchange.ours)):
            lines += ["", f"-- {server}:", *(f"--   {line}" for line in reply.lines())]
        return "\n".join(lines) + "\n"


def reduce(pair: Pair, case: Case, seconds: float) -> Case:
    """The smallest case of the same kind that can be found in about `seconds`."""
    deadline, kind = time.monotonic() + seconds, kind_of(case.exchange)

    def attempt(history: list[Statement], last: Statement) -> bool:
        nonlocal case
        pair.reset()
        try:
            for statement in (*case.definitions, *history):
                pair.ask(statement)
        except CassandraStuck:
            return False
        exchange = pair.ask(last)
        if differs := exchange.theirs != exchange.ours and kind_of(exchange) == kind and judge(pair, exchange) is None:
            case = Case(case.seed, case.definitions, history, exchange)
        return differs

    last = case.exchange.statement
    if attempt([], last.unprepared().unpaged()) or attempt([], last):
        return case
    attempt([statement.unprepared() for statement in case.history], last.unprepared().unpaged())
    # Take out runs of statements: halves, then quarters, and so on down to single ones.
    run = len(case.history)
    while run > 1:
        run, at = (min(run, len(case.history)) + 1) // 2, 0
        while at < len(case.history) and time.monotonic() < deadline:
            if not attempt(case.history[:at] + case.history[at + run :], case.exchange.statement):
                at += run
    return case
