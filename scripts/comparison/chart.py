"""The ratios of CPU cost as an SVG bar chart, from the JSON of one or more runs."""

import math
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any, NamedTuple

from .tables import number

GOAL, CLUSTER_GOAL = 10, 20
OTHER_GOALS = {"vector-search": 3, "table-cycle": 20}
LEFT, PLOT_WIDTH, RIGHT, TOP, ROW_HEIGHT = 300, 480, 60, 56, 18
MET, MISSED, INK, GRID = "#2b6cb0", "#dd6b20", "#1a202c", "#e2e8f0"

type Report = dict[str, Any]


class Bar(NamedTuple):
    ratio: float
    label: str
    goal: int


def bars(report: Report) -> Iterator[Bar]:
    """One for each workload and size that both servers ran."""
    plan = report["plan"]
    nodes = len(plan["machine"]["hosts"])
    notes = [f"{nodes} nodes" if nodes > 1 else "", plan.get("compression"), "TLS" if plan.get("certificates") else ""]
    theirs, ours = (
        {(it["workload"], it["rows"]): median(done["cpu_micros"] for done in it["passes"]) for it in side["timings"]}
        for side in (report["cassandra"], report["helenus"])
    )
    for name, rows in theirs.keys() & ours.keys():
        goal = CLUSTER_GOAL if nodes > 1 else OTHER_GOALS.get(name, GOAL)
        label = ", ".join([name, *filter(None, notes), f"{rows:,}"])
        yield Bar(theirs[name, rows] / ours[name, rows], label, goal)


def chart(reports: Iterable[Report]) -> str | None:
    """The worst ratio comes first, and a later run replaces an earlier one's bar. Nothing if there are no ratios."""
    ranked = sorted({bar.label: bar for report in reports for bar in bars(report)}.values())
    if not ranked:
        return None
    # The scale is logarithmic, in whole powers of ten.
    low = min(0, math.floor(math.log10(ranked[0].ratio)))
    high = max(2, math.ceil(math.log10(ranked[-1].ratio)))
    width, bottom = LEFT + PLOT_WIDTH + RIGHT, TOP + ROW_HEIGHT * len(ranked)

    def x(ratio: float) -> int:
        return round(LEFT + PLOT_WIDTH * (math.log10(ratio) - low) / (high - low))

    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(width // 2, 20, "middle", "Cassandra's CPU time over Helenus's, by workload and size"),
    ]
    for tick in (10.0**power for power in range(low, high + 1)):
        parts += [line(x(tick), TOP, bottom, GRID), text(x(tick), bottom + 16, "middle", f"{tick:g}×")]
    for row, bar in enumerate(ranked):
        y, colour = TOP + row * ROW_HEIGHT, MET if bar.ratio >= bar.goal else MISSED
        start, end = sorted([x(1), x(bar.ratio)])
        parts += [
            f'<rect x="{start}" y="{y + 3}" width="{end - start}" height="{ROW_HEIGHT - 6}" fill="{colour}"/>',
            text(LEFT - 8, y + 13, "end", bar.label + ("" if bar.goal == GOAL else f" (goal {bar.goal}×)")),
            text(width - 8, y + 13, "end", f"{number(bar.ratio)}×"),
        ]
    parts += [line(x(GOAL), TOP - 6, bottom, INK), text(x(GOAL), TOP - 12, "middle", f"goal {GOAL}×; orange misses")]
    frame = f'viewBox="0 0 {width} {bottom + 28}" width="{width}" font-family="sans-serif" font-size="12" fill="{INK}"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def text(x: int, y: int, anchor: str, words: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def line(x: int, top: int, bottom: int, colour: str) -> str:
    return f'<path d="M{x} {top}V{bottom}" stroke="{colour}"/>'
