"""What a SELECT returns: columns, their parts, functions of them, and aggregates."""

import re
from collections.abc import Callable

from .draft import Draft
from .scalars import NUMBERS, SCALARS
from .table import Column
from .types import COLLECTIONS, Type
from .values import random_value
from .where import names

KNOWN_BY_NAME = re.compile(r"(to_?date|round|log|log10)\(|cast\(.* as (date|varint)\)|\S+ [+-] \d+(y|mo)", re.I)
"""Results that differ on purpose, and are recognised by their column's name."""
ALIASES = ["x", "Y", '"An alias"']
TIME_FUNCTIONS = {
    "timeuuid": "to_date toDate to_timestamp toTimestamp to_unix_timestamp toUnixTimestamp".split(),
    "timestamp": "to_date to_unix_timestamp min_timeuuid minTimeuuid max_timeuuid maxTimeuuid".split(),
    "date": "to_timestamp toTimestamp to_unix_timestamp".split(),
}
CASTS = dict.fromkeys((*NUMBERS, "counter"), NUMBERS) | {
    "timeuuid": ("date", "timestamp"),
    "timestamp": ("date",),
    "date": ("timestamp",),
    "ascii": (),
    "boolean": (),
    "inet": (),
    "time": (),
    "uuid": (),
}


def selector(draft: Draft, column: Column, plain_name: bool) -> str:
    """`plain_name` says that the result will be named after the selector, as those that read a clock must be."""
    dice, of = draft.dice, column.type
    if draft.slip(0.15):  # Treat it as a column of another type.
        of = dice.choice(draft.table.columns).type if dice.chance(0.5) else Type(dice.choice(list(SCALARS)))
    if dice.chance(0.45):
        return draft.name(column)
    if plain_name and (column in draft.table.others or draft.slip()) and dice.chance(0.25):
        function = dice.choice(["writetime", "writetime", "ttl", "ttl", "maxwritetime"])
        draft.note(function)
        return f"{function}({column.name})"
    forms: dict[Callable[[Draft, str, Type], str], float] = {
        to_json: 1,
        compound: 0.5,
        cast: 2 * (of.kind in CASTS),
        blob: of.kind in SCALARS and of.kind != "blob",
        arithmetic: 3 * (of.kind in NUMBERS or of.kind == "counter"),
        mathematics: of.kind in NUMBERS,
        time_function: 4 * (of.kind in TIME_FUNCTIONS),
        element: 4 * (of.kind in ("set", "map")),
        collection_function: 3 * (of.kind in COLLECTIONS),
        udt_field: 6 * (of.kind == "udt"),
        similarity: 4 * (of.kind == "vector" and of.parts[0].kind == "float"),
        token: 2 * (column in draft.table.partition_key),
    }
    form = dice.weighted(forms)
    text = form(draft, column.name, of)
    if column.descending and form in (cast, collection_function, similarity):
        draft.note("function of a DESC column")
    if KNOWN_BY_NAME.match(text):
        return text if plain_name else column.name
    # Cassandra names to_json by the spelling that it first saw for the type, in any session, and it keeps in the name
    # a cast that changes nothing only if the column is DESC.
    if form is to_json or (form is cast and column.descending):
        return f"{text} AS x"
    return f"{text} AS {dice.choice(ALIASES)}" if draft.include(0.05, "alias") else text


def to_json(draft: Draft, name: str, _of: Type) -> str:
    draft.note("to_json")
    return f"{draft.dice.choice(['to_json', 'toJson'])}({name})"


def compound(draft: Draft, name: str, of: Type) -> str:
    draft.note("literal in a selector")
    other = draft.dice.choice(draft.table.partition_key).name
    return draft.dice.choice([f"({name}, {other})", f"[{other}, {other}]", f"({of}) {draft.fresh_term(of)}"])


