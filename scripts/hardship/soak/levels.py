"""What was measured in each tenth of a run, and whether it stayed level."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from comparison.tables import number, table

MIB = 2**20
TENTHS = 10
# The first tenth fills the caches, and is left out.
EARLY, LATE = slice(1, 4), slice(7, 10)
# For each figure of a node: its heading, and the factor and the amount by which it may grow. Compaction makes the last
# two rise and fall.
LIMITS = {
    "memory_mib": ("Memory, MiB", 1.2, 0),
    "open_files": ("Open files", 1.2, 4),
    "disk_mib": ("Disk, MiB", 1.5, 0),
}
P99_FACTOR, P99_MS = 2, 1
MIN_SHARE_SENT = 0.9
MAX_FAILED_SHARE = 0.02


class Sample(NamedTuple):
    node: int
    memory_mib: float
    open_files: int
    disk_mib: float
    # Since the node's last sample.
    flushes: int
    compactions: int


@dataclass
class Tenth:
    latencies: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)

    def p99_ms(self) -> float:
        ordered = sorted(self.latencies)
        return ordered[len(ordered) * 99 // 100] * 1e3 if ordered else math.inf

    def peak(self, figure: str, node: int) -> float:
        return max((float(getattr(it, figure)) for it in self.samples if it.node == node), default=0)

    def total(self, job: str) -> int:
        return sum(getattr(sample, job) for sample in self.samples)


def markdown(tenths: list[Tenth], nodes: int) -> str:
    rows = []
    for place, tenth in enumerate(tenths, 1):
        if tenth.latencies:
            counts = [len(tenth.latencies), len(tenth.failures), tenth.total("flushes"), tenth.total("compactions")]
            peaks = [" / ".join(f"{tenth.peak(figure, node):.0f}" for node in range(nodes)) for figure in LIMITS]
            rows.append([str(place), *(f"{count:,}" for count in counts), number(tenth.p99_ms()), *peaks])
    heads = ["Tenth", "Requests", "Failed", "Flushes", "Compactions", "p99 ms", *(it[0] for it in LIMITS.values())]
    failures = Counter(failure for tenth in tenths for failure in tenth.failures)
    return table(heads, rows) + "".join(f"\n\n{count:,} failed with {why}." for why, count in failures.most_common())


def faults(tenths: list[Tenth], nodes: int) -> Iterator[str]:
    counts = [len(tenth.latencies) for tenth in tenths]
    if min(counts) < max(counts) * MIN_SHARE_SENT:
        yield "the requests fell behind their schedule: lower --rate, or run nothing else meanwhile"
        return
    yield from growth("p99, ms", [tenth.p99_ms() for tenth in tenths], P99_FACTOR, P99_MS)
    for figure, (heading, factor, amount) in LIMITS.items():
        for node in range(nodes):
            peaks = [tenth.peak(figure, node) for tenth in tenths]
            yield from growth(f"{heading} of node {node + 1}", peaks, factor, amount)
    for place, tenth in enumerate(tenths, 1):
        if len(tenth.failures) > MAX_FAILED_SHARE * len(tenth.latencies):
            yield f"{len(tenth.failures)} of {len(tenth.latencies)} requests failed in tenth {place}"
    for job in ("flushes", "compactions"):
        if not any(tenth.total(job) for tenth in tenths[LATE]):
            yield f"there were no {job} in the last three tenths: run for longer, or with less --memory"


def growth(what: str, figures: list[float], factor: float, amount: float) -> Iterator[str]:
    """One bad tenth near the end is not a trend, so the late ones count by their median."""
    early, late = max(figures[EARLY]), median(figures[LATE])
    if late > early * factor + amount:
        yield f"{what} is not level: at most {number(early)} early in the run, and {number(late)} late"
