"""Loads whose trouble is the shape or the size of the data."""

import random
import time

from cqlclient.connection import QUERY

from .client import Client, integer, integers, number, query
from .node import Node
from .timing import seconds, shown

INVALID, READ_TIMEOUT = 0x2200, 0x1200
MIB = 2**20


def tombstones(node: Node, client: Client) -> str:
    """`LIMIT 1` behind 5 million tombstones of each kind"""
    count, step, figures = 5_000_000, 20_000, []
    kinds = {
        "cell": "DELETE v FROM {} WHERE k = 0 AND c IN ? AND d = 0",
        "row": "DELETE FROM {} WHERE k = 0 AND c IN ? AND d = 0",
        "range": "DELETE FROM {} WHERE k = 0 AND c IN ? AND d >= 0",
        "expired": "UPDATE {} USING TTL 1 SET v = 1 WHERE k = 0 AND c IN ? AND d = 0",
        "partition": "DELETE FROM {} WHERE k IN ?",
    }
    for kind, statement in kinds.items():
        table = f"queue_{kind}"
        client.run(f"CREATE TABLE {table} (k int, c int, d int, v int, PRIMARY KEY (k, c, d))")
        for first in range(1, count, step):
            client.run(statement.format(table), integers(range(first, first + step)))
        # Key -788 has one of the highest tokens, so a scan too meets nearly all of the tombstones first.
        key, where = (-788, "") if kind == "partition" else (0, "WHERE k = 0")
        client.run(f"INSERT INTO {table} (k, c, d, v) VALUES ({key}, {count + 1}, 0, 7)")
        time.sleep(1)
        started = time.perf_counter()
        reply = client.ask(f"SELECT v FROM {table} {where} LIMIT 1")
        figures.append(f"{kind} {shown(time.perf_counter() - started)}")
        assert reply.page()[0] == [[integer(7)]] and "tombstone" in reply.warnings[0], kind
    return ", ".join(figures)


def huge_partition(node: Node, client: Client) -> str:
    """2 GB in one partition"""
    count, noise = 500_000, random.Random(1).randbytes(4096)
    client.run("CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))")
    for first in range(0, count, 500):
        client.run("UPDATE t SET v = ? WHERE k = 0 AND c IN ?", noise, integers(range(first, first + 500)))
    client.run("ADMIN FLUSH")
    compaction = seconds(client.run, "ADMIN COMPACT")

    def read(clause: str, expected: range) -> None:
        rows = client.rows(f"SELECT c, v FROM t WHERE k = 0 {clause}", page_size=100)
        assert list(rows) == [[integer(c), noise] for c in expected]

    point = seconds(read, "AND c = 123456", range(123456, 123457))
    page = seconds(read, "ORDER BY c DESC LIMIT 100", range(count - 1, count - 101, -1))
    assert client.value("SELECT count(*) FROM t WHERE k = 0") == count
    return f"one row {shown(point)}, the last 100 reversed {shown(page)}, compaction {shown(compaction)}"


def long_in(node: Node, client: Client) -> str:
    """`IN` of 70,000 keys, and nine lists that name 10⁹"""
    keys = integers(range(70_000))
    client.run("CREATE TABLE t (k int PRIMARY KEY, v int)")
    client.run("UPDATE t SET v = 1 WHERE k IN ?", keys)

    def read(page_size: int) -> None:
        rows = client.rows("SELECT k FROM t WHERE k IN ?", keys, page_size=page_size)
        assert [number(key) for [key] in rows] == list(range(70_000))

    client.run(f"CREATE TABLE nine ({' int, '.join('abcdefghi')} int, PRIMARY KEY (({', '.join('abcdefghi')})))")
    lists = " AND ".join(f"{column} IN {tuple(range(10))}" for column in "abcdefghi")
    started = time.perf_counter()
    failure = client.ask(f"SELECT * FROM nine WHERE {lists}").failure()
    deadline = time.perf_counter() - started
    assert failure and failure.code == READ_TIMEOUT
    paged, whole = seconds(read, 5000), seconds(read, 0)
    return f"paged {shown(paged)}, unpaged {shown(whole)}; the product times out after {shown(deadline)}"


