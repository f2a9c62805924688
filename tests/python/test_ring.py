"""Rings of real processes under the stock driver: nodes join, one is killed, and two data centers are cut apart.

Run with `-s` to see the figures.
"""

import itertools
import os
import time
from contextlib import closing, contextmanager

import namespace
import pytest
from cassandra import ConsistencyLevel, Unavailable, WriteTimeout
from cassandra.connection import ConnectionException
from cassandra.policies import FallthroughRetryPolicy
from cassandra.query import SimpleStatement
from load import Load, connected, create_tables, host_of, read_all
from nodes import PATIENCE_SECONDS, Ring, wait_for, wait_until_empty, wait_until_they_see_only_each_other

pytestmark = pytest.mark.skipif(bool(os.environ.get("CQL_SERVER")), reason="these tests start their own nodes")

THREE = ["127.0.0.41", "127.0.0.42", "127.0.0.43"]
CENTERS = {"east": ["127.0.0.51", "127.0.0.52", "127.0.0.53"], "west": ["127.0.0.54", "127.0.0.55", "127.0.0.56"]}


@contextmanager
def events_from(session, node):
    """Collects what a node pushes, as (change, subject). The driver's own state also changes for other reasons."""
    events = []

    def note(event):
        events.append((event["change_type"], event.get("address") or (event["keyspace"], event.get("table"))))

    with closing(session.cluster.connection_factory(host_of(session, node).endpoint)) as connection:
        kinds = ["TOPOLOGY_CHANGE", "STATUS_CHANGE", "SCHEMA_CHANGE"]
        connection.register_watchers(dict.fromkeys(kinds, note), register_timeout=PATIENCE_SECONDS)
        yield events


def assert_same_replicas(session, keyspace, table, nodes, factor):
    """The driver's placement against that of each node in turn. The table's partition key must be text."""
    placements = set()
    for number, node in zip(range(24), itertools.cycle(nodes)):
        key = f"key{number}"
        ours = node.tool("getendpoints", keyspace, table, key).split()
        drivers = [host.address for host in session.cluster.metadata.get_replicas(keyspace, key.encode())]
        assert len(ours) == factor and sorted(ours) == sorted(drivers), key
        placements.add(frozenset(ours))
    assert len(placements) > 1 or factor == len(nodes)


def test_the_driver_follows_joins_and_schema_changes_on_other_nodes(tmp_path):
    with Ring(tmp_path, THREE) as ring, connected(first := ring.add(THREE[0])) as session:
        events, metadata = ring.enter_context(events_from(session, first)), session.cluster.metadata
        for ip in THREE[1:]:
            ring.add(ip)
        wait_until_empty(lambda: {("NEW_NODE", (ip, ring.port)) for ip in THREE[1:]} - set(events))
        wait_until_empty(lambda: set(THREE) - {host.address for host in metadata.all_hosts() if host.is_up})

        with connected(ring.nodes[2]) as other:
            for factor in [1, 2, 3]:
                replication = {"class": "SimpleStrategy", "replication_factor": factor}
                elsewhere = host_of(other, ring.nodes[1 + factor % 2])
                other.execute(f"CREATE KEYSPACE rf{factor} WITH replication = {replication}", host=elsewhere)
                other.execute(f"CREATE TABLE rf{factor}.t (k text PRIMARY KEY)", host=elsewhere)
            other.execute("ALTER TABLE rf3.t ADD v int", host=elsewhere)

        expected = [("CREATED", (f"rf{factor}", table)) for factor in [1, 2, 3] for table in [None, "t"]]
        wait_until_empty(lambda: {*expected, ("UPDATED", ("rf3", "t"))} - set(events))

        def columns(keyspace):
            known = metadata.keyspaces.get(keyspace)
            return list(known.tables["t"].columns) if known and "t" in known.tables else []

        wait_for(lambda: [columns(f"rf{n}") for n in [1, 2, 3]] == [["k"], ["k"], ["k", "v"]], "the driver's schema")
        for factor in [1, 2, 3]:
            assert_same_replicas(session, f"rf{factor}", "t", ring.nodes, factor)


