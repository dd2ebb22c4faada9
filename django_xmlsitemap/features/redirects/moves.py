"""Remembers the addresses that pages leave, in a project that redirects from them."""

from django.db.models import Exists, OuterRef, QuerySet

from django_xmlsitemap.catalog.entries.batch import Edit
from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.redirects.models import FormerAddress
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.models.base import now

MIDDLEWARE = "django_xmlsitemap.middleware.MovedPagesMiddleware"


def record(edits: list[Edit]) -> None:
    """Under the lock, once edits are stored: note the addresses left, and forget those taken."""
    taken = {
        edit.entry.url_hash
        for edit in edits
        if edit.entry.state in OWNING and (edit.state not in OWNING or edit.path != edit.entry.path)
    }
    left = {
        edit.url_hash: edit
        for edit in sorted(edits, key=lambda edit: edit.state in OWNING)
        if edit.path != edit.entry.path and edit.path.startswith("/")
        if edit.state != State.INVALID
    }
    if left:
        # Another page may have the address already, as when two swap their slugs.
        for (url_hash,) in _owners().filter(bulk.among("url_hash", left)).values_list("url_hash"):
            left.pop(url_hash, None)
    FormerAddress.objects.filter(bulk.among("url_hash", {*taken, *left})).delete()
    at = now()
    bulk.insert(
        [
            FormerAddress(entry_id=edit.entry.pk, path=edit.path, url_hash=url_hash, moved_at=at)
            for url_hash, edit in left.items()
        ]
    )


def _owners() -> QuerySet[Entry]:
    return Entry.objects.filter(state__in=OWNING, section__active=True)


def former_addresses() -> QuerySet[FormerAddress]:
    """Return those that have not expired and that no page has now, each with its page's entry."""
    kept = FormerAddress.objects.filter(
        ~Exists(_owners().filter(url_hash=OuterRef("url_hash"))),
        moved_at__gt=now() - settings.KEEP_REDIRECTS,
        entry__section__active=True,
    )
    return kept.select_related("entry__section__site").defer("entry__section__site__body")


def prune(budget: Budget) -> None:
    """Delete the former addresses that have expired."""
    FormerAddress.objects.filter(moved_at__lte=now() - settings.KEEP_REDIRECTS).delete()
