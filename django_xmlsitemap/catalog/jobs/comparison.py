"""Finds the rows of a sync's batch that differ from their entries, without making their pages.

Nothing is written here. A row that is passed over is exactly what its entry says, and any other is
read again in the ordinary way.
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.readers.pages import STORED_HASH
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import State
from django_xmlsitemap.providers import keys


def differing(context: SectionContext, summaries: RowSummaries, rulebook: Rulebook) -> set[str]:
    """Return the keys of the rows to read again."""
    maker, origin = context.model_reader.maker, context.site.origin
    usual = Q(
        state__in=(State.LISTED, State.EXCLUDED),  # Which of them follows from `applied_rules`.
        language=context.model_reader.languages[0],
        url_key="",
        problem="",
        extensions="",
        fingerprint_version=context.model_reader.fingerprint_version,
        own_changefreq=maker.changefreq,
        own_priority=maker.priority,
    )
    paths = [loc.removeprefix(origin) if type(loc) is str else "" for loc in summaries.locations]
    if max(map(len, paths), default=0) > maker.longest:
        # The same path can be too long after a change of domain.
        paths = [path if len(path) <= maker.longest else "" for path in paths]
    applied = rulebook.applied_to(summaries, paths)
    columns: list[Any] = ["source_key", "path", STORED_HASH, "applied_rules"]
    wanted: list[Iterable[object]] = [summaries.keys, paths, summaries.hashes, applied]
    if any(summaries.titles):
        columns.append("title")
        wanted.append(summaries.titles)
    else:
        usual &= Q(title=None)
    entries = context.entries.filter(bulk.among("source_number", keys.to_numbers(summaries.keys)))
    is_usual = ExpressionWrapper(usual, BooleanField())
    entries = entries.exclude(state=State.GONE).order_by("source_number")
    have = list(entries.values_list(*columns, is_usual))
    want = list(zip(*wanted, repeat(True), strict=False))
    return set() if have == want else {values[0] for values in set(have) ^ set(want)}
