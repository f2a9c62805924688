"""Load from the stock driver that keeps a record of what it was told, to check a cluster's data against."""

import itertools
import random
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from cassandra import ConsistencyLevel
from cassandra.cluster import EXEC_PROFILE_DEFAULT, Cluster, ExecutionProfile
from cassandra.policies import (
    ConstantReconnectionPolicy,
    DCAwareRoundRobinPolicy,
    FallthroughRetryPolicy,
    TokenAwarePolicy,
)
from cassandra.query import SimpleStatement
from nodes import PATIENCE_SECONDS, wait_until_empty


@contextmanager
def connected(node, level=ConsistencyLevel.QUORUM, serial=ConsistencyLevel.SERIAL):
    """A token-aware session in the node's data center. It never redials, so only an UP event brings a host back."""
    profile = ExecutionProfile(
        TokenAwarePolicy(DCAwareRoundRobinPolicy(), shuffle_replicas=True),
        consistency_level=level,
        serial_consistency_level=serial,
        request_timeout=PATIENCE_SECONDS,
    )
    with Cluster(
        [node.ip],
        port=node.port,
        execution_profiles={EXEC_PROFILE_DEFAULT: profile},
        reconnection_policy=ConstantReconnectionPolicy(3600),
        connect_timeout=PATIENCE_SECONDS,
        control_connection_timeout=PATIENCE_SECONDS,
        schema_event_refresh_window=0,
        status_event_refresh_window=0,
        topology_event_refresh_window=0,
    ) as cluster:
        yield cluster.connect(wait_for_all_pools=True)


def host_of(session, node):
    return session.cluster.metadata.get_host(node.ip, node.port)


def create_tables(session, replication):
    session.execute(f"CREATE KEYSPACE ks WITH replication = {replication}")
    for table, kind in [("rows", "text"), ("echoes", "int"), ("counters", "counter"), ("registers", "int")]:
        session.execute(f"CREATE TABLE ks.{table} (k text PRIMARY KEY, v {kind})")


class Request(NamedTuple):
    kind: str
    coordinator: str | None
    began: float
    ended: float
    error: Exception | None


