"""One server for all tests that need no ring.

With CQL_SERVER=IP:PORT the tests use that server instead, which is how they are checked against Cassandra.
"""

import os
import uuid

import pytest
from cassandra.cluster import Cluster
from nodes import Node


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    if other := os.environ.get("CQL_SERVER"):
        host, port = other.split(":")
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
