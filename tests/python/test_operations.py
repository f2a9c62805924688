"""The procedures of docs/operations.md, on real processes. Run with `-s` to see the figures."""

import json
import os
import time

import pytest
from cassandra import ConsistencyLevel, InvalidRequest
from cassandra.concurrent import execute_concurrent_with_args
from cassandra.connection import ConnectionException
from cassandra.query import SimpleStatement
from load import Load, connected, create_tables, host_of, read_all
from nodes import Ring, wait_for, wait_until_empty, wait_until_they_see_only_each_other

pytestmark = pytest.mark.skipif(bool(os.environ.get("CQL_SERVER")), reason="these tests start their own nodes")

IPS = [f"127.0.0.{last}" for last in range(71, 77)]
ROWS = 1000


def simple(factor):
    return {"class": "SimpleStrategy", "replication_factor": factor}


def status(node, *keyspace):
    return {it["address"]: it for it in json.loads(node.tool("status", "--json", *keyspace))}


def id_of(node, asked):
    return status(asked)[node.ip]["host_id"]


def lose(ring, node):
    """Gives its id, once the others know that it is down."""
    known = id_of(node, node)
    node.lose()
    wait_until_they_see_only_each_other(ring.living())
    return known


def fill(session, replication):
    """A table with an index and a view, of about a megabyte that does not compress."""
    session.execute(f"CREATE KEYSPACE shop WITH replication = {replication}")
    session.execute("CREATE TABLE shop.items (k int PRIMARY KEY, kind int, v blob)")
    session.execute("CREATE INDEX ON shop.items (kind)")
    session.execute(
        "CREATE MATERIALIZED VIEW shop.by_kind AS SELECT kind, k FROM shop.items "
        "WHERE kind IS NOT NULL AND k IS NOT NULL PRIMARY KEY (kind, k)"
    )
    insert = session.prepare("INSERT INTO shop.items (k, kind, v) VALUES (?, ?, ?)")
    insert.consistency_level = ConsistencyLevel.ONE
    execute_concurrent_with_args(session, insert, [(k, k % 10, os.urandom(1000)) for k in range(ROWS)], 20)


def keys(session, text, level=ConsistencyLevel.QUORUM, node=None):
    rows = session.execute(SimpleStatement(text, consistency_level=level), host=node and host_of(session, node))
    return sorted(row.k for row in rows)


def assert_filled(session, level=ConsistencyLevel.QUORUM, node=None):
    for table in ["items", "by_kind"]:
        assert keys(session, f"SELECT k FROM shop.{table}", level, node) == list(range(ROWS))
        assert keys(session, f"SELECT k FROM shop.{table} WHERE kind = 3", level, node) == list(range(3, ROWS, 10))


def assert_only_broken_connections_failed(load, stopped):
    """The driver retries plain reads and writes elsewhere, but must not do that for the others."""
    for failure in load.failures():
        assert failure.kind in ("add", "swap") and isinstance(failure.error, ConnectionException), failure
        assert failure.coordinator in stopped, failure


def test_a_node_grows_to_five_and_shrinks_to_three_under_load(tmp_path):
    with Ring(tmp_path, IPS) as ring, connected(first := ring.add(IPS[0], durable=True)) as session:
        create_tables(session, simple(1))
        fill(session, simple(1))
        spreads = {}

        def check(stage):
            load.goes_on(20)
            assert_filled(session)
            for keyspace in ["ks", "shop"]:
                shares = [it["owns"] for it in status(ring.living()[0], keyspace).values()]
                spread = max(abs(share * len(shares) / sum(shares) - 1) for share in shares)
                spreads[stage] = max(spreads.get(stage, 0), spread)
            assert len(shares) == len(ring.living())

        with Load(session, "all", threads_per_kind=1, pause_seconds=0.01) as load:
            load.goes_on(20)
            for ip in IPS[1:3]:
                ring.add(ip, durable=True)
            check("3 nodes")

            # What the first node has given away is gone from its disk, with no command given.
            wait_for(lambda: status(first)[first.ip]["load_bytes"] < ROWS * 1000 * 0.6, "the cleanup")
            for keyspace in ["ks", "shop"]:
                session.execute(f"ALTER KEYSPACE {keyspace} WITH replication = {simple(3)}")
                first.tool("rebuild")
            check("3 replicas")

            # Nodes that start together take turns.
            for node in [ring.add(ip, durable=True, waits=False) for ip in IPS[3:5]]:
                node.wait_until_ready()
            check("5 nodes")
            assert load.failures() == []

            replaced = ring.nodes[1]
            lose(ring, replaced)
            load.requests.clear()
            load.goes_on(10)
            ring.add(replaced.ip, "--replace-address", replaced.ip, durable=True)
            check("replaced")

            first.tool("decommission")
            assert "stopped" in first.last_words(0)
            load.goes_on(10)
            assert_only_broken_connections_failed(load, [replaced.ip, first.ip])
            removed = lose(ring, ring.nodes[2])
            load.requests.clear()
            ring.living()[0].tool("removenode", removed)
            check("3 nodes again")
            assert_only_broken_connections_failed(load, [IPS[2]])

        assert load.faults(read_all(session, ConsistencyLevel.QUORUM)) == []
        assert max(spreads.values()) < 0.1, spreads
        # Neither comes back, though it has its data.
        for node in [first, ring.nodes[2]]:
            node.options += ("--seeds", f"{IPS[3]}:{ring.storage_port}")
            node.launch()
            assert "has left its cluster or been removed" in node.last_words(1)
    print(f"\n{len(load.rows)} rows; furthest from even:", {stage: f"{it:.1%}" for stage, it in spreads.items()})


