"""Waits for indexes and views, which servers build in the background."""

import time

from cqlclient import Connection, Rows

PATIENCE_SECONDS = 60
POLL_SECONDS = 0.02
DEFINED_AND_BUILT = [
    (
        "index_name FROM system_schema.indexes WHERE keyspace_name",
        'index_name FROM system."IndexInfo" WHERE table_name',
    ),
    (
        "view_name FROM system_schema.views WHERE keyspace_name",
        "view_name FROM system.built_views WHERE keyspace_name",
    ),
]


def await_builds(node: Connection, keyspace: str) -> None:
    """Returns when this one node has built all that it knows of in the keyspace."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    for defined, built in DEFINED_AND_BUILT:
        wanted = first_column(node, f"SELECT {defined} = '{keyspace}'")
        while missing := wanted - first_column(node, f"SELECT {built} = '{keyspace}'"):
            if time.monotonic() > deadline:
                raise TimeoutError(f"not built after {PATIENCE_SECONDS} seconds: {missing}")
            time.sleep(POLL_SECONDS)


def first_column(node: Connection, query: str) -> set[bytes]:
    if not isinstance(answer := node.query(query), Rows):
        raise RuntimeError(f"{query}: {answer.lines()[0]}")
    return {row[0] or b"" for row in answer.rows}
