"""The differences that are meant, each with a name and the narrowest test that recognises it.

Helenus does not copy Cassandra's wrong answers (docs/compatibility.md lists them), and two servers never read the same
clock. A difference that no rule here accounts for in full is a fault.
"""

import math
import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cqlclient import SYNTAX_ERROR, Body, Failure, Rows
from cqlclient.types import Type

from .pair import Exchange

SERVER_ERROR, PROTOCOL_ERROR, WRITE_TIMEOUT = 0x0000, 0x000A, 0x1100
READ_FAILURE, FUNCTION_FAILURE, WRITE_FAILURE, INVALID = 0x1300, 0x1400, 0x1500, 0x2200
# The protocol error is Cassandra refusing a paging state of its own, as it does for some GROUP BY queries.
CRASHES = (SERVER_ERROR, PROTOCOL_ERROR, READ_FAILURE, WRITE_FAILURE)
JAVA_WORDS = re.compile(r"…|class java\.|org\.apache\.[\w.$]+@|Error decoding JSON string:|(?<=as a map: )")
BLIND_TO_DESC = re.compile(
    r"Cannot use CONTAINS.* on non-|requires a .* argument, but found|Invalid call to function system.cast_as_"
    r"|Ambiguous '.' operation|cannot be cast to|cannot be passed as argument . of function system.token"
    r"|LIKE restriction is only supported on properly indexed"
)
SIGNATURE = re.compile(r"system\.\w+ : \([^)]*\) -> \w+")
NO_SUCH_ELEMENT = re.compile(r"List index \S+ out of bound|Attempted to (set|delete) an element (on|from) a list")
BAD_CONDITION = re.compile(
    r"Invalid (comparison with|negative list index|null value for \w+ element access|empty or null value for column)"
)
OUT_OF_RANGE = ("the result is out of range for its type", "the result is not a finite number")
CAN_OVERFLOW = {"sum", "arithmetic", "date arithmetic", "CAST", "mathematical functions", "collection functions"}
EPOCH_DAY = 2**31
FIRST_GREGORIAN_DAY = EPOCH_DAY - 141_427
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
        reasons = explain_rows(theirs.answer, ours.answer)
        if reasons is None and len(theirs.answer.rows) > len(ours.answer.rows) and mispaired_ends(exchange):
            return {"Cassandra returns rows outside a tuple range after IN"}
        return reasons
    if theirs.answer.lines() == ours.answer.lines():  # Syntax errors in other words, or a refusal at another stage.
        return set() if theirs.markers == ours.markers else None
    return next(({name} for name, applies in ANSWER_RULES.items() if applies(exchange)), None)


def mispaired_ends(exchange: Exchange) -> bool:
    """After an IN that repeats a value, Cassandra can pair one value's lower end with another's upper end."""
    statement = exchange.statement
    both_ends = re.search(r"\) >=? \(", statement.text) and re.search(r"\) <=? \(", statement.text)
    return bool(both_ends) and {"IN with a repeated value", "tuple range"} <= statement.features


def codes(exchange: Exchange) -> list[int | None]:
    answers = (exchange.theirs.answer, exchange.ours.answer)
    return [answer.code if isinstance(answer, Failure) else None for answer in answers]


def messages(exchange: Exchange) -> list[str]:
    answers = (exchange.theirs.answer, exchange.ours.answer)
    return [answer.without_java().lines()[0] if isinstance(answer, Failure) else "" for answer in answers]


def java_exception(exchange: Exchange) -> bool:
    theirs, ours = messages(exchange)
    # Once the JVM has compiled a division, its exception has no text.
    if theirs.endswith("failed: null"):
        return ours == theirs.removesuffix("null") + "/ by zero"
    before, *after = JAVA_WORDS.split(theirs, maxsplit=1)
    return bool(after) and ours.startswith(before)


def signature_order(exchange: Exchange) -> bool:
    theirs, ours = messages(exchange)
    same_but_for_signatures = SIGNATURE.sub("", theirs) == SIGNATURE.sub("", ours)
    return same_but_for_signatures and sorted(SIGNATURE.findall(theirs)) == sorted(SIGNATURE.findall(ours)) != []


def json_function_spelling(exchange: Exchange) -> bool:
    theirs, ours = (message.replace("_json", "json") for message in messages(exchange))
    return bool(theirs) and theirs == ours


