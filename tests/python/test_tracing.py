"""The Python driver's traces, and what a node knows of the driver."""

from datetime import timedelta

import cassandra
from cassandra.query import BatchStatement
from nodes import wait_for


def test_the_driver_fetches_the_trace_of_each_kind_of_request(connect, keyspace):
    with connect() as cluster:
        session = cluster.connect(keyspace)
        session.execute("CREATE TABLE t (k int PRIMARY KEY, v text)")
        insert = session.prepare("INSERT INTO t (k, v) VALUES (?, ?)")
        batch = BatchStatement().add(insert, (2, "b")).add("INSERT INTO t (k, v) VALUES (3, 'c')")
        results = [
            session.execute(insert, (1, "a"), trace=True),
            session.execute(batch, trace=True),
            session.execute("SELECT v FROM t WHERE k = 1", trace=True),
        ]
        traces = [result.get_query_trace() for result in results]

    assert results[2].one().v == "a"
    assert [trace.request_type for trace in traces] == [
        "Execute CQL3 prepared query",
        "Execute batch of CQL3 queries",
        "Execute CQL3 query",
    ]
    assert traces[0].parameters["query"] == "INSERT INTO t (k, v) VALUES (?, ?)"
    assert "Read 1 live rows and 0 tombstone cells" in [event.description for event in traces[2].events]
    for trace in traces:
        assert trace.client.startswith("127.")
        assert trace.parameters["consistency_level"] == "LOCAL_ONE"
        assert timedelta(0) < trace.events[-1].source_elapsed <= trace.duration
        assert abs(trace.events[0].datetime.replace(tzinfo=None) - trace.started_at) < timedelta(seconds=60)


def test_a_client_is_listed_while_it_is_connected(connect, admin, keyspace):
    def listed():
        return [row for row in admin.execute("SELECT * FROM system_views.clients") if row.keyspace_name == keyspace]

    with connect(protocol_version=4) as cluster:
        session = cluster.connect(keyspace)
        for _ in range(20):
            session.execute("SELECT key FROM system.local")
        [row] = wait_for(lambda: [row for row in listed() if row.request_count > 20], "its requests to be counted")
    assert (row.connection_stage, row.username, row.protocol_version) == ("ready", "anonymous", 4)
    assert row.driver_version == row.client_options["DRIVER_VERSION"] == cassandra.__version__
    wait_for(lambda: not listed(), "it to leave the list")
