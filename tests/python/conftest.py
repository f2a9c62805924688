"""One server for all tests that need no ring, and one node and then three for those of other people's clients.

With CQL_SERVER=IP:PORT the tests use that server instead, which is how they are checked against Cassandra.
"""

import os
import uuid

import pytest
from cassandra.cluster import Cluster
from copying import Workbench
from nodes import Node, Ring, wait_until_they_see_only_each_other
from servers import Servers

OTHER_SERVER = os.environ.get("CQL_SERVER")
RING_IPS = [f"127.0.0.{last}" for last in (71, 72, 73)]


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    if OTHER_SERVER:
        host, port = OTHER_SERVER.split(":")
        yield host, int(port)
        return

    with Node(tmp_path_factory.mktemp("server") / "log", "--ephemeral", "--port", "0") as node:
        yield node.ip, node.port


@pytest.fixture(scope="session")
def connect(address):
    """Makes a Cluster with the driver's defaults, but for the options given."""
    host, port = address
    return lambda **options: Cluster([host], port=port, schema_event_refresh_window=0, **options)


@pytest.fixture(scope="session")
def admin(connect):
    with connect(schema_metadata_enabled=False) as cluster:
        yield cluster.connect()


@pytest.fixture
def keyspace(admin):
    name = f"test_{uuid.uuid4().hex}"
    admin.execute(f"CREATE KEYSPACE {name} WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': 1}}")
    yield name
    admin.execute(f"DROP KEYSPACE IF EXISTS {name}")


@pytest.fixture
def bench(address, admin, keyspace, tmp_path):
    return Workbench(address, admin, keyspace, tmp_path)


@pytest.fixture
def people(bench):
    bench.execute("CREATE TABLE t (id int PRIMARY KEY, full_name text, score double)")
    return bench


@pytest.fixture(scope="module", params=[0] if OTHER_SERVER else [1, 3])
def servers(request, tmp_path_factory):
    with Ring(tmp_path_factory.mktemp("ring"), RING_IPS) as ring:
        nodes = [ring.add(ip, durable=True) for ip in RING_IPS[: request.param]]
        wait_until_they_see_only_each_other(nodes)
        host, port = OTHER_SERVER.split(":") if OTHER_SERVER else (RING_IPS[0], str(ring.port))
        with Cluster([host], port=int(port), schema_metadata_enabled=False) as cluster:
            session = cluster.connect(wait_for_all_pools=True)
            session.default_timeout = 60
            yield Servers(host, port, session, nodes)
