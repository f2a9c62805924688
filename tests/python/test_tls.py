"""The Python driver and cqlsh over TLS, with certificates from `helenus certs`."""

import ssl
import subprocess
import sys
from pathlib import Path

import pytest
from cassandra import ConsistencyLevel
from cassandra.cluster import Cluster, NoHostAvailable
from cassandra.query import SimpleStatement
from nodes import BINARY, Ring

IPS = ["127.0.0.1", "127.0.0.2"] if sys.platform == "linux" else ["127.0.0.1"]


@pytest.fixture(scope="module")
def certs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certs")
    subprocess.run([BINARY, "certs", "--out", folder, *IPS], check=True)
    return folder


@pytest.fixture(scope="module")
def port(certs, tmp_path_factory):
    with Ring(tmp_path_factory.mktemp("ring"), IPS) as ring:
        for ip in IPS:
            ring.add(ip, "--tls", certs / "nodes" / ip)
        yield ring.port


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_the_driver_checks_every_node_strictly_and_is_served(certs, port, version):
    context = ssl.create_default_context(cafile=certs / "ca.crt")
    context.minimum_version = context.maximum_version = version
    assert context.check_hostname and context.verify_flags & ssl.VERIFY_X509_STRICT
    with Cluster(IPS[:1], port=port, ssl_context=context) as cluster:
        session = cluster.connect(wait_for_all_pools=True)
        assert sorted(host.address for host in session.get_pool_state()) == IPS
        replication = {"class": "SimpleStrategy", "replication_factor": len(IPS)}
        session.execute(f"CREATE KEYSPACE IF NOT EXISTS ks WITH replication = {replication}")
        session.execute("CREATE TABLE IF NOT EXISTS ks.t (k int PRIMARY KEY, v text)")
        value = version.name * 100_000
        insert = SimpleStatement("INSERT INTO ks.t (k, v) VALUES (1, %s)", consistency_level=ConsistencyLevel.ALL)
        session.execute(insert, [value])
        assert session.execute("SELECT v FROM ks.t WHERE k = 1").one().v == value


def test_the_driver_is_not_served_without_tls(port):
    with pytest.raises(NoHostAvailable), Cluster(IPS[:1], port=port) as cluster:
        cluster.connect()


def test_cqlsh(certs, port, tmp_path):
    command = [Path(sys.executable).with_name("cqlsh"), IPS[0], str(port), "--ssl", "-e", "DESCRIBE CLUSTER"]
    variables = {"HOME": str(tmp_path), "LANG": "C.UTF-8", "SSL_CERTFILE": str(certs / "ca.crt")}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=variables)
    assert "Cluster: Test Cluster" in done.stdout, done.stderr
