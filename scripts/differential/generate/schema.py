"""Statements that create, alter and describe the table and its types."""

from dataclasses import replace

from ..statement import Effect, Statement
from .dice import Dice
from .draft import Draft
from .indexes import add_searchable_columns
from .table import NAME, Column, Table
from .types import Type, random_type, random_udt
from .values import distinct_values

ALTERED_TYPE = "u0"
"""The one type that ALTER TYPE changes. It is in no key, where an added field would give a value two spellings."""
OPTIONS = [
    "comment = 'it''s a table'",
    "gc_grace_seconds = 86400",
    "bloom_filter_fp_chance = 0.1",
    "speculative_retry = '95percentile'",
    "caching = {'keys': 'NONE', 'rows_per_partition': 'NONE'}",
    "compaction = {'class': 'LeveledCompactionStrategy'}",
    "compaction = {'class': 'SizeTieredCompactionStrategy', 'min_threshold': 2}",
    "compression = {'enabled': false}",
    "compression = {'class': 'LZ4Compressor', 'chunk_length_in_kb': 4}",
]


def create(dice: Dice, searchable: bool) -> tuple[Table, list[Statement]]:
    udts: list[Type] = []
    for number in range(dice.choice((0, 0, 1, 2))):
        udts.append(random_udt(dice, f"u{number + 1}", udts))
    counters = dice.chance(0.08)
    table = Table(udts, counters, compact=dice.chance(0.05), timestamped=not counters and dice.chance(0.3))

    # About six partitions of up to about thirty rows.
    width = dice.choice((1, 1, 1, 2, 3))
    table.partition_key = [table.new_key_column(dice, "k", 6 // width) for _ in range(width)]
    depth = dice.choice((0, 1, 1, 2, 2, 2, 3, 3))
    table.clustering = [table.new_key_column(dice, "c", 2 + 6 // depth) for _ in range(depth)]
    for column in table.clustering:
        column.descending = dice.chance(0.4)
    count = 1 if table.compact and depth else dice.randint(2, 6)
    table.others = [table.new_other_column(dice) for _ in range(count)]
    if not (counters or table.compact) and dice.chance(0.3):
        altered = random_udt(dice, ALTERED_TYPE, udts)
        udts = [*udts, altered]
        altered = replace(altered, frozen=dice.chance(0.3))
        table.others.append(Column(table.new_name(dice, "v"), altered, distinct_values(dice, altered, 4)))
    if searchable:
        add_searchable_columns(dice, table)
    return table, [*map(create_type, udts), create_table(Draft(dice, table, careful=True))]


def create_type(udt: Type) -> Statement:
    fields = ", ".join(f"{name} {part}" for name, part in zip(udt.fields, udt.parts, strict=True))
    return Statement(Effect.SCHEMA, f"CREATE TYPE {udt.name} ({fields})", frozenset({"CREATE TYPE"}))


def create_table(draft: Draft) -> Statement:
    dice, table = draft.dice, draft.table
    draft.note("CREATE TABLE")
    partition_key = ", ".join(column.name for column in table.partition_key)
    key = ", ".join([f"({partition_key})", *(column.name for column in table.clustering)])
    options = dice.some(OPTIONS, 0, 1)
    if any(column.descending for column in table.clustering):
        orders = (f"{column.name} {'DESC' if column.descending else 'ASC'}" for column in table.clustering)
        options.append(f"CLUSTERING ORDER BY ({', '.join(orders)})")
    if table.compact:
        draft.note("COMPACT STORAGE")
        options.append("COMPACT STORAGE")
    # With equal timestamps and equal TTLs the later expiry wins, which would depend on each server's clock.
    if not (table.counters or table.timestamped) and draft.include(0.15, "default_time_to_live"):
        options.append("default_time_to_live = 5000")
    columns = ", ".join(column.definition() for column in table.columns)
    with_options = f" WITH {' AND '.join(options)}" if options else ""
    return draft.finish(Effect.SCHEMA, f"CREATE TABLE {NAME} ({columns}, PRIMARY KEY ({key})){with_options}")


def alter(dice: Dice, table: Table) -> Statement:
    """Changes the schema, and `table` to match."""
    draft = Draft(dice, table, careful=True)
    altered = [column for column in table.others if column.type.name == ALTERED_TYPE]
    change = dice.weighted(
        {
            add_column: 0 if table.compact else 2,
            drop_column: 0 if table.compact or len(table.others) < 2 else 3,
            # A write with an old timestamp would be hidden by the drop, and a counter cannot come back.
            add_dropped_column: 8 if table.dropped and not (table.timestamped or table.counters) else 0,
            rename_column: 1,
            set_option: 1,
            alter_type: 5 if altered else 0,
        }
    )
    return draft.finish(Effect.SCHEMA, change(draft))


def add_column(draft: Draft) -> str:
    draft.note("ALTER TABLE ADD")
    draft.table.others.append(column := draft.table.new_other_column(draft.dice))
    return f"ALTER TABLE {NAME} ADD {draft.dice.maybe(0.3, 'IF NOT EXISTS ')}{column.definition()}"


def drop_column(draft: Draft) -> str:
    draft.note("ALTER TABLE DROP")
    table = draft.table
    column = draft.dice.choice(table.others)
    if not (column.type.loose_udt or table.is_indexed(column) or table.views):
        table.others.remove(column)
        table.dropped.append(column)
    return f"ALTER TABLE {NAME} DROP {draft.dice.maybe(0.3, 'IF EXISTS ')}{column.name}"


def add_dropped_column(draft: Draft) -> str:
    draft.note("ALTER TABLE ADD of a dropped column")
    draft.table.others.append(column := draft.table.dropped.pop())
    return f"ALTER TABLE {NAME} ADD {column.definition()}"


def rename_column(draft: Draft) -> str:
    draft.note("ALTER TABLE RENAME")
    column = draft.dice.choice(draft.table.primary_key)
    old_name, new_name = column.name, draft.table.new_name(draft.dice, "r")
    if not draft.table.is_indexed(column):
        column.name = new_name
    return f"ALTER TABLE {NAME} RENAME {old_name} TO {new_name}"


def set_option(draft: Draft) -> str:
    draft.note("ALTER TABLE WITH")
    return f"ALTER TABLE {NAME} WITH {draft.dice.choice(OPTIONS)}"


def alter_type(draft: Draft) -> str:
    draft.note("ALTER TYPE")
    dice = draft.dice
    column = next(column for column in draft.table.others if column.type.name == ALTERED_TYPE)
    old, field = column.type, draft.table.new_name(dice, "g").strip('"').lower()
    if dice.chance(0.7):
        part = random_type(dice, draft.table.udts, 0.7, frozen=True)
        column.type = replace(old, parts=(*old.parts, part), fields=(*old.fields, field))
        change = f"ADD {field} {part}"
    else:
        column.type = replace(old, fields=(field, *old.fields[1:]))
        change = f"RENAME {old.fields[0]} TO {field}"
    column.pool = distinct_values(dice, column.type, 4)
    return f"ALTER TYPE {ALTERED_TYPE} {change}"


def describe(dice: Dice, table: Table) -> Statement:
    subjects = [f"TABLE {NAME}", NAME, "KEYSPACE", "TYPES", *(f"TYPE {udt.name}" for udt in table.udts)]
    subjects += [f"INDEX {index.name}" for index in table.indexes]
    subject = dice.choice(subjects + [f"MATERIALIZED VIEW {view.name}" for view in table.views])
    return Statement(Effect.READ, f"DESCRIBE {subject}", frozenset({"DESCRIBE"}))
