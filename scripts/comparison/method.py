"""Which passes are run, in which order. Both servers go through exactly this."""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .cluster import Cluster
from .load import Pass, Workload, list_workloads, run_pass
from .servers import Machine, Server

TIMED_PASSES = 3
# Two early passes can agree only because the JVM is still compiling through both.
MIN_WARM_UP_PASSES, MAX_WARM_UP_PASSES = 3, 8
AGREEMENT = 0.10
# A replicated request costs Cassandra about ten times as much, so a cluster's passes have this share of the operations.
CLUSTER_PASS_SHARE = 0.1
# Such short passes can agree long before the JVM is warm, which takes this many writes. A cluster gets them first.
BREAK_IN_WRITES = 500_000
START_MEMORY_MIB = 512
IDLE_SECONDS = 1
PACED_SECONDS = 10
# A cold pass has this share of the operations, or it would soon have warmed the page cache itself.
COLD_PASS_SHARE = 0.02
KEYSPACE, WARM_UP_KEYSPACE = "timed", "warm_up"


@dataclass(frozen=True)
class Plan:
    binary: Path
    machine: Machine
    workloads: list[str]
    sizes: list[int]
    memory_mib: int
    pass_length: float
    footprint: bool
    latency: list[str]
    cold: list[str]
    compression: str | None
    certificates: Path | None

    @property
    def client_flags(self) -> list[str]:
        flags = [f"--compression={self.compression}"] if self.compression else []
        return flags + ([f"--tls-ca={self.certificates / 'ca.crt'}"] if self.certificates else [])

    @property
    def replicated(self) -> bool:
        return len(self.machine.hosts) > 1

    def operations(self, workload: Workload) -> int:
        """The length of one pass."""
        return math.ceil(workload.operations * self.pass_length * (CLUSTER_PASS_SHARE if self.replicated else 1))


@dataclass(frozen=True)
class Timing:
    workload: str
    unit: str
    rows: int
    warm_up: list[Pass]
    passes: list[Pass]


@dataclass(frozen=True)
class Latency:
    """Passes at a fixed rate, on the largest size."""

    workload: str
    rate: int
    passes: list[Pass]


@dataclass
class Results:
    """All that was measured of one server."""

    timings: list[Timing] = field(default_factory=list)
    cold: list[Timing] = field(default_factory=list)
    latencies: list[Latency] = field(default_factory=list)
    start_seconds: list[float] = field(default_factory=list)
    idle_bytes: list[int] = field(default_factory=list)
    disk_bytes: int | None = None
    peak_resident_bytes: int | None = None


def measure(server: Server, plan: Plan, results: Results, rates: dict[str, int]) -> None:
    """Adds to `results` as it goes, so that a failure loses nothing already measured.

    `rates` has the load at which each workload's latency is taken. The first server sets them, to half of its peak.
    """
    if plan.footprint:
        measure_start(server, plan.machine, results)
    with plan.machine.folder() as folder:
        if plan.workloads or plan.cold:
            with server.running(plan.machine, folder, plan.memory_mib) as cluster:
                break_in(server, cluster, plan)
                measure_costs(server, cluster, plan, results)
        if plan.latency:
            with server.running(plan.machine, folder, plan.memory_mib, syncs=True) as cluster:
                break_in(server, cluster, plan)
                workloads = list_workloads(plan.binary, plan.sizes[-1])
                results.latencies += (time_latency(server, cluster, plan, workloads[it], rates) for it in plan.latency)


def break_in(server: Server, cluster: Cluster, plan: Plan) -> None:
    """Has a cluster compile the code that all workloads share: the transport, messaging and the write path."""
    if plan.replicated:
        log(f"{server.name}: {len(cluster.hosts)} nodes started in {cluster.start_seconds:.1f} s, and have joined")
        rows = plan.sizes[0]
        one_pass = logged_pass(server, cluster, plan, list_workloads(plan.binary, rows)["write"], rows)
        one_pass("break-in", WARM_UP_KEYSPACE, math.ceil(BREAK_IN_WRITES * min(plan.pass_length, 1)))
        cluster.run(f"DROP KEYSPACE {WARM_UP_KEYSPACE}")


def measure_costs(server: Server, cluster: Cluster, plan: Plan, results: Results) -> None:
    for rows in plan.sizes:
        workloads = list_workloads(plan.binary, rows)
        # In the benchmark's own order, where the workload that loads a table comes before those that read it.
        for workload in (workloads[name] for name in workloads if name in plan.workloads):
            results.timings.append(time_workload(server, cluster, plan, workload, rows))
        if rows == plan.sizes[-1]:
            results.cold += (time_cold(server, cluster, plan, workloads[name], rows) for name in plan.cold)
        if plan.footprint and rows == plan.sizes[-1]:
            results.disk_bytes = server.compacted_bytes(cluster, KEYSPACE)
        results.peak_resident_bytes = cluster.meter.peak_resident_bytes()
        if rows != plan.sizes[-1]:
            cluster.run(f"DROP KEYSPACE IF EXISTS {KEYSPACE}")


