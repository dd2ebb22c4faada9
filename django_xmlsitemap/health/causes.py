"""Tells which pages' problems have one cause, so that a mistake is reported once."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
# What differs from page to page: an object's repr, which may be cut short, a quoted value, a URL
# and a number.
_VALUES = re.compile(r"""<.*>|<.*|(?<!\w)'[^']*'|"[^"]*"|https?://\S+|\d[\d,]*""")


def by_cause(items: Iterable[T], problem_of: Callable[[T], str]) -> list[tuple[T, int]]:
    """Return the first item with each cause, and how many later ones share it.

    "The date 1970-01-01 is implausible." and "The date 1980-05-05 is implausible." have one cause.
    """
    groups: dict[str, tuple[T, int]] = {}
    for item in items:
        cause = _VALUES.sub("", problem_of(item))
        first, others = groups.get(cause, (item, -1))
        groups[cause] = first, others + 1
    return list(groups.values())


def and_others(count: int) -> str:
    """Return the words that follow a problem which this many more pages have."""
    return f" (and {count:,} more page{'s' * (count != 1)} like it)" if count else ""
