"""Statements that create and drop indexes, and the columns that give text and vector indexes something to find."""

from unicodedata import normalize

from ..statement import Effect, Statement
from .dice import Dice
from .draft import Draft
from .scalars import SCALARS, STRINGS
from .table import LEGACY, NAME, SAI, SASI, Column, Index, Table
from .types import COLLECTIONS, TEXT, Type
from .values import embedding, text

SASI_PACKAGE = "org.apache.cassandra.index.sasi"
SYNTAXES = {
    LEGACY: [("", ""), ("", ""), ("", " USING 'legacy_local_table'")],
    SAI: [("", " USING 'sai'"), ("", " USING 'SAI'"), ("CUSTOM ", " USING 'StorageAttachedIndex'")],
    SASI: [("CUSTOM ", f" USING '{SASI_PACKAGE}.SASIIndex'")],
}
TARGETS = ("", "keys", "values", "entries", "full")
SIMILARITIES = ("cosine", "euclidean", "dot_product", "COSINE")
PHRASES = [
    *"apple,Apple,APPLE,apples,pineapple,apple pie,The Apple tree,café,Café au lait,cafe,Straße,100%".split(","),
    *("running dogs", "a dog runs", "the", "red,green", "green,blue,red", normalize("NFD", "café")),
]
SASI_ANALYZERS = {
    "NonTokenizingAnalyzer": [{}, {"case_sensitive": "false"}, {"normalize_lowercase": "true"}],
    "StandardAnalyzer": [
        {},
        {"tokenization_normalize_lowercase": "true"},
        {"tokenization_normalize_uppercase": "true"},
        {"tokenization_normalize_lowercase": "true", "tokenization_enable_stemming": "true"},
        {"tokenization_normalize_lowercase": "true", "tokenization_skip_stop_words": "true"},
    ],
    "DelimiterAnalyzer": [{}, {"delimiter": " "}],
}
WRONG_OPTIONS = {
    LEGACY: [{"case_sensitive": "false"}],
    SAI: [{"missing": "1"}, {"target": "x"}, {"similarity_function": "manhattan"}, {"maximum_node_connections": "0"}],
    SASI: [{"mode": "missing"}, {"analyzer_class": "Missing"}, {"class_name": "x"}],
}


def add_searchable_columns(dice: Dice, table: Table) -> None:
    if table.counters or table.compact:
        return
    if dice.chance(0.7):
        pool = [text(phrase) for phrase in sorted(dice.sample(PHRASES, 8), key=str.encode)]
        static = bool(table.clustering) and dice.chance(0.15)
        table.others.append(Column(table.new_name(dice, "w"), TEXT, pool, static, phrases=True))
    if dice.chance(0.35):
        of = Type("vector", (Type("float"),) * dice.randint(2, 4))
        pool = [embedding(dice, len(of.parts))]
        table.others.append(Column(table.new_name(dice, "e"), of, pool, embeddings=True))


def create_index(dice: Dice, table: Table) -> Statement:
    """Mostly one that Cassandra accepts, which `table` then has."""
    draft = Draft(dice, table, careful=True)
    everything = [
        Index("", kind, column, target) for column in table.columns for kind in SYNTAXES for target in TARGETS
    ]
    wanted = [index for index in everything if is_legal(table, index) and is_wanted(table, index)]
    if not wanted:
        return refused_index(dice, table)
    index = dice.choices(wanted, [appeal(table, index) for index in wanted])[0]
    index.name, index.options = table.new_name(dice, "i"), options(dice, table, index)
    given_name, default_name = index.name, f"{NAME}_{index.column.name}_idx"
    has_default = default_name.isidentifier() and all(other.name != default_name for other in table.indexes)
    if has_default and draft.include(0.2, "unnamed index"):
        given_name, index.name = "", default_name
    table.indexes.append(index)
    draft.features |= {"CREATE INDEX", f"{index.kind} index", f"index on {subject(table, index)}"}
    return draft.finish(Effect.SCHEMA, definition(dice, index, f"{dice.maybe(0.2, 'IF NOT EXISTS ')}{given_name}"))


def refused_index(dice: Dice, table: Table) -> Statement:
    """An index on something that can have none, or with an option that means nothing."""
    while True:
        target = dice.choice(TARGETS) if dice.chance(0.4) else ""
        index = Index("refused", dice.choice(list(SYNTAXES)), dice.choice(table.columns), target)
        if not is_legal(table, index):
            break
        if is_wanted(table, index) and dice.chance(0.3):
            index.options = dice.choice(WRONG_OPTIONS[index.kind])
            break
    return Statement(Effect.SCHEMA, definition(dice, index, index.name), frozenset({"an invalid index"}))