def test_a_rolling_restart_fails_no_quorum_read_or_write(tmp_path):
    with Ring(tmp_path, IPS) as ring:
        nodes = [ring.add(ip, durable=True) for ip in IPS[:3]]
        with connected(nodes[0]) as session:
            create_tables(session, simple(3))
            with Load(session, "all", threads_per_kind=2) as load:
                for node in nodes:
                    load.goes_on(10, through=node.ip)
                    node.tool("drain")
                    wait_for(lambda node=node: "drained" in node.log.read_text(), "the drain")
                    load.goes_on(10)
                    node.process.terminate()
                    assert node.process.wait() == 0
                    node.start()
                    load.goes_on(5, through=node.ip)
            assert_only_broken_connections_failed(load, IPS)
            assert load.faults(read_all(session, ConsistencyLevel.QUORUM)) == []
    print(f"\n{len(load.requests)} requests, {len(load.failures())} lost with their connection")


def test_a_node_that_outstays_its_hints_and_the_grace_brings_nothing_back(tmp_path):
    with Ring(tmp_path, IPS) as ring:
        *others, absent = [ring.add(ip, "--hint-window", "0", durable=True) for ip in IPS[:3]]
        with connected(others[0]) as session:

            def compacted_bytes(node):
                node.tool("flush")
                node.tool("compact")
                return status(node)[node.ip]["load_bytes"]

            def seen_by(node):
                return keys(session, "SELECT k FROM ks.t", ConsistencyLevel.ONE, node)

            session.execute(f"CREATE KEYSPACE ks WITH replication = {simple(3)}")
            session.execute("CREATE TABLE ks.t (k int PRIMARY KEY) WITH gc_grace_seconds = 1")
            insert, delete = map(session.prepare, ["INSERT INTO ks.t (k) VALUES (?)", "DELETE FROM ks.t WHERE k = ?"])
            execute_concurrent_with_args(session, insert, [(k,) for k in range(200)], 20)
            wait_for(lambda: len(seen_by(absent)) == 200, "the rows")
            absent.kill()
            wait_until_they_see_only_each_other(others)
            execute_concurrent_with_args(session, delete, [(k,) for k in range(200)], 20)
            session.execute(insert, [200])
            time.sleep(2.1)
            before = [compacted_bytes(node) for node in others]
            assert min(before) > 200 * 8
            assert f"is held back: {absent.ip} is down" in others[1].tool("status")
            assert f"Cannot repair now: {absent.ip} is down" in others[1].refusal("repair")

            returned = time.monotonic()
            absent.start()
            wait_for(lambda: host_of(session, absent).is_up, "the driver to use the node again")
            # A read at ONE goes no further than the node, and so repairs nothing.
            wait_for(lambda: seen_by(absent) == [200], "repair")
            level = time.monotonic()
            wait_until_empty(lambda: [node.ip for node in ring.nodes if compacted_bytes(node) > min(before) / 5])
            assert [seen_by(node) for node in ring.nodes] == [[200]] * 3
            assert "held back" not in absent.tool("status")
            assert " 0 rows mended" in absent.tool("repair")
    print(f"\nlevel {level - returned:.1f} s after its start")


def test_a_join_shows_its_progress_and_outlives_crashes_or_is_aborted(tmp_path):
    slow = ["--stream-throughput", "100KiB"]
    with Ring(tmp_path, IPS) as ring:
        first = ring.add(IPS[0], durable=True)
        with connected(first) as session:
            fill(session, simple(2))

        def await_files(ip):
            wait_for(lambda: "Received" in first.tool("netstats"), "the stream")
            assert f"Under way: the join of {ip} (copying)" in first.tool("netstats")
            assert status(first)[ip]["state"] == "joining" and f"UJ  {ip}" in first.tool("status")

        aborted = ring.add(IPS[1], *slow, durable=True, waits=False)
        await_files(aborted.ip)
        clash = f"the join of {aborted.ip} is under way"
        assert clash in first.refusal("decommission") and clash in first.refusal("repair")
        with connected(first) as session:
            assert list(session.execute("SELECT peer FROM system.peers")) == []
            with pytest.raises(InvalidRequest, match=clash):
                session.execute(f"ALTER KEYSPACE shop WITH replication = {simple(1)}")
        assert first.tool("abort") == f"Aborted the join of {aborted.ip}\n"
        assert "has left its cluster" in aborted.last_words(1)
        assert "No data is on the move" in first.refusal("abort")

        second = ring.add(IPS[2], *slow, durable=True, waits=False)
        await_files(second.ip)
        first.kill()
        first.start()
        await_files(second.ip)
        second.kill()
        wait_for(lambda: f"/{second.ip}: no answer" in first.tool("netstats"), "the crash to show")
        second.options = second.options[: -len(slow)]
        second.start()
        assert "Not sending any streams" in second.tool("netstats")

        assert "would leave keyspace shop with 1 of its 2 replicas" in first.refusal("decommission")
        assert f"{second.ip} is up" in first.refusal("removenode", id_of(second, first))
        first.tool("decommission", "--force")
        first.last_words(0)
        assert "would leave no node" in second.refusal("decommission", "--force")
        with connected(second) as session:
            assert_filled(session, ConsistencyLevel.ONE)


