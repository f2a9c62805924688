"""Grows one node with data to three replicas, repairs those after one has missed some writes, and adds a fourth."""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .cluster import ALL, select, wait_until
from .main import TARGET
from .meter import Meter
from .method import KEYSPACE, TIMED_PASSES, WARM_UP_KEYSPACE, log
from .servers import CASSANDRA_SCRIPT, Cassandra, Helenus, Machine, Server

HOSTS = [f"127.0.0.{last}" for last in range(14, 18)]
REPLICAS = 3
MISSED_SHARE = 0.001
WARM_UP_ROWS = 200_000
# Neither server limits its streams or keeps hints. Helenus's own repair is slowed to a halt, or it would leave no work.
SETTINGS = {
    "Cassandra": [
        "auto_bootstrap: true",
        "hinted_handoff_enabled: false",
        "stream_throughput_outbound: 0MiB/s",
        "entire_sstable_stream_throughput_outbound: 0MiB/s",
        "compaction_throughput: 0MiB/s",
    ],
    "Helenus": ["--stream-throughput=0", "--hint-window=0", "--repair-throughput=1"],
}


@dataclass
class Growth:
    """One server's nodes, which all share a core."""

    server: Server
    binary: Path
    machine: Machine
    folder: Path
    memory_mib: int
    running: dict[str, tuple[ExitStack, int]] = field(default_factory=dict)

    def start(self, host: str) -> float:
        """Gives the seconds from the start of its process until it answers a query."""
        arguments, environment = self.server.command(self.folder / host, host, HOSTS[0], self.memory_mib, syncs=False)
        stack, command = ExitStack(), (arguments + SETTINGS[self.server.name], environment)
        pid, seconds = stack.enter_context(self.server.node(self.machine, host, command, self.folder / f"{host}.log"))
        self.running[host] = stack, pid
        log(f"{self.server.name} on {host} answers after {seconds:.2f} s")
        return seconds

    def stop(self, host: str) -> None:
        self.running.pop(host)[0].close()

    def meter(self) -> Meter:
        return Meter(*(pid for _, pid in self.running.values()))

    def tool(self, host: str, *words: str) -> str:
        program = [CASSANDRA_SCRIPT, "nodetool"] if isinstance(self.server, Cassandra) else [self.binary]
        return subprocess.check_output([*program, "-h", host, *words], text=True)

    def write(self, keyspace: str, rows: int, operations: int) -> None:
        """Writes past `rows` overwrite earlier ones."""
        options = [f"--keyspace={keyspace}", f"--rows={rows}", f"--operations={operations}", f"--replicas={REPLICAS}"]
        subprocess.run([self.binary, "bench", "write", f"--host={HOSTS[0]}", *options], check=True, stdout=sys.stderr)

    def settle(self) -> None:
        for host in self.running:
            self.tool(host, "flush")
        self.meter().wait_until_quiet()

    def repair_seconds(self, rows: int) -> float:
        """The CPU of all nodes, for a repair after the last replica has missed some overwrites."""
        last = HOSTS[REPLICAS - 1]
        self.stop(last)
        self.write(KEYSPACE, rows, round(rows * MISSED_SHARE))
        self.start(last)
        roll_call = f"SELECT key FROM {WARM_UP_KEYSPACE}.points WHERE key = 'none'"
        wait_until("reach each other", lambda: all(select(host, roll_call, ALL) is not None for host in self.running))
        # The node that has restarted gets to compile its code first.
        self.tool(HOSTS[0], "repair", "--full", WARM_UP_KEYSPACE)
        self.settle()
        cpu, started = self.meter().cpu_seconds(), time.monotonic()
        said = self.tool(HOSTS[0], "repair", "--full", KEYSPACE).strip().splitlines()[-1]
        seconds = time.monotonic() - started
        self.meter().wait_until_quiet()
        cpu = self.meter().cpu_seconds() - cpu
        log(f"{self.server.name} repair: {cpu:.2f} s of CPU in {seconds:.2f} s. {said}")
        return cpu

    def measure(self, rows: int) -> dict[str, float]:
        try:
            figures = {"Start of an empty node": self.start(HOSTS[0])}
            self.write(WARM_UP_KEYSPACE, WARM_UP_ROWS, WARM_UP_ROWS)
            self.write(KEYSPACE, rows, rows)
            for number, host in enumerate(HOSTS, 1):
                if number == REPLICAS + 1:
                    figures["CPU of a repair"] = median(self.repair_seconds(rows) for _ in range(TIMED_PASSES))
                if number > 1:
                    self.settle()
                    figures[f"Join of node {number}"] = self.start(host)
            return figures
        finally:
            for host in list(self.running):
                self.stop(host)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--helenus", type=Path, default=TARGET / "release" / "helenus", help="server and client")
    parser.add_argument("--only", choices=["Cassandra", "Helenus"], type=str.title, help="measure one server")
    parser.add_argument("--rows", type=int, default=2_000_000, help="of about 200 bytes")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB", help="for each node")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cores = sorted(os.sched_getaffinity(0))
    machine = Machine(HOSTS, TARGET, server_core=cores[-1], client_core=cores[0])

    results = {}
    for name in [options.only] if options.only else SETTINGS:
        server = Cassandra() if name == "Cassandra" else Helenus(options.helenus)
        with machine.folder() as folder:
            results[name] = Growth(server, options.helenus, machine, folder, options.memory).measure(options.rows)
    print(f"| Seconds | {' | '.join(results)} | Ratio |\n|---|{'---|' * (len(results) + 1)}")
    for what in next(iter(results.values())):
        figures = [figures[what] for figures in results.values()]
        print(f"| {what} | {' | '.join(f'{it:.3g}' for it in figures)} | {figures[0] / figures[-1]:.1f} |")
    return 0
