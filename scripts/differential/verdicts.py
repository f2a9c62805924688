"""Decides whether a difference is meant, where that takes more questions to the servers.

No rule could recognise a wrong answer from an index or a view by its looks. So Cassandra is asked again in a way that
does not rest on what it had stored there, and the difference is explained only if it then agrees with Helenus.
"""

import re
import struct
import time
from dataclasses import replace

from cqlclient import Rows
from cqlclient.answer import Columns

from .builds import await_builds
from .explanations import explain
from .generate.scalars import STRINGS, quote
from .generate.table import NAME
from .pair import Exchange, Pair, Replicated, Reply, ask
from .statement import Ranking, Statement

CATCH_UP_SECONDS = (0.05, 0.2, 1, 2)
BETWEEN_RELATIONS = re.compile("( AND | GROUP BY | ORDER BY | PER PARTITION LIMIT | LIMIT )")


def judge(pair: Pair, exchange: Exchange) -> set[str] | None:
    """As `explain`. It may build one of Cassandra's views again."""
    reasons, features = explain(exchange), exchange.statement.features
    if reasons is not None and not (exchange.theirs.failed and isinstance(exchange.ours.answer, Rows)):
        return reasons
    if "query on a view" in features and reasons is None and not exchange.theirs.failed:
        return judge_view(pair, exchange)
    if features & {"query on an indexed column", "ANN"}:
        return judge_index(pair, exchange, reasons)
    return reasons


def judge_index(pair: Pair, exchange: Exchange, reasons: set[str] | None) -> set[str] | None:
    """Even where Cassandra's failure is explained, Helenus's rows must be those that a filter finds."""
    statement = exchange.statement
    if reasons is None and (exchange.theirs.failed or exchange.theirs.markers != exchange.ours.markers):
        return None
    if statement.ranking and isinstance(exchange.ours.answer, Rows):
        name = "Cassandra's vector search disagrees with its own similarity function"
        answer = rank(pair, statement.ranking, exchange.ours.answer.columns)
    else:
        name = "Cassandra's index disagrees with its own filter"
        answer = by_filtering(pair, statement)
    if answer is None:
        return reasons
    if statement.searched and statement.values and isinstance(ours := exchange.ours.answer, Rows):
        answer.columns = ours.columns  # The witness had literals for the markers, which show in a column's name.
    return also(explain(replace(exchange, theirs=Reply(exchange.ours.markers, answer))), reasons or {name})


def by_filtering(pair: Pair, query: Statement) -> Rows | None:
    """The witness's rows. A search for text becomes a list of the values that Cassandra finds by that search alone."""
    if query.searched:
        query = query.unprepared()
    head, _, clauses = query.text.removesuffix(" ALLOW FILTERING").partition(" WHERE ")
    parts = BETWEEN_RELATIONS.split(clauses)
    for at, part in enumerate(parts):
        if (column := re.split(r"[ \[]", part)[0]) in query.searched:
            alone = f"SELECT {column} FROM {NAME} WHERE {part} ALLOW FILTERING"
            if not isinstance(found := pair.reference.query(alone), Rows):
                return None
            if found.columns[0][1].name in STRINGS and part.startswith((f"{column} = ", f"{column} LIKE ")):
                values = {quote((row[0] or b"").decode()) for row in found.rows}
                parts[at] = f"{column} IN ({', '.join(sorted(values))})"
            elif found != pair.witness.query(alone):  # No filter says the same.
                return None
    text = f"{head}{' WHERE ' * bool(clauses)}{''.join(parts)} ALLOW FILTERING"
    answer = ask(pair.witness, replace(query, text=text, page_size=0)).answer
    return answer if isinstance(answer, Rows) else None


def rank(pair: Pair, ranking: Ranking, order: Columns) -> Rows | None:
    """The nearest rows. They list their columns in `order` if that is a rearrangement, as it is for `*`."""
    if (scored := by_filtering(pair, ranking.scored)) is None:
        return None
    rows = sorted((row for row in scored.rows if row[-1]), key=lambda row: struct.unpack(">f", row[-1] or b""))
    columns = scored.columns[:-1]
    places = list(range(len(columns)))
    if columns != order and all(column in order for column in columns):
        places.sort(key=lambda at: order.index(columns[at]))
    return Rows([columns[at] for at in places], [[row[at] for at in places] for row in rows[::-1][: ranking.limit]])


def judge_view(pair: Pair, exchange: Exchange) -> set[str] | None:
    statement = exchange.statement
    if isinstance(pair.candidate, Replicated):
        for pause in CATCH_UP_SECONDS:
            time.sleep(pause)
            exchange = replace(exchange, ours=ask(pair.candidate, statement))
            if (reasons := explain(exchange)) is not None:
                return reasons | {"A view on a ring catches up"}
    view = re.findall(r' FROM ([\w"]+)', statement.text)[0]
    rebuilt = replace(exchange, theirs=ask_rebuilt(pair, view, exchange))
    return also(explain(rebuilt), {"Cassandra's view disagrees with its base until it is built again"})


def ask_rebuilt(pair: Pair, view: str, exchange: Exchange) -> Reply:
    described = pair.reference.query(f"DESCRIBE MATERIALIZED VIEW {view}")
    if not isinstance(described, Rows):
        return exchange.theirs
    pair.reference.require(f"DROP MATERIALIZED VIEW {view}")
    pair.reference.require((described.rows[0][-1] or b"").decode())
    await_builds(pair.reference, pair.keyspace)
    return ask(pair.reference, exchange.statement)


def also(reasons: set[str] | None, more: set[str]) -> set[str] | None:
    return None if reasons is None else reasons | more
