"""Reads from two nodes at once, one with login and one without.

They share a core, so that whatever slows the machine slows both. One after the other, passes differ by far more
than login costs.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import mean, stdev

from .cluster import Cluster
from .load import run_pass
from .main import add_binary, whole_machine
from .method import KEYSPACE, log
from .servers import Helenus

HOSTS = ["127.0.0.14", "127.0.0.15"]
PASSES = 3
MEMORY_MIB = 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add_binary(parser)
    parser.add_argument("--rows", type=int, default=650_000, help="and reads in a pass")
    parser.add_argument("--pairs", type=int, default=8, help="of fresh nodes")
    options = parser.parse_args()
    machine = whole_machine(HOSTS)

    def cost(node: Cluster) -> float:
        return run_pass(options.helenus, node, KEYSPACE, "read", options.rows, options.rows).cpu_micros

    extras = []
    for _ in range(options.pairs):
        with (
            machine.folder() as folder,
            Helenus(options.helenus).running(replace(machine, hosts=HOSTS[:1]), folder, MEMORY_MIB) as open_node,
            Helenus(options.helenus, auth=True).running(
                replace(machine, hosts=HOSTS[1:]), folder, MEMORY_MIB
            ) as guarded,
            ThreadPoolExecutor() as threads,
        ):
            # The first pass loads the rows.
            _, *passes = (list(threads.map(cost, [open_node, guarded])) for _ in range(1 + PASSES))
        without, with_login = (mean(costs) for costs in zip(*passes, strict=True))
        log(f"{without:.3f} µs a read without login, {with_login:.3f} µs with it")
        extras.append(with_login / without - 1)
    print(f"Login adds {mean(extras):+.1%}, with a standard error of {stdev(extras) / len(extras) ** 0.5:.1%}")
    return 0
