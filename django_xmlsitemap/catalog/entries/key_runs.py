"""A file's integer keys in a few characters, so that a key check need not read its entries.

A build fills files in the order of the keys, so a file usually holds nearly all the keys of one
range. `{"en": [1, 1002, 7, 500]}` stands for its English entries: 1 to 1002, without 7 and 500.
The check then only asks the database to count those rows. PostgreSQL spends about ten times as
long on a key in a list as on one in a range.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, Lookup, Q

from django_xmlsitemap.db.bulk import BATCH, among

# Each entry's `source_number` and language.
Pairs = Iterable[tuple[int, str]]
# A language, some of the provider's rows, and how many keys those are.
Selection = tuple[str, Q, int]


class _InRuns(Lookup):
    """One lookup for it all. The ORM takes as long to join a few as the server does to count."""

    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        key, _ = self.process_lhs(compiler, connection)
        conditions = (
            f"{key} BETWEEN {low:d} AND {high:d}"
            + (f" AND {key} NOT IN ({','.join(map('{:d}'.format, gaps))})" if gaps else "")
            for low, high, *gaps in self.rhs
        )
        return f"({' OR '.join(conditions)})", ()


def pack(pairs: Pairs) -> str:
    """Return the text of some entries' keys, or "" if they have more gaps than keys."""
    runs = {}
    for language, found in _by_language(pairs).items():
        low, high = min(found), max(found)
        if high - low >= 2 * len(found):
            return ""
        runs[language] = [low, high, *sorted(set(range(low, high)) - found)]
    return json.dumps(runs, separators=(",", ":"))


def select_packed(texts: Iterable[str]) -> Iterator[Selection]:
    """Select the rows whose keys `pack` was given, with one condition for each language."""
    by_language = defaultdict(list)
    for text in texts:
        for language, run in json.loads(text).items():
            by_language[language].append(run)
    for language, runs in by_language.items():
        count = sum(high - low + 1 - len(gaps) for low, high, *gaps in runs)
        yield language, Q(_InRuns(F("pk"), runs)), count


def select(pairs: Pairs) -> Iterator[Selection]:
    """Select the rows of some entries, however scattered."""
    for language, found in _by_language(pairs).items():
        numbers = sorted(found)
        for at in range(0, len(numbers), BATCH):
            batch = numbers[at : at + BATCH]
            if text := pack((number, language) for number in batch):
                yield from select_packed([text])
            else:
                yield language, among("pk", batch), len(batch)


def _by_language(pairs: Pairs) -> dict[str, set[int]]:
    numbers = defaultdict(set)
    for number, language in pairs:
        numbers[language].add(number)
    return numbers
