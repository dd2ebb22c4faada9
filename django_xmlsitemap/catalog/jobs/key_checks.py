"""Asks whether a file's rows are all still in `get_queryset()`, once in VERIFY_AFTER.

That catches `update()`, raw SQL and expiry dates. Nothing is withdrawn here: a file that does not
pass goes to `verification.verify_file`.
"""

import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, cast

from django.db.models import Exists, Q

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import key_runs
from django_xmlsitemap.catalog.jobs import pending_changes, turns
from django_xmlsitemap.catalog.readers.isolation import CleanThread
from django_xmlsitemap.catalog.readers.model_keys import KeyReader
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import Entry, SitemapFile
from django_xmlsitemap.models.base import now
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.keys import is_integer

# How many files are checked together for a crawler that fetches them all.
_TOGETHER = 10
_unchanged_and_fresh = Prepared(
    SitemapFile,
    lambda pk, version, section, at: SitemapFile.objects.filter(
        ~Exists(Entry.objects.filter(section_id=section, file_id=pk, review_at__lte=at)),
        pk=pk,
        version=version,
    ).values_list("pk"),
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


def passes(context: SectionContext, file: SitemapFile) -> bool:
    """Check the keys of a file for which nothing waits. It fails too if a hint in it is due."""
    began, started = now(), time.monotonic()
    try:
        if not context.has_model or hidden_in(context, file) or not _note_if_fresh(file, began):
            return False
        if (time.monotonic() - started) * _TOGETHER < turns.quick_seconds():
            _check_ahead(context, file)
    except ProviderError:
        return False
    return True


def _check_ahead(context: SectionContext, file: SitemapFile) -> None:
    """Check the next files with one query, if a crawler seems to be going through them all.

    Most of a check's time goes to running the provider at all. So when file 20 is asked for just
    after file 19, files 21 to 29 are checked with it. If any of their rows has left, each is
    checked when its own turn comes.
    """
    if file.number % _TOGETHER or not settings.VERIFY_AFTER:
        return
    began, number, last = now(), file.number, file.number + _TOGETHER - 1
    near = SitemapFile.objects.filter(
        section=file.section_id, number__range=(number - 1, last)
    ).defer("body")
    if not any(other.number < number and not is_due(other) for other in near):
        return
    ahead = [
        other
        for other in near
        if other.number > number
        and is_due(other)
        and _runs_of(other)
        and not (other.has_links or other.is_news)
    ]
    if ahead and _has_all(context, key_runs.select_packed(map(_runs_of, ahead))):
        for other in ahead:
            _note_if_fresh(other, began)


def hidden_in(context: SectionContext, file: SitemapFile) -> list[str]:
    """Return the keys of a file's rows that have left the queryset."""
    if _has_all(context, _selections(file)):
        return []
    return pending_changes.hidden(
        context, [*Entry.objects.filter(file=file).values_list("source_key", "language")]
    )


def _selections(file: SitemapFile) -> Iterator[key_runs.Selection]:
    if runs := _runs_of(file):
        yield from key_runs.select_packed([runs])
    else:
        yield from key_runs.select(
            Entry.objects.filter(file=file).values_list("source_number", "language")
        )


def _runs_of(file: SitemapFile) -> str:
    """Return a file's `key_runs`, if they were loaded with it and are current."""
    return vars(file).get("key_runs", "") if file.rendered_version == file.version else ""


def _has_all(context: SectionContext, selections: Iterable[key_runs.Selection]) -> bool:
    """Say whether counting shows that no row has left. That is usual, and quick to see.

    False proves nothing: only an integer that is neither negative nor very long is its own number.
    """
    provider = cast("type[ModelProvider]", context.provider)
    if not is_integer(provider.model):
        return False
    wanted = list(selections)

    def check() -> bool:
        reader = KeyReader(provider, context.site)
        return all(
            language in reader.languages and reader.count(language, rows) == count
            for language, rows, count in wanted
        )

    # The whole check in one call, since each costs a switch of threads.
    return CleanThread().call(check) if context.budget.is_request else check()


def _note_if_fresh(file: SitemapFile, began: datetime) -> bool:
    """Date a key check, unless a hint is due or the file has changed: it may have unread pages."""
    which = {"pk": file.pk, "version": file.version, "section": file.section_id, "at": began}
    return _unchanged_and_fresh.update_if_free({"verified_at": began}, **which)