def drop_index(dice: Dice, table: Table) -> Statement:
    name = table.indexes.pop(dice.randrange(len(table.indexes))).name if table.indexes else "missing"
    return Statement(Effect.SCHEMA, f"DROP INDEX {dice.maybe(0.3, 'IF EXISTS ')}{name}", frozenset({"DROP INDEX"}))


def definition(dice: Dice, index: Index, name: str) -> str:
    custom, using = dice.choice(SYNTAXES[index.kind])
    target = f"{index.target}({index.column.name})" if index.target else index.column.name
    with_options = f" WITH OPTIONS = {index.options}" if index.options else ""
    return f"CREATE {custom}INDEX {name} ON {NAME} ({target}){using}{with_options}"


def is_legal(table: Table, index: Index) -> bool:
    column, of = index.column, index.column.type
    if table.counters or not of.ordered or of.loose_udt or table.partition_key == [column]:
        return False
    if table.compact and (table.clustering or column in table.primary_key):
        return False
    if of.kind not in COLLECTIONS:
        targets: tuple[str, ...] = ("",)
    else:
        targets = ("full",) if of.frozen else TARGETS[:4] if of.kind == "map" else ("", "values")
    if index.target not in targets:
        return False
    if index.kind == LEGACY:
        return True
    if index.kind == SASI:
        return not of.multi_cell and column not in table.partition_key
    if of.kind == "vector":
        return of.parts[0].kind == "float" and len(of.parts) > 1
    terms = {"keys": of.parts[:1], "entries": of.parts}.get(index.target, of.parts[-1:]) if of.multi_cell else (of,)
    return all(term.kind != "blob" for term in terms)


def is_wanted(table: Table, index: Index) -> bool:
    """Whether queries through the index have one right answer."""
    column = index.column
    if index.kind == SAI and column.type.kind == "vector" and not column.embeddings:
        return False  # The rows would tie.
    if index.kind == SASI and column.type.kind not in SCALARS:
        return False
    # Which of a column's indexes serves a query is not defined, so only legacy and plain SAI indexes share one.
    rivals = [other for other in table.indexes if other.column is column and other.terms == index.terms]
    if column.embeddings:
        return index.kind == SAI and not rivals
    return all({index.kind, other.kind} == {LEGACY, SAI} and not other.options for other in rivals)


def appeal(table: Table, index: Index) -> float:
    column = index.column
    if column.embeddings:
        return 20
    if any(other.column is column and other.terms == index.terms for other in table.indexes):
        return 0.2
    return {LEGACY: 1, SAI: 1.5, SASI: 0.7}[index.kind] * (5 if column.phrases and index.kind != LEGACY else 1)


def options(dice: Dice, table: Table, index: Index) -> dict[str, str]:
    column, of = index.column, index.column.type
    if column.embeddings:
        return {"similarity_function": dice.choice(SIMILARITIES)} if dice.chance(0.8) else {}
    if index.kind == LEGACY or table.is_indexed(column):
        return {}
    if index.kind == SAI:
        term = of.parts[0 if index.target == "keys" else -1] if of.multi_cell and index.target != "entries" else of
        if term.kind not in STRINGS or column in table.primary_key or dice.chance(0.3):
            return {}
        switches = [("case_sensitive", "false"), ("normalize", "true"), ("ascii", "true"), ("case_sensitive", "true")]
        return dict(dice.some(switches, 1, 3))
    if of.kind not in STRINGS:
        return {"mode": "PREFIX"} if dice.chance(0.3) else {}
    chosen = {"mode": dice.choice(["PREFIX", "CONTAINS", "CONTAINS"])} if dice.chance(0.7) else {}
    if column.phrases and dice.chance(0.6):
        analyzer = dice.choice(list(SASI_ANALYZERS))
        chosen |= {"analyzer_class": f"{SASI_PACKAGE}.analyzer.{analyzer}", "analyzed": "true"}
        chosen |= dice.choice(SASI_ANALYZERS[analyzer])
    return chosen


def subject(table: Table, index: Index) -> str:
    column = index.column
    if column in table.primary_key:
        return "a partition key column" if column in table.partition_key else "a clustering column"
    if column.type.kind in COLLECTIONS:
        return f"a collection, {index.terms}"
    return "a static column" if column.static else "a vector" if column.embeddings else "a regular column"