def malformed_constant(exchange: Exchange) -> bool:
    """A tinyint of several bytes in hexadecimal, or a constant that is no valid tuple in the place of one."""
    ours, features = messages(exchange)[1], exchange.statement.features
    long_tinyint = "Expected 1 byte for a tinyint" in ours and "0x" in exchange.statement.text.lower()
    no_tuple = "Not enough bytes to read" in ours and "type tuple" in features and "prepared" not in features
    return codes(exchange)[0] is None and "a broken rule" in features and (long_tinyint or no_tuple)


def fault_not_reached(exchange: Exchange) -> bool:
    """Neither server changes anything: Cassandra stops at a failed condition, and Helenus checks all first."""
    theirs = exchange.theirs.answer
    not_applied = isinstance(theirs, Rows) and theirs.columns[0][0] == "[applied]" and theirs.rows[0][0] == b"\0"
    return not_applied and bool(BAD_CONDITION.search(messages(exchange)[1]))


def hidden_column_in_json(exchange: Exchange) -> bool:
    """Cassandra asks the JSON for the hidden clustering column of a compact table."""
    is_json_insert = re.search(r"INSERT INTO \S+ JSON", exchange.statement.text)
    return bool(is_json_insert) and "Undefined column name column1 in table" in messages(exchange)[0]


def another_element_first(exchange: Exchange) -> bool:
    """The servers go through the rows and columns of a write in different orders."""
    several = "IN" in exchange.statement.features or len(re.findall(r'[\w"]\[', exchange.statement.text)) > 1
    return several and all(NO_SUCH_ELEMENT.search(text) for text in messages(exchange))


def another_clash_first(exchange: Exchange) -> bool:
    """A tuple clashes with two earlier relations, which Cassandra tries in hash order."""
    has_tuple = re.search(r"AND \([\w\"]+, ", exchange.statement.text)
    clashes = (re.search(r"cannot be restricted by|More than one restriction", text) for text in messages(exchange))
    return bool(has_tuple) and exchange.statement.text.count(" AND ") >= 2 and all(clashes)


def column_order(exchange: Exchange) -> bool:
    theirs, ours = messages(exchange)
    return bool(re.search(r"\S ,\S", theirs)) and sorted(re.split(" ,?", theirs)) == sorted(re.split(" ,?", ours))


def index_order(exchange: Exchange) -> bool:
    theirs, ours = (sorted(re.split(r", ?|[()]", text)) for text in messages(exchange))
    return all("dependent secondary indexes" in text for text in messages(exchange)) and theirs == ours


def blind_to_desc(exchange: Exchange) -> bool:
    refused = BLIND_TO_DESC.search(messages(exchange)[0])
    return (
        bool(refused)
        and "function of a DESC column" in exchange.statement.features
        and codes(exchange)[1] not in CRASHES
    )


def crash_is_refusal(exchange: Exchange) -> bool:
    theirs, ours = codes(exchange)
    return theirs in CRASHES and ours in (INVALID, FUNCTION_FAILURE, SYNTAX_ERROR)


def crash_is_answer(exchange: Exchange) -> bool:
    theirs, ours = codes(exchange)
    # An exception in Cassandra's counter stage, over a malformed key, reaches the client as a timeout.
    in_counter = theirs == WRITE_TIMEOUT and {"counter update", "a broken rule"} <= exchange.statement.features
    return (theirs in CRASHES or in_counter) and ours is None


def overflow(exchange: Exchange) -> bool:
    """Cassandra went on past the overflow, and answered or met another function's failure."""
    theirs, ours = messages(exchange)
    went_on = codes(exchange)[0] in (None, FUNCTION_FAILURE) or "all-zero vectors" in theirs or "The floor" in theirs
    return went_on and bool(exchange.statement.features & CAN_OVERFLOW) and ours.endswith(OUT_OF_RANGE)


def impossible_date(exchange: Exchange) -> bool:
    return codes(exchange) == [None, INVALID] and "(timestamp) '2023-02-30'" in exchange.statement.text


