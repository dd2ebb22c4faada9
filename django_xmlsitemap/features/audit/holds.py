"""Withdraws entries on the audit's word, and lets them return."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.batch import Edit, EntryBatch
from django_xmlsitemap.catalog.entries.duplicates import queue_reread
from django_xmlsitemap.catalog.entries.writer import rank_latest
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.audit.models import Finding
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
    for context in _contexts(site, list(verdicts)):
        with context.locked():
            batch = EntryBatch(context)
            edits = []
            for entry in context.entries.filter(pk__in=verdicts, state=State.LISTED):
                reason, *seen = verdicts[entry.pk]
                if seen == [entry.path, entry.content_hash]:
                    edits.append(Edit.of(entry, batch.now, is_read=False))
                    entry.audit_reason = reason
                    revisions.apply_rules(entry, entry.applied_rules)
            batch.commit(edits)
            rank_latest(context, [edit.entry.source_number for edit in edits])
            context.invalidate_reads()
        paths += [edit.path for edit in edits]
    return paths


def release(site: Site, ids: Sequence[int]) -> int:
    """Have withdrawn entries read again, which lists those that are still public. Count them."""
    count = 0
    for context in _contexts(site, ids):
        with context.locked():
            held = context.entries.filter(pk__in=ids, state=State.HELD)
            queue_reread(site.name, held.select_related("section"))
            count += held.update(audit_reason="")
    return count


def _contexts(site: Site, ids: Sequence[int]) -> list[SectionContext]:
    owners = Entry.objects.filter(pk__in=ids).values("section_id")
    return [
        SectionContext(site, s, Budget())
        for s in Section.objects.filter(pk__in=owners, active=True)
    ]


def why_held(urls: list[str]) -> dict[str, str]:
    """Return a sentence that names the finding for which each URL was withdrawn."""
    found = Finding.objects.filter(url__in=urls, kind__in=Finding.FAILURES).order_by("action")
    sentence = _("The finding was “%(finding)s”.")
    return {each.url: sentence % {"finding": each.get_kind_display()} for each in found}
