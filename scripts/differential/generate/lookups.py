"""Relations that an index can serve."""

import re
from collections.abc import Sequence

from .draft import Draft
from .scalars import STRINGS
from .table import LEGACY, SAI, SASI, Index
from .types import TEXT
from .values import Value, random_value, text
from .where import between, clustering, equal, filter_on, one_of, pinned, token_range

UNORDERED_IN_SAI = (*STRINGS, "boolean", "uuid", "list", "set", "map", "tuple", "udt")
LIKE_SHAPES = {"{}%": 4, "%{}": 2, "%{}%": 3, "{}": 2}


def indexed_relations(draft: Draft, indexes: Sequence[Index] = (), strict: bool = False) -> list[str]:
    """Through some of `indexes`, or of the table's, and perhaps by key. Unless `strict`, they may need filtering."""
    dice, table = draft.dice, draft.table
    indexes = indexes or [index for index in table.indexes if not index.column.embeddings]
    # A column takes one relation or range, but a collection can take several.
    chosen = {
        index.name if index.column.type.multi_cell else index.column.name: index
        for index in dice.some(indexes, 1, dice.choice((1, 1, 2, 3)))
    }.values()
    relations = [relation for index in chosen for relation in lookup(draft, index, strict)]
    if len(chosen) > 1:
        draft.note("several indexes")
        if any(index.kind != SAI for index in chosen):
            draft.note("filtering")

    used = [index.column for index in chosen]
    if draft.include(0.35, "named partitions"):
        relations += pinned(draft, [it for it in table.partition_key if it not in used], 0.5 * draft.slip())
        if table.clustering and not any(column in used for column in table.clustering) and dice.chance(0.4):
            relations += clustering(draft, allow_in=dice.chance(0.3))
    elif not any(column in used for column in table.partition_key) and dice.chance(0.2):
        relations += token_range(draft)
    elif not strict and dice.chance(0.25):
        rest = [column for column in table.columns if column not in used and not column.type.loose_udt]
        for column in dice.some(rest, 1, 1):
            draft.note("filtering")
            relations += filter_on(draft, column)
    return dice.sample(relations, len(relations))


def note_indexes(draft: Draft, clause: str) -> None:
    """Says which indexes a WHERE clause could use, whether or not it was written for them."""
    for index in draft.table.indexes:
        if re.search(rf"(?<!\w){index.column.name}(?!\w)", clause):
            draft.features |= {"query on an indexed column", f"query with a {index.kind} index"}
            if index.analyzes:
                draft.note("query on analyzed text")
            if index.analyzes or f"{index.column.name} LIKE" in clause:
                draft.searched.add(index.column.name)


def lookup(draft: Draft, index: Index, strict: bool) -> list[str]:
    dice, column, of = draft.dice, index.column, index.column.type
    if not strict and draft.include(0.08, "filtering"):
        return filter_on(draft, column)
    if of.multi_cell:
        relations = [contains(draft, index) for _ in range(dice.choice((1, 1, 1, 2)))]
        if len(relations) > 1 and index.kind != SAI:
            draft.note("filtering")
        return relations
    if draft.slip():
        return [dice.choice([one_of(draft, column), like(draft, index, "%{}")])]
    if index.kind == SASI and of.kind in STRINGS:
        if index.splits_words or dice.chance(0.75):
            served = ["{}"] + (["%{}", "%{}%"] if index.options.get("mode") == "CONTAINS" else [])
            served += [] if index.splits_words and "%{}" in served else ["{}%"]
            return [like(draft, index, dice.weighted({shape: LIKE_SHAPES[shape] for shape in served}))]
    has_ranges = index.kind != LEGACY and of.kind not in (UNORDERED_IN_SAI if index.kind == SAI else STRINGS)
    if has_ranges and draft.include(0.55, "range through an index"):
        return between(draft, column)
    return [equal(draft, column)]


def contains(draft: Draft, index: Index) -> str:
    dice, name, of = draft.dice, index.column.name, index.column.type
    parts = draft.column_value(index.column).parts or [random_value(dice, part) for part in of.parts]
    at = dice.randrange(0, len(parts), len(of.parts))
    if index.target == "keys":
        draft.note("CONTAINS KEY")
        return f"{name} CONTAINS KEY {draft.term(parts[at], of.parts[0])}"
    value = draft.term(parts[at + len(of.parts) - 1], of.parts[-1])
    if index.target == "entries":
        draft.note("map entry filter")
        return f"{name}[{draft.term(parts[at], of.parts[0])}] = {value}"
    draft.note("CONTAINS")
    return f"{name} CONTAINS {value}"


def like(draft: Draft, index: Index, shape: str) -> str:
    draft.note("LIKE")
    column = index.column
    if column.descending and index.kind == SASI:
        draft.note("function of a DESC column")
    value = draft.column_value(column)
    if column.type.kind in STRINGS:
        value = text("%" if draft.slip() else shape.format(fragment(draft, index, value, shape)))
    return f"{column.name} LIKE {draft.term(value, column.type if column.type.kind in STRINGS else TEXT)}"


def fragment(draft: Draft, index: Index, value: Value, shape: str) -> str:
    """A part of the text, or of one of its words, that the shape would find there."""
    dice, whole = draft.dice, (value.data or b"a").decode()
    # Of several words, Cassandra asks that the partition have all and the row any, so a row's neighbours decide.
    if dice.chance(0.5) or (index.splits_words and draft.table.clustering):
        whole = dice.choice(re.split("[ ,]", whole))
    start = dice.randrange(len(whole)) if shape.startswith("%") else 0
    end = dice.randint(start + 1, len(whole)) if shape.endswith("%") else len(whole)
    return whole[start:end].swapcase() if dice.chance(0.15) else whole[start:end]
