"""How long things take, as text for a table."""

import time
from collections.abc import Callable
from statistics import median


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def usual_seconds(work: Callable[..., object], *arguments: object) -> float:
    return median(seconds(work, *arguments) for _ in range(101))


def shown(duration: float) -> str:
    return f"{duration:.1f} s" if duration >= 1 else f"{duration * 1e3:.3g} ms"