def measure_start(server: Server, machine: Machine, results: Results) -> None:
    for _ in range(TIMED_PASSES):
        with machine.folder() as folder, server.running(machine, folder, START_MEMORY_MIB) as cluster:
            time.sleep(IDLE_SECONDS)
            cluster.meter.wait_until_quiet()
            results.start_seconds.append(cluster.start_seconds)
            results.idle_bytes.append(cluster.meter.resident_bytes())
        log(f"{server.name} start: {cluster.start_seconds * 1e3:.1f} ms, {results.idle_bytes[-1] / 2**20:.1f} MiB")


def logged_pass(server: Server, cluster: Cluster, plan: Plan, workload: Workload, rows: int) -> Callable[..., Pass]:
    def one_pass(stage: str, keyspace: str, operations: int, rate: int = 0) -> Pass:
        done = run_pass(plan.binary, cluster, keyspace, workload.name, rows, operations, rate, plan.client_flags)
        figures = f"{done.cpu_micros:.3f} µs a {workload.unit}, {done.per_second:,.0f}/s, p99 {done.p99_ms:.1f} ms"
        log(f"{server.name} {workload.name}, {rows:,} rows, {stage}: {figures}")
        return done

    return one_pass


def time_latency(server: Server, cluster: Cluster, plan: Plan, workload: Workload, rates: dict[str, int]) -> Latency:
    one_pass = logged_pass(server, cluster, plan, workload, plan.sizes[-1])
    warm_up = until_two_agree(lambda: one_pass("warm-up", KEYSPACE, plan.operations(workload)))
    peak = median(done.operations / done.seconds for done in warm_up[-2:])
    rate = rates.setdefault(workload.name, math.ceil(peak / 2))
    operations = math.ceil(rate * PACED_SECONDS * plan.pass_length)
    return Latency(workload.name, rate, [one_pass("paced", KEYSPACE, operations, rate) for _ in range(TIMED_PASSES)])


def time_workload(server: Server, cluster: Cluster, plan: Plan, workload: Workload, rows: int) -> Timing:
    one_pass = logged_pass(server, cluster, plan, workload, rows)
    operations = plan.operations(workload)
    if workload.operations_to_fill is None:
        warm_up = until_two_agree(lambda: one_pass("warm-up", KEYSPACE, operations))
    else:
        # The timed passes are the load that later workloads read, so the warm-up goes elsewhere. It has no cache to
        # fill, only code to compile, and so once is enough.
        warm_up = []
        if rows == plan.sizes[0]:
            warm_up = until_two_agree(lambda: one_pass("warm-up", WARM_UP_KEYSPACE, operations))
            cluster.run(f"DROP KEYSPACE {WARM_UP_KEYSPACE}")
        operations = max(operations, math.ceil(workload.operations_to_fill / TIMED_PASSES))
    passes = [one_pass("timed", KEYSPACE, operations) for _ in range(TIMED_PASSES)]
    return Timing(workload.name, workload.unit, rows, warm_up, passes)


def time_cold(server: Server, cluster: Cluster, plan: Plan, workload: Workload, rows: int) -> Timing:
    """The code is warm, and so is whatever a server keeps in its own memory, but nothing is left in memtables."""
    one_pass = logged_pass(server, cluster, plan, workload, rows)
    warm_up = until_two_agree(lambda: one_pass("warm-up", KEYSPACE, plan.operations(workload)))
    server.maintain(cluster, "flush", KEYSPACE)
    passes = []
    for _ in range(TIMED_PASSES):
        cluster.meter.wait_until_quiet()
        cluster.evict()
        passes.append(one_pass("cold", KEYSPACE, math.ceil(plan.operations(workload) * COLD_PASS_SHARE)))
    return Timing(workload.name, workload.unit, rows, warm_up, passes)


def until_two_agree(one_pass: Callable[[], Pass]) -> list[Pass]:
    passes = [one_pass() for _ in range(MIN_WARM_UP_PASSES)]
    while len(passes) < MAX_WARM_UP_PASSES and not settled(passes):
        passes.append(one_pass())
    return passes


def settled(passes: list[Pass]) -> bool:
    return math.isclose(passes[-1].cpu_micros, passes[-2].cpu_micros, rel_tol=AGREEMENT)


def log(line: str) -> None:
    print(time.strftime("%H:%M:%S"), line, file=sys.stderr, flush=True)