ANSWER_RULES: dict[str, Callable[[Exchange], bool]] = {
    "Cassandra fails inside; Helenus refuses the statement": crash_is_refusal,
    "Cassandra fails inside; Helenus answers": crash_is_answer,
    "Cassandra's text quotes a Java exception": java_exception,
    "Cassandra lists a function's signatures in hash order": signature_order,
    "Cassandra takes a malformed constant": malformed_constant,
    "Cassandra meets a failed condition before the invalid part": fault_not_reached,
    "Cassandra refuses JSON for a compact table without clustering": hidden_column_in_json,
    "Two list elements are missing, and each server names another": another_element_first,
    "Cassandra lists a tuple's columns in hash order": column_order,
    "Cassandra lists a column's indexes in hash order": index_order,
    "A tuple clashes with two relations, and each server names another": another_clash_first,
    "Cassandra spells a JSON function as it first saw it": json_function_spelling,
    "Cassandra does not know a DESC column's type, and refuses": blind_to_desc,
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

    @property
    def is_computed(self) -> bool:
        return not re.fullmatch(r"[a-zA-Z]\d+", self.column)

    def numbers(self) -> Iterator[tuple[int, int]]:
        """The pairs of integers that differ: the cell's own, or those of a list."""
        pairs = [(self.theirs, self.ours)]
        if self.type.name == "list":
            theirs, ours = Body(self.theirs), Body(self.ours)
            count = theirs.integer()
            if count == ours.integer():
                pairs = [(theirs.value() or b"", ours.value() or b"") for _ in range(count)]
        return ((int.from_bytes(a, "big"), int.from_bytes(b, "big")) for a, b in pairs if a != b)

    def floats(self) -> Iterator[tuple[float, float]]:
        """The two values, if they are floating point."""
        if layout := {("float", 4, 4): ">f", ("double", 8, 8): ">d"}.get(
            (self.type.name, len(self.theirs), len(self.ours))
        ):
            yield struct.unpack(layout, self.theirs)[0], struct.unpack(layout, self.ours)[0]


def explain_rows(theirs: Rows, ours: Rows) -> set[str] | None:
    if ours.paging_faults or len(theirs.columns) != len(ours.columns) or len(theirs.rows) != len(ours.rows):
        return None
    names = {"Cassandra overfills a page"} if theirs.paging_faults else set()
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


def large_number_to_varint(cell: Cell) -> bool:
    theirs, ours = (int.from_bytes(data, "big", signed=True) for data in (cell.theirs, cell.ours))
    cut_to_64_bits = (theirs - ours) % 2**64 == 0 or theirs in (-(2**63), 2**63 - 1)
    return cell.column.endswith(" as varint)") and len(cell.ours) > 8 and cut_to_64_bits


def bigint_through_double(cell: Cell) -> bool:
    """Only a bigint beyond 2**53 loses digits, and then no more than a double does."""
    if cell.type.name != "decimal" or not re.search(r" [-+*/] ", cell.column):
        return False
    theirs, ours = (int.from_bytes(data[4:], "big", signed=True) for data in (cell.theirs, cell.ours))
    return cell.theirs[:4] == cell.ours[:4] and 2**53 < abs(ours) and 2**-60 < abs(theirs - ours) / abs(ours) < 2**-51


def julian_months(cell: Cell) -> bool:
    adds_months = cell.type.name == "date" and re.search(r" [+-] \d+(y|mo)", cell.column)
    return bool(adds_months) and all(
        ours < FIRST_GREGORIAN_DAY and abs(theirs - ours) <= 3 for theirs, ours in cell.numbers()
    )


def sign_of_nan(cell: Cell) -> bool:
    return cell.is_computed and any(math.isnan(a) and math.isnan(b) for a, b in cell.floats())


def round_beyond_integers(cell: Cell) -> bool:
    limit = 2.0**31 if cell.type.name == "float" else 2.0**63
    clamped = (a == 0 if math.isnan(b) else a == math.copysign(limit, b) and abs(b) > limit for a, b in cell.floats())
    return cell.column.startswith("system.round(") and any(clamped)


CELL_RULES: dict[str, Callable[[Cell], bool]] = {
    "A remaining TTL comes from the server's clock": remaining_ttl,
    "A write time comes from the server's clock": write_time,
    "A time before 1970 converts to the right day": day_before_1970,
    "The sign of a computed NaN comes from the processor": sign_of_nan,
    "round keeps a number that no integer holds": round_beyond_integers,
    "Months before 1582 are Gregorian": julian_months,
    "A decimal operation keeps all of a bigint's digits": bigint_through_double,
    "A cast to varint is exact": large_number_to_varint,
}
