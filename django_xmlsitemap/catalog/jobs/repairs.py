"""Counts the URLs that a routine sync had to add, move or remove, though nothing reported them.

They are the symptom of a dependency that nobody declared, or of a write that sends no signal.
Whatever has another explanation is left out: a first build, a resync, a deploy, a change that is
still pending, and rows that come and go with the clock.
"""

import inspect
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.urls import get_resolver

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.batch import Edit
from django_xmlsitemap.catalog.jobs import pending_changes
from django_xmlsitemap.catalog.jobs.dependencies import models_in
from django_xmlsitemap.catalog.jobs.sync_warnings import CODE_VERSION, REPAIRED
from django_xmlsitemap.catalog.readers.queries import QueryLog
from django_xmlsitemap.changes import tracking
from django_xmlsitemap.models import PendingChange, Section, State


def note(context: SectionContext, log: QueryLog, edits: list[Edit]) -> None:
    """Under the lock, add the repairs among a sync's edits to its count."""
    if not _is_routine(context):
        return
    repairs = [(e.entry.source_key, text) for e in edits if (text := _describe(e, log.uses_clock))]
    # Pages that come from no table have no signal to miss.
    if not repairs or not models_in(log.tables):
        return
    waiting = pending_changes.waiting(context)
    if (waiting.exclude(via=PendingChange.ROW) if context.has_model else waiting).exists():
        return
    reported = set(
        waiting.filter(key__in={key for key, _ in repairs}).values_list("key", flat=True)
    )
    if examples := [text for key, text in repairs if key not in reported]:
        known = context.section.job_warnings or {}
        count, example = known.get(REPAIRED, (0, examples[0]))
        context.save(job_warnings=known | {REPAIRED: [count + len(examples), example]})


def _is_routine(context: SectionContext) -> bool:
    section = context.section
    if not (section.is_built and section.synced_at) or section.needs_resync:
        return False
    follows_deploy = section.sync_due_at and section.sync_due_at > section.synced_at
    return (
        tracking.is_on()
        and section.job != Section.Job.SCAN
        and not follows_deploy
        and (section.warnings or {}).get(CODE_VERSION) == code_version(context.provider)
    )


def _describe(edit: Edit, uses_clock: bool) -> str:
    before, after = edit.state or State.GONE, edit.entry.state
    if before == after == State.LISTED and edit.path != edit.entry.path:
        return f"{edit.path:.200} had become {edit.entry.path:.200}"
    if uses_clock:
        return ""
    if (before, after) == (State.GONE, State.LISTED):
        return f"{edit.entry.path:.200} was missing"
    if (before, after) == (State.LISTED, State.GONE):
        return f"{edit.path:.200} was still listed"
    return ""


def code_version(provider: Any) -> int:
    """Return a checksum of the files that usually decide a provider's URLs.

    A deploy that only edits `get_absolute_url()` or a URL pattern leaves no other trace.
    """
    return _checksum(provider, getattr(settings, "ROOT_URLCONF", None))


@cache
def _checksum(provider: Any, urlconf: Any) -> int:
    model = getattr(provider, "model", None)
    sources: list[Any] = [*getattr(provider, "__mro__", ()), *getattr(model, "__mro__", ())]
    if urlconf:
        sources.append(get_resolver(urlconf).urlconf_module)
    files = [Path(model._meta.app_config.path, "urls.py")] if model else []
    for source in sources:
        with suppress(TypeError, OSError):  # It is built in.
            files.append(Path(inspect.getfile(source)))
    checksum = 0
    for file in dict.fromkeys(files):
        with suppress(OSError):
            checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum
