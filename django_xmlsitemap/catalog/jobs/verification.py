"""Makes sure, before a file is served, that none of its pages has been withdrawn.

This keeps promises 1 and 2, with work that is bounded by the size of the file:

- Usually a few changes are waiting, and they are applied.
- If there is a backlog, or a resync is under way, we do not wait for it. The file's own rows are
  read again instead: at most MAX_URLS of them, however large the site. If they are slow
  to read, that needs the turn; see `turns`.
- Once in VERIFY_AFTER comes a key check: see `key_checks`.

A plain provider cannot be read by key, so its files wait for a complete sync.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs import (
    key_checks,
    maintenance,
    pending_changes,
    plain_sync,
    turns,
)
from django_xmlsitemap.catalog.jobs.configuration import configure
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, Link, PendingChange, Section, SitemapFile, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import get_sites


def verify_file(context: SectionContext, file: SitemapFile) -> None:
    """Apply every withdrawal that bears on a file, or raise NotReadyError."""
    began, due = now(), key_checks.is_due(file)
    entries = Entry.objects.filter(file=file)
    _verify(context, entries, due=due, whole_file=file)
    aged = context.entries.filter(file=file, review_at__lte=began)
    if (due or file.is_news) and aged.exists():
        # Old news must go. An old hint is no reason to refuse the file.
        _require(maintenance.review(context, file.pk) or not file.is_news, context)
    if SitemapFile.objects.filter(pk=file.pk, has_links=True).exists():
        _verify_alternates(context, entries, due=due)
    if due:
        # A file that has changed meanwhile may have gained pages that were not read.
        unchanged = SitemapFile.objects.filter(pk=file.pk, version=file.version)
        update_if_free(unchanged, verified_at=began)


def _verify(
    context: SectionContext,
    entries: QuerySet[Entry],
    *,
    due: bool,
    whole_file: SitemapFile | None = None,
) -> None:
    _require(not context.is_backing_off, context)
    applied = pending_changes.apply(context, unless_backlog=True)
    section = context.reload()
    if not context.has_model:
        if not applied:
            with context.locked():
                context.request_resync()
        _wait_for_plain_sync(context, context.section.resync_requested)
        return
    if not applied or section.needs_resync:
        unsure = entries.filter(file__resync_completed__lt=section.resync_requested)
        with _turn_if_slow(context, unsure if applied else entries):
            if not applied:
                # A read that began before the backlog could add a withdrawn page after our check.
                with context.locked():
                    context.invalidate_reads()
                unsure = entries
            keys = list(dict.fromkeys(unsure.values_list("source_key", flat=True)))
            unread = pending_changes.refresh(context, keys)
        if whole_file is not None and applied and keys:
            pending_changes.defer(context, unread)
            behind = SitemapFile.objects.filter(
                pk=whole_file.pk, resync_completed__lt=section.resync_requested
            )
            update_if_free(behind, resync_completed=section.resync_requested)
        _require(not unread, context)
    if due and applied:
        if whole_file is not None:
            hidden = key_checks.hidden_in(context, whole_file)
        else:
            pairs = list(entries.values_list("source_key", "language"))
            hidden = pending_changes.hidden(context, pairs)
        _require(not pending_changes.refresh(context, hidden), context)


@contextmanager
def _turn_if_slow(context: SectionContext, entries: QuerySet[Entry]) -> Iterator[None]:
    """A worker's resync may take hours, so one request at a time does check a file beside it."""
    if context.budget.is_request and turns.is_long_to_read(context.section, entries.count()):
        with turns.turn(context.budget, unless_worker=False) as has_turn:
            _require(has_turn, context)
            yield
    else:
        yield


def _wait_for_plain_sync(context: SectionContext, resync_requested: int) -> None:
    budget = context.budget
    patience = budget.at_most(2 * turns.quick_seconds()) if budget.is_request else budget
    while context.section.resync_completed < resync_requested:
        if budget.is_request and turns.is_long(context.section):
            with turns.turn(budget) as has_turn:
                _require(has_turn and plain_sync.run(context), context)
        elif not plain_sync.run(context):
            _require(budget.waits and not patience.spent, context)
            time.sleep(plain_sync.POLL)
        context.reload()


def _verify_alternates(context: SectionContext, entries: QuerySet[Entry], *, due: bool) -> None:
    """Do the same for the pages that these entries name as alternates."""
    if not due:
        changed = Exists(PendingChange.objects.filter(provider=OuterRef("provider")))
        unsure = Q(resync_requested__gt=F("resync_completed")) | Q(changed)
        if not Section.objects.filter(unsure, active=True).exists():
            return
    links = Link.objects.filter(source__in=entries.values("url_hash"))
    targets = Entry.objects.filter(url_hash__in=links.values("target"), state=State.LISTED)
    sites = get_sites()
    ids = set(targets.values_list("section_id", flat=True).distinct())
    for pk, name in Section.objects.filter(pk__in=ids).values_list("pk", "site__name"):
        if (site := sites.get(name)) is None:
            continue
        configure(site, context.budget)
        other = SectionContext(site, Section.objects.get(pk=pk), context.budget)
        if other.section.active:
            _verify(other, targets.filter(section_id=pk), due=due)


def _require(done: bool, context: SectionContext) -> None:
    if not done:
        raise NotReadyError(f"The pages of {context.section.provider} are still being checked.")


def verify_entries(context: SectionContext, entries: QuerySet[Entry]) -> None:
    """Apply every withdrawal that bears on a few of a section's entries, in whatever files."""
    unchecked = SitemapFile.objects.filter(key_checks.overdue(), pk=OuterRef("file_id"))
    _verify(context, entries, due=entries.filter(Exists(unchecked)).exists())