def test_quorum_load_outlives_a_kill_and_hints_bring_the_node_level(tmp_path):
    with Ring(tmp_path, THREE) as ring:
        # The victim is the founder, which is the seed and the likely leader of the metadata log.
        victim, *survivors = [ring.add(ip, durable=True) for ip in THREE]
        wait_until_they_see_only_each_other(ring.nodes)
        with connected(survivors[0]) as session, events_from(session, survivors[0]) as events:
            create_tables(session, {"class": "SimpleStrategy", "replication_factor": 3})
            address = (victim.ip, victim.port)

            with Load(session, "early", threads_per_kind=3) as load:
                load.goes_on(40, through=victim.ip)
                events.clear()
                killed = time.monotonic()
                victim.kill()
                load.goes_on(60)
                wait_for(lambda: ("DOWN", address) in events, "the DOWN event")
                noticed = time.monotonic()
                wait_until_they_see_only_each_other(survivors)
                assert not host_of(session, victim).is_up
                load.goes_on(60)
                load.era = "late"
                load.goes_on(20)

                # A coordinator may answer once two other replicas have a write. If it dies before its own log has it
                # too, no node holds a hint, as in Cassandra. Such rows must still be there at QUORUM.
                unhinted = {
                    key
                    for key, it in load.rows.copy().items()
                    if it.coordinator == victim.ip and it.ended > killed - 0.5
                }
                missed = sum(it.began > killed for key, it in load.rows.copy().items() if key.startswith("early"))
                restarted = time.monotonic()
                victim.start()
                wait_for(lambda: ("UP", address) in events, "the UP event")
                wait_for(lambda: host_of(session, victim).is_up, "the driver to use the node again")
                wait_until_empty(
                    lambda: load.faults(read_all(session, ConsistencyLevel.ONE, victim), "early", unhinted)
                )
                level = time.monotonic()
                load.goes_on(10, through=victim.ip)

            # The driver retries plain writes and reads elsewhere. All that may fail is a counter update or conditional
            # write whose connection to the victim broke, and so at most one for each thread that sends those.
            failures = load.failures()
            for failure in failures:
                assert failure.kind in ("add", "swap") and failure.coordinator == victim.ip, failure
                assert isinstance(failure.error, ConnectionException) and killed < failure.ended < restarted, failure
            assert len(failures) <= 2 * load.threads_per_kind

            wait_until_empty(lambda: load.faults(read_all(session, ConsistencyLevel.ONE, victim), excused=unhinted))

        # With the others dead, what it answers can only be its own.
        for node in survivors:
            node.kill()
        with connected(victim) as session:
            alone = read_all(session, ConsistencyLevel.ONE, victim)
            assert load.faults(alone, excused=unhinted) == []

        for node in survivors:
            node.start()
        wait_until_they_see_only_each_other(ring.nodes)
        with connected(victim) as session:
            assert load.faults(read_all(session, ConsistencyLevel.QUORUM)) == []

    print(
        f"\n{len(load.requests)} requests, {len(failures)} failed at the kill; slowest "
        f"{max(it.ended - it.began for it in load.requests):.2f} s; DOWN within {noticed - killed:.1f} s; "
        f"{missed} missed rows level {level - restarted:.1f} s after the restart; "
        f"{len(unhinted - alone['rows'].keys())} of {len(unhinted)} excused rows absent"
    )


def test_data_centers_serve_while_cut_apart_and_catch_up(request, tmp_path):
    if not namespace.is_inside():
        namespace.rerun_inside(request, tmp_path)
        return

    network, everyone = namespace.Network(), [*CENTERS["east"], *CENTERS["west"]]
    with Ring(tmp_path, everyone) as ring:
        nodes = {name: [ring.add(ip, "--dc", name) for ip in ips] for name, ips in CENTERS.items()}
        wait_until_they_see_only_each_other(ring.nodes)
        local = ConsistencyLevel.LOCAL_QUORUM, ConsistencyLevel.LOCAL_SERIAL
        sessions = {name: ring.enter_context(connected(nodes[name][0], *local)) for name in CENTERS}
        create_tables(sessions["east"], {"class": "NetworkTopologyStrategy", "east": 2, "west": 2})
        wait_for(lambda: "ks" in sessions["west"].cluster.metadata.keyspaces, "the keyspace to be known in the west")
        assert_same_replicas(sessions["west"], "ks", "rows", ring.nodes, factor=4)

        def reachable():
            pairs = itertools.permutations(everyone, 2)
            return {pair for pair in pairs if network.reaches(*pair, ring.port)}

        def write_to_both(name):
            text = "INSERT INTO ks.rows (k, v) VALUES ('both', '')"
            policy = FallthroughRetryPolicy()
            sessions[name].execute(SimpleStatement(text, policy, ConsistencyLevel.EACH_QUORUM))

        def seen_in(name):
            # No local level reads from the other side, so only hints can bring its writes here.
            return read_all(sessions[name], ConsistencyLevel.LOCAL_QUORUM)

        loads = {
            name: Load(sessions[name], f"{name}/before", threads_per_kind=1, pause_seconds=0.04) for name in CENTERS
        }

        def go_on(era=None):
            for name, load in loads.items():
                load.era = f"{name}/{era}" if era else load.era
                load.goes_on(15)

        with loads["east"], loads["west"]:
            go_on()
            for name in CENTERS:
                write_to_both(name)

            with network.cut(*CENTERS.values()):
                cut = time.monotonic()
                go_on("apart")
                for name in CENTERS:
                    # Which it is depends on whether gossip has noticed yet.
                    with pytest.raises((WriteTimeout, Unavailable)):
                        write_to_both(name)
                for name in CENTERS:
                    wait_until_they_see_only_each_other(nodes[name])
                noticed = time.monotonic()
                go_on()
                for name, other in itertools.permutations(CENTERS):
                    with pytest.raises(Unavailable):
                        write_to_both(name)
                    arrived = [key for table in seen_in(name).values() for key in table]
                    assert [key for key in arrived if key.startswith(f"{other}/apart")] == []
                assert reachable() == {pair for ips in CENTERS.values() for pair in itertools.permutations(ips, 2)}
                go_on("after")

            mended = time.monotonic()
            for name, other in itertools.permutations(CENTERS):
                wait_until_empty(lambda name=name, other=other: loads[other].faults(seen_in(name), f"{other}/apart"))
            level = time.monotonic()
            assert reachable() == set(itertools.permutations(everyone, 2))
            wait_until_they_see_only_each_other(ring.nodes)
            go_on()

        for name, load in loads.items():
            assert load.failures() == []
            assert {request.coordinator for request in load.requests} <= set(CENTERS[name])
            write_to_both(name)
        wait_until_empty(
            lambda: [it for name in CENTERS for load in loads.values() for it in load.faults(seen_in(name))]
        )

    requests = [request for load in loads.values() for request in load.requests]
    print(
        f"\n{len(requests)} requests, {sum(cut < it.began < mended for it in requests)} while apart, none failed; "
        f"slowest {max(it.ended - it.began for it in requests):.2f} s; cut noticed within {noticed - cut:.1f} s; "
        f"level {level - mended:.1f} s after the mend"
    )
