"""The stopwatch, and the type of a scenario's result."""

import time
from collections.abc import Callable

Figures = dict[str, float]


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began
