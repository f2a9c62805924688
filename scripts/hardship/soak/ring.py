"""Three nodes, of which two are killed by turns. The third lives through the run, since a restart would hide a leak."""

import http.client
import re
from collections import Counter
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from pathlib import Path

from comparison.cluster import Cluster
from comparison.meter import Meter
from comparison.servers import require_free

from ..node import Node
from .levels import MIB, Sample

NODES = 3
CQL_PORT, METRICS_PORT = 9042, 9180


class Ring(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self.nodes: list[Node] = []
        self.down: Node | None = None
        self._turns = cycle(range(NODES - 1))
        self._jobs_seen: Counter[tuple[int, str]] = Counter()

    def form(self, binary: Path, hosts: list[str], folder: Path, memory_mib: int) -> Cluster:
        require_free(hosts)
        for host in hosts:
            flags = [f"--seeds={hosts[0]}", f"--metrics={host}:{METRICS_PORT}"]
            node = Node(binary, folder / host, flags, (host, CQL_PORT), memory_mib)
            self.nodes.append(self.enter_context(closing(node)))
        cluster = Cluster(hosts, [node.data for node in self.nodes], Meter(), start_seconds=0)
        cluster.wait_until_joined()
        return cluster

    def kill_next(self) -> None:
        self.down = self.nodes[next(self._turns)]
        self.down.close()

    def revive(self) -> None:
        if self.down:
            self.down.start()
        self.down = None

    def crash_all(self) -> None:
        for node in self.nodes:
            node.close()
        for node in self.nodes:
            node.start()

    def check_health(self) -> None:
        for node in self.nodes:
            if node is not self.down and (status := node.process.poll()) is not None:
                raise RuntimeError(f"the node on {node.host} has ended by itself, with status {status}")

    def complaints(self) -> list[str]:
        lines = ((node.host, line) for node in self.nodes for line in node.log.read_text().splitlines())
        return [f"{host} logged: {line}" for host, line in lines if re.search(r"\bERROR\b|panicked", line)]

    def sample(self) -> list[Sample]:
        self.check_health()
        return [self._sample(place, node) for place, node in enumerate(self.nodes) if node is not self.down]

    def _sample(self, place: int, node: Node) -> Sample:
        disk_bytes = 0
        for path in node.data.rglob("*"):
            with suppress(FileNotFoundError):
                disk_bytes += path.stat().st_blocks * 512
        with closing(http.client.HTTPConnection(node.host, METRICS_PORT, timeout=30)) as port:
            port.request("GET", "/metrics")
            metrics = port.getresponse().read().decode()

        def since_last(job: str) -> int:
            [total] = re.findall(rf"^helenus_{job}_total (\d+)$", metrics, re.MULTILINE)
            before, self._jobs_seen[node.process.pid, job] = self._jobs_seen[node.process.pid, job], int(total)
            return int(total) - before

        used = node.meter.resident_bytes() / MIB, node.count("fd"), disk_bytes / MIB
        return Sample(place, *used, since_last("flushes"), since_last("compactions"))
