"""Times one request in flight against a server that only echoes, and a write against that plus one sync.

The two servers share a core and take turns pass by pass, so that whatever slows the machine slows both.
"""

import argparse
import math
import mmap
import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from .cluster import Cluster
from .load import run_pass
from .main import TARGET, add_binary, sizes, whole_machine
from .method import KEYSPACE, TIMED_PASSES, log
from .servers import Command, Helenus, pinned
from .tables import number, table

HOSTS = ["127.0.0.14", "127.0.0.15"]
MEMORY_MIB = 1024
OPERATIONS = {"read": 30_000, "write": 5000}
# The echo server stores nothing, so the size does not matter to it, and the client loads it anew for each pass.
ECHO_ROWS = 1000
BLOCK_BYTES = 4096


class Echo(Helenus):
    name = "Echo"

    def command(self, directory: Path, host: str, seed: str | None, memory_mib: int, syncs: bool) -> Command:
        return [str(self.binary), "bench", "--echo", f"--host={host}"], {}


def sync_micros(file: Path, count: int) -> float:
    """The median time of the cheapest durable write: one block, past the page cache, over one that exists."""
    file.write_bytes(bytes(BLOCK_BYTES * count))
    times = []
    with (
        open(os.open(file, os.O_WRONLY | os.O_DIRECT), "wb", buffering=0) as log_file,
        mmap.mmap(-1, BLOCK_BYTES) as block,  # It is aligned, as such a write needs.
    ):
        block.write(os.urandom(BLOCK_BYTES))
        os.fsync(log_file)
        for _ in range(count):
            started = time.perf_counter()
            log_file.write(block)
            os.fdatasync(log_file)
            times.append(time.perf_counter() - started)
    return median(times) * 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_binary(parser)
    parser.add_argument("--sizes", type=sizes, default="650000,6500000", help="values of `helenus bench --rows`")
    parser.add_argument("--pass-length", type=float, default=1.0, help="scales the operations in each pass")
    parser.add_argument("--scratch", type=Path, default=TARGET, help="where the data goes; use a real disk")
    options = parser.parse_args()
    machine = whole_machine(HOSTS, options.scratch)

    lines = []
    with (
        machine.folder() as folder,
        Helenus(options.helenus).running(replace(machine, hosts=HOSTS[:1]), folder, MEMORY_MIB) as node,
        Echo(options.helenus).running(replace(machine, hosts=HOSTS[1:]), folder, MEMORY_MIB) as echo,
    ):

        def one_round(workload: str, rows: int) -> tuple[float, float, float]:
            operations = math.ceil(OPERATIONS[workload] * options.pass_length)

            def micros(server: Cluster, rows: int) -> float:
                done = run_pass(
                    options.helenus, server, KEYSPACE, workload, rows, operations, flags=["--concurrency=1"]
                )
                return done.p50_ms * 1e3

            ours, echoed = micros(node, rows), micros(echo, ECHO_ROWS)
            with pinned(machine.server_cores, then=machine.client_core):
                sync = sync_micros(folder / "sync", operations) if workload == "write" else 0
            log(f"{workload}, {rows:,} rows: {ours:.1f} µs, echo {echoed:.1f} µs, sync {sync:.1f} µs")
            return ours, echoed, sync

        for rows in options.sizes:
            for workload in OPERATIONS:
                # The first round loads the rows, and warms up.
                _, *rounds = (one_round(workload, rows) for _ in range(1 + TIMED_PASSES))
                ours, echoed, sync = map(median, zip(*rounds, strict=True))
                figures = [*map(number, [ours, echoed, sync or None]), f"**{ours / (echoed + sync):.2f}×**"]
                lines.append([f"`{workload}`", f"{rows:,}", *figures])
    print(table(["Workload", "Size", "Helenus µs", "Echo µs", "One sync µs", "Helenus over echo and sync"], lines))
    return 0
