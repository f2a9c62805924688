"""The command line of `scripts/loads`."""

import argparse
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

from comparison.main import TARGET

from . import crowds, data
from .node import MEMORY_MIB, Node

# How far past its budget a server's resident memory may go.
MEMORY_MARGIN = 1.25
LOADS = {
    load.__name__.replace("_", "-"): load
    for load in (
        data.beyond_memory,
        data.tombstones,
        data.huge_partition,
        data.long_in,
        data.large_values,
        data.growing_map,
        crowds.hot_partition,
        crowds.many_tables,
        crowds.connection_storm,
        crowds.login_storm,
        crowds.deaf_clients,
        crowds.prepared_flood,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description="Put Helenus under hard loads, each on a server of its own.")
    parser.add_argument("loads", nargs="*", default=list(LOADS), help=f"any of {', '.join(LOADS)} (default: all)")
    parser.add_argument("--helenus", type=Path, default=TARGET / "release" / "helenus", help="the binary")
    parser.add_argument("--scratch", type=Path, default=TARGET, help="where the data goes; it needs 10 GB")
    options = parser.parse_args()
    if unknown := set(options.loads) - set(LOADS):
        parser.error(f"no load {', '.join(sorted(unknown))}")

    print("| Name | Load | Result | Peak memory, MiB |\n|---|---|---|---:|")
    return int(not all([holds(name, options.helenus, options.scratch) for name in options.loads]))


def holds(name: str, binary: Path, scratch: Path) -> bool:
    """Runs a load and prints its line of the table."""
    load = LOADS[name]
    with (
        tempfile.TemporaryDirectory(prefix="loads-", dir=scratch) as folder,
        closing(Node(binary, Path(folder))) as node,
    ):
        try:
            client = node.connect()
            client.run("CREATE KEYSPACE loads WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
            client.run("USE loads")
            result, peak = load(node, client), node.peak_resident_bytes() / 2**20
        except Exception:
            traceback.print_exc()
            print(f"| `{name}` | {load.__doc__} | **Failed** | |", flush=True)
            return False
    fits = peak <= MEMORY_MIB * MEMORY_MARGIN
    print(f"| `{name}` | {load.__doc__} | {result} | {peak:.0f}{'' if fits else ', **too much**'} |", flush=True)
    return fits
