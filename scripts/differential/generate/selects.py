"""SELECT statements."""

from dataclasses import replace

from ..statement import UNPAGED, Effect, Ranking, Statement
from .dice import Dice
from .draft import Draft
from .lookups import indexed_relations, note_indexes
from .selectors import aggregate, selector
from .table import Table
from .values import embedding
from .where import clustering, filter_on, pinned, token_range, where


def select(dice: Dice, table: Table) -> Statement:
    draft = Draft(dice, table)
    draft.note("SELECT")
    if table.views and draft.include(0.4 if table.indexes else 0.75, "query on a view"):
        table = draft.table = dice.choice(table.views).as_table(table)
        if draft.include(0.15, "whole view"):
            return draft.finish(Effect.READ, f"SELECT * FROM {table.name}")
    if any(index.column.embeddings for index in table.indexes) and draft.include(0.3, "ANN"):
        return nearest(draft)
    by_index = any(not index.column.embeddings for index in table.indexes) and dice.chance(0.75)
    as_json = draft.include(0.07, "SELECT JSON")
    distinct = draft.include(0.01 if by_index else 0.06, "DISTINCT")
    grouped = not distinct and draft.include(0.12, "GROUP BY")
    relations = indexed_relations(draft) if by_index else restrictions(draft, distinct)

    clauses = [where(draft, relations), group_by(draft) if grouped else ""]
    note_indexes(draft, clauses[0])
    named = "named partitions" in draft.features
    if (
        table.clustering
        and (named and not (distinct or by_index) or draft.slip(0.05))
        and draft.include(0.35, "ORDER BY")
    ):
        clauses.append(order_by(draft))
    if (not distinct or draft.slip()) and draft.include(0.12, "PER PARTITION LIMIT"):
        clauses.append(f" PER PARTITION LIMIT {limit(draft, 3)}")
    if draft.include(0.25, "LIMIT"):
        clauses.append(f" LIMIT {limit(draft, 8)}")
    if ("filtering" in draft.features and not draft.slip(0.3)) or dice.chance(0.03):
        clauses.append(" ALLOW FILTERING")

    small_sizes = (1, 1, 2, 3, 5) if named else (1, 2, 3, 5, 7, 11, 20)
    page_size = dice.choice(small_sizes) if draft.include(0.5, "small pages") else UNPAGED
    # Page size 0 asks for no paging, which Cassandra needs in order to sort the rows of several partitions.
    if {"ORDER BY", "IN"} <= draft.features and draft.include(0.6, "no paging"):
        page_size = 0
    head = f"SELECT {'JSON ' * as_json}{'DISTINCT ' * distinct}{selection(draft, distinct, grouped, as_json)}"
    return draft.finish(Effect.READ, f"{head} FROM {table.name}{''.join(clauses)}", page_size)


def nearest(draft: Draft) -> Statement:
    """The data is so small that an approximate search should find the exact order."""
    dice, table = draft.dice, draft.table
    index = dice.choice([index for index in table.indexes if index.column.embeddings])
    column, dimensions = index.column, len(index.column.type.parts)
    filters = [other for other in table.indexes if other.kind == index.kind and not other.column.embeddings]
    if filters and draft.include(0.5, "ANN with a filter"):
        relations = indexed_relations(draft, filters, strict=not draft.slip(0.3))
    elif draft.include(0.3, "named partitions"):
        relations = pinned(draft, table.primary_key[: len(table.partition_key) + dice.chance(0.3)])
    else:
        relations = token_range(draft) if dice.chance(0.15) else []
    clauses = [where(draft, relations), group_by(draft) if draft.slip(0.05) else ""]
    note_indexes(draft, clauses[0])
    ordered = dice.choice(table.columns) if draft.slip(0.05) else column
    target, count = embedding(dice, dimensions + draft.slip(0.05)), dice.randint(1, 12)
    clauses.append(f" ORDER BY {ordered.name} ANN OF {draft.term(target, column.type)}{' DESC' * draft.slip(0.05)}")
    if draft.slip(0.05):
        clauses.append(f" PER PARTITION LIMIT {limit(draft, 3)}")
    if not draft.slip(0.05):
        clauses.append(f" LIMIT {draft.number(dice.choice((0, 1001)) if draft.slip(0.05) else count)}")
    if "filtering" in draft.features or dice.chance(0.03):
        clauses.append(" ALLOW FILTERING")
    page_size = dice.choice((1, 2, 5)) if draft.include(0.2, "small pages") else UNPAGED
    selected = selection(draft, distinct=False, grouped=False, as_json=False)
    search = draft.finish(Effect.READ, f"SELECT {selected} FROM {table.name}{''.join(clauses)}", page_size)
    listed = ", ".join(it.name for it in table.columns) if selected == "*" else selected
    score = f"similarity_{index.options.get('similarity_function', 'cosine')}({column.name}, {target.literal})"
    scored = draft.finish(Effect.READ, f"SELECT {listed}, {score} FROM {table.name}{clauses[0]} ALLOW FILTERING")
    return replace(search, ranking=Ranking(scored, count))


