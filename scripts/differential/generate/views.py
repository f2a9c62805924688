"""Statements that create, alter and drop materialized views."""

from ..statement import Effect, Statement
from .dice import Dice
from .draft import Draft
from .schema import OPTIONS
from .table import NAME, Column, Table, View
from .where import between, equal, one_of


def create_view(dice: Dice, table: Table) -> Statement:
    """Cassandra accepts it, and `table` then has it, unless the table holds counters."""
    draft = Draft(dice, table, careful=True)
    draft.note("CREATE MATERIALIZED VIEW")
    regular = [column for column in table.others if not column.static]
    promotable = [column for column in regular if column.type.ordered and not column.type.multi_cell]
    promotable = [column for column in promotable if not column.embeddings]
    promoted = dice.some(promotable, 1, 1) if promotable and draft.include(0.7, "view with a new key column") else []
    key = dice.sample(table.primary_key + promoted, len(table.primary_key + promoted))
    width = min(dice.choice((1, 1, 1, 2, 3)), len(key))
    view = View(table.new_name(dice, "m"), key[:width], key[width:], [it.descending for it in key[width:]], None)
    if table.statics or dice.chance(0.6):
        draft.note("view of some columns")
        view.selected = dice.some([column for column in regular if column not in key], 0, 3)

    options = dice.some(OPTIONS, 0, 1)
    if view.clustering and draft.include(0.5, "view with its own order"):
        view.descending = [dice.chance(0.5) for _ in view.clustering]
        orders = (f"{it.name} {'DESC' if it.descending else 'ASC'}" for it in view.as_table(table).clustering)
        options.append(f"CLUSTERING ORDER BY ({', '.join(orders)})")
    filtered = dice.some(table.primary_key, 1, 2) if draft.include(0.35, "view with a filter") else []
    relations = [relation for column in key for relation in restrict(draft, column, column in filtered)]
    if not table.counters:
        table.views.append(view)
    selection = "*" if view.selected is None else names(key + view.selected)
    primary_key = ", ".join([f"({names(view.partition_key)})", *(column.name for column in view.clustering)])
    return draft.finish(
        Effect.SCHEMA,
        f"CREATE MATERIALIZED VIEW {dice.maybe(0.2, 'IF NOT EXISTS ')}{view.name} AS SELECT {selection} FROM {NAME}"
        f" WHERE {' AND '.join(relations)} PRIMARY KEY ({primary_key})"
        + (f" WITH {' AND '.join(options)}" if options else ""),
    )


def restrict(draft: Draft, column: Column, filtered: bool) -> list[str]:
    present = [f"{column.name} IS NOT NULL"]
    # Cassandra stores the filter as text, in which it forgets to double a quote inside a collection or tuple.
    if not filtered or (column.type.parts and any("'" in value.json for value in column.pool)):
        return present
    if draft.dice.chance(0.5):
        return between(draft, column)
    return [draft.dice.choice([equal, one_of])(draft, column)] + present * draft.dice.chance(0.3)


def names(columns: list[Column]) -> str:
    return ", ".join(column.name for column in columns)


def alter_view(dice: Dice, table: Table) -> Statement:
    name = dice.choice(table.views).name if table.views else "missing"
    text = f"ALTER MATERIALIZED VIEW {dice.maybe(0.3, 'IF EXISTS ')}{name} WITH {dice.choice(OPTIONS)}"
    return Statement(Effect.SCHEMA, text, frozenset({"ALTER MATERIALIZED VIEW"}))


def drop_view(dice: Dice, table: Table) -> Statement:
    name = table.views.pop(dice.randrange(len(table.views))).name if table.views else "missing"
    text = f"DROP MATERIALIZED VIEW {dice.maybe(0.3, 'IF EXISTS ')}{name}"
    return Statement(Effect.SCHEMA, text, frozenset({"DROP MATERIALIZED VIEW"}))
