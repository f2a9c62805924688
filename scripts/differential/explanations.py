"""The differences that are meant, each with a name and the narrowest test that recognises it.

Helenus does not copy Cassandra's wrong answers (docs/compatibility.md lists them), and two servers never read the same
clock. A difference that no rule here accounts for in full is a fault.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cqlclient import SYNTAX_ERROR, Body, Failure, Rows
from cqlclient.types import Type

from .pair import Exchange

SERVER_ERROR, READ_FAILURE, FUNCTION_FAILURE, WRITE_FAILURE, INVALID = 0x0000, 0x1300, 0x1400, 0x1500, 0x2200
CRASHES = (SERVER_ERROR, READ_FAILURE, WRITE_FAILURE)
CAN_OVERFLOW = {"sum", "arithmetic", "CAST", "mathematical functions", "collection functions"}
EPOCH_DAY = 2**31
CLOCK_SKEW_SECONDS = 60
FIRST_REAL_MICROS = 10**15
"""Timestamps that the generator chooses are far below this, and those from a clock are above it."""


def explain(exchange: Exchange) -> set[str] | None:
    """The names of the rules that together account for the two replies (none if they agree), or None."""
    theirs, ours = exchange.theirs, exchange.ours
    if theirs == ours:
        return set()
    if theirs.markers and ours.markers and theirs.markers != ours.markers:
        return None
    if isinstance(theirs.answer, Rows) and isinstance(ours.answer, Rows):
        return explain_rows(theirs.answer, ours.answer)
    if theirs.answer.lines() == ours.answer.lines():  # Syntax errors in other words, or a refusal at another stage.
        return set() if theirs.markers == ours.markers else None
    return next(({name} for name, applies in ANSWER_RULES.items() if applies(exchange)), None)


def codes(exchange: Exchange) -> list[int | None]:
    answers = (exchange.theirs.answer, exchange.ours.answer)
    return [answer.code if isinstance(answer, Failure) else None for answer in answers]


def java_exception(exchange: Exchange) -> bool:
    theirs, ours = exchange.theirs.answer, exchange.ours.answer
    if not (isinstance(theirs, Failure) and isinstance(ours, Failure)):
        return False
    before, cut, _ = theirs.without_java().lines()[0].partition("…")
    return bool(cut) and ours.lines()[0].startswith(before)


def crash_is_refusal(exchange: Exchange) -> bool:
    theirs, ours = codes(exchange)
    return theirs in CRASHES and ours in (INVALID, FUNCTION_FAILURE, SYNTAX_ERROR)


def crash_is_answer(exchange: Exchange) -> bool:
    theirs, ours = codes(exchange)
    return theirs in CRASHES and ours is None


def overflow(exchange: Exchange) -> bool:
    ours = exchange.ours.answer
    return (
        codes(exchange) == [None, FUNCTION_FAILURE]
        and bool(exchange.statement.features & CAN_OVERFLOW)
        and isinstance(ours, Failure)
        and ours.message.endswith("the result is out of range for its type")
    )


def impossible_date(exchange: Exchange) -> bool:
    return codes(exchange) == [None, INVALID] and "(timestamp) '2023-02-30'" in exchange.statement.text


ANSWER_RULES: dict[str, Callable[[Exchange], bool]] = {
    "Cassandra fails inside; Helenus refuses the statement": crash_is_refusal,
    "Cassandra fails inside; Helenus answers": crash_is_answer,
    "Cassandra's text quotes a Java exception": java_exception,
    "Integer overflow is an error": overflow,
    "February 30 is refused": impossible_date,
}


@dataclass(frozen=True)
class Cell:
    """A cell that both servers returned, with different contents."""

    column: str
    type: Type
    theirs: bytes
    ours: bytes

    def numbers(self) -> Iterator[tuple[int, int]]:
        """The pairs of integers that differ: the cell's own, or those of a list."""
        pairs = [(self.theirs, self.ours)]
        if self.type.name == "list":
            theirs, ours = Body(self.theirs), Body(self.ours)
            count = theirs.integer()
            if count == ours.integer():
                pairs = [(theirs.value() or b"", ours.value() or b"") for _ in range(count)]
        return ((int.from_bytes(a, "big"), int.from_bytes(b, "big")) for a, b in pairs if a != b)


def explain_rows(theirs: Rows, ours: Rows) -> set[str] | None:
    if (len(theirs.columns), len(theirs.rows), theirs.paging_faults) != (
        len(ours.columns),
        len(ours.rows),
        ours.paging_faults,
    ):
        return None
    names = set()
    for (name, their_type), our_column in zip(theirs.columns, ours.columns, strict=True):
        if (name, their_type) != our_column:
            if not (their_type.name.endswith("LegacyTimeUUIDType") and our_column == (name, Type("timeuuid", []))):
                return None
            names.add("min and max of a timeuuid are of type timeuuid")
    for their_row, our_row in zip(theirs.rows, ours.rows, strict=True):
        for (column, kind), their_cell, our_cell in zip(theirs.columns, their_row, our_row, strict=True):
            if their_cell == our_cell:
                continue
            if their_cell is None or our_cell is None:
                return None
            cell = Cell(column, kind, their_cell, our_cell)
            if (rule := next((name for name, applies in CELL_RULES.items() if applies(cell)), None)) is None:
                return None
            names.add(rule)
    return names


def remaining_ttl(cell: Cell) -> bool:
    return cell.column.startswith("ttl(") and all(
        min(a, b) > 0 and abs(a - b) <= CLOCK_SKEW_SECONDS for a, b in cell.numbers()
    )


def write_time(cell: Cell) -> bool:
    close = (min(a, b) > FIRST_REAL_MICROS and abs(a - b) <= CLOCK_SKEW_SECONDS * 10**6 for a, b in cell.numbers())
    return cell.column.startswith(("writetime(", "maxwritetime(")) and all(close)


def day_before_1970(cell: Cell) -> bool:
    converts = re.match(r"system\.to_?date\(|cast\(.* as date\)", cell.column)
    return bool(converts) and all(ours < EPOCH_DAY and theirs == ours + 1 for theirs, ours in cell.numbers())


def large_decimal_to_varint(cell: Cell) -> bool:
    theirs, ours = (int.from_bytes(data, "big", signed=True) for data in (cell.theirs, cell.ours))
    return cell.column.endswith(" as varint)") and (theirs - ours) % 2**64 == 0 and len(cell.ours) > 8


CELL_RULES: dict[str, Callable[[Cell], bool]] = {
    "A remaining TTL comes from the server's clock": remaining_ttl,
    "A write time comes from the server's clock": write_time,
    "A time before 1970 converts to the right day": day_before_1970,
    "A cast to varint is exact": large_decimal_to_varint,
}
