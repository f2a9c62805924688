"""The command line of `scripts/compare`."""

import argparse
import ipaddress
import json
import os
import signal
import sys
from dataclasses import asdict
from pathlib import Path

from .chart import chart
from .load import list_workloads
from .method import Plan, Results, measure
from .servers import Cassandra, Helenus, Machine, make_certificates
from .tables import markdown

TARGET = Path(__file__).resolve().parents[2] / "target"
MAX_NODES = 5
NODE_DEFAULTS = {
    "workloads": ["write", "read", "batch", "slice", "reversed-slice"],
    # At the larger size, the keys and values of `points` alone, and of `series` alone, exceed the default memory.
    "sizes": [650_000, 6_500_000],
    "latency": ["write", "read"],
}
# Three Cassandra nodes on one core would need over twenty minutes just to load the larger size.
CLUSTER_DEFAULTS = {
    "workloads": ["write", "read", "counter", "conditional-insert"],
    "sizes": [60_000],
    "latency": [],
    "no_footprint": True,
}


def add_binary(parser: argparse.ArgumentParser) -> None:
    binary = TARGET / "release" / "helenus"
    parser.add_argument("--helenus", type=Path, default=binary, help="the binary: server and client")


def whole_machine(hosts: list[str], scratch: Path = TARGET) -> Machine:
    """From now on a signal is an exception, which stops the servers and removes their folders on the way out."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    cores = sorted(os.sched_getaffinity(0))
    return Machine(hosts, scratch, server_core=cores[-1], client_core=cores[0])


def parse_arguments() -> argparse.Namespace:
    # The number of nodes is read first, because it decides the other defaults, also those that --help shows.
    topology = argparse.ArgumentParser(add_help=False)
    topology.add_argument(
        "--nodes",
        type=int,
        choices=range(1, MAX_NODES + 1),
        default=1,
        help="several are all replicas, used at QUORUM; they have other defaults and imply --no-footprint",
    )
    replicated = topology.parse_known_args()[0].nodes > 1
    parser = argparse.ArgumentParser(
        description="Time Apache Cassandra 5.0 and Helenus one after the other, and print the ratios.",
        epilog="Run nothing else meanwhile. Needs Linux and two cores; Cassandra needs Java 17, Maven and jemalloc.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
        parents=[topology],
    )
    add = parser.add_argument
    add("workloads", nargs="*", help="names from `helenus bench --list`, `all` or `none`")
    add_binary(parser)
    add("--only", choices=["cassandra", "helenus"], help="measure one server")
    add("--sizes", type=sizes, help="values of `helenus bench --rows`, separated by commas")
    add("--memory", type=int, default=1024, metavar="MIB", help="Cassandra's heap, and Helenus's --memory, per node")
    add("--pass-length", type=float, default=1.0, help="scales the operations in each pass")
    add("--no-footprint", action="store_true", help="skip start-up time, idle memory and bytes on disk")
    add("--latency", nargs="*", metavar="WORKLOAD", help="whose p99 to take at one rate")
    add("--cold", nargs="+", default=[], metavar="WORKLOAD", help="to time with the files out of the page cache")
    add("--compression", choices=["lz4", "snappy"], help="of the client's frames")
    add("--tls", action="store_true", help="between the client and the server")
    add("--host", type=loopback, default="127.0.0.14", help="the first node's loopback address; others count up")
    add("--scratch", type=Path, default=TARGET, help="where the servers' temporary folders go; use a real disk")
    add("--json", type=Path, default=TARGET / "compare.json", help="where every pass is written")
    add("--chart", type=Path, default=TARGET / "compare.svg", help="where the chart of the ratios is written")
    add("--redraw", type=Path, nargs="+", metavar="JSON", help="measure nothing, and chart these earlier runs together")
    parser.set_defaults(**(CLUSTER_DEFAULTS if replicated else NODE_DEFAULTS))
    options = parser.parse_args()
    if options.redraw:
        return options

    options.hosts = hosts_from(parser, options.host, options.nodes)
    if not options.helenus.is_file():
        parser.error(f"{options.helenus} does not exist: run `cargo build --release`, or pass --helenus")
    if len(os.sched_getaffinity(0)) < 2:
        parser.error("the server and the client need a core each")
    options.helenus = options.helenus.resolve()
    known = list(list_workloads(options.helenus, options.sizes[0]))
    options.workloads = (
        known if options.workloads == ["all"] else [name for name in options.workloads if name != "none"]
    )
    if unknown := {*options.workloads, *options.latency, *options.cold} - set(known):
        parser.error(f"no workload {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    return options


def sizes(text: str) -> list[int]:
    return sorted({int(size) for size in text.split(",")})


def loopback(text: str) -> str:
    if not ipaddress.IPv4Address(text).is_loopback:
        raise ValueError(text)
    return text


def hosts_from(parser: argparse.ArgumentParser, first: str, count: int) -> list[str]:
    addresses = [ipaddress.IPv4Address(first) + offset for offset in range(count)]
    if not addresses[-1].is_loopback:
        parser.error(f"there are not {count} loopback addresses from {first} on")
    return [str(address) for address in addresses]


def main() -> int:
    options = parse_arguments()
    if options.redraw:
        if not draw(options.redraw, options.chart):
            sys.exit("these runs have no workload that both servers ran")
        return 0
    for directory in (options.scratch, options.json.parent):
        directory.mkdir(parents=True, exist_ok=True)
    machine = whole_machine(options.hosts, options.scratch)
    with machine.folder() as folder:
        plan = Plan(
            options.helenus,
            machine,
            options.workloads,
            options.sizes,
            options.memory,
            options.pass_length,
            not options.no_footprint,
            options.latency,
            options.cold,
            options.compression,
            make_certificates(options.helenus, folder, machine.hosts) if options.tls else None,
        )
        compare(plan, options.only, options.json)
    draw([options.json], options.chart)
    return 0


def compare(plan: Plan, only: str | None, report_file: Path) -> None:
    cassandra, helenus = Results(), Results()
    rates: dict[str, int] = {}
    try:
        if only != "helenus":
            measure(Cassandra(plan.certificates), plan, cassandra, rates)
        if only != "cassandra":
            measure(Helenus(plan.binary, certificates=plan.certificates), plan, helenus, rates)
    finally:
        report = {"plan": asdict(plan), "cassandra": asdict(cassandra), "helenus": asdict(helenus)}
        report_file.write_text(json.dumps(report, indent=1, default=str))
        print(markdown(cassandra, helenus))


def draw(report_files: list[Path], chart_file: Path) -> bool:
    """Whether there was any ratio to draw."""
    if svg := chart(json.loads(file.read_text()) for file in report_files):
        chart_file.parent.mkdir(parents=True, exist_ok=True)
        chart_file.write_text(svg)
    return bool(svg)
