"""The results as Markdown. A server that was not measured shows as a dash."""

from collections.abc import Iterable, Sequence
from statistics import median

from .method import Latency, Results, Timing, settled

MIB = 2**20


def markdown(cassandra: Results, helenus: Results) -> str:
    tables = (make(cassandra, helenus) for make in (workload_table, cold_table, latency_table, footprint_table))
    return "\n\n".join(filter(None, tables))


def workload_table(cassandra: Results, helenus: Results) -> str:
    theirs, ours = (
        {(timing.workload, timing.rows): timing for timing in side.timings} for side in (cassandra, helenus)
    )
    rows, unsettled = [], False
    for key, timing in (theirs | ours).items():
        pair = (theirs.get(key), ours.get(key))
        cpu, rate, p99 = ([middle(side, name) for side in pair] for name in ("cpu_micros", "per_second", "p99_ms"))
        unsettled |= bool(mark(pair))
        figures = [*map(number, cpu), ratio(*cpu) + mark(pair), *map(number, rate + p99)]
        rows.append([label(timing), f"{timing.rows:,}", *figures])
    heads = ["Workload", "Size", "Cassandra CPU µs", "Helenus CPU µs", "Ratio"]
    heads += ["Cassandra per s", "Helenus per s", "Cassandra p99 ms", "Helenus p99 ms"]
    return table(heads, rows) + ("\n\n† A warm-up reached its limit before two passes agreed." if unsettled else "")


def cold_table(cassandra: Results, helenus: Results) -> str:
    theirs, ours = ({timing.workload: timing for timing in side.cold} for side in (cassandra, helenus))
    rows = []
    for name, timing in (theirs | ours).items():
        pair = (theirs.get(name), ours.get(name))
        cpu, rate = ([middle(side, figure) for side in pair] for figure in ("cpu_micros", "per_second"))
        read = [scaled((done.bytes_read for done in side.passes), 1 / MIB) if side else None for side in pair]
        operations = f"{timing.passes[0].operations:,}"
        rows.append([label(timing), operations, *map(number, cpu), ratio(*cpu), *map(number, rate + read)])
    heads = ["Cold workload", "Operations", "Cassandra CPU µs", "Helenus CPU µs", "Ratio"]
    return table([*heads, "Cassandra per s", "Helenus per s", "Cassandra MiB read", "Helenus MiB read"], rows)


def latency_table(cassandra: Results, helenus: Results) -> str:
    theirs, ours = ({latency.workload: latency for latency in side.latencies} for side in (cassandra, helenus))
    rows = []
    for name, latency in (theirs | ours).items():
        p99 = [middle(side.get(name), "p99_ms") for side in (theirs, ours)]
        rows.append([f"`{name}`", number(latency.rate), *map(number, p99), ratio(*p99)])
    return table(["Workload", "Offered per s", "Cassandra p99 ms", "Helenus p99 ms", "Ratio"], rows)


def footprint_table(cassandra: Results, helenus: Results) -> str:
    sides = (cassandra, helenus)
    figures = {
        "Start to first answered query, ms": [scaled(side.start_seconds, 1e3) for side in sides],
        "Idle resident memory, MiB": [scaled(side.idle_bytes, 1 / MIB) for side in sides],
        "Peak resident memory under load, MiB": [scaled([side.peak_resident_bytes], 1 / MIB) for side in sides],
        "On disk after compaction, MiB": [scaled([side.disk_bytes], 1 / MIB) for side in sides],
    }
    rows = [[what, *map(number, pair), ratio(*pair)] for what, pair in figures.items() if any(pair)]
    return table(["Measure", "Cassandra", "Helenus", "Ratio"], rows)


def mark(sides: Iterable[Timing | None]) -> str:
    """Flags a warm-up that reached its limit before two passes agreed."""
    return "†" if any(side and side.warm_up and not settled(side.warm_up) for side in sides) else ""


def label(timing: Timing) -> str:
    return f"`{timing.workload}`" + ("" if timing.unit == "request" else f", a {timing.unit}")


def middle(timing: Timing | Latency | None, figure: str) -> float | None:
    return scaled(getattr(done, figure) for done in timing.passes) if timing else None


def scaled(samples: Iterable[float | None], factor: float = 1) -> float | None:
    """The median of what was measured."""
    measured = [sample for sample in samples if sample is not None]
    return median(measured) * factor if measured else None


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def ratio(theirs: float | None, ours: float | None) -> str:
    return f"**{number(theirs / ours)}×**" if theirs and ours else "-"


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(heads) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, rule, *rows]) if rows else ""
