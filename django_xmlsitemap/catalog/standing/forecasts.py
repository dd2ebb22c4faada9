"""Works out what the rules make of some rows, public or not, without the lock."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django_xmlsitemap.catalog.entries.rulebook import Rulebook, page_scope, rule_decisions
from django_xmlsitemap.catalog.readers.base import isolated
from django_xmlsitemap.catalog.readers.model import ModelReader
from django_xmlsitemap.catalog.readers.pages import Page, Row
from django_xmlsitemap.catalog.readers.plain import PlainReader
from django_xmlsitemap.db import bulk
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import ConfigurationError, NotReadyError, ProviderError
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.protocol.values import Url
from django_xmlsitemap.providers import keys, registry
from django_xmlsitemap.providers.base import ModelProvider, Provider, overrides, serves
from django_xmlsitemap.sites import Site, get_sites

# A draft or a bare path may be on any site. So many of them are looked at.
MOST_SITES = 20


@dataclass(frozen=True)
class Forecast:
    """One URL that a row has, or would have if it were public. Its path may be unknown."""

    provider: str
    site: Site
    key: str
    page: Page
    applied_rules: str
    is_public: bool
    note: Any = ""
    error: str = ""

    @property
    def url(self) -> str:
        """The absolute URL, if it is known."""
        return self.site.origin + self.page.path if self.page.path else ""

    @property
    def excluded_by(self) -> int | None:
        """The id of the rule that excludes it."""
        rule_id, included = rule_decisions(self.applied_rules).get("include", (None, True))
        return None if included else rule_id


def providers_of(scope: str) -> list[type[Provider]]:
    """Return the providers whose single pages have this `Rule.scope`."""
    return [p for p in registry.providers() if page_scope(p.name) == scope]


def forecast(
    scope: str,
    wanted: Collection[str],
    *,
    without: Collection[int] = (),
    budget: Budget | None = None,
) -> dict[str, list[Forecast]]:
    """Return, by key, the URLs of some rows under today's rules, less the rules `without`.

    A deleted row has none. A row that is public on one site is no draft of the others.
    Rows that the `budget` leaves no time for are missing.
    """
    found: dict[str, list[Forecast]] = {}
    for provider in providers_of(scope) if wanted else ():
        for site in _sites(provider, wanted):
            for each in forecast_on(site, provider, wanted, without, budget):
                found.setdefault(each.key, []).append(each)
    return {
        key: [f for f in group if f.is_public] or [f for f in group if f.url] or group
        for key, group in found.items()
    }


def _sites(provider: type[Provider], wanted: Collection[str]) -> list[Site]:
    try:
        sites = [site for site in get_sites() if serves(provider, site)]
    except ConfigurationError:
        return []  # The project's own forms must still open.
    if len(sites) <= MOST_SITES:
        return sites
    entries = Entry.objects.filter(
        bulk.among("source_number", keys.to_numbers(wanted)), section__provider=provider.name
    )
    known = set(entries.values_list("section__site__name", flat=True))
    return [site for n, site in enumerate(sites) if n < MOST_SITES or site.name in known]


def forecast_on(
    site: Site,
    provider: type[Provider],
    wanted: Collection[str],
    without: Collection[int] = (),
    budget: Budget | None = None,
) -> list[Forecast]:
    """Do what `forecast` does, for one provider on one site."""
    notes: dict[str, Any] = {}
    try:
        if issubclass(provider, ModelProvider):
            rows, notes = DraftReader(provider, site, in_request=True).read_all(
                wanted, budget or Budget()
            )
        else:
            reader = PlainReader(provider, site, in_request=True)
            batches = reader.batches(set(), Budget.for_request())
            rows = [row for batch in batches for row in batch if row.key in wanted]
    except (NotReadyError, ProviderError) as error:
        model = getattr(provider, "model", None)
        rows = [Row(key, [], model, error=str(error)) for key in wanted]
    for row in rows:
        # Without an address, the rules on the page, its terms and its type still tell.
        row.pages = [page for page in row.pages if page.state == State.LISTED] or [Page("")]
    rulebook = Rulebook(provider.name, site, rows, without=without)
    return [
        Forecast(
            provider.name,
            site,
            row.key,
            page,
            rulebook.applied_rules(row, page),
            is_public=row.key not in notes,
            note=notes.get(row.key, ""),
            error=row.error,
        )
        for row in rows
        for page in row.pages
    ]


class DraftReader(ModelReader):
    """Also reads rows that are not in `get_queryset()`, for which a provider may well raise."""

    @isolated
    def read_all(self, wanted: Collection[str], budget: Budget) -> tuple[list[Row], dict[str, Any]]:
        """Return the rows that exist, and for each that is not public, the provider's reason."""
        rows = [row for row in self.read(wanted, budget) if row.key in wanted]
        public = [row for row in rows if row.model]
        if not (hidden := [row.key for row in rows if not row.model]):
            return public, {}
        with self.running(self.languages[0]):
            stored = self._stored(self.model, hidden)
            objects = list(stored)
        with suppress(ProviderError), self.running(self.languages[0]):
            objects = self._load(stored)
        by_key = {keys.to_text(obj.pk): obj for obj in objects}
        versions = [(key, dict.fromkeys(self.languages, obj)) for key, obj in by_key.items()]
        drafts = self._unclassified(versions, budget)
        for row in drafts:
            if all(page.state == State.FAILED for page in row.pages):
                row.pages, row.error = self._locations(by_key[row.key]), ""
        self.classified(drafts)
        return public + drafts, {row.key: self._note(by_key[row.key]) for row in drafts}

    def _locations(self, obj: Any) -> list[Page]:
        """`urls_for()` may need what `get_queryset()` annotates. `location()` seldom does."""
        pages = []
        for language in self.languages:
            with suppress(ProviderError), self.running(language):
                url = Url(self.provider.location(obj))
                pages.append(self.maker.make(url, language, None, None))
        return pages or [Page("")]

    def _note(self, obj: Any) -> Any:
        if overrides(type(self.provider), "why_not_public"):
            with suppress(ProviderError), self.running(""):
                return self.provider.why_not_public(obj) or ""
        return ""

    @isolated
    def likely_at(self, path: str, newest: int) -> list[str]:
        """Return the keys of the newest rows, and of those that a part of a path names."""
        parts = list(islice(filter(None, reversed(path.split("/"))), 3))
        with self.running(""):
            rows = self.model._base_manager.using(self._visible().db)
            searches = [rows.order_by("-pk")]
            for field in self.model._meta.concrete_fields:
                is_text = field.get_internal_type() in ("CharField", "SlugField")
                if is_text and (field.db_index or field.unique):  # type: ignore[attr-defined]
                    searches.append(rows.filter(**{f"{field.name}__in": parts}).order_by())
            found = [pk for each in searches for pk in each.values_list("pk", flat=True)[:newest]]
        return list(dict.fromkeys(map(keys.to_text, found)))
