"""Relations for WHERE clauses."""

from collections.abc import Sequence

from .draft import Draft
from .table import Column
from .types import BIGINT, COLLECTIONS
from .values import integer, tuple_of

LOWER, UPPER = (">", ">="), ("<", "<=")


def where(draft: Draft, relations: list[str]) -> str:
    dice = draft.dice
    if relations and draft.slip(0.15):
        relations = relations.copy()
        column = dice.choice(draft.table.columns)
        match dice.randrange(4):
            case 0:
                relations.pop(dice.randrange(len(relations)))
            case 1:
                relations.append(dice.choice(relations))
            case 2:
                relations += filter_on(draft, column)
            case _:
                if column.descending:
                    draft.note("function of a DESC column")
                relations.append(
                    f"{column.name} {dice.choice(['!=', 'CONTAINS', 'CONTAINS KEY'])} {draft.column_term(column)}"
                )
    if dice.chance(0.1):
        relations = dice.sample(relations, len(relations))
    return f" WHERE {' AND '.join(relations)}" if relations else ""


def equal(draft: Draft, column: Column) -> str:
    return f"{draft.name(column)} = {draft.column_term(column)}"


def one_of(draft: Draft, column: Column) -> str:
    draft.note("IN")
    values = [draft.column_value(column) for _ in range(draft.dice.choice((0, 1, 2, 2, 2, 3, 3, 3, 4, 4)))]
    if len({value.rank for value in values}) < len(values):
        draft.note("IN with a repeated value")
    # In a filter's list, Cassandra passes over all that follows a null, and takes unset for empty.
    may_lack = column not in draft.table.others and "filtering" not in draft.features
    return f"{draft.name(column)} IN {draft.in_list(values, lambda value: draft.term_for(column, value, may_lack))}"


def pinned(draft: Draft, columns: Sequence[Column], in_share: float = 0) -> list[str]:
    """Each column by `=`, or sometimes by `IN`."""
    return [(one_of if draft.dice.chance(in_share) else equal)(draft, column) for column in columns]


def bounds(draft: Draft, lower: tuple[str, str], upper: tuple[str, str]) -> list[str]:
    """One or both ends of a range, each given as its two operands."""
    ends = [f"{left} {draft.dice.choice(signs)} {right}" for (left, right), signs in ((lower, LOWER), (upper, UPPER))]
    return ends if draft.dice.chance(0.4) else [draft.dice.choice(ends)]


def between(draft: Draft, column: Column) -> list[str]:
    values = sorted((draft.column_value(column) for _ in range(3)), key=lambda value: value.rank)
    low, high = (values[-1], values[0]) if draft.dice.chance(0.05) else (values[0], values[-1])
    return bounds(draft, (column.name, draft.term_for(column, low)), (column.name, draft.term_for(column, high)))


def names(columns: Sequence[Column]) -> str:
    return f"({', '.join(column.name for column in columns)})"


def tuple_operands(draft: Draft, columns: Sequence[Column]) -> tuple[str, str]:
    if draft.slip(0.1):
        return names(columns), f"({', '.join(map(draft.column_term, [*columns, columns[0]]))})"
    if draft.slip(0.1):
        columns = draft.dice.some(draft.table.columns, 1, 3)
    return names(columns), f"({', '.join(map(draft.column_term, columns))})"


def clustering(draft: Draft, allow_in: bool = True) -> list[str]:
    """A prefix of the clustering columns, and perhaps a range after it."""
    dice, columns = draft.dice, draft.table.clustering
    prefix = min(dice.randint(0, len(columns)), dice.randint(0, len(columns)))
    if prefix and draft.include(0.1, "tuple ="):
        relations = [" = ".join(tuple_operands(draft, columns[:prefix]))]
    else:
        relations = pinned(draft, columns[:prefix], 0.25 if allow_in else 0)
    if not (rest := columns[prefix:]):
        return relations

    def some_of_rest() -> Sequence[Column]:
        return rest[: dice.randint(1, len(rest))]

    if draft.include(0.4, "clustering range"):
        relations += between(draft, rest[0])
    elif draft.include(0.6, "tuple range"):
        if len({column.descending for column in rest}) > 1:
            draft.note("tuple range on mixed orders")
        ends = bounds(draft, tuple_operands(draft, some_of_rest()), tuple_operands(draft, some_of_rest()))
        # With both ends, Cassandra returns the rows between two values of a DESC column's IN that repeats a value.
        after_in = any(" IN " in relation for relation in relations) and any(it.descending for it in columns)
        relations += ends[:1] if after_in else ends
    elif allow_in and draft.include(0.5, "tuple IN"):
        chosen = some_of_rest()
        tuples = [tuple_of([draft.column_value(column) for column in chosen]) for _ in range(dice.randint(1, 4))]
        relations.append(f"{names(chosen)} IN ({', '.join(value.literal for value in tuples)})")
    return relations


def token_range(draft: Draft) -> list[str]:
    draft.note("token range")
    dice, key = draft.dice, draft.table.partition_key
    token = f"token{names(dice.some(draft.table.columns, 1, 2) if draft.slip() else key)}"

    def bound(least: int, most: int) -> tuple[str, str]:
        if dice.chance(0.4):
            if any(column.descending for column in key):  # A view's can be.
                draft.note("function of a DESC column")
            return token, f"token({', '.join(map(draft.column_term, key))})"
        number = dice.choice([-(2**63), 2**63 - 1]) if dice.chance(0.15) else dice.randint(least, most)
        return token, draft.term(integer(number, 8), BIGINT)

    if dice.chance(0.1):
        return [" = ".join(bound(0, 1))]
    return bounds(draft, bound(-(2**63), 2**61), bound(-(2**61), 2**63 - 1))


def filter_on(draft: Draft, column: Column) -> list[str]:
    """Relations that may need ALLOW FILTERING."""
    dice, of = draft.dice, column.type
    # Cassandra's filter also finds the deleted elements of a static collection.
    finds_deleted = of.multi_cell and column.static
    if of.kind in COLLECTIONS and (of.multi_cell or dice.chance(0.5)) and not finds_deleted and not draft.slip():
        if column.descending:
            draft.note("function of a DESC column")
        if of.kind == "map" and of.multi_cell and draft.include(0.3, "map entry filter"):
            return [f"{column.name}[{draft.fresh_term(of.parts[0])}] = {draft.fresh_term(of.parts[1])}"]
        if of.kind == "map" and draft.include(0.5, "CONTAINS KEY"):
            return [f"{column.name} CONTAINS KEY {draft.fresh_term(of.parts[0])}"]
        draft.note("CONTAINS")
        return [f"{column.name} CONTAINS {draft.fresh_term(of.parts[-1])}"]
    if (of.ordered or draft.slip()) and dice.chance(0.5):
        return between(draft, column)
    return pinned(draft, [column], 0.25)