def test_a_data_center_is_added_and_takes_over(tmp_path):
    def replicate(session, node, **factors):
        session.execute(f"ALTER KEYSPACE shop WITH replication = { ({'class': 'NetworkTopologyStrategy'} | factors) }")
        node.tool("rebuild")

    wide_tokens = ["--partitioner", "RandomPartitioner"]
    with Ring(tmp_path, IPS) as ring:
        east = [ring.add(ip, "--dc", "east", *wide_tokens) for ip in IPS[:2]]
        with connected(east[0], ConsistencyLevel.LOCAL_QUORUM) as session:
            fill(session, {"class": "NetworkTopologyStrategy", "east": 2})
            west = [ring.add(ip, "--dc", "west", *wide_tokens) for ip in IPS[2:5]]
            with pytest.raises(InvalidRequest, match="would leave keyspace shop with no replica"):
                session.execute(f"ALTER KEYSPACE shop WITH replication = {simple(0)}")
            replicate(session, east[0], east=2, west=2)
        with connected(west[0], ConsistencyLevel.LOCAL_QUORUM) as session:
            assert_filled(session, ConsistencyLevel.LOCAL_ONE)
            replicate(session, west[0], east=0, west=2)
            for node in east:
                node.tool("cleanup")
                assert status(node)[node.ip]["load_bytes"] == 0
                node.tool("decommission")
                node.last_words(0)
            assert_filled(session, ConsistencyLevel.ALL)


def test_the_metadata_is_recovered_when_most_voters_are_lost(tmp_path):
    with Ring(tmp_path, IPS) as ring:
        nodes = [ring.add(ip) for ip in IPS[:5]]
        survivors = nodes[3:]
        with connected(survivors[0]) as session:
            fill(session, simple(5))
            assert "rows mended" in survivors[0].tool("repair", "shop")
            ids = [lose(ring, node) for node in nodes[:1]]
            assert "nothing to recover" in survivors[0].refusal("abandon", "--recover-metadata", *ids)
            ids += [id_of(node, node) for node in nodes[1:3]]
            nodes[1].lose()
            lose(ring, nodes[2])

            survivors[0].tool("abandon", "--recover-metadata", *ids)
            session.execute("CREATE TABLE shop.later (k int PRIMARY KEY)", host=host_of(session, survivors[1]))
            third = ring.add(IPS[5], "--replace-address", IPS[0])
            for lost in ids[1:]:
                third.tool("removenode", "--force", lost)
            assert set(status(third)) == set(IPS[3:6])
        # The votes have been shared out again, so the node that recovered can be lost too.
        lose(ring, survivors[0])
        with connected(third) as session:
            session.execute("DROP TABLE shop.later")
            assert_filled(session, ConsistencyLevel.ONE, third)


def test_a_lost_node_is_given_no_data_and_a_snapshot_outlives_a_join(tmp_path):
    with Ring(tmp_path, IPS) as ring, connected(first := ring.add(IPS[0], durable=True)) as session:
        fill(session, simple(1))
        first.tool("snapshot", "-t", "alone", "shop")
        joiner = ring.add(IPS[1], "--stream-throughput", "50KiB", waits=False)
        wait_for(lambda: "(copying)" in first.tool("netstats"), "the stream")
        assert "is under way" in first.refusal("restore", "-t", "alone")
        lost = id_of(joiner, first)
        joiner.lose()
        wait_for(lambda: not status(first)[joiner.ip]["up"], "the joiner to be missed")
        first.tool("abandon", lost)
        assert set(status(first)) == {first.ip}
        assert_filled(session)

        third, fourth = ring.add(IPS[2]), ring.add(IPS[3])
        session.execute("TRUNCATE shop.items")
        first.tool("restore", "-t", "alone")
        assert_filled(session)

        lost = lose(ring, fourth)
        assert "has the only replica of part of keyspace shop" in first.refusal("removenode", lost)
        assert f"needs {fourth.ip}, which is down" in third.refusal("decommission")
        first.tool("abandon", lost)
        assert f"would leave data to {fourth.ip}, which is lost" in third.refusal("decommission")
        first.tool("removenode", lost)
        third.tool("decommission")
        third.last_words(0)
        # The view has rows whose base went with that node, and lacks others.
        assert "Repair completed successfully" in first.tool("repair")
        left = keys(session, "SELECT k FROM shop.items")
        assert keys(session, "SELECT k FROM shop.by_kind") == left and ROWS / 2 < len(left) < ROWS
