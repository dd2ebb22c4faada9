"""Works out what the rules make of some pages, without the lock and without storing anything."""

from collections.abc import Collection

from django_xmlsitemap.catalog.entries.rulebook import Rulebook, page_scope, state_from_rules
from django_xmlsitemap.catalog.readers.columns import model_reader
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.catalog.readers.plain import PlainReader
from django_xmlsitemap.catalog.rules import Target
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import NotReadyError, ProviderError
from django_xmlsitemap.models import State
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider, Provider
from django_xmlsitemap.sites import Site, get_sites


def excluded(targets: Collection[Target]) -> set[Target]:
    """Return the targets with a public page that a rule excludes, or that cannot be read now."""
    found: set[Target] = set()
    budget = Budget.for_request()
    for site in get_sites():
        for provider in registry.providers(site):
            by_key = {t.target: t for t in targets if t.scope == page_scope(provider.name)}
            try:
                rows = _read(provider, site, by_key, budget) if by_key else []
            except (NotReadyError, ProviderError):
                found.update(by_key.values())
                continue
            rulebook = Rulebook(provider.name, site, rows)
            found.update(
                by_key[row.key]
                for row in rows
                for page in row.pages
                if state_from_rules(rulebook.applied_rules(row, page)) == State.EXCLUDED
            )
    return found


def _read(provider: type[Provider], site: Site, keys: Collection[str], budget: Budget) -> list[Row]:
    if issubclass(provider, ModelProvider):
        rows = model_reader(provider, site, in_request=True).read(keys, Budget())
        return [row for row in rows if row.key in keys]
    batches = PlainReader(provider, site, in_request=True).batches(set(), budget)
    return [row for rows in batches for row in rows if row.key in keys]
