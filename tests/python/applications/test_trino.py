"""Trino, with its Cassandra connector."""

import time
from contextlib import contextmanager

from cassandra.concurrent import execute_concurrent_with_args
from programs import INSTALLED, JAVA_HOME, LOOPBACK, eventually, fetch, free_port, running

HOME = INSTALLED / "opt" / "trino-server"
ORDERS = 5_000
NODE_REFRESH_SECONDS = 15


@contextmanager
def trino(servers, folder):
    """Gives a function that runs a query."""
    port = free_port()
    url = f"http://{LOOPBACK}:{port}"
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "plugin").mkdir()
    (folder / "plugin" / "cassandra").symlink_to(HOME / "plugin" / "cassandra")
    (folder / "etc" / "catalog" / "ring.properties").write_text(f"""
        connector.name=cassandra
        cassandra.contact-points={servers.host}
        cassandra.native-protocol-port={servers.port}
        cassandra.load-policy.dc-aware.local-dc=datacenter1
        cassandra.consistency-level=QUORUM
        cassandra.allow-drop-table=true
    """)
    (folder / "config.properties").write_text(f"""
        node.environment=test
        node.bind-ip={LOOPBACK}
        node.internal-address={LOOPBACK}
        http-server.http.port={port}
        discovery.uri={url}
    """)

    def query(text):
        page, rows = fetch(f"{url}/v1/statement", text, **{"X-Trino-User": "test"}), []
        while True:
            assert "error" not in page, page["error"]["message"]
            rows += page.get("data", [])
            if "nextUri" not in page:
                return rows
            page = fetch(page["nextUri"])

    java = [JAVA_HOME / "bin" / "java", "-Xmx2G", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"]
    line = [*java, "-Dconfig=config.properties", "-cp", HOME / "lib" / "*", "io.trino.server.TrinoServer"]
    with running(line, folder / "log", cwd=folder):
        eventually(lambda: not fetch(f"{url}/v1/info")["starting"], "Trino to start")
        # It takes queries before it has found itself as a worker.
        time.sleep(NODE_REFRESH_SECONDS)
        yield query


def test_trino_joins_aggregates_and_writes(servers, tmp_path):
    servers.renew_keyspace("trino")
    servers.run("CREATE TABLE trino.customers (id int PRIMARY KEY, country text)")
    servers.run("CREATE TABLE trino.orders (customer int, number int, cents bigint, PRIMARY KEY (customer, number))")
    for id in range(50):
        servers.run("INSERT INTO trino.customers (id, country) VALUES (%s, %s)", id, ["de", "fr"][id % 2])
    insert = servers.session.prepare("INSERT INTO trino.orders (customer, number, cents) VALUES (?, ?, ?)")
    execute_concurrent_with_args(servers.session, insert, [(n % 50, n, n) for n in range(ORDERS)], 50)

    with trino(servers, tmp_path) as query:
        by_country = """SELECT country, count(*) orders, sum(cents) cents
            FROM ring.trino.orders JOIN ring.trino.customers ON customer = id GROUP BY country"""
        expected = [[country, ORDERS // 2, sum(range(first, ORDERS, 2))] for first, country in enumerate(["de", "fr"])]
        assert sorted(query(by_country)) == expected
        some = "SELECT cents FROM ring.trino.orders WHERE customer IN (3, 4) AND number < 60 ORDER BY cents"
        assert query(some) == [[3], [4], [53], [54]]
        assert query(f"CREATE TABLE ring.trino.totals AS {by_country}") == [[2]]
        assert sorted(map(list, servers.run("SELECT country, orders, cents FROM trino.totals"))) == expected
        query("DROP TABLE ring.trino.totals")
        assert query("SHOW TABLES FROM ring.trino") == [["customers"], ["orders"]]
