"""One server for all tests: the binary named by $HELENUS, or else the debug build.

With CQL_SERVER=IP:PORT the tests use that server instead, which is how they are checked against Cassandra.
"""

import os
import re
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from cassandra.cluster import Cluster

DEBUG_BUILD = Path(__file__).parents[2] / "target" / "debug" / "helenus"
PATIENCE_SECONDS = 60


@pytest.fixture(scope="session")
def address(tmp_path_factory):
    if other := os.environ.get("CQL_SERVER"):
        host, port = other.split(":")
        yield host, int(port)
        return

    log = tmp_path_factory.mktemp("server") / "log"
    command = [os.environ.get("HELENUS", DEBUG_BUILD), "serve", "--ephemeral", "--port", "0"]
    with log.open("w") as stderr, subprocess.Popen(command, stderr=stderr) as server:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not (ready := re.search(r"listening for CQL clients on (.+):(\d+)\n", log.read_text())):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.01)
            yield ready[1], int(ready[2])
            server.terminate()
            assert server.wait(PATIENCE_SECONDS) == 0
        finally:
            server.kill()
    assert "panicked" not in log.read_text()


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