def cast(draft: Draft, name: str, of: Type) -> str:
    draft.note("CAST")
    target = draft.dice.choice(list(SCALARS) if draft.slip() else [*CASTS[of.kind], "text", "ascii"])
    return f"CAST({name} AS {target})"


def blob(draft: Draft, name: str, of: Type) -> str:
    draft.note("blob functions")
    as_blob = f"{of.kind}{draft.dice.choice(['_as_blob', 'AsBlob'])}({name})"
    return f"blob_as_{of.kind}({as_blob})" if draft.dice.chance(0.3) else as_blob


def arithmetic(draft: Draft, name: str, _of: Type) -> str:
    draft.note("arithmetic")
    dice = draft.dice
    operands = [column.name for column in draft.table.columns if column.type.kind in NUMBERS] + ["2", "3", "-4", "1.5"]
    text = f"{name} {dice.choice('+-*/%')} {dice.choice(operands)}"
    return f"{dice.choice([text, f'({text})'])} {dice.choice('+-*')} {name}" if dice.chance(0.2) else text


def mathematics(draft: Draft, name: str, _of: Type) -> str:
    draft.note("mathematical functions")
    function = draft.dice.choice(["abs", "abs", "round", "round", "exp", "log", "log10"])
    # Cassandra would spend minutes on the exponential of a large decimal.
    return f"exp({name} % 10)" if function == "exp" else f"{function}({name})"


def time_function(draft: Draft, name: str, of: Type) -> str:
    dice = draft.dice
    if of.kind != "timeuuid" and draft.include(0.3, "date arithmetic"):
        return f"{name} {dice.choice('+-')} {dice.choice(['1d', '1mo', '1y2w', '36h'])}"
    if draft.include(0.2, "floor"):
        return f"floor({name}, {dice.choice(['1d', '2mo', '1h'])})"
    draft.note("time functions")
    return f"{dice.choice(TIME_FUNCTIONS[of.kind])}({name})"


def element(draft: Draft, name: str, of: Type) -> str:
    first, last = draft.fresh_term(of.parts[0]), draft.fresh_term(of.parts[0])
    if draft.include(0.5, "collection slice"):
        return f"{name}[{draft.dice.choice([f'{first} .. {last}', f'{first} ..', f'.. {last}'])}]"
    draft.note("collection element")
    return f"{name}[{first}]"


def collection_function(draft: Draft, name: str, of: Type) -> str:
    draft.note("collection functions")
    functions = ["map_keys", "map_values"] if of.kind == "map" else ["collection_min", "collection_max"]
    if of.kind != "map" and of.parts[0].kind in NUMBERS or draft.slip():
        functions += ["collection_sum", "collection_avg"]
    return f"{draft.dice.choice([*functions, 'collection_count'])}({name})"


def udt_field(draft: Draft, name: str, of: Type) -> str:
    draft.note("field of a user type")
    index = draft.dice.randrange(len(of.fields))
    text = f"{name}.{'missing' if draft.slip() else of.fields[index]}"
    return udt_field(draft, text, of.parts[index]) if of.parts[index].kind == "udt" and draft.dice.chance(0.5) else text


def similarity(draft: Draft, name: str, of: Type) -> str:
    draft.note("similarity functions")
    function = draft.dice.choice(["cosine", "euclidean", "dot_product"])
    return f"similarity_{function}({name}, {random_value(draft.dice, of).literal})"


def token(draft: Draft, _name: str, _of: Type) -> str:
    draft.note("token")
    return f"token{names(draft.table.partition_key)}"


def aggregate(draft: Draft, column: Column) -> str:
    functions = ["count", "min", "max"]
    if column.type.kind in (*NUMBERS, "counter") or draft.slip():
        functions += ["sum", "avg"] * 2
    if draft.include(0.25, "count(*)"):
        return draft.dice.choice(["count(*)", "COUNT(1)"])
    draft.note(function := draft.dice.choice(functions))
    return f"{function}({f'max({column.name})' if draft.slip(0.03) else draft.name(column)})"
