"""Grows one node with data to three replicas, repairs those after one has missed some writes, and adds a fourth."""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from .cluster import ALL, select, wait_until
from .main import add_binary, whole_machine
from .meter import Meter
from .method import KEYSPACE, TIMED_PASSES, log
from .servers import CASSANDRA_SCRIPT, Cassandra, Helenus, Machine, Server

HOSTS = [f"127.0.0.{last}" for last in range(14, 18)]
REPLICAS = 3
MISSED_SHARE = 0.001
# Neither server limits its streams or keeps hints. Helenus's own repair is slowed to a halt, or it would leave no work.
SETTINGS = {
    "Cassandra": [
        "auto_bootstrap: true",
        "skip_paxos_repair_on_topology_change: true",  # It would wait for a quorum of nodes that have yet to join.
        "cas_contention_timeout: 1s",  # Its default. A repair idles for this long.
        "hinted_handoff_enabled: false",
        "stream_throughput_outbound: 0MiB/s",
        "entire_sstable_stream_throughput_outbound: 0MiB/s",
        "compaction_throughput: 0MiB/s",
    ],
    "Helenus": ["--stream-throughput=0", "--hint-window=0", "--repair-throughput=1"],
}


@dataclass
class Growth:
    """One server's nodes, which share all cores."""

    server: Server
    binary: Path
    machine: Machine
    folder: Path
    memory_mib: int
    running: dict[str, tuple[ExitStack, int]] = field(default_factory=dict)

    def start(self, host: str) -> float:
        """Gives the seconds from the start of its process until it answers a query."""
        arguments, environment = self.server.command(self.folder / host, host, HOSTS[0], self.memory_mib, syncs=False)
        unpinned = ["taskset", "--cpu-list", f"{self.machine.client_core}-{self.machine.server_core}"]
        stack, command = ExitStack(), (unpinned + arguments + SETTINGS[self.server.name], environment)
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

    def write(self, rows: int, operations: int) -> None:
        """Writes past `rows` overwrite earlier ones."""
        options = [f"--keyspace={KEYSPACE}", f"--rows={rows}", f"--operations={operations}", f"--replicas={REPLICAS}"]
        subprocess.run([self.binary, "bench", "write", f"--host={HOSTS[0]}", *options], check=True, stdout=sys.stderr)

    def settle(self) -> None:
        for host in self.running:
            self.tool(host, "flush")
        self.meter().wait_until_quiet()

    @contextmanager
    def absent(self, host: str) -> Iterator[None]:
        """Cassandra's process stays, so that its code stays compiled."""
        roll_call = f"SELECT key FROM {KEYSPACE}.points WHERE key = 'none'"
        is_cassandra = isinstance(self.server, Cassandra)
        if is_cassandra:
            self.tool(host, "disablegossip")
        else:
            self.stop(host)
        others = [other for other in HOSTS[:REPLICAS] if other != host]
        wait_until("miss a node", lambda: all(f"DN  {host}" in self.tool(other, "status") for other in others))
        yield
        if is_cassandra:
            self.tool(host, "enablegossip")
        else:
            self.start(host)
        wait_until("reach each other", lambda: all(select(it, roll_call, ALL) is not None for it in self.running))

    def repair_seconds(self, rows: int) -> float:
        """The CPU of all nodes, for a repair after the last replica has missed some overwrites."""
        with self.absent(HOSTS[REPLICAS - 1]):
            self.write(rows, round(rows * MISSED_SHARE))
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
            self.write(rows, rows)
            for number, host in enumerate(HOSTS, 1):
                if number == REPLICAS + 1:
                    figures["CPU of a repair"] = median(self.repair_seconds(rows) for _ in range(TIMED_PASSES))
                if number > 1:
                    self.settle()
                    figures[f"Join of node {number}"] = self.start(host)
            return figures
        finally:
            # Cassandra takes a minute to stop once a peer has.
            for host, (_, pid) in list(self.running.items()):
                os.kill(pid, signal.SIGKILL)
                self.stop(host)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_binary(parser)
    parser.add_argument("--only", choices=["Cassandra", "Helenus"], type=str.title, help="measure one server")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of about 200 bytes")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB", help="for each node")
    options = parser.parse_args()
    machine = whole_machine(HOSTS)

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