def beyond_memory(node: Node, client: Client) -> str:
    """Data ten times the memory: written, overwritten, read and scanned, also unpaged"""

    def load(rows: int, *options: str) -> tuple[float, float]:
        cpu = node.meter.cpu_seconds()
        elapsed = seconds(node.bench, "write", f"--rows={rows}", *options)
        node.meter.wait_until_quiet()
        return elapsed, node.meter.cpu_seconds() - cpu

    # A row has 186 bytes of key and values.
    rows = 14_500_000
    small, large = load(rows // 10, "--keyspace=tenth"), load(rows)
    load(rows, f"--operations={rows // 5}")
    node.bench("read", "scan", f"--rows={rows}")
    failure = client.ask("SELECT * FROM helenus_bench.points").failure()
    assert failure and failure.code == INVALID
    counter = node.connect()
    counter.send(QUERY, [query("SELECT count(*) FROM helenus_bench.points")] * 16)
    lookup = "SELECT * FROM helenus_bench.points WHERE key = '0000000007'"
    meanwhile = max(seconds(counter.run, lookup) for _ in range(100))
    counter.close()
    node.meter.wait_until_quiet()
    reply = client.ask("SELECT count(*) FROM helenus_bench.points")
    failure = reply.failure()
    assert failure.code == READ_TIMEOUT if failure else number(reply.page()[0][0][0]) == rows
    return (
        f"loaded in {shown(large[0])}: {large[0] / small[0]:.1f}× the time of a tenth, and {large[1] / small[1]:.1f}× "
        f"the CPU; `SELECT *` is refused and `count(*)` {'times out' if failure else 'is right'}; "
        f"beside 16 scans on its connection, a read takes at most {shown(meanwhile)}"
    )


def large_values(node: Node, client: Client) -> str:
    """Values of 1, 15 and 17 MiB, 100 rows of 3 MB, and a batch of 1 MB"""
    noise = random.Random(1).randbytes(17 * MIB)
    client.run("CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))")
    for size in (1, 15):
        client.run(f"INSERT INTO t (k, c, v) VALUES ({size}, 0, ?)", noise[: size * MIB])
        assert list(client.rows(f"SELECT v FROM t WHERE k = {size}")) == [[noise[: size * MIB]]]
    failure = client.ask("INSERT INTO t (k, c, v) VALUES (17, 0, ?)", noise).failure()
    assert failure and failure.code == INVALID

    for c in range(100):
        client.run(f"INSERT INTO t (k, c, v) VALUES (3, {c}, ?)", noise[:3_000_000])
    started = time.perf_counter()
    assert sum(row == [noise[:3_000_000]] for row in client.rows("SELECT v FROM t WHERE k = 3", page_size=100)) == 100
    elapsed = time.perf_counter() - started

    inserts = "".join(f"INSERT INTO t (k, c, v) VALUES (4, {c}, ?);" for c in range(100))
    client.run(f"BEGIN BATCH {inserts} APPLY BATCH", *[noise[:10_000]] * 100)
    assert client.value("SELECT count(*) FROM t WHERE k = 4") == 100
    return f"17 MiB is refused and the rest read back; the 100 rows in {shown(elapsed)}"


def growing_map(node: Node, client: Client) -> str:
    """A million appends to one map"""
    client.run("CREATE TABLE t (k int PRIMARY KEY, m map<int, int>)")

    def append(keys: range) -> float:
        cpu = node.meter.cpu_seconds()
        client.pipeline(QUERY, (query(f"UPDATE t SET m[{key}] = 1 WHERE k = 0") for key in keys))
        return (node.meter.cpu_seconds() - cpu) * 1e6 / len(keys)

    first, rest = append(range(100_000)), append(range(100_000, 1_000_000))
    assert client.value("SELECT collection_count(m) FROM t WHERE k = 0") == 1_000_000
    return f"{first:.1f} µs of CPU each for the first tenth, and {rest:.1f} µs for the rest"
