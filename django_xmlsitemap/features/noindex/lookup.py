"""Says whether a requested page is hidden from search engines.

One query returns the paths that are hidden, the page's entry with what the rules decided for it,
and whether that decision may be out of date. Usually that settles it. Just after an edit, and only
on a site that hides something, the waiting changes are applied first. If they cannot be, as when
another process has the lock, the rules are worked out for this one page.
"""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import OperationalError
from django.db.models import (
    Case,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    TextField,
    Value,
    When,
)
from django.http import HttpRequest

from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.catalog.entries.rulebook import matches, rule_decisions
from django_xmlsitemap.catalog.jobs.pending_changes import waiting_for
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, catch_up
from django_xmlsitemap.catalog.preview import Preview
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import (
    connection,
    in_transaction,
    savepoint,
    short_busy_timeout,
)
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, Rule, Section, SiteMap
from django_xmlsitemap.models.rules import HIDDEN, anchor_number
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site, get_sites

logger = logging.getLogger("django_xmlsitemap")

# How long a page's request spends on waiting changes, in seconds.
_CATCH_UP_SECONDS = 0.1
# After so many failures in a row, pages leave a provider to the sitemap's views and to workers.
_FAILURES = 3


def is_hidden(request: HttpRequest) -> bool:
    """Say whether a rule hides the requested page. It is found out once, and a fault means no."""
    known = vars(request)
    if "_xmlsitemap_hidden" not in known:
        known["_xmlsitemap_hidden"] = False
        try:
            known["_xmlsitemap_hidden"] = _is_hidden(request)
        except Exception:
            logger.exception("A page is served without knowing whether it is to be hidden.")
    return bool(known["_xmlsitemap_hidden"])


class _Known(NamedTuple):
    """A page's entry."""

    provider: str
    path: str
    key: str
    applied_rules: str


@dataclass
class _Found:
    # The hidden paths and patterns that may match.
    patterns: list[str] = field(default_factory=list)
    # Whether a rule of another kind hides anything.
    has_others: bool = False
    entry: _Known | None = None
    # The providers whose entries may be out of date, and why: "waiting", "resync" or "failing".
    stale: dict[str, str] = field(default_factory=dict)


def _is_hidden(request: HttpRequest) -> bool:
    bare = locations.encode(request.path.replace("%", "%25").replace("?", "%3F"))
    query = request.META.get("QUERY_STRING", "")
    full = f"{bare}?{locations.encode(query)}" if query else bare
    return is_hidden_at(get_sites().of_page(request), full)


def is_hidden_at(site: Site | None, full: str) -> bool:
    """Say whether a rule hides an encoded path, which may have a query."""
    bare = full.partition("?")[0]
    found = _look_up(site, bare, full)
    on_bare = any(matches(pattern, bare) for pattern in found.patterns)
    # Rules such as `*?page=*`. Any other query leaves the page what it is without one.
    on_query = any(matches(p, full) and not matches(p, bare) for p in found.patterns)
    if not (site and (on_bare or on_query or found.has_others)):
        return on_bare or on_query
    why = [found.stale.get(found.entry.provider)] if found.entry else found.stale.values()
    if "waiting" in why and not in_transaction():
        with suppress(NotReadyError, OperationalError), short_busy_timeout():
            catch_up(site, Budget.for_request(_CATCH_UP_SECONDS, waits=False), JobKind.CHANGES)
        found = _look_up(site, bare, full)
    if (entry := found.entry) is None:
        return on_bare or on_query
    if on_query and entry.path != full:
        return True
    if entry.provider not in found.stale or not (provider := registry.get(entry.provider)):
        return "noindex" in rule_decisions(entry.applied_rules)
    # A plain provider cannot be asked for one page, so its terms are old. So are a failing one's.
    ask = issubclass(provider, ModelProvider) and found.stale[entry.provider] != "failing"
    with savepoint(connection().alias):
        for each in Preview(provider, site, [entry.key], ask=ask).under():
            if each.page.path == entry.path:
                return each.choice == HIDDEN
    return on_bare or on_query  # The entry's page has left this address.


def _look_up(site: Site | None, bare: str, full: str) -> _Found:
    with savepoint(connection().alias):
        rows = list(_everything(site, bare, full))
    found, entries = _Found(), {}
    for what, name, text, key, applied_rules in rows:
        if what == "path":
            found.patterns.append(text)
        elif what == "entry":
            entries[text] = _Known(name, text, key, applied_rules)
        elif what == "others":
            found.has_others = True
        else:
            found.stale[name] = what
    found.entry = entries.get(full) or entries.get(bare)
    return found


def _everything(site: Site | None, bare: str, full: str) -> Any:
    name, hashes = (site.name, {site.hash(bare), site.hash(full)}) if site else ("", {0})
    anchors = {anchor_number(path.replace("*", "%2A")) for path in (bare, full)}
    paths, entries, others, stale = _parts(name, connection().alias)
    return paths.filter(Q(anchor_length__isnull=False) | Q(anchor__in=anchors)).union(
        entries.filter(url_hash__in=hashes), others.all(), stale.all(), all=True
    )


@lru_cache(maxsize=256)
def _parts(site: str, alias: str) -> tuple[Any, ...]:
    """Return the querysets that all pages of a site start from. They are slow to build.

    Threads share them, so only copies are run. The `alias` is that of their managers.
    """
    hiding = Rule.objects.filter(site__in={"", site}, noindex=Value(True))
    entries = Entry.objects.filter(state__in=OWNING, section__active=True)
    others = SiteMap.objects.filter(Exists(hiding.exclude(kind=Rule.Kind.PATH)), name=site)
    waits = Exists(waiting_for(OuterRef("provider"), site))
    stale = Section.objects.filter(
        waits | Q(resync_requested__gt=F("resync_completed")), site__name=site, active=True
    )
    why_stale = Case(
        When(failures__gte=_FAILURES, then=Value("failing")),
        When(waits, Value("waiting")),
        default=Value("resync"),
    )
    of_entry = map(F, ("section__provider", "path", "source_key", "applied_rules"))
    return (
        # Between rules on paths hiding wins, so the others on paths need not be read.
        _columns(hiding.filter(kind=Rule.Kind.PATH), Value("path"), Value(""), F("target")),
        _columns(entries, Value("entry"), *of_entry),
        _columns(others, Value("others")),
        _columns(stale, why_stale, F("provider")),
    )


def _columns(rows: QuerySet[Any], *columns: Any) -> Any:
    """Select five columns of text, so that rows of different tables can be in one result."""
    padded = [*columns, *[Value("")] * (5 - len(columns))]
    named = {f"column_{n}": ExpressionWrapper(each, TextField()) for n, each in enumerate(padded)}
    return rows.order_by().annotate(**named).values_list(*named)
