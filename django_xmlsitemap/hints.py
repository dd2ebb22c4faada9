"""The adaptive frequency and priority. HINT_POLICY names a replacement for `adaptive`."""

from bisect import bisect_right
from datetime import timedelta
from typing import NamedTuple

__all__ = ["Hints", "adaptive"]


class Hints(NamedTuple):
    """A page's hints, and the age at which to ask again: None if they are final."""

    changefreq: str
    priority: float
    until: timedelta | None


# Up to what age each step holds, its frequency, and its priority in tenths.
_LADDER = (
    (timedelta(days=7), "daily", 7),
    (timedelta(days=30), "weekly", 6),
    (timedelta(days=90), "monthly", 5),
    (timedelta(days=180), "monthly", 4),
    (timedelta(days=365), "monthly", 3),
    (None, "yearly", 1),
)
_AGES = [until for until, _, _ in _LADDER if until]
_OFTEN, _VERY_OFTEN, _LATEST = 3, 10, 9


def adaptive(age: timedelta, changes: int, latest: bool) -> Hints:
    """Return the hints of a page that changed `changes` times, the last of them `age` ago.

    `latest` is true for one of its provider's most recently changed pages.
    """
    until, changefreq, tenths = _LADDER[bisect_right(_AGES, age)]
    tenths += (changes >= _OFTEN) + (changes >= _VERY_OFTEN)
    return Hints(changefreq, (_LATEST if latest else tenths) / 10, until)
