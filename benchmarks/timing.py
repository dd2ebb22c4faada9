"""The stopwatch, the processors' load, and the type of a scenario's result."""

import time
from collections.abc import Callable
from pathlib import Path

Figures = dict[str, float]


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def timed_with_load(action: Callable[[], object]) -> tuple[float, float]:
    """Return the seconds, and the share of all cores that was busy, with whatever process."""
    before, seconds, after = _ticks(), timed(action), _ticks()
    busy, idle = (late - early for early, late in zip(before, after, strict=True))
    return seconds, busy / max(busy + idle, 1)


def _ticks() -> tuple[int, int]:
    columns = Path("/proc/stat").read_text().split()[1:8]
    user, nice, system, idle, waiting, *interrupts = map(int, columns)
    return user + nice + system + sum(interrupts), idle + waiting
