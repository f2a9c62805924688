"""A statement while it is being written: its features, its bound values and its one permitted mistake."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from cqlclient import UNSET, Bound

from ..statement import UNPAGED, Effect, Statement
from .dice import Dice
from .scalars import SCALARS, quote
from .table import Column, Table
from .types import Type, random_type
from .values import NULL, Value, embedding, integer, list_of, random_value

SLOT = re.compile("\0([0-9]+)\0")


class Draft:
    def __init__(self, dice: Dice, table: Table, careful: bool = False) -> None:
        self.dice, self.table = dice, table
        self.features: set[str] = set()
        self.searched: set[str] = set()
        self.prepared = not careful and dice.chance(0.2)
        self._may_slip = not careful and dice.chance(0.25)
        self._slots: list[tuple[str | None, Bound]] = []
        self._fixed: dict[str, Value] = {}

    def note(self, feature: str) -> None:
        self.features.add(feature)

    def include(self, probability: float, feature: str) -> bool:
        if included := self.dice.chance(probability):
            self.note(feature)
        return included

    def slip(self, probability: float = 0.1) -> bool:
        """Whether to break the rule at hand. True at most once, since which of two errors wins is not a contract."""
        if slipped := self._may_slip and self.include(probability, "a broken rule"):
            self._may_slip = False
        return slipped

    def name(self, column: Column) -> str:
        if self.slip(0.01):
            return self.dice.choice(["missing", *(dropped.name for dropped in self.table.dropped)])
        return column.name

    def column_value(self, column: Column) -> Value:
        self.note(f"type {column.type.kind}")
        if column.embeddings:
            return embedding(self.dice, len(column.type.parts))
        return self._fixed.get(column.name) or self.dice.choice(column.pool)

    def stay_in_one_partition(self) -> None:
        self._fixed = {column.name: self.column_value(column) for column in self.table.partition_key}

    def column_term(self, column: Column) -> str:
        return self.term_for(column, self.column_value(column))

    def term_for(self, column: Column, value: Value, may_lack: bool = True) -> str:
        term = self.term(value, column.type, may_lack)
        if column.descending and "arithmetic in a term" in self.features:
            self.note("function of a DESC column")
        return term

    def fresh_term(self, of: Type) -> str:
        return self.term(random_value(self.dice, of), of)

    def term(self, value: Value, of: Type, may_lack: bool = True) -> str:
        """A literal, a marker, or an expression with the same value. A mistake `may_lack` a value altogether."""
        dice = self.dice
        if self.slip(0.04):
            return self._wrong_term(value, may_lack)
        if self.prepared and dice.chance(0.8):
            return self.marker(value.literal, value.data)
        if dice.chance(0.94) or value.data is None or of.kind == "counter":
            return value.literal
        if self.include(0.3, "from_json"):
            return f"{dice.choice(['from_json', 'fromJson'])}({quote(value.json)})"
        if of.kind in SCALARS and of.kind != "blob" and self.include(0.5, "blob functions"):
            return f"{dice.choice(['blob_as_', 'blobAs'])}{of.kind}(0x{value.data.hex()})"
        # A varint's result would be padded, which is a second spelling.
        if of.kind in ("int", "bigint", "double") and self.include(0.5, "arithmetic in a term"):
            return f"{value.literal} {dice.choice(['+ 0', '- 0', '* 1', '/ 1'])}"
        self.note("type hint")
        return f"({of}) {value.literal}"

    def number(self, number: int, width: int = 4) -> str:
        """An integer where the grammar takes no expression."""
        value = integer(number, width)
        return self.marker(value.literal, value.data) if self.prepared and self.dice.chance(0.8) else value.literal

    def cell_term(self, column: Column) -> str:
        """What a write puts in a column, which may also be null, unset or empty."""
        if self.include(0.07, "null value"):
            return self.term(NULL, column.type)
        if self.prepared and self.include(0.08, "unset value"):
            return self.marker(None, UNSET)
        if column.type.kind in ("int", "bigint", "boolean", "timestamp", "uuid") and self.include(0.01, "empty value"):
            return self.marker(None, b"") if self.prepared else f"blob_as_{column.type.kind}(0x)"
        return self.column_term(column)

    def in_list(self, values: Sequence[Value], term: Callable[[Value], str]) -> str:
        spelled = f"({', '.join(value.literal for value in values)})"
        if self.prepared and self.include(0.5, "IN with one marker"):
            return self.marker(spelled, list_of(values).data)
        return f"({', '.join(map(term, values))})"

    def finish(self, effect: Effect, text: str, page_size: int = UNPAGED) -> Statement:
        statement = Statement(effect, text, frozenset(self.features), page_size, searched=frozenset(self.searched))
        if not self.prepared:
            return statement
        slots = [self._slots[int(index)] for index in SLOT.findall(text)]
        has_literals = all(literal is not None for literal, _ in slots)
        spelled_out = SLOT.sub(lambda slot: str(self._slots[int(slot[1])][0]), text) if has_literals else None
        marked = SLOT.sub(r":m\1" if self.include(0.15, "named markers") else "?", text)
        values = tuple(value for _, value in slots)
        features = frozenset(self.features | {"prepared"})
        return replace(statement, text=marked, features=features, values=values, spelled_out=spelled_out)

    def marker(self, literal: str | None, value: Bound) -> str:
        """A placeholder, since clauses are not written in the order in which they appear."""
        self._slots.append((literal, value))
        return f"\0{len(self._slots) - 1}\0"

    def _wrong_term(self, value: Value, may_lack: bool) -> str:
        if self.prepared:
            data = value.data or b""
            wrong: list[Bound] = [None, UNSET, data + b"\xff", data[:-1]]
            return self.marker(None, self.dice.choice(wrong if may_lack else wrong[2:]))
        if may_lack and self.dice.chance(0.3):
            return "null"
        return random_value(self.dice, random_type(self.dice, self.table.udts, 0.7, frozen=False)).literal
