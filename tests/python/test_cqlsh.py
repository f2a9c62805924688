"""Stock cqlsh, run as a user runs it."""

import subprocess
import sys
from pathlib import Path

import pytest

CQLSH = Path(sys.executable).with_name("cqlsh")


@pytest.fixture
def cqlsh(address, keyspace, tmp_path):
    def run(script, *flags, succeeds=True):
        host, port = address
        command = [CQLSH, host, str(port), "-k", keyspace, *flags, "-e", script.strip()]
        home = {"HOME": str(tmp_path), "LANG": "C.UTF-8"}
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=home)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout if succeeds else done.stderr

    return run


def table(output):
    """The cells of the header and of each row."""
    return [[cell.strip() for cell in line.split("|")] for line in output.splitlines() if "|" in line]


@pytest.mark.parametrize("flags", [[], ["--protocol-version", "4"]], ids=["negotiated", "v4"])
def test_creates_inserts_and_selects(cqlsh, flags):
    output = cqlsh(
        """
        CREATE TABLE readings (sensor text, at timestamp, value double, tags set<text>, PRIMARY KEY (sensor, at))
            WITH CLUSTERING ORDER BY (at DESC);
        INSERT INTO readings (sensor, at, value) VALUES ('küche', '2024-01-01 00:00Z', 1.5);
        INSERT INTO readings (sensor, at, tags) VALUES ('küche', '2024-01-02 00:00Z', {'b', 'a'});
        SELECT * FROM readings WHERE sensor = 'küche';
        """,
        *flags,
    )
    assert table(output) == [
        ["sensor", "at", "tags", "value"],
        ["küche", "2024-01-02 00:00:00.000000+0000", "{'a', 'b'}", "null"],
        ["küche", "2024-01-01 00:00:00.000000+0000", "null", "1.5"],
    ]
    assert "(2 rows)" in output


def test_describes_a_schema_that_replays(cqlsh, keyspace):
    described = cqlsh(
        """
        CREATE TYPE point (x int, y int);
        CREATE TABLE shapes (id int PRIMARY KEY, corners list<frozen<point>>) WITH comment = 'it''s here';
        DESCRIBE KEYSPACE;
        """
    )
    assert f"CREATE TABLE {keyspace}.shapes (\n    id int PRIMARY KEY,\n    corners list<frozen<point>>\n)" in described
    schema = described[described.index("CREATE KEYSPACE") :]
    assert cqlsh(f"DROP KEYSPACE {keyspace}; {schema} DESCRIBE KEYSPACE {keyspace};") == described

    listed = cqlsh("DESCRIBE TABLES; DESCRIBE KEYSPACES; DESCRIBE CLUSTER; SHOW VERSION;").split()
    assert {"shapes", keyspace, "system_schema", "Murmur3Partitioner", "3.4.7", "v5]"} <= set(listed)


def test_copies_to_and_from_a_file(cqlsh, tmp_path):
    lines = [f"{k},row {k}" for k in range(200)]
    (tmp_path / "in.csv").write_text("\n".join(lines) + "\n")
    cqlsh(
        f"""
        CREATE TABLE t (k int PRIMARY KEY, v text);
        COPY t FROM '{tmp_path}/in.csv' WITH ERRFILE = '{tmp_path}/errors';
        COPY t TO '{tmp_path}/out.csv';
        """
    )
    assert sorted((tmp_path / "out.csv").read_text().splitlines()) == sorted(lines)


def test_shows_the_reason_for_a_refusal(cqlsh):
    errors = cqlsh("CREATE TABLE t (k int PRIMARY KEY, v int); SELECT * FROM t WHERE v = 1;", succeeds=False)
    assert "code=2200" in errors and "use ALLOW FILTERING" in errors


def test_tracing_on_prints_the_steps(cqlsh):
    output = cqlsh(
        """
        CREATE TABLE t (k int PRIMARY KEY);
        TRACING ON;
        INSERT INTO t (k) VALUES (1);
        SELECT * FROM t WHERE k = 1;
        """
    )
    activities = [row[0].split(" [")[0] for row in table(output)]
    assert output.count("Tracing session: ") == activities.count("Request complete") == 2
    assert "Read 1 live rows and 0 tombstone cells" in activities
