"""The stock Python driver, on each protocol version and compression that it has."""

import time
from datetime import datetime
from decimal import Decimal
from uuid import UUID

import pytest
from cassandra import AlreadyExists, ConsistencyLevel, FunctionFailure, InvalidRequest, Unavailable
from cassandra.cluster import NoHostAvailable
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.metadata import Murmur3Token
from cassandra.protocol import SyntaxException
from cassandra.query import UNSET_VALUE, BatchStatement, BatchType, SimpleStatement
from cassandra.util import Date, Duration, Time

FORMATS = [(3, False), (4, False), (4, "lz4"), (4, "snappy"), (5, False), (5, "lz4")]

# Each scalar type, with a literal and the value that the driver makes of it.
SCALARS = {
    "ascii": ("'plain'", "plain"),
    "bigint": ("-9223372036854775808", -(2**63)),
    "blob": ("0x00ff", b"\x00\xff"),
    "boolean": ("true", True),
    "date": ("'1969-07-20'", Date("1969-07-20")),
    "decimal": ("-12.340", Decimal("-12.340")),
    "double": ("1e-300", 1e-300),
    "duration": ("1mo2d3ns", Duration(1, 2, 3)),
    "float": ("0.25", 0.25),
    "inet": ("'2001:db8::1'", "2001:db8::1"),
    "int": ("2147483647", 2**31 - 1),
    "smallint": ("-32768", -32768),
    "text": ("'żółć 🐘'", "żółć 🐘"),
    "time": ("'23:59:59.000000001'", Time("23:59:59.000000001")),
    "timestamp": ("'2024-02-29 12:00:00.123+0000'", datetime(2024, 2, 29, 12, 0, 0, 123000)),
    "timeuuid": ("50554d6e-29bb-11e5-b345-feff819cdc9f", UUID("50554d6e-29bb-11e5-b345-feff819cdc9f")),
    "tinyint": ("-128", -128),
    "uuid": ("123e4567-e89b-42d3-a456-426614174000", UUID("123e4567-e89b-42d3-a456-426614174000")),
    "varint": (str(10**40), 10**40),
}


@pytest.fixture(scope="module", params=FORMATS, ids=lambda format: f"v{format[0]}-{format[1] or 'plain'}")
def cluster(request, connect):
    version, compression = request.param
    with connect(protocol_version=version, compression=compression) as cluster:
        yield cluster


@pytest.fixture
def session(cluster, keyspace):
    session = cluster.connect(keyspace)
    yield session
    session.shutdown()


def rows(result):
    return [tuple(row) for row in result]


def test_negotiates_v5_and_finds_the_node(connect):
    with connect() as cluster:
        cluster.connect()
        [host] = cluster.metadata.all_hosts()
        assert cluster.protocol_version == 5
        assert (host.datacenter, host.rack, host.release_version[:4]) == ("datacenter1", "rack1", "5.0.")
        assert cluster.metadata.token_map.ring


def test_every_scalar_type_bound_and_as_a_literal(session):
    columns = ", ".join(f"a_{name}" for name in SCALARS)
    literals, values = zip(*SCALARS.values(), strict=True)
    session.execute(f"CREATE TABLE t (k int PRIMARY KEY, {', '.join(f'a_{name} {name}' for name in SCALARS)})")
    session.execute(f"INSERT INTO t (k, {columns}) VALUES (0, {', '.join(literals)})")
    session.execute(session.prepare(f"INSERT INTO t (k, {columns}) VALUES (1{', ?' * len(values)})"), values)
    assert rows(session.execute(f"SELECT {columns} FROM t")) == [values, values]


def test_collections_tuples_user_types_and_vectors(session):
    session.execute("CREATE TYPE point (x int, label text)")
    session.execute(
        """CREATE TABLE t (k int PRIMARY KEY, l list<int>, m map<text, frozen<list<int>>>, p point, s set<text>,
                           t tuple<int, text>, v vector<float, 2>)"""
    )
    insert = session.prepare("INSERT INTO t (k, l, m, p, s, t, v) VALUES (?, ?, ?, ?, ?, ?, ?)")
    row = (0, [2, 1, 2], {"a": [1]}, (1, "p"), {"b", "a"}, (1, None), [0.5, -1.0])
    session.execute(insert, row)
    assert rows(session.execute("SELECT * FROM t")) == [row]


