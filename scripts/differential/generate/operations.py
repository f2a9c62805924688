"""What a write does to one column, and what a condition asks of one."""

from dataclasses import replace

from .draft import Draft
from .table import Column
from .types import COLLECTIONS, INT, Type
from .values import NULL, distinct_values, integer

COMPARISONS = ("=", "=", "=", "!=", "!=", "<", "<=", ">", ">=")


def treated_as(draft: Draft, column: Column) -> Type:
    """The column's type, unless the statement is to use an operation that does not suit it."""
    if not draft.slip(0.08):
        return column.type
    if column.type.frozen:
        return replace(column.type, frozen=False)
    return draft.dice.choice([Type("counter"), Type("list", (INT,)), Type("map", (INT, INT)), INT])


def part_of(draft: Draft, name: str, of: Type) -> tuple[str, Type]:
    """One element or field, and its type."""
    dice = draft.dice
    if of.kind == "udt":
        index = dice.randrange(len(of.fields))
        return f"{name}.{'missing' if draft.slip() else of.fields[index]}", of.parts[index]
    if of.kind == "list":
        return f"{name}[{draft.term(integer(-1 if draft.slip() else dice.choice((0, 0, 0, 1, 2))), INT)}]", of.parts[0]
    return f"{name}[{draft.fresh_term(of.parts[0])}]", of.parts[-1]


def assignment(draft: Draft, column: Column) -> str:
    dice, name, of = draft.dice, draft.name(column), treated_as(draft, column)
    if of.kind == "counter":
        draft.note("counter update")
        delta = 2**62 if dice.chance(0.02) else dice.randint(-3, 9)
        return add_or_subtract(
            draft, name, dice.choice("++-"), draft.fresh_term(of) if draft.slip() else draft.number(delta, 8)
        )
    if not of.multi_cell or dice.chance(0.25):
        return f"{name} = {draft.cell_term(column)}"
    if of.kind == "udt" or (of.kind != "set" and dice.chance(0.3)):
        draft.note(f"set part of a {of.kind}")
        target, part = part_of(draft, name, of)
        return f"{target} = {draft.term(NULL, part) if dice.chance(0.15) else draft.fresh_term(part)}"
    if (of.kind == "list" or draft.slip()) and draft.include(0.25, "prepend to a list"):
        return f"{name} = {draft.fresh_term(of)} + {name}"
    if draft.include(0.35, f"remove from a {of.kind}"):
        return add_or_subtract(
            draft, name, "-", draft.fresh_term(Type("set", of.parts[:1]) if of.kind == "map" else of)
        )
    draft.note(f"add to a {of.kind}")
    return add_or_subtract(draft, name, "+", draft.fresh_term(of))


def add_or_subtract(draft: Draft, name: str, sign: str, term: str) -> str:
    if draft.dice.chance(0.2):
        return f"{name} {sign}= {term}"
    return f"{name} = {draft.dice.choice(draft.table.columns).name if draft.slip(0.05) else name} {sign} {term}"


def deletion(draft: Draft, column: Column) -> str:
    of = treated_as(draft, column)
    if of.multi_cell and draft.include(0.6, f"delete part of a {of.kind}"):
        return part_of(draft, column.name, of)[0]
    return draft.name(column)


def condition(draft: Draft, column: Column) -> str:
    dice, of = draft.dice, column.type
    if of.kind in COLLECTIONS and draft.include(0.2, "condition with CONTAINS"):
        if column.descending:
            draft.note("function of a DESC column")
        by_key = of.kind == "map" and dice.chance(0.5)
        return f"{column.name} CONTAINS {'KEY ' * by_key}{draft.fresh_term(of.parts[0 if by_key else -1])}"
    target, values = draft.name(column), column.pool
    # Cassandra compares a map's value as if it were of the keys' type. That is right for equality of plain bytes.
    mistyped = of.kind == "map" and of.parts[0] != of.parts[1]
    has_parts = of.parts[0].kind in ("ascii", "text", "blob") if mistyped else of.kind in ("list", "map", "udt")
    ordered = True
    if (has_parts or of.kind == "set" and draft.slip()) and draft.include(0.4, "condition on a part"):
        ordered = not mistyped
        target, of = part_of(draft, column.name, of)
        values = distinct_values(dice, of, 3)
    if draft.include(0.15, "condition with IN"):
        return f"{target} IN {draft.in_list(dice.some([*values, NULL], 0, 3), lambda value: draft.term(value, of))}"
    sign = dice.choice(COMPARISONS if ordered and (of.ordered or draft.slip()) else ("=", "!="))
    null = (sign in ("=", "!=") or draft.slip()) and dice.chance(0.25)
    return f"{target} {sign} {draft.term(NULL if null else dice.choice(values), of)}"
