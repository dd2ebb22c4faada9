"""The stopwatch, the clock, and the type of a scenario's result."""

import time
from collections.abc import Callable, Iterator

import time_machine

Figures = dict[str, float]


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def visits(count: int) -> Iterator[None]:
    """Move the clock on before each turn of a loop, so that nothing is trusted from the last.

    A step is just over the default `VERIFY_AFTER`. After nine of them, a scan would fall due.
    """
    with time_machine.travel(time.time()) as clock:
        for _ in range(count):
            clock.shift(61)
            yield
