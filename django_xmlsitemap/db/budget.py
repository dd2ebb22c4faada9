"""How long some work may take, and whether it may wait for others."""

import copy
import math
import time
from collections.abc import Callable

from django_xmlsitemap.conf import settings


class Budget:
    """A deadline that long work checks between its steps, keeping the progress that it made.

    `Budget()` has no limit, and suits commands. `waits` is False for an editor's screen, which
    gives up at once when it finds the catalog lock taken. `enqueue_range` is set by a Celery
    task: it asks another worker to read part of a large sync, given a `KeyRange`'s primary key.
    """

    def __init__(
        self,
        seconds: float = math.inf,
        *,
        is_request: bool = False,
        waits: bool = True,
        enqueue_range: Callable[[int], object] | None = None,
    ) -> None:
        self.seconds = seconds
        self.is_request = is_request
        self.waits = waits
        self.enqueue_range = enqueue_range
        self.deadline = time.monotonic() + seconds

    @classmethod
    def for_request(cls, at_most: float = math.inf, *, waits: bool = True) -> "Budget":
        """Return the budget of a request that begins now: REQUEST_BUDGET, or less."""
        seconds = min(settings.REQUEST_BUDGET.total_seconds(), at_most)
        return cls(seconds, is_request=True, waits=waits)

    def at_most(self, seconds: float) -> "Budget":
        """Return a budget like this one that ends within some seconds."""
        shorter = copy.copy(self)
        shorter.deadline = min(self.deadline, time.monotonic() + seconds)
        return shorter

    def plus(self, seconds: float) -> "Budget":
        """Return a budget like this one that ends some seconds later."""
        longer = copy.copy(self)
        longer.deadline += seconds
        return longer

    @property
    def left(self) -> float:
        """The seconds that remain."""
        return self.deadline - time.monotonic()

    @property
    def spent(self) -> bool:
        """Whether the time is up."""
        return self.left <= 0