def test_prepared_statements_page_in_both_directions(session):
    session.execute("CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))")
    insert = session.prepare("INSERT INTO t (k, c, v) VALUES (?, ?, ?)")
    execute_concurrent_with_args(session, insert, [(c % 2, c, "x" * 3000) for c in range(250)])

    select = session.prepare("SELECT c, v FROM t WHERE k = :k AND c >= :low ORDER BY c DESC")
    select.fetch_size = 50
    result = session.execute(select, {"k": 0, "low": 10})
    assert (len(result.current_rows), result.has_more_pages) == (50, True)
    assert rows(result) == [(c, "x" * 3000) for c in range(248, 9, -2)]

    scan = SimpleStatement("SELECT c FROM t", fetch_size=7)
    assert sorted(row.c for row in session.execute(scan)) == list(range(250))


def test_batches_and_conditions(session):
    session.execute("CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))")
    insert = session.prepare("INSERT INTO t (k, c, v) VALUES (?, ?, ?)")
    for k, kind in enumerate([BatchType.LOGGED, BatchType.UNLOGGED]):
        batch = BatchStatement(kind).add(insert, (k, 1, "prepared"))
        session.execute(batch.add("INSERT INTO t (k, c, v) VALUES (%s, 2, 'text')", [k]))
        assert rows(session.execute(f"SELECT c, v FROM t WHERE k = {k}")) == [(1, "prepared"), (2, "text")]

    update = session.prepare("UPDATE t SET v = 'new' WHERE k = 0 AND c = 1 IF v = ?")
    assert rows(session.execute(update, ["other"])) == [(False, "prepared")]
    assert rows(session.execute(update, ["prepared"])) == [(True,)]

    session.execute("CREATE TABLE counts (k int PRIMARY KEY, n counter)")
    add = session.prepare("UPDATE counts SET n = n + ? WHERE k = 0")
    session.execute(BatchStatement(BatchType.COUNTER).add(add, [5]).add(add, [-2]))
    assert rows(session.execute("SELECT n FROM counts")) == [(3,)]


def test_unset_values_and_warnings(session):
    if session.cluster.protocol_version < 4:
        pytest.skip("both came with v4")
    session.execute("CREATE TABLE t (k int PRIMARY KEY, a int, b int)")
    insert = session.prepare("INSERT INTO t (k, a, b) VALUES (0, ?, ?)")
    session.execute(insert, (1, 2))
    session.execute(insert, (UNSET_VALUE, None))
    assert rows(session.execute("SELECT a, b FROM t")) == [(1, None)]
    assert session.execute("SELECT count(*) FROM t").response_future.warnings == [
        "Aggregation query used without partition key"
    ]


def test_a_prepared_statement_outlives_a_change_of_columns(session):
    session.execute("CREATE TABLE t (k int PRIMARY KEY, z int)")
    session.execute("INSERT INTO t (k, z) VALUES (1, 2)")
    select = session.prepare("SELECT * FROM t")
    assert rows(session.execute(select)) == [(1, 2)]
    session.execute("ALTER TABLE t ADD a text")
    assert rows(session.execute(select)) == [(1, None, 2)]


def test_tokens_are_those_that_the_driver_routes_by(session):
    session.execute("CREATE TABLE t (a text, b int, PRIMARY KEY ((a, b)))")
    insert = session.prepare("INSERT INTO t (b, a) VALUES (?, ?)")
    writes = [insert.bind((-n, "é" * n)) for n in range(20)]
    for write in writes:
        session.execute(write)
    expected = sorted(Murmur3Token.from_key(write.routing_key).value for write in writes)
    assert [token for (token,) in session.execute("SELECT token(a, b) FROM t")] == expected


