"""Applies pending changes, by reading again what they point at."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.writer import write
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.changes.outbox import Change, record
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.db.prepared import Prepared
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.models import PendingChange, Section, State
from django_xmlsitemap.providers import keys

# A change that reaches more rows than this has the whole provider read again.
_MOST_ROWS = 20_000
# So do more patterns than this. SQLite limits the depth of a condition.
_MOST_PATTERNS = 500


def waiting(context: SectionContext) -> QuerySet[PendingChange]:
    """Return the changes that this section has yet to apply."""
    return waiting_for(context.section.provider, context.site.name)


def waiting_for(provider: Any, site: Any) -> QuerySet[PendingChange]:
    """Return the changes that a provider has yet to apply on a site. Both are names."""
    return PendingChange.objects.filter(Q(site="") | Q(site=site), provider=provider)


_backlog = Prepared(PendingChange, lambda **kw: waiting_for(**kw).values_list("pk")[: BATCH + 1])


def apply_all(context: SectionContext) -> bool:
    """Apply changes until none that had committed is left. Return False if time ran out."""
    while not apply_batch(context):
        if context.budget.spent:
            return False
    return True


def apply_few(context: SectionContext) -> bool:
    """Like `apply_all`, but return False at once when there is a backlog."""
    while count := len(_backlog.tuples(provider=context.section.provider, site=context.site.name)):
        if count > BATCH:
            return False
        if apply_batch(context):
            break
        if context.budget.spent:
            return False
    return True


def apply_batch(context: SectionContext) -> bool:
    """Apply one batch, and return whether it was the last."""

    def read() -> tuple[list[PendingChange], list[Row] | None]:
        changes = list(waiting(context).order_by("pk")[: BATCH + 1])
        if not context.has_model or _unread(context.section) or any(c.via for c in changes):
            return changes, None
        return changes, context.model_reader.read([c.key for c in changes[:BATCH]], context.budget)

    with context.read_then_lock(read) as (changes, rows):
        if rows is None:
            done = _unread(context.section) or not context.has_model
            used = changes if done else [change for change in changes if change.via]
            if not _unread(context.section):
                done = not _expand(context, used) and len(used) == len(changes)
            _consume(context, used)
            return done and len(changes) <= BATCH
        read_keys = {row.key for row in rows}
        used = [change for change in changes if change.key in read_keys]
        if used:
            write(context, rows, _times(used), fence=True)
            _consume(context, used)
        return len(used) == len(changes) <= BATCH


def _unread(section: Section) -> bool:
    """A first sync that has not begun will see every change that has committed."""
    return not section.is_built and not section.job and not section.last_ticket


def _times(changes: Sequence[PendingChange]) -> dict[str, datetime]:
    return {change.key: change.created_at for change in changes}


def _expand(context: SectionContext, changes: Sequence[PendingChange]) -> bool:
    """Turn hints into changes of single rows, or into doubt. Return whether rows were queued."""
    by_via: dict[str, list[PendingChange]] = {}
    for change in changes:
        by_via.setdefault(change.via, []).append(change)
    reached: dict[str, datetime] = {}
    for via, group in by_via.items():
        found = _reached(context, via, list(_times(group)))
        if found is None or len(found) + len(reached) > _MOST_ROWS:
            context.request_resync()
            return False
        reached.update(dict.fromkeys(found, group[-1].created_at))
    provider, site = context.section.provider, context.site.name
    bulk.insert(
        [
            PendingChange(provider=provider, site=site, key=key, created_at=at)
            for key, at in reached.items()
        ]
    )
    return bool(reached)


def _reached(context: SectionContext, via: str, hints: list[str]) -> list[str] | None:
    """Return the keys that some hints stand for, or None if it could be any."""
    if via == PendingChange.URL_PATTERN:
        if sum("*" in hint for hint in hints) > _MOST_PATTERNS:
            return None
        found = _at_paths(context, hints)
        return found if context.has_model or not found else None
    if via == PendingChange.EVERYTHING or not context.has_model:
        return None
    try:
        return context.model_reader.reached_by(via, hints, _MOST_ROWS + 1)
    except ProviderError:
        return None  # The relation may have gone in a deploy.


def _at_paths(context: SectionContext, patterns: list[str]) -> list[str]:
    exact = [p for p in patterns if "*" not in p]
    spellings = {*exact, *(path.replace("%2A", "*") for path in exact)}
    condition = Q(url_hash__in=[context.site.hash(path) for path in spellings])
    for prefix in {p.split("*")[0].split("%2A")[0] for p in patterns if "*" in p}:
        condition |= Q(path__startswith=prefix)
    entries = context.entries.filter(condition).exclude(state=State.GONE)
    return list(entries.values_list("source_key", flat=True)[: _MOST_ROWS + 1])


def _consume(context: SectionContext, changes: Sequence[PendingChange]) -> None:
    """Delete exactly these changes, since ids do not commit in order, and pass on shared ones."""
    if shared := {(c.via, c.key): c.created_at for c in changes if not c.site}:
        provider = context.section.provider
        others = Section.objects.filter(provider=provider, active=True).exclude(
            pk=context.section.pk
        )
        names = list(others.values_list("site__name", flat=True))
        if len(names) * len(shared) > _MOST_ROWS:
            shared = {(PendingChange.EVERYTHING, ""): max(shared.values())}
        bulk.insert(
            [
                PendingChange(provider=provider, site=name, via=via, key=key, created_at=at)
                for name in names
                for (via, key), at in shared.items()
            ]
        )
    PendingChange.objects.filter(pk__in=[change.pk for change in changes]).delete()


def refresh(context: SectionContext, wanted: Sequence[str]) -> list[str]:
    """Read these rows again now. Return the keys that there was no time for."""
    for start in range(0, len(wanted), BATCH):
        batch = wanted[start : start + BATCH]
        with context.read_then_lock(
            partial(context.model_reader.read, batch, context.budget)
        ) as rows:
            write(context, rows, fence=True)
        if context.budget.spent:
            done = {row.key for row in rows}
            return [key for key in wanted[start:] if key not in done]
    return []


def defer(context: SectionContext, unread: Iterable[str]) -> None:
    """Queue rows of this section, so that the progress made without them can be kept."""
    record(
        Change(context.section.provider, PendingChange.ROW, key, context.site.name)
        for key in unread
    )


def check_keys(context: SectionContext, pairs: Sequence[tuple[str, str]]) -> bool:
    """Withdraw the (key, language) pairs that left the queryset. False if time ran out."""
    return not refresh(context, hidden(context, pairs))


def hidden(context: SectionContext, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return the keys of the (key, language) pairs that are not in the queryset now."""
    missing: set[tuple[str, str]] = set()
    for start in range(0, len(pairs), BATCH):
        batch = set(pairs[start : start + BATCH])
        visible = context.model_reader.visible({key for key, _ in batch})
        # An entry for a row that raised has no language.
        if unsure := batch - visible:
            missing |= unsure - {(key, "") for key, _ in visible}
    return sorted({key for key, _ in missing}, key=keys.to_number)
