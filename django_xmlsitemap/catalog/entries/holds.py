"""Withdraws entries on the audit's word, and lets them return."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.batch import Edit, Ledger
from django_xmlsitemap.catalog.entries.duplicates import call_back
from django_xmlsitemap.catalog.entries.writer import rank_latest
from django_xmlsitemap.db.locks import Budget
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.sites import Site


class Verdict(NamedTuple):
    """Why an entry must go, and what it was when that was found."""

    reason: str
    path: str
    content_hash: str


def hold(site: Site, verdicts: Mapping[int, Verdict]) -> list[str]:
    """Withdraw the listed entries with these ids, unless they have changed. Return their paths."""
    paths = []
    for work in _works(site, list(verdicts)):
        with work.locked() as section:
            ledger = Ledger(work)
            edits = []
            for entry in work.entries.filter(pk__in=verdicts, state=State.LISTED):
                reason, *seen = verdicts[entry.pk]
                if seen == [entry.path, entry.content_hash]:
                    edits.append(Edit.of(entry, ledger.now, is_read=False))
                    entry.held = reason
                    revisions.judge(entry, entry.ruling)
            ledger.commit(edits)
            rank_latest(work, [edit.entry.source_number for edit in edits])
            work.save(version=section.version + 1)
        paths += [edit.path for edit in edits]
    return paths


def release(site: Site, ids: Sequence[int]) -> int:
    """Have withdrawn entries read again, which lists those that are still public. Count them."""
    count = 0
    for work in _works(site, ids):
        with work.locked():
            held = work.entries.filter(pk__in=ids, state=State.HELD)
            call_back(work, held.select_related("section"))
            count += held.update(held="")
    return count


def _works(site: Site, ids: Sequence[int]) -> list[Work]:
    owners = Entry.objects.filter(pk__in=ids).values("section_id")
    return [Work(site, s, Budget()) for s in Section.objects.filter(pk__in=owners, active=True)]