def test_schema_metadata(session, keyspace):
    session.execute(
        """CREATE TABLE t (a int, b text, c timeuuid, s int STATIC, v map<text, int>, PRIMARY KEY ((a, b), c))
           WITH CLUSTERING ORDER BY (c DESC) AND comment = 'hello' AND default_time_to_live = 60"""
    )
    session.cluster.refresh_schema_metadata()
    metadata = session.cluster.metadata.keyspaces
    table = metadata[keyspace].tables["t"]
    assert [column.name for column in table.partition_key] == ["a", "b"]
    assert [(column.name, column.is_reversed) for column in table.clustering_key] == [("c", True)]
    assert (table.columns["s"].is_static, table.columns["v"].cql_type) == (True, "map<text, int>")
    assert (table.options["comment"], table.options["default_time_to_live"]) == ("hello", 60)
    assert not table.is_compact_storage
    assert metadata[keyspace].replication_strategy.replication_factor == 1
    assert {"local", "peers", "peers_v2"} <= set(metadata["system"].tables)


def test_metadata_of_indexes_and_views(session, keyspace):
    session.execute("CREATE TABLE t (k int PRIMARY KEY, v text, m map<text, int>)")
    session.execute("CREATE INDEX ON t (keys(m))")
    session.execute("CREATE INDEX i ON t (v) USING 'sai' WITH options = {'ascii': 'true'}")
    where = "v IS NOT NULL AND k > 0"
    session.execute(f"CREATE MATERIALIZED VIEW w AS SELECT k, v FROM t WHERE {where} PRIMARY KEY (v, k)")

    def check():
        metadata = session.cluster.metadata.keyspaces[keyspace]
        assert set(metadata.tables) == {"t"}
        assert {name: (it.kind, dict(it.index_options)) for name, it in metadata.tables["t"].indexes.items()} == {
            "t_m_idx": ("COMPOSITES", {"target": "keys(m)"}),
            "i": ("CUSTOM", {"target": "v", "class_name": "sai", "ascii": "true"}),
        }
        view = metadata.views["w"]
        assert metadata.tables["t"].views == {"w": view}
        assert (view.base_table_name, view.include_all_columns, view.where_clause) == ("t", False, where)
        assert [[it.name for it in key] for key in (view.partition_key, view.clustering_key)] == [["v"], ["k"]]

    # The driver asks about one table after each statement, and here about all at once.
    check()
    session.cluster.refresh_schema_metadata()
    check()
    session.execute("DROP MATERIALIZED VIEW w")
    session.execute("DROP INDEX i")
    metadata = session.cluster.metadata.keyspaces[keyspace]
    assert (set(metadata.views), set(metadata.indexes)) == (set(), {"t_m_idx"})


def test_events_keep_the_metadata_current(session, keyspace, admin):
    admin.execute(f"CREATE TABLE {keyspace}.elsewhere (k int PRIMARY KEY)")
    deadline = time.monotonic() + 30
    while "elsewhere" not in getattr(session.cluster.metadata.keyspaces.get(keyspace), "tables", {}):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_errors_carry_their_fields(session, keyspace):
    session.execute("CREATE TABLE t (k int PRIMARY KEY)")
    session.execute("INSERT INTO t (k) VALUES (0)")
    with pytest.raises(AlreadyExists) as exists:
        session.execute("CREATE TABLE t (k int PRIMARY KEY)")
    assert (exists.value.keyspace, exists.value.table) == (keyspace, "t")
    with pytest.raises(SyntaxException):
        session.execute("SELECT * FROM t WHERE k = 1 OR k = 2")
    with pytest.raises(FunctionFailure if session.cluster.protocol_version >= 4 else InvalidRequest):
        session.execute("SELECT 1 / k FROM t")

    session.execute(
        f"ALTER KEYSPACE {keyspace} WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': 3}}"
    )
    with pytest.raises(NoHostAvailable) as failed:
        session.execute(SimpleStatement("SELECT * FROM t WHERE k = 0", consistency_level=ConsistencyLevel.QUORUM))
    [error] = failed.value.errors.values()
    assert isinstance(error, Unavailable)
    assert (error.consistency, error.required_replicas, error.alive_replicas) == (ConsistencyLevel.QUORUM, 2, 1)
