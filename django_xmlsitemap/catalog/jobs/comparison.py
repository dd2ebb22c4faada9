"""Finds the rows of a sync's batch that differ from their entries, without making their pages.

Nothing is written here. A row that is passed over is exactly what its entry says, and any other is
read again in the ordinary way.
"""

from collections.abc import Iterable
from itertools import repeat

from django.db.models import BooleanField, ExpressionWrapper, Q

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.readers.model import Glance
from django_xmlsitemap.catalog.readers.pages import Page, Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import State
from django_xmlsitemap.providers import keys


def suits(work: Work) -> bool:
    """Say whether a location and a change test are all that can differ between pages."""
    return bool(not work.budget.is_request and work.rows.is_bare and work.rows.maker.longest)


def differing(work: Work, glance: Glance) -> set[str]:
    """Return the keys of the rows to read again."""
    maker, origin = work.rows.maker, work.site.origin
    usual = Q(
        language=work.rows.languages[0],
        url_key="",
        problem="",
        extensions="",
        test=work.rows.test,
        own_changefreq=maker.changefreq,
        own_priority=maker.priority,
    )
    paths = [loc.removeprefix(origin) if type(loc) is str else "" for loc in glance.locations]
    if max(map(len, paths), default=0) > maker.longest:
        # The same path can be too long after a change of domain.
        paths = [path if len(path) <= maker.longest else "" for path in paths]
    columns = ["source_key", "path", "content_hash"]
    wanted: list[Iterable[object]] = [glance.keys, paths, glance.hashes]
    if Rulebook.has_rules():
        rulings = _rulings(work, glance, paths)
        columns += ["state", "ruling"]
        wanted += [map(revisions.state_under, rulings), rulings]
    else:
        usual &= Q(state=State.LISTED, ruling="")
    entries = work.entries.filter(bulk.among("source_number", keys.to_numbers(glance.keys)))
    is_usual = ExpressionWrapper(usual, BooleanField())
    have = set(entries.exclude(state=State.GONE).values_list(*columns, is_usual))
    want = set(zip(*wanted, repeat(True), strict=False))
    return set() if have == want else {values[0] for values in have ^ want}


def _rulings(work: Work, glance: Glance, paths: list[str]) -> list[str]:
    rows = [
        Row(key, [Page(path)], model)
        for key, path, model in zip(glance.keys, paths, glance.models, strict=True)
    ]
    rulebook = Rulebook(work, rows)
    return [rulebook.ruling(row, row.pages[0]) for row in rows]
