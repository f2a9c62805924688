"""CQL types, and random ones that Cassandra accepts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .dice import Dice
from .scalars import SCALARS

COLLECTIONS = ("list", "set", "map")
SCALAR_WEIGHTS = dict.fromkeys(SCALARS, 1) | {"int": 6, "text": 4, "timestamp": 2}


@dataclass(frozen=True)
class Type:
    kind: str
    """A scalar's name, `list`, `set`, `map`, `tuple`, `vector` or `udt`."""
    parts: tuple[Type, ...] = ()
    """For a vector, the element type once for each dimension."""
    frozen: bool = False
    name: str = ""
    fields: tuple[str, ...] = ()

    def __str__(self) -> str:
        match self.kind:
            case "udt":
                text = self.name
            case "vector":
                text = f"vector<{self.parts[0]}, {len(self.parts)}>"
            case _:
                text = f"{self.kind}<{', '.join(map(str, self.parts))}>" if self.parts else self.kind
        return f"frozen<{text}>" if self.frozen else text

    @property
    def multi_cell(self) -> bool:
        return self.kind in (*COLLECTIONS, "udt") and not self.frozen

    @property
    def loose_udt(self) -> bool:
        """A user type that is not frozen, which can be neither filtered on nor dropped."""
        return self.kind == "udt" and not self.frozen

    @property
    def ordered(self) -> bool:
        """Whether it can be a key, or an element of a set."""
        return self.kind != "duration" and all(part.ordered for part in self.parts)


INT, BIGINT, TEXT, COUNTER = Type("int"), Type("bigint"), Type("text"), Type("counter")


def random_type(dice: Dice, udts: Sequence[Type], scalar_share: float, frozen: bool, ordered: bool = False) -> Type:
    def part(ordered: bool = ordered) -> Type:
        return random_type(dice, udts, 0.85, frozen=True, ordered=ordered)

    while True:
        composites = {"list": 3, "set": 3, "map": 4, "tuple": 2, "vector": 1, "udt": 5 if udts else 0}
        kind = dice.weighted(SCALAR_WEIGHTS if dice.chance(scalar_share) else composites)
        freeze = frozen or dice.chance(0.25)
        match kind:
            case "list" | "set":
                chosen = Type(kind, (part(ordered or kind == "set"),), freeze)
            case "map":
                chosen = Type(kind, (part(ordered=True), part()), freeze)
            case "tuple":
                chosen = Type(kind, tuple(part() for _ in range(dice.randint(1, 3))), dice.chance(0.5))
            case "vector":
                chosen = Type(kind, (Type(dice.weighted({"float": 4, "int": 1, "bigint": 1})),) * dice.randint(1, 3))
            case "udt":
                chosen = replace(dice.choice(udts), frozen=freeze)
            case _:
                chosen = Type(kind)
        if chosen.ordered or not ordered:
            return chosen


def random_udt(dice: Dice, name: str, udts: Sequence[Type]) -> Type:
    parts = tuple(random_type(dice, udts, 0.7, frozen=True) for _ in range(dice.randint(1, 3)))
    return Type("udt", parts, name=name, fields=tuple(f"f{number}" for number in range(len(parts))))
