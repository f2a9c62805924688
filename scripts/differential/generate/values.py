"""Random values of any type, each in the three forms that a client can send: literal, bytes and JSON."""

import json
import math
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cqlclient import pack_value

from .dice import Dice
from .scalars import SCALARS, signed, string
from .types import Type

Rank = tuple["int | Rank", ...]


@dataclass(frozen=True)
class Value:
    literal: str
    data: bytes | None
    json: str
    rank: Rank
    """Orders values of one type as Cassandra does, which keeps bound sets sorted and most ranges non-empty."""
    parts: tuple[Value, ...] = ()
    """A collection's elements, or its keys and values in turn."""


NULL = Value("null", None, "null", ())


def integer(number: int, width: int = 4) -> Value:
    return Value(str(number), signed(number, width), str(number), (number,))


def text(content: str) -> Value:
    scalar = string(content)
    return Value(scalar.literals[0], scalar.data, scalar.json, tuple(scalar.data))


def embedding(dice: Dice, dimensions: int) -> Value:
    """About a unit long, as a dot product needs, but not so exactly that the three similarities give one order."""
    direction = [dice.gauss() for _ in range(dimensions)]
    scale = dice.uniform(0.8, 1) / math.hypot(*direction)
    steps = tuple(round(number * scale * 10_000) for number in direction)
    numbers = [step / 10_000 for step in steps]
    literal = enclose("[]", (f"{number:.4f}" for number in numbers))
    return Value(literal, struct.pack(f">{dimensions}f", *numbers), literal, steps)


def random_value(dice: Dice, of: Type) -> Value:
    match of.kind:
        case "list":
            return list_of([random_value(dice, of.parts[0]) for _ in range(collection_size(dice))])
        case "set":
            elements = distinct_values(dice, of.parts[0], collection_size(dice))
            literal = enclose("{}", (element.literal for element in dice.sample(elements, len(elements))))
            return replace(list_of(elements), literal=literal)
        case "map":
            keys = distinct_values(dice, of.parts[0], collection_size(dice))
            return map_of([(key, random_value(dice, of.parts[1])) for key in keys])
        case "vector":
            elements = [random_value(dice, part) for part in of.parts]
            data = b"".join(element.data or b"" for element in elements)
            return Value(list_of(elements).literal, data, json_array(elements), ranks(elements))
        case "tuple":
            return tuple_of([NULL if dice.chance(0.1) else random_value(dice, part) for part in of.parts])
        case "udt":
            fields = [NULL if dice.chance(0.15) else random_value(dice, part) for part in of.parts]
            named = list(zip(of.fields, fields, strict=True))
            spelled = [(name, field) for name, field in named if field is not NULL] or named
            literal = enclose("{}", (f"{name}: {field.literal}" for name, field in spelled))
            document = enclose("{}", (f'"{name}": {field.json}' for name, field in spelled))
            return Value(literal, pack_fields(fields), document, ranks(fields))
    choices = SCALARS["bigint" if of.kind == "counter" else of.kind]
    index = dice.randrange(len(choices))
    if index in (0, len(choices) - 1):  # The extremes overflow, so they are rarer.
        index = dice.randrange(len(choices))
    scalar = choices[index]
    return Value(dice.choice(scalar.literals), scalar.data, scalar.json, (index,))


def distinct_values(dice: Dice, of: Type, most: int) -> list[Value]:
    """In ascending order."""
    by_rank = {value.rank: value for value in (random_value(dice, of) for _ in range(most))}
    return [by_rank[rank] for rank in sorted(by_rank)]


def list_of(elements: Sequence[Value]) -> Value:
    literal = enclose("[]", (element.literal for element in elements))
    data = pack_collection(len(elements), elements)
    return Value(literal, data, json_array(elements), ranks(elements), tuple(elements))


def tuple_of(fields: Sequence[Value]) -> Value:
    literal = enclose("()", (field.literal for field in fields))
    return Value(literal, pack_fields(fields), json_array(fields), ranks(fields))


def map_of(entries: Sequence[tuple[Value, Value]]) -> Value:
    flat = [part for entry in entries for part in entry]
    literal = enclose("{}", (f"{key.literal}: {value.literal}" for key, value in entries))
    document = enclose("{}", (f"{json_key(key)}: {value.json}" for key, value in entries))
    return Value(literal, pack_collection(len(entries), flat), document, ranks(flat), tuple(flat))


def json_key(key: Value) -> str:
    return key.json if key.json.startswith('"') else json.dumps(key.json, ensure_ascii=False)


def collection_size(dice: Dice) -> int:
    return dice.choice((0, 1, 1, 2, 2, 2, 3, 3, 4))


def enclose(brackets: str, items: Iterable[str]) -> str:
    return brackets[0] + ", ".join(items) + brackets[1]


def json_array(elements: Sequence[Value]) -> str:
    return enclose("[]", (element.json for element in elements))


def ranks(elements: Sequence[Value]) -> Rank:
    return tuple(element.rank for element in elements)


def pack_fields(fields: Sequence[Value]) -> bytes:
    return b"".join(pack_value(field.data) for field in fields)


def pack_collection(count: int, parts: Sequence[Value]) -> bytes:
    return signed(count, 4) + pack_fields(parts)
