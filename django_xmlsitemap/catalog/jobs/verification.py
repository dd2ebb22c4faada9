"""Makes sure that no page of a file has been withdrawn. This keeps promises 1 and 2.

The work is bounded by the size of the file, however long the backlog.
"""

import time
from datetime import datetime
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.jobs import maintenance, pending_changes, plain_sync
from django_xmlsitemap.catalog.jobs.configuration import configure
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import Entry, Link, PendingChange, Section, SitemapFile, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import get_sites

_POLL = 0.05
_aged = Prepared(
    Entry,
    lambda section, pk, at: Entry.objects.filter(
        section_id=section, file_id=pk, review_at__lte=at
    ).values_list("pk")[:1],
)
_linking = Prepared(
    SitemapFile, lambda pk: SitemapFile.objects.filter(pk=pk, has_links=True).values_list("pk")
)
_keys = Prepared(
    Entry, lambda pk: Entry.objects.filter(file_id=pk).values_list("source_key", "language")
)


def verified_since() -> datetime:
    """Return the time after which a key check still counts."""
    return now() - settings.VERIFY_AFTER


def overdue(since: Any = None) -> Q:
    """Select the files that are due for a key check."""
    return Q(verified_at=None) | Q(verified_at__lte=since or verified_since())


def is_due(file: SitemapFile) -> bool:
    """Say whether a file is due for a key check."""
    return file.verified_at is None or file.verified_at <= verified_since()


def confirm(work: Work, file: SitemapFile) -> bool:
    """Check the keys of a file that is in no other doubt. If False, it needs `establish`."""
    began = now()
    if not work.by_row or _aged.tuples(section=file.section_id, pk=file.pk, at=began):
        return False
    try:
        if pending_changes.hidden(work, _keys.tuples(pk=file.pk)):
            return False
    except ProviderError:
        return False
    _note_check(file, began)
    return True


def _note_check(file: SitemapFile, began: datetime) -> None:
    """Date a key check, unless the file has changed meanwhile: it may have gained unread pages."""
    stored = SitemapFile.objects.filter(pk=file.pk, version=file.version)
    update_if_free(stored, verified_at=began)


def establish(work: Work, file: SitemapFile) -> None:
    """Apply every withdrawal that bears on a file, or raise NotReadyError."""
    began, due = now(), is_due(file)
    entries = Entry.objects.filter(file=file)
    _establish(work, entries, due=due, whole_file=SitemapFile.objects.filter(pk=file.pk))
    if (due or file.is_news) and _aged.tuples(section=file.section_id, pk=file.pk, at=began):
        # Old news must go. An old hint is no reason to refuse the file.
        _require(maintenance.review(work, file.pk) or not file.is_news, work)
    if _linking.tuples(pk=file.pk):
        _establish_targets(work, entries, due=due)
    if due:
        _note_check(file, began)


def _establish(
    work: Work,
    entries: QuerySet[Entry],
    *,
    due: bool,
    whole_file: QuerySet[SitemapFile] | None = None,
) -> None:
    clean = pending_changes.apply_few(work)
    section = work.reload()
    if not work.by_row:
        if not clean:
            with work.locked():
                work.doubt()
        _await_rereading(work, work.section.doubt)
        return
    doubtful = entries.filter(file__settled__lt=section.doubt)
    if not clean:
        work.fence()
        doubtful = entries
    if not clean or section.in_doubt:
        keys = list(dict.fromkeys(doubtful.values_list("source_key", flat=True)))
        unread = pending_changes.refresh(work, keys)
        if whole_file is not None and clean and keys:
            pending_changes.defer(work, unread)
            whole_file.filter(settled__lt=section.doubt).update(settled=section.doubt)
        _require(not unread, work)
    if due and clean:
        _require(
            pending_changes.check_keys(work, list(entries.values_list("source_key", "language"))),
            work,
        )


def _await_rereading(work: Work, doubt: int) -> None:
    while work.section.settled < doubt:
        claimed = work.section.claimed_until and work.section.claimed_until > now()
        if claimed or not plain_sync.reread(work):
            _require(not work.budget.spent and not plain_sync.is_too_slow(work), work)
            time.sleep(_POLL)
        work.reload()


def _establish_targets(work: Work, entries: QuerySet[Entry], *, due: bool) -> None:
    """Do the same for the pages that these entries name as alternates."""
    if not due:
        changed = Exists(PendingChange.objects.filter(provider=OuterRef("provider")))
        unsure = Q(doubt__gt=F("settled"), active=True) | Q(active=False, whole=True) | Q(changed)
        if not Section.objects.filter(unsure).exists():
            return
    links = Link.objects.filter(source__in=entries.values("url_hash"))
    targets = Entry.objects.filter(url_hash__in=links.values("target"), state=State.LISTED)
    sites = get_sites()
    ids = set(targets.values_list("section_id", flat=True).distinct())
    for pk, name in Section.objects.filter(pk__in=ids).values_list("pk", "site__name"):
        if (site := sites.get(name)) is None:
            continue
        configure(site, work.budget)
        other = Work(site, Section.objects.get(pk=pk), work.budget)
        if other.section.active:
            _establish(other, targets.filter(section_id=pk), due=due)
        else:
            _require(maintenance.retire(other), other)


def _require(done: bool, work: Work) -> None:
    if not done:
        raise NotReadyError(f"The pages of {work.section.provider} are still being checked.")


def establish_entries(work: Work, entries: QuerySet[Entry]) -> None:
    """Apply every withdrawal that bears on a few of a section's entries, in whatever files."""
    unchecked = SitemapFile.objects.filter(overdue(), pk=OuterRef("file_id"))
    _establish(work, entries, due=entries.filter(Exists(unchecked)).exists())
