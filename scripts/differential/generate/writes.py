"""INSERT, UPDATE, DELETE and batches, with and without conditions."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from ..statement import Effect, Statement
from .dice import Dice
from .draft import Draft
from .operations import assignment, condition, deletion
from .scalars import quote
from .table import NAME, Column, Table
from .values import NULL, enclose
from .where import clustering, pinned, where

READS_A_LIST = {"set part of a list", "remove from a list", "delete part of a list"}
"""Cassandra does these rightly under a condition only if the condition is on the same row."""
TTL_STEP = 10_000
"""Each write has its own TTL, this far from the next, so that the two servers' clocks never decide a tie."""


@dataclass
class Write:
    """The choices that the statements of a batch share."""

    draft: Draft
    table: Table
    conditional: bool
    timestamped: bool

    @property
    def dice(self) -> Dice:
        return self.draft.dice

    def using(self, allow_ttl: bool) -> str:
        draft, dice, table = self.draft, self.dice, self.table
        table.writes += 1
        options = []
        if self.timestamped or ((table.counters or self.conditional) and draft.slip(0.05)):
            draft.note("USING TIMESTAMP")
            options.append(f"TIMESTAMP {draft.number(table.writes // 8 + dice.randint(0, 8), 8)}")
        if (allow_ttl and not table.counters or draft.slip(0.03)) and draft.include(0.2, "USING TTL"):
            ttl = dice.choice((-1, 700_000_000)) if draft.slip() else table.writes * TTL_STEP * dice.chance(0.9)
            options.append(f"TTL {draft.number(ttl)}")
        return f" USING {' AND '.join(dice.sample(options, len(options)))}" if options else ""

    def targets(self, most: int) -> tuple[list[Column], bool]:
        """Some columns to write, and whether the statement names a row rather than only a partition."""
        table, dice = self.table, self.dice
        columns = dice.some(table.columns if self.draft.slip(0.05) else table.others, 1, most)
        if any(column.static for column in columns):
            self.draft.note("static column")
        return columns, not all(column.static for column in columns) or self.draft.slip()

    def key(self, names_row: bool) -> list[str]:
        in_share = 0.1 if not self.conditional or self.draft.slip() else 0
        if any(column.embeddings for column in self.table.others):  # Rows with one vector would tie.
            in_share = 0
        return pinned(self.draft, self.table.primary_key if names_row else self.table.partition_key, in_share)

    def conditions(self, names_row: bool) -> str:
        draft, table = self.draft, self.table
        if not self.conditional:
            return ""
        columns = table.columns if draft.slip() else table.others if names_row else table.statics
        if names_row and draft.features & READS_A_LIST:
            columns = [column for column in columns if not column.static]
        if not columns or draft.include(0.25, "IF EXISTS"):
            return " IF EXISTS"
        draft.note("IF column")
        return f" IF {' AND '.join(condition(draft, column) for column in self.dice.some(columns, 1, 2))}"


def write(dice: Dice, table: Table) -> Statement:
    draft = Draft(dice, table)
    conditional = not table.timestamped and (not table.counters or draft.slip(0.05)) and dice.chance(0.2)
    if dice.chance(0.1):
        return draft.finish(Effect.WRITE, batch(draft, conditional))
    return draft.finish(Effect.WRITE, one_write(Write(draft, table, conditional, table.timestamped)))


def one_write(write: Write) -> str:
    table = write.table
    forms: dict[Callable[[Write], str], float] = {insert: 9, insert_json: 1.5, update: 8, delete: 3}
    if table.counters and not write.draft.slip(0.05):
        return delete(write) if table.deleting_counters else update(write)
    return insert(write) if table.counters else write.dice.weighted(forms)(write)


def inserted_columns(write: Write) -> list[Column]:
    draft, dice, table = write.draft, write.dice, write.table
    if table.statics and draft.include(0.1, "static column"):
        return table.partition_key + dice.some(table.statics, 1, 2)
    columns = table.primary_key + dice.some(table.others, dice.chance(0.9), 6)
    if draft.slip():
        return dice.choice([columns[1:], columns[:1] + columns[2:], [*columns, columns[-1]]]) or columns
    return columns


