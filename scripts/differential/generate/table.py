"""What the generator remembers of its table: the columns, and the values that each draws from."""

from dataclasses import dataclass, field

from .dice import Dice
from .types import COUNTER, Type, random_type
from .values import Value, distinct_values

NAME = "t"


@dataclass
class Column:
    name: str
    """As written in CQL, with its quotes if it needs them."""
    type: Type
    pool: list[Value]
    """In ascending order."""
    static: bool = False
    descending: bool = False

    def definition(self) -> str:
        return f"{self.name} {self.type}{' STATIC' if self.static else ''}"


@dataclass
class Table:
    udts: list[Type]
    counters: bool
    compact: bool
    timestamped: bool
    """Every write gives its own timestamp, from a range narrow enough for ties and late arrivals."""
    partition_key: list[Column] = field(default_factory=list)
    clustering: list[Column] = field(default_factory=list)
    others: list[Column] = field(default_factory=list)
    dropped: list[Column] = field(default_factory=list)
    names_used: int = 0
    writes: int = 0
    deleting_counters: bool = False
    """Deletes come last: Helenus differs on purpose when an increment follows one."""

    @property
    def primary_key(self) -> list[Column]:
        return self.partition_key + self.clustering

    @property
    def columns(self) -> list[Column]:
        return self.primary_key + self.others

    @property
    def statics(self) -> list[Column]:
        return [column for column in self.others if column.static]

    def new_name(self, dice: Dice, prefix: str) -> str:
        self.names_used += 1
        return f'"{prefix.upper()}{self.names_used}"' if dice.chance(0.05) else f"{prefix}{self.names_used}"

    def new_key_column(self, dice: Dice, prefix: str, pool_size: int) -> Column:
        of = random_type(dice, self.udts, 0.85, frozen=True, ordered=True)
        return Column(self.new_name(dice, prefix), of, distinct_values(dice, of, pool_size))

    def new_other_column(self, dice: Dice) -> Column:
        of = COUNTER if self.counters else random_type(dice, self.udts, 0.5, frozen=self.compact)
        static = bool(self.clustering) and not self.compact and dice.chance(0.2)
        return Column(self.new_name(dice, "s" if static else "v"), of, distinct_values(dice, of, 4), static)
