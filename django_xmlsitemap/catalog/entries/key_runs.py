"""A file's keys in a few characters, so that a key check need not read its entries.

A build fills files in the order of the keys, so a file usually holds nearly all the keys of one
range. `{"en": [1, 1002, 7, 500]}` stands for its English entries: 1 to 1002, without 7 and 500.
"""

import json
from collections import defaultdict
from collections.abc import Iterable

# By language, the `source_number` of some entries.
Numbers = dict[str, set[int]]
# Keys that are further apart than this, on average, are not written down.
_SPARSEST = 4


def by_language(pairs: Iterable[tuple[int, str]]) -> Numbers:
    """Group pairs of a source number and a language."""
    numbers: Numbers = defaultdict(set)
    for number, language in pairs:
        numbers[language].add(number)
    return numbers


def pack(numbers: Numbers) -> str:
    """Return the text of some numbers, or "" if they are too scattered."""
    runs = {}
    for language, found in numbers.items():
        low, high = min(found), max(found)
        if high - low >= _SPARSEST * len(found):
            return ""
        runs[language] = [low, high, *sorted(set(range(low, high)) - found)]
    return json.dumps(runs, separators=(",", ":"))


def unpack(text: str) -> Numbers:
    """Return the numbers that `pack` was given."""
    return {
        language: set(range(low, high + 1)).difference(gaps)
        for language, (low, high, *gaps) in json.loads(text).items()
    }