class Load:
    """Threads that each send one kind of request over and over, and a record of what they were told.

    Nothing here reads `ks.rows`, so read repair cannot stand in for hints. Counters and registers are mended by their
    next update, so their keys begin with `era`, and changing that leaves the earlier ones alone.
    """

    KINDS = ["write", "echo", "add", "swap"]

    def __init__(self, session, era, threads_per_kind, pause_seconds=0):
        self.session, self.era = session, era
        self.threads_per_kind, self.pause_seconds = threads_per_kind, pause_seconds
        self.requests = []
        self.rows = {}  # The acknowledged ones, each with its request.
        # By key, the values that were acknowledged and those whose fate is unknown.
        self.added, self.maybe_added = defaultdict(list), defaultdict(list)
        self.swapped, self.maybe_swapped = defaultdict(list), defaultdict(list)
        self.statements = {
            "write": self.prepare("INSERT INTO ks.rows (k, v) VALUES (?, ?)", is_idempotent=True),
            "echo": self.prepare("INSERT INTO ks.echoes (k, v) VALUES (?, ?)", is_idempotent=True),
            "read": self.prepare("SELECT v FROM ks.echoes WHERE k = ?", is_idempotent=True),
            "add": self.prepare("UPDATE ks.counters SET v = v + ? WHERE k = ?", is_idempotent=False),
            "swap": self.prepare("UPDATE ks.registers SET v = ? WHERE k = ? IF v = ?", is_idempotent=False),
        }

    def prepare(self, text, is_idempotent):
        statement = self.session.prepare(text)
        if not is_idempotent:
            # By default this driver sends any statement again when its connection breaks.
            statement.retry_policy = FallthroughRetryPolicy()
        return statement

    def __enter__(self):
        kinds = self.KINDS * self.threads_per_kind
        self.stopping, self.pool = threading.Event(), ThreadPoolExecutor(len(kinds))
        self.threads = [self.pool.submit(self.repeat, getattr(self, kind), n) for n, kind in enumerate(kinds)]
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.pool.shutdown()
        for thread in self.threads:
            thread.result()

    def repeat(self, step, thread):
        for number in itertools.count():
            if self.stopping.wait(self.pause_seconds):
                return
            step(f"{self.era}/{thread}", number)

    def send(self, kind, *values):
        began, result, error = time.monotonic(), None, None
        future = self.session.execute_async(self.statements[kind], values)
        try:
            result = future.result()
        except Exception as caught:
            error = caught
        coordinator = future.attempted_hosts[-1].address if future.attempted_hosts else None
        self.requests.append(request := Request(kind, coordinator, began, time.monotonic(), error))
        return request, result

    def hot_key(self):
        return f"{self.era}/{random.randrange(6)}"

    def write(self, owner, number):
        key = f"{owner}/{number}"
        request, _ = self.send("write", key, key[::-1])
        if not request.error:
            self.rows[key] = request

    def echo(self, owner, number):
        """Overwrites a row and reads it back, mostly through another coordinator."""
        key = f"{owner}/{number % 16}"
        if not self.send("echo", key, number)[0].error:
            request, result = self.send("read", key)
            assert request.error or [row.v for row in result] == [number], f"a stale read: {request}"

    def add(self, *_):
        key, amount = self.hot_key(), random.randint(1, 9)
        request, _ = self.send("add", amount, key)
        (self.maybe_added if request.error else self.added)[key].append(amount)

    def swap(self, *_):
        """Counts a register up by one. The first try is a guess, which tells the second what is there."""
        key, seen = self.hot_key(), None
        for _ in range(2):
            value = (seen or 0) + 1
            request, result = self.send("swap", value, key, seen)
            if request.error or result.was_applied:
                (self.maybe_swapped if request.error else self.swapped)[key].append(value)
                return
            seen = result.one().v

    def goes_on(self, count, through=None):
        """Waits until `count` more requests of every kind have succeeded, if need be with a given coordinator."""
        start = len(self.requests)

        def lacking():
            for thread in self.threads:
                if thread.done():
                    thread.result()
            done = Counter(
                it.kind for it in self.requests[start:] if not it.error and through in (None, it.coordinator)
            )
            return {kind: done[kind] for kind in self.statements if done[kind] < count}

        wait_until_empty(lacking)

    def failures(self):
        return [request for request in self.requests if request.error]

    def faults(self, stored, era="", excused=()):
        """How `stored`, by table and key, contradicts what clients were told about the keys of an era, or of all."""

        def keys(*records):
            return {key for record in records for key in list(record) if key.startswith(era)}

        rows = keys(self.rows).difference(excused)
        faults = [("row", key, stored["rows"].get(key)) for key in rows if stored["rows"].get(key) != key[::-1]]
        for key in keys(self.added, self.maybe_added):
            value, least, doubtful = stored["counters"].get(key, 0), sum(self.added[key]), self.maybe_added[key]
            if not least <= value <= least + sum(doubtful):
                faults.append(("counter", key, value, least, doubtful))
        for key in keys(self.swapped, self.maybe_swapped):
            # Each step up to the value was taken once: by the client that was told so, or by one that was told nothing.
            value, told = stored["registers"].get(key, 0), self.swapped[key]
            steps = set(range(1, value + 1))
            if len(set(told)) < len(told) or not set(told) <= steps <= {*told, *self.maybe_swapped[key]}:
                faults.append(("register", key, value, sorted(told), self.maybe_swapped[key]))
        return faults


def read_all(session, level, node=None):
    def read(table):
        statement = SimpleStatement(f"SELECT k, v FROM ks.{table}", consistency_level=level)
        return dict(iter(session.execute(statement, host=node and host_of(session, node))))

    return {table: read(table) for table in ["rows", "counters", "registers"]}
