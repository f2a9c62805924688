"""Loads whose trouble is how many clients, tables or statements there are."""

import resource
import struct
import time
from contextlib import suppress
from ssl import SSLError

from cqlclient import ONE, pack_value
from cqlclient.connection import (
    AUTH_RESPONSE,
    EXECUTE,
    FRAME_HEADER,
    PREPARE,
    QUERY,
    STARTUP,
    STARTUP_BODY,
    credentials,
)

from .client import Client, integers, query
from .node import Node
from .timing import seconds, shown, usual_seconds

UNPREPARED = 0x2500


def hot_partition(node: Node, client: Client) -> str:
    """90% of 512 clients on one key: overwrites, counters and conditions"""
    client.run("CREATE TABLE plain (k int PRIMARY KEY, v int)")
    client.run("CREATE TABLE counts (k int PRIMARY KEY, n counter)")
    client.run("CREATE TABLE claims (k int, round int, PRIMARY KEY (k, round))")
    client.run("UPDATE plain SET v = 0 WHERE k = 0")
    before = usual_seconds(client.value, "SELECT v FROM plain WHERE k = 0")
    crowd, rounds, winners = [(0 if at % 10 else at + 1, node.connect()) for at in range(512)], 100, 0
    for turn in range(rounds):
        for key, member in crowd:
            writes = [query(f"UPDATE loads.plain SET v = {turn} WHERE k = {key}")] * 8
            writes.append(query(f"UPDATE loads.counts SET n = n + 1 WHERE k = {key}"))
            writes.append(query(f"INSERT INTO loads.claims (k, round) VALUES ({key}, {turn}) IF NOT EXISTS"))
            member.send(QUERY, writes)
        for key, member in crowd:
            [claim] = (reply for reply in [member.receive().require() for _ in range(10)] if len(reply.body.data) > 4)
            winners += key == 0 and claim.page()[0][0][0] == b"\1"
    assert winners == rounds
    assert client.value("SELECT n FROM counts WHERE k = 0") == rounds * sum(key == 0 for key, _ in crowd)
    after = usual_seconds(client.value, "SELECT v FROM plain WHERE k = 0")
    return f"no lost increment, one winner a round; a read takes {shown(before)} before and {shown(after)} after"


def many_tables(node: Node, client: Client) -> str:
    """5,000 tables with data, and a restart"""

    def create(numbers: range) -> float:
        times = [seconds(client.run, f"CREATE TABLE t{at} (k int PRIMARY KEY, v text)") for at in numbers]
        client.pipeline(QUERY, (query(f"INSERT INTO t{at} (k) VALUES ({at})") for at in numbers))
        return sum(times) / len(times)

    first, _, last = create(range(500)), create(range(500, 4500)), create(range(4500, 5000))
    client.run("ADMIN FLUSH")
    restart = seconds(node.restart)
    threads, files, client = node.count("task"), node.count("fd"), node.connect()
    started = time.perf_counter()
    for table in ("tables", "columns"):
        assert sum(1 for _ in client.rows(f"SELECT * FROM system_schema.{table}", page_size=5000)) > 5000
    schema = time.perf_counter() - started
    assert all(client.value(f"SELECT k FROM loads.t{at}") == at for at in range(5000))
    assert threads < 100 and files < 100
    return (
        f"CREATE takes {shown(first)} at first and {shown(last)} at last; restart {shown(restart)}, with {threads} "
        f"threads and {files} open files; reading the schema {shown(schema)}"
    )


def connection_storm(node: Node, client: Client) -> str:
    """10,000 clients connect, twice"""
    return storm(node, client, ["cassandra"])


def login_storm(node: Node, client: Client) -> str:
    """The same over TLS and with the passwords of 10 roles, while 500 other clients guess at passwords"""
    node.secure()
    client, roles = node.connect(), [f"app{at}" for at in range(10)]
    for role in roles:
        client.run(f"CREATE ROLE {role} WITH PASSWORD = '{role}' AND LOGIN = true")
    allow_many_files()
    guessers = [node.open() for _ in range(500)]
    for at, guesser in enumerate(guessers):
        messages = [(STARTUP, STARTUP_BODY), *[(AUTH_RESPONSE, credentials("cassandra", f"guess{at}"))] * 10]
        guesser.sendall(b"".join(FRAME_HEADER.pack(4, 0, 0, opcode, len(body)) + body for opcode, body in messages))
    result, answers = storm(node, client, roles), 0
    for guesser in guessers:
        # The node hangs up on each of them in the end.
        with guesser, suppress(ConnectionError, SSLError):
            while received := guesser.recv(1 << 16):
                answers += received.count(b"incorrect")
    assert 0 < answers <= 30
    return f"{result}; {answers} of 5,000 guesses are answered"


def storm(node: Node, client: Client, roles: list[str]) -> str:
    allow_many_files()
    slowest, started = 0.0, time.perf_counter()
    for _ in range(2):
        crowd: list[Client] = []
        while len(crowd) < 10_000:
            crowd += (node.connect(roles[at % len(roles)]) for at in range(100))
            slowest = max(slowest, seconds(client.run, "SELECT key FROM system.local"))
        for member in crowd:
            member.close()
    return f"{shown(time.perf_counter() - started)}; an existing session's slowest query takes {shown(slowest)}"


def allow_many_files() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def deaf_clients(node: Node, client: Client) -> str:
    """100 clients each ask for 1,000 rows of 1 MB, and never read"""
    client.run("CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))")
    for first in range(0, 1000, 10):
        client.run("UPDATE t SET v = ? WHERE k = 0 AND c IN ?", bytes(1_000_000), integers(range(first, first + 10)))
    crowd = [node.connect() for _ in range(100)]
    for member in crowd:
        member.send(QUERY, (query(f"SELECT v FROM loads.t WHERE k = 0 AND c = {c}") for c in range(1000)))
    node.meter.wait_until_quiet()
    meanwhile = usual_seconds(client.run, "SELECT key FROM system.local")
    for member in crowd:
        member.close()
    node.meter.wait_until_quiet()
    assert sum(1 for _ in client.rows("SELECT v FROM t WHERE k = 0", page_size=1000)) == 1000
    return f"another client's query takes {shown(meanwhile)}; once they hang up, it can read all of the rows"


def prepared_flood(node: Node, client: Client) -> str:
    """A million distinct prepared statements"""
    client.run("CREATE TABLE t (k int PRIMARY KEY)")

    def text(key: int) -> bytes:
        return pack_value(f"SELECT k FROM t WHERE k = {key}".encode())

    def prepare(key: int) -> bytes:
        """Its id, with the length before it."""
        return client.request(PREPARE, text(key)).require().body.data[4:22]

    client.pipeline(PREPARE, map(text, range(500_000)))
    statement = prepare(-1)
    elapsed = seconds(client.pipeline, PREPARE, map(text, range(500_000, 1_000_000)))
    execute = statement + struct.pack(">HB", ONE, 0)
    failure = client.request(EXECUTE, execute).failure()
    assert failure and failure.code == UNPREPARED and prepare(-1) == statement
    client.request(EXECUTE, execute).require()
    return f"{500_000 / elapsed:,.0f} a second; an evicted one is Unprepared, and prepares to the same id"