def insert_tail(write: Write) -> str:
    if write.conditional:
        write.draft.note("IF NOT EXISTS")
    return " IF NOT EXISTS" * write.conditional + write.using(allow_ttl=True)


def insert(write: Write) -> str:
    draft, columns = write.draft, inserted_columns(write)
    draft.note("INSERT")
    terms = [(draft.cell_term if column in write.table.others else draft.column_term)(column) for column in columns]
    if draft.slip(0.03):
        terms.append("0")
    names = enclose("()", map(draft.name, columns))
    return f"INSERT INTO {NAME} {names} VALUES {enclose('()', terms)}{insert_tail(write)}"


def insert_json(write: Write) -> str:
    draft, dice = write.draft, write.dice
    draft.note("INSERT JSON")

    def member(column: Column) -> str:
        source = dice.choice(write.table.columns) if draft.slip() else column
        value = NULL if column in write.table.others and dice.chance(0.1) else draft.column_value(source)
        return f"{json.dumps(draft.name(column))}: {value.json}"

    document = enclose("{}", map(member, inserted_columns(write)))
    if draft.slip(0.05):
        document = dice.choice([document[:-1], "null", "[]"])
    term = draft.marker(quote(document), document.encode()) if draft.prepared else quote(document)
    return f"INSERT INTO {NAME} JSON {term}{dice.choice(['', ' DEFAULT NULL', ' DEFAULT UNSET'])}{insert_tail(write)}"


def update(write: Write) -> str:
    draft = write.draft
    draft.note("UPDATE")
    columns, names_row = write.targets(3)
    if draft.include(0.03, "two operations on a column"):
        columns.append(columns[0])
    assignments = ", ".join(assignment(draft, column) for column in columns)
    relations = where(draft, write.key(names_row))
    return f"UPDATE {NAME}{write.using(allow_ttl=True)} SET {assignments}{relations}{write.conditions(names_row)}"


def delete(write: Write) -> str:
    draft, table, targets = write.draft, write.table, ""
    if draft.include(0.4, "DELETE of columns"):
        columns, names_row = write.targets(2)
        targets = " " + ", ".join(deletion(draft, column) for column in columns)
        relations = write.key(names_row)
    elif table.clustering and (not write.conditional or draft.slip()) and draft.include(0.6, "DELETE of a range"):
        names_row, relations = False, write.key(names_row=False) + clustering(draft, allow_in=draft.dice.chance(0.3))
    else:
        names_row = write.conditional or not draft.include(0.15, "DELETE of a partition")
        relations = write.key(names_row)
    draft.note("DELETE")
    using = write.using(allow_ttl=False)
    return f"DELETE{targets} FROM {NAME}{using}{where(draft, relations)}{write.conditions(names_row)}"


def batch(draft: Draft, conditional: bool) -> str:
    dice, table = draft.dice, draft.table
    kinds = ["", "UNLOGGED ", "COUNTER "]
    kind = dice.choice(kinds if draft.slip() else kinds[2:] if table.counters else kinds[:2])
    draft.note(f"{kind or 'LOGGED '}BATCH")
    if conditional:
        draft.note("conditional batch")
    if (conditional and not draft.slip()) or dice.chance(0.5):
        draft.stay_in_one_partition()
    one_timestamp = table.timestamped and dice.chance(0.5)
    using = Write(draft, table, conditional, one_timestamp).using(allow_ttl=False)
    own_timestamps = table.timestamped and (not one_timestamp or draft.slip())
    # Cassandra reads only the rows that have a condition, and takes a list in any other row to be null.
    share = 1 if any(column.type.kind == "list" and column.type.multi_cell for column in table.others) else 0.6
    writes = (
        Write(draft, table, conditional and dice.chance(share), own_timestamps) for _ in range(dice.randint(1, 4))
    )
    return f"BEGIN {kind}BATCH{using} {'; '.join(map(one_write, writes))}; APPLY BATCH"
