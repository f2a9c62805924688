"""Gives Helenus's throughput and cost on one core and on two, under a client that is cheap enough to tell.

With only two cores the client has to share the server's. One core is then also timed with the client on it, which is
the figure that two should double.
"""

import argparse
import math
import os
from dataclasses import replace
from pathlib import Path
from statistics import median

from .load import Pass, list_workloads, run_pass
from .main import TARGET, add_binary, whole_machine
from .method import KEYSPACE, TIMED_PASSES, log
from .servers import Helenus, Machine
from .tables import number, table

HOST = "127.0.0.14"
MEMORY_MIB = 1024
WORKLOADS = ["read", "write"]
# The passes of `scripts/compare` are sized for Cassandra.
PASS_FACTOR = 10


def placements(machine: Machine, cores: list[int]) -> dict[str, Machine]:
    two = replace(machine, second_server_core=cores[-2])
    if len(cores) > 2:
        return {"One": machine, "Two": two}
    shared = replace(machine, client_core=machine.server_core)
    return {"One": machine, "One, shared with the client": shared, "Two, shared with the client": two}


def measure(machine: Machine, options: argparse.Namespace) -> dict[str, Pass]:
    """One pass of each workload on a fresh node, after one that loads it or warms it up."""
    binary, rows = options.helenus, options.rows
    flags = [f"--raw={options.connections}", f"--concurrency={options.concurrency}"]
    workloads, passes = list_workloads(binary, rows), {}
    with machine.folder() as folder, Helenus(binary).running(machine, folder, MEMORY_MIB) as node:
        if machine.client_core in machine.server_cores:
            # The scheduler is then free to move it to whichever is idle.
            os.sched_setaffinity(0, machine.server_cores)
        for name in WORKLOADS:
            operations = math.ceil(workloads[name].operations * PASS_FACTOR * options.pass_length)
            _, passes[name] = (run_pass(binary, node, KEYSPACE, name, rows, operations, flags=flags) for _ in range(2))
    return passes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_binary(parser)
    parser.add_argument("--rows", type=int, default=650_000, help="the size of the data")
    parser.add_argument("--connections", type=int, default=8, help="each is served by one core at a time")
    parser.add_argument("--concurrency", type=int, default=2048, help="requests in flight on all of them together")
    parser.add_argument("--pass-length", type=float, default=1.0, help="scales the operations in each pass")
    parser.add_argument("--scratch", type=Path, default=TARGET, help="where the data goes; use a real disk")
    options = parser.parse_args()
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        parser.error("this needs two cores")
    machines = placements(whole_machine([HOST], options.scratch), cores)

    passes: dict[tuple[str, str], list[Pass]] = {(name, place): [] for name in WORKLOADS for place in machines}
    # By turns, so that whatever slows the machine slows all placements.
    for _ in range(TIMED_PASSES):
        for place, machine in machines.items():
            for name, done in measure(machine, options).items():
                log(f"{name}, {place.lower()}: {done.per_second:,.0f}/s, {done.cpu_micros:.3f} µs a request")
                passes[name, place].append(done)
    figures = ["per_second", "cpu_micros", "client_cpu_micros"]
    lines = [
        [f"`{name}`", place, *(number(median(getattr(done, figure) for done in timed)) for figure in figures)]
        for (name, place), timed in passes.items()
    ]
    print(table(["Workload", "Server's cores", "Per s", "Server CPU µs", "Client CPU µs"], lines))
    return 0
