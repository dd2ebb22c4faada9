"""For the tests of a project that uses the app."""

from django.db.models import Q
from django.test import override_settings

from django_xmlsitemap.catalog.jobs import guests
from django_xmlsitemap.catalog.jobs.forced_sync import sync
from django_xmlsitemap.catalog.readers.pages import RAISED
from django_xmlsitemap.conf import given
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import InvalidValueError, ProviderError
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.sites import Site, get_sites

__all__ = ["listed_urls"]


def listed_urls(site: str | None = None) -> list[str]:
    """Read every provider now, and return the sorted URLs of all sites, or of the one so named.

    Nobody is told of what has changed. If a provider or a page fails, raise ProviderError.
    """
    with override_settings(XMLSITEMAP={**given(), "STAGING": True}):
        sites = [each for each in get_sites() if site in (None, each.name)]
        if site is not None and not sites:
            names = ", ".join(repr(each.name) for each in get_sites())
            raise InvalidValueError(f"No site has the name {site!r}. The names are {names}.")
        homes = guests.homes(sites[0]) if site else []  # Their providers may give URLs on it.
        list(sync((), Budget(), sites=[*homes, *sites]))
    return sorted(url for each in sites for url in _stored_urls(each))


def _stored_urls(site: Site) -> list[str]:
    sections = Section.objects.filter(site__name=site.name, active=True)
    for section in sections:
        if section.error or not section.is_built:
            cause = section.error or "It was not read to its end."
            raise ProviderError(f"The provider {section.provider} failed on {site.url}: {cause}")
    entries = Entry.objects.filter(section__in=sections).exclude(state=State.GONE)
    failed = Q(state__in=[State.FAILED, State.INVALID]) | Q(problem__startswith=RAISED)
    if entry := entries.filter(failed).first():
        page = entry.path or f"row {entry.source_key}"
        raise ProviderError(
            f"The provider {entry.section.provider} failed for {page}: {entry.problem}"
        )
    paths = entries.filter(state=State.LISTED).values_list("path", flat=True)
    return [site.origin + path for path in paths]
