"""The checks that tests/python/test_clients.py lists, by the Python driver and its object mapper."""

import os
import sys
from collections import namedtuple
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.cqlengine import columns, connection, management
from cassandra.cqlengine.models import Model
from cassandra.cqlengine.query import BatchQuery, LWTException
from cassandra.query import BatchStatement, BatchType
from cassandra.util import Date, Duration, Time

Place = namedtuple("Place", "street number")
VALUES = (
    *("plain", -9007199254740993, b"\x00\xff", True, Date("2024-02-29"), Decimal("-12.345"), 0.1, Duration(1, 2, 3)),
    *(1.5, "2001:db8::1", -7, [3, 1, 3], {"a": 1}, {"x", "y"}, -300, "größe 漢", Time(3723000000004)),
    *(datetime(2023, 11, 14, 22, 13, 20, 123000), UUID("e23f1e00-8311-11ee-8080-808080808080"), -8, (1, "one")),
    *(Place("High", 9), UUID("0f8fad5b-d9cb-469f-a165-70867728950e"), 2**64, [1, 0.5, -2]),
)


class Book(Model):
    __keyspace__ = "drivers"
    __options__ = {"gc_grace_seconds": 3600}
    shelf = columns.Text(partition_key=True)
    number = columns.Integer(primary_key=True, clustering_order="DESC")
    author = columns.Text(index=True)
    tags = columns.Set(columns.Text)


def metadata(session, nodes):
    table = session.cluster.metadata.keyspaces["drivers"].tables["events"]
    assert len(session.cluster.metadata.all_hosts()) == nodes
    assert [column.name for column in table.partition_key] == ["source", "day"]
    assert [(column.name, column.is_reversed) for column in table.clustering_key] == [("at", True)]


def types(session):
    found = session.execute(session.prepare("SELECT * FROM types WHERE k = ?"), ["literal"])
    assert tuple(found.one())[1:] == VALUES, found.one()
    names = found.column_names
    insert = session.prepare(f"INSERT INTO types ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})")
    session.execute(insert, ["python", *VALUES])


def batches_and_pages(session):
    insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('python', 1, ?)")
    for first, kind in [(0, BatchType.LOGGED), (125, BatchType.UNLOGGED)]:
        batch = BatchStatement(kind)
        for at in range(first, first + 125):
            batch.add(insert, [at])
        session.execute(batch)
    select = session.prepare("SELECT at FROM events WHERE source = ? AND day = 1")
    select.fetch_size = 100
    found = session.execute(select, ["python"])
    assert len(found.current_rows) == 100
    assert [row.at for row in found] == list(range(249, -1, -1))
    add = session.prepare("UPDATE counts SET n = n + ? WHERE k = 'python'")
    session.execute(BatchStatement(BatchType.COUNTER).add(add, [2]).add(add, [3]))
    assert session.execute("SELECT n FROM counts WHERE k = 'python'").one().n == 5


def routing(session):
    select = session.prepare("SELECT owner FROM drivers_routed.owners WHERE k = ?")
    owners = list(session.execute("SELECT k, owner FROM drivers_routed.owners"))
    assert len(owners) == 40
    for key, owner in owners:
        assert session.execute(select, [key]).response_future.coordinator_host.address == owner


def schema_change(session):
    session.execute("CREATE TABLE changing_python (k int PRIMARY KEY, z text)")
    select = session.prepare("SELECT * FROM changing_python WHERE k = ?")
    assert session.execute(select, [1]).one() is None
    session.execute("ALTER TABLE changing_python ADD a int")
    session.execute("INSERT INTO changing_python (k, a, z) VALUES (1, 2, 'last')")
    assert session.execute(select, [1]).one() == (1, 2, "last")


def mapper(host, port):
    os.environ["CQLENG_ALLOW_SCHEMA_MANAGEMENT"] = "1"
    connection.setup([host], "drivers", consistency=ConsistencyLevel.QUORUM, port=port)
    connection.get_session().default_timeout = 60
    for _ in range(2):
        management.sync_table(Book)
    with BatchQuery() as batch:
        for number in range(3):
            Book.batch(batch).create(shelf="top", number=number, author=f"author {number}", tags={"new"})
    Book.objects(shelf="top", number=1).update(tags__add={"read"})
    Book.get(shelf="top", number=0).delete()
    assert [(book.number, book.tags) for book in Book.objects(shelf="top")] == [(2, {"new"}), (1, {"new", "read"})]
    try:
        Book.if_not_exists().create(shelf="top", number=2)
        raise AssertionError("the condition has held")
    except LWTException as failed:
        assert failed.existing["author"] == "author 2"
    connection.get_cluster().shutdown()


def failover(session):
    insert = session.prepare("INSERT INTO events (source, day, at) VALUES ('python', ?, 0)")
    select = session.prepare("SELECT day FROM events WHERE source = 'python' AND day = ?")
    input("ready\n")
    for day in range(2, 50):
        session.execute(insert, [day])
        assert session.execute(select, [day]).one().day == day


host, port, nodes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
profile = ExecutionProfile(consistency_level=ConsistencyLevel.QUORUM, request_timeout=60)
with Cluster([host], port=port, execution_profiles={EXEC_PROFILE_DEFAULT: profile}) as cluster:
    session = cluster.connect("drivers", wait_for_all_pools=True)
    metadata(session, nodes)
    for check in (types, batches_and_pages, routing, schema_change):
        check(session)
    mapper(host, port)
    failover(session)
print("done")
