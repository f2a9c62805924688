"""One table's life: its schema, then a mix of writes, queries and changes."""

from collections.abc import Callable, Iterator

from ..statement import Effect, Statement
from .dice import Dice
from .indexes import create_index, drop_index, refused_index
from .mistakes import index_or_view_mistake, mistake
from .schema import alter, create, describe
from .selects import select
from .table import NAME, Table
from .views import alter_view, create_view, drop_view
from .writes import write

FIRST_WRITES = 30
INDEXED_AND_VIEWED = {(True, False): 60, (False, True): 25, (True, True): 15}
TRUNCATE = Statement(Effect.WRITE, f"TRUNCATE {NAME}", frozenset({"TRUNCATE"}))


def episode(seed: int, length: int, derived_share: float) -> Iterator[Statement]:
    """The statements for a new, empty keyspace. They depend on nothing but the arguments."""
    dice, flavor = Dice(seed), Dice(f"flavor {seed}")
    derived = flavor.chance(derived_share)
    indexed, viewed = flavor.weighted(INDEXED_AND_VIEWED) if derived else (False, False)
    table, definitions = create(dice, searchable=indexed)
    yield from definitions
    # Schema changes are rare because each takes Cassandra as long as hundreds of queries.
    weights = {select: 540, write: 420, mistake: 20, admin: 12, describe: 3, alter: 3, truncate: 0.2}
    builds: list[Callable[[Dice, Table], Statement]] = []
    if derived:
        weights[index_or_view_mistake] = 15
    if indexed:
        weights |= {create_index: 4, drop_index: 2, refused_index: 10}
        builds += [create_index] * dice.randint(2, 5)
    if viewed:
        weights |= {create_view: 1.5, drop_view: 1, alter_view: 0.5}
        builds += [create_view] * dice.randint(1, 3)
    # Some are there from the start, and the others are built over the first writes.
    schedule = [(dice.choice((0, FIRST_WRITES)), build) for build in builds]
    for step in range(length):
        yield from (build(dice, table) for due, build in schedule if due == step)
        table.deleting_counters = step > length * 0.9
        yield (write if step < FIRST_WRITES else dice.weighted(weights))(dice, table)


def admin(dice: Dice, _table: Table) -> Statement:
    text = dice.weighted({"ADMIN FLUSH": 4, "ADMIN COMPACT": 1})
    return Statement(Effect.ADMIN, text, frozenset({text}))


def truncate(_dice: Dice, _table: Table) -> Statement:
    return TRUNCATE
