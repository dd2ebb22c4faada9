"""Lists a URL on the site that it lies on, though its provider runs on another.

Say the provider "community" runs on www, and one of its URLs is on docs. On www that URL gets an
entry in the state ELSEWHERE. Such an entry makes the provider a *guest* of docs: it gets a section
there too. That section is like any other, and is built, checked and synced by the same code. Only
its reader differs: the provider still sees www as `self.site`, and its paths are still www's.

Sections are not made for every provider on every site, since each reads all of its provider's rows.
"""

from collections.abc import Container, Iterable
from contextlib import suppress

from django.db import OperationalError

from django_xmlsitemap.catalog.entries.counts import UNLISTED
from django_xmlsitemap.catalog.jobs import turns
from django_xmlsitemap.catalog.jobs.configuration import add_guest, configure
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, EntryCount, Section, State
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import Provider, home_of, serves
from django_xmlsitemap.sites import Site


def providers(site: Site, active: Container[str] | None = None) -> list[type[Provider]]:
    """Return a site's own providers and its guests. `active` names those that have a section."""
    if active is None and registry.providers_elsewhere(site):
        sections = Section.objects.filter(site__name=site.name, active=True)
        active = set(sections.values_list("provider", flat=True))
    return [p for p in registry.providers() if serves(p, site) or p.name in (active or ())]


def homes(site: Site) -> list[Site]:
    """Return the other sites whose providers might give URLs on this one."""
    return list(dict.fromkeys(filter(None, map(home_of, registry.providers_elsewhere(site)))))


def look_for(site: Site, budget: Budget) -> None:
    """Admit a site's new guests, even if nobody has asked for their own sites' maps.

    A request gives those sites a moment at most, and does none of their long work.
    """
    if others := homes(site):
        brief = budget.at_most(turns.quick_seconds() if budget.is_request else budget.left)
        brief.waits = budget.waits and not budget.is_request
        for home in busy_sites(others, JobKind.ALL):
            if not brief.spent:
                with suppress(NotReadyError, OperationalError):
                    catch_up(home, brief, quick_only=budget.is_request)
        configure(site, budget)  # A deploy may have taken one of its own providers away.
        admit([site], budget)


def admit(sites: Iterable[Site], budget: Budget) -> list[Site]:
    """Admit each provider that is known to have a URL on these sites. Return those that got one."""
    if not (hosts := [site for site in sites if registry.providers_elsewhere(site)]):
        return []
    admitted = []
    totals = EntryCount.objects.filter(name=State.ELSEWHERE, total__gt=0, section__active=True)
    for pk, name, on in totals.values_list("section", "section__provider", "section__site__name"):
        provider = registry.get(name)
        if not (provider and (home := home_of(provider)) and home.name == on):
            continue
        strays = Entry.objects.filter(UNLISTED, section=pk, state=State.ELSEWHERE)
        sections = Section.objects.filter(provider=name, active=True)
        present = set(sections.values_list("site__name", flat=True))
        for site in hosts:
            is_new = site.name not in present and provider in registry.providers_elsewhere(site)
            if is_new and strays.filter(path__startswith=site.url).exists():
                add_guest(site, name, budget)
                admitted.append(site)
    return list(dict.fromkeys(admitted))
