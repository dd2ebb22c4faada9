"""Where the pages of some entries are at this moment.

Entries lag behind: a change may be waiting, or may have sent no signal. So a `ModelProvider` is
asked again, which needs no lock and stores nothing.
"""

from collections.abc import Iterator, Sequence

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import revisions
from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.catalog.jobs import pending_changes
from django_xmlsitemap.catalog.readers.pages import Page
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.sites import get_sites

_PUBLIC = {*OWNING, State.DUPLICATE, State.ELSEWHERE}


def present_urls(context: SectionContext, entries: Sequence[Entry]) -> dict[int, str]:
    """Return the URLs, by the entry's id, of those of a section's pages that are public now."""
    if context.provider is None:
        return {}
    pages = _read(context, entries) if context.has_model else _stored(context, entries)
    urls = {
        entry.pk: page.path if page.state == State.ELSEWHERE else context.site.origin + page.path
        for entry, page in pages
        if page and page.state in _PUBLIC
    }
    sites = get_sites()
    return {pk: url for pk, url in urls.items() if sites.containing(url)}


def _read(context: SectionContext, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Page | None]]:
    """Match pages with entries as the writer will, so that each language finds its own."""
    by_key: dict[str, list[Entry]] = {}
    numbers = bulk.among("source_number", [entry.source_number for entry in entries])
    for each in context.entries.filter(numbers).order_by("pk"):
        by_key.setdefault(each.source_key, []).append(each)
    for row in context.model_reader.read(by_key, Budget()):
        for entry, page in revisions.pair(by_key.get(row.key, []), row.pages):
            if entry:
                yield entry, page


def _stored(context: SectionContext, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """A plain provider cannot be read by key, so its entries count while nothing waits."""
    if not (pending_changes.waiting(context).exists() or context.reload().needs_resync):
        for entry in context.entries.filter(bulk.among("pk", [entry.pk for entry in entries])):
            yield entry, entry
