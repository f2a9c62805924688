"""What the generator remembers of its table: the columns, the values that each draws from, indexes and views."""

from dataclasses import dataclass, field, replace

from .dice import Dice
from .types import COUNTER, Type, random_type
from .values import Value, distinct_values

NAME = "t"
LEGACY, SAI, SASI = "legacy", "SAI", "SASI"


@dataclass
class Column:
    name: str
    """As written in CQL, with its quotes if it needs them."""
    type: Type
    pool: list[Value]
    """In ascending order."""
    static: bool = False
    descending: bool = False
    phrases: bool = False
    """Holds text on which analyzers differ."""
    embeddings: bool = False
    """Takes a new vector from each write, so that no two rows are equally near to anything."""

    def definition(self) -> str:
        return f"{self.name} {self.type}{' STATIC' if self.static else ''}"


@dataclass
class Index:
    name: str
    kind: str
    column: Column
    target: str
    """The function around the column's name, if any."""
    options: dict[str, str] = field(default_factory=dict)

    @property
    def terms(self) -> str:
        return self.target or "values"

    @property
    def analyzes(self) -> bool:
        return bool(self.options.keys() - {"mode", "similarity_function"})

    @property
    def splits_words(self) -> bool:
        return self.options.get("analyzer_class", "").endswith(("StandardAnalyzer", "DelimiterAnalyzer"))


@dataclass
class View:
    """Its columns are the base table's own, so that it follows when they are altered."""

    name: str
    partition_key: list[Column]
    clustering: list[Column]
    descending: list[bool]
    selected: list[Column] | None
    """Those outside its key, or None for `*`."""

    def as_table(self, base: Table) -> Table:
        key = self.partition_key + self.clustering
        columns = base.others if self.selected is None else self.selected
        return replace(
            base,
            name=self.name,
            partition_key=self.partition_key,
            clustering=[replace(it, descending=way) for it, way in zip(self.clustering, self.descending, strict=True)],
            others=[column for column in columns if column not in key and not column.static],
            indexes=[],
            views=[],
        )


@dataclass
class Table:
    udts: list[Type]
    counters: bool
    compact: bool
    timestamped: bool
    """Every write gives its own timestamp, from a range narrow enough for ties and late arrivals."""
    name: str = NAME
    partition_key: list[Column] = field(default_factory=list)
    clustering: list[Column] = field(default_factory=list)
    others: list[Column] = field(default_factory=list)
    dropped: list[Column] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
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

    def is_indexed(self, column: Column) -> bool:
        return any(index.column is column for index in self.indexes)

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
