"""One table's life: its schema, then a mix of writes, queries and changes."""

from collections.abc import Iterator

from ..statement import Effect, Statement
from .dice import Dice
from .mistakes import mistake
from .schema import alter, create, describe
from .selects import select
from .table import NAME, Table
from .writes import write

FIRST_WRITES = 30
TRUNCATE = Statement(Effect.WRITE, f"TRUNCATE {NAME}", frozenset({"TRUNCATE"}))


def episode(seed: int, length: int) -> Iterator[Statement]:
    """The statements for a new, empty keyspace. They depend on nothing but the arguments."""
    dice = Dice(seed)
    table, definitions = create(dice)
    yield from definitions
    # Schema changes are rare because each takes Cassandra as long as hundreds of queries.
    weights = {select: 540, write: 420, mistake: 20, admin: 12, describe: 3, alter: 3, truncate: 0.2}
    for step in range(length):
        table.deleting_counters = step > length * 0.9
        yield (write if step < FIRST_WRITES else dice.weighted(weights))(dice, table)


def admin(dice: Dice, _table: Table) -> Statement:
    text = dice.weighted({"ADMIN FLUSH": 4, "ADMIN COMPACT": 1})
    return Statement(Effect.ADMIN, text, frozenset({text}))


def truncate(_dice: Dice, _table: Table) -> Statement:
    return TRUNCATE
