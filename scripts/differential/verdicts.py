"""Decides whether a difference is meant, where that takes more questions to the servers.

No rule could recognise a wrong answer from an index or a view by its looks. So Cassandra is asked again in a way that
does not rest on what it had stored there, and the difference is explained only if it then agrees with Helenus.
"""

import re
import time
from dataclasses import replace

from cqlclient import Rows

from .builds import await_builds
from .explanations import explain
from .pair import Exchange, Pair, Replicated, Reply, ask

CATCH_UP_SECONDS = (0.05, 0.2, 1, 2)


def judge(pair: Pair, exchange: Exchange) -> set[str] | None:
    """As `explain`. It may build one of Cassandra's views again."""
    reasons, features = explain(exchange), exchange.statement.features
    if reasons is not None and not (exchange.theirs.failed and isinstance(exchange.ours.answer, Rows)):
        return reasons
    if "query on a view" in features and reasons is None and not exchange.theirs.failed:
        return judge_view(pair, exchange)
    # A filter compares text as it is, and cannot rank vectors.
    if "query on an indexed column" in features and not features & {"query on analyzed text", "LIKE", "ANN"}:
        return judge_index(pair, exchange, reasons)
    return reasons


def judge_index(pair: Pair, exchange: Exchange, reasons: set[str] | None) -> set[str] | None:
    """Even where Cassandra's failure is explained, Helenus's rows must be those that a filter finds."""
    statement = exchange.statement
    if reasons is None and (exchange.theirs.failed or exchange.theirs.markers != exchange.ours.markers):
        return None
    text = statement.text.removesuffix(" ALLOW FILTERING") + " ALLOW FILTERING"
    filtered = replace(exchange, theirs=ask(pair.witness, replace(statement, text=text)))
    if filtered.theirs.failed:
        return reasons
    return also(explain(filtered), reasons or {"Cassandra's index disagrees with its own filter"})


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
