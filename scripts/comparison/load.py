"""`helenus bench` as the client, with the server's meter read around each pass."""

import json
import math
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster
from .meter import Meter


@dataclass(frozen=True)
class Workload:
    """A line of `helenus bench --list --json`."""

    name: str
    about: str
    in_flight: int
    unit: str
    operations: int
    operations_to_fill: int | None


@dataclass(frozen=True)
class Pass:
    """The outcome of one pass. Cost and throughput are in the workload's unit."""

    operations: int
    seconds: float
    cpu_micros: float
    per_second: float
    p99_ms: float
    bytes_read: int
    p50_ms: float = math.nan
    client_cpu_micros: float = math.nan


def list_workloads(binary: Path, rows: int) -> dict[str, Workload]:
    listing = subprocess.check_output([binary, "bench", "--list", "--json", f"--rows={rows}"], text=True)
    workloads = (Workload(**json.loads(line)) for line in listing.splitlines())
    return {workload.name: workload for workload in workloads}


def run_pass(
    binary: Path,
    cluster: Cluster,
    keyspace: str,
    workload: str,
    rows: int,
    operations: int,
    rate: int = 0,
    flags: Sequence[str] = (),
) -> Pass:
    """With a `rate`, operations start on a schedule. Every node is a replica, and a quorum of them must answer."""
    options = [f"--host={cluster.hosts[0]}", f"--keyspace={keyspace}", f"--rows={rows}", f"--operations={operations}"]
    options += [f"--replicas={len(cluster.hosts)}", "--consistency=QUORUM"] if len(cluster.hosts) > 1 else []
    options += [f"--rate={rate}"] if rate else []
    command = [str(binary), "bench", workload, *options, *flags, "--json", "--wait"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        try:
            assert client.stdin and client.stdout
            client.stdout.readline()  # It has connected, loaded and prepared, none of which is counted.
            cluster.meter.wait_until_quiet()
            cpu, bytes_read = cluster.meter.cpu_seconds(), cluster.meter.bytes_read()
            client_cpu = Meter(client.pid).cpu_seconds()
            client.stdin.close()
            output = client.stdout.read()
            client_cpu = Meter(client.pid).cpu_seconds() - client_cpu  # Its clock lasts until it is waited for.
            client.wait()
        finally:
            client.kill()
    if client.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed")
    cluster.meter.wait_until_quiet()
    report = json.loads(output)
    return Pass(
        operations=operations,
        seconds=report["seconds"],
        cpu_micros=(cluster.meter.cpu_seconds() - cpu) * 1e6 / report["units"],
        per_second=report["units_per_second"],
        p99_ms=report["latency_ms"]["p99"],
        bytes_read=cluster.meter.bytes_read() - bytes_read,
        p50_ms=report["latency_ms"]["p50"],
        client_cpu_micros=client_cpu * 1e6 / report["units"],
    )
