"""Keeps sets of alternates mutual when their pages are separate rows."""

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.batch import Edit
from django_xmlsitemap.catalog.readers import extensions
from django_xmlsitemap.changes.outbox import Change, record
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, PendingChange, Section, State


def queue_alternates(context: SectionContext, edits: list[Edit], *, own_section: bool) -> None:
    """Queue the pages that a new or changed set names or named, if they hold another set.

    A new translation sends no signal for the older ones. A page that is read again and found
    unchanged calls nobody, so this ends.
    """
    sets: set[str] = set()
    wanted: set[int] = set()
    for edit in edits:
        entry = edit.entry
        if entry.state != State.LISTED or not (entry.extensions or edit.extensions):
            continue
        before = edit.extensions if edit.state == State.LISTED else ""
        links = extensions.alternates(entry.extensions)
        if links != extensions.alternates(before):
            if links not in sets:
                wanted |= extensions.targets(entry.extensions, entry.url_hash)
            sets.add(links)
            wanted |= extensions.targets(before, edit.url_hash)
    if not wanted:
        return
    sets.discard("")
    wanted -= {edit.entry.url_hash for edit in edits}
    sections = Section.objects.filter(active=True)
    if not own_section:
        sections = sections.exclude(pk=context.section.pk)
    found = Entry.objects.filter(bulk.among("url_hash", wanted), state=State.LISTED)
    rows = found.filter(section__in=sections).values_list(
        "section__provider", "source_key", "section__site__name", "extensions"
    )
    record(
        Change(provider, PendingChange.ROW, key, site)
        for provider, key, site, stored in rows
        if extensions.alternates(stored) not in sets
    )