def restrictions(draft: Draft, distinct: bool) -> list[str]:
    dice, table = draft.dice, draft.table
    named = draft.include(0.62, "named partitions")
    if named:
        relations = pinned(draft, table.partition_key, 0.25)
    else:
        relations = token_range(draft) if dice.chance(0.3) else []

    if distinct and not draft.slip():
        filterable = table.statics
    else:
        filterable = table.others * 2 + table.clustering + ([] if relations else table.partition_key)
        if table.clustering and dice.chance(0.6 if named else 0.2):
            relations += clustering(draft)
            filterable = table.others
            if not named:
                draft.note("filtering")
    filterable = [column for column in filterable if not column.type.loose_udt or draft.slip()]
    if filterable and draft.include(0.15 if named else 0.45, "filtering"):
        for column in {column.name: column for column in dice.some(filterable, 1, dice.choice((1, 1, 2)))}.values():
            relations += filter_on(draft, column)
    return relations


def selection(draft: Draft, distinct: bool, grouped: bool, as_json: bool) -> str:
    dice, table = draft.dice, draft.table
    if distinct:
        columns = table.partition_key + dice.some(table.statics, 0, 2)
        return ", ".join(column.name for column in (dice.some(table.columns, 1, 2) if draft.slip(0.3) else columns))
    if dice.chance(0.8 if grouped else 0.1):
        plain = [column.name for column in dice.some(table.columns, 0, 2)]
        return ", ".join(plain + [aggregate(draft, column) for column in dice.some(table.columns, 1, 2)])
    # Cassandra sorts the rows of `JSON *` from several partitions by their text, whatever ORDER BY says.
    if dice.chance(0.35) and not (as_json and {"ORDER BY", "IN"} <= draft.features):
        return "*"
    return ", ".join(selector(draft, column, plain_name=not as_json) for column in dice.some(table.columns, 1, 3))


def group_by(draft: Draft) -> str:
    dice, table = draft.dice, draft.table
    columns = table.partition_key + table.clustering[: dice.randint(0, len(table.clustering))]
    if draft.slip(0.3):
        columns = dice.some(table.columns, 1, 2)
    groups = [column.name for column in columns]
    last = columns[-1]
    if last in table.clustering and last.type.kind in ("timestamp", "date", "timeuuid") and draft.include(0.5, "floor"):
        # Each start is before all the values. Whether Cassandra notices one that is not depends on the page size.
        span, start = dice.choice(["1d", "1y"]), "'1900-01-01'"
        groups[-1] = (
            f"floor({last.name}, {'1d, -12960000000000' if last.type.kind == 'timeuuid' else f'{span}, {start}'})"
        )
    return f" GROUP BY {', '.join(groups)}"


def order_by(draft: Draft) -> str:
    dice, table = draft.dice, draft.table
    columns, reverse = table.clustering[: dice.randint(1, len(table.clustering))], dice.chance(0.75)
    if draft.slip(0.2):
        columns = dice.some(table.columns, 1, 2)
    orders = (
        column.name + (" DESC" if column.descending ^ reverse ^ draft.slip() else dice.maybe(0.5, " ASC"))
        for column in columns
    )
    return f" ORDER BY {', '.join(orders)}"


def limit(draft: Draft, most: int) -> str:
    return draft.number(draft.dice.randint(-1, 0) if draft.slip() else draft.dice.randint(1, most))
