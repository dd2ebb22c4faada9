"""What the dashboard's two pages show: one site, or the list of sites."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from typing import Any

from django.core.paginator import Paginator
from django.db import OperationalError
from django.http import HttpRequest, QueryDict
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from django_xmlsitemap import health, hooks
from django_xmlsitemap.admin.dashboard.panels import percent
from django_xmlsitemap.catalog.jobs import turns
from django_xmlsitemap.catalog.jobs.configuration import maps
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import short_busy_timeout
from django_xmlsitemap.exceptions import SitemapError
from django_xmlsitemap.models import Section, State
from django_xmlsitemap.providers.labels import provider_name
from django_xmlsitemap.publishing.documents import ready_map
from django_xmlsitemap.sites import Site, Sites

_SITES_A_PAGE = 25
_CATCH_UP_SECONDS = 2


def one_site(request: HttpRequest, site: Site) -> dict[str, Any]:
    """Return the context of a site's page."""
    _catch_up([site])
    status = health.status([site])
    (report,) = status.sites
    urls, total = report.urls, sum(report.urls.values())
    return {
        "report": report,
        "sitemap_url": site.sitemap_url,
        "html_url": _html_url(site),
        "healthy": status.healthy,
        "problems": sorted([*report.problems, *status.problems], key=lambda p: not p.is_error),
        "left_out": total - urls[State.LISTED],
        "states": [
            (state, _state_name(state), urls[state], percent(urls[state], total))
            for state in State
            if urls[state] or state == State.LISTED
        ],
        "providers": [(provider_name(each.name), each) for each in report.providers],
        "panels": sorted(chain(*hooks.panels(request, site)), key=lambda panel: panel.order),
    }


def all_sites(sites: Sites, query: QueryDict) -> dict[str, Any]:
    """Return the context of the list. Only the sites on the page have their URLs counted."""
    typed = query.get("q", "").strip()
    wanted = typed.lower()
    found = [site for site in sites if wanted in f"{site.name} {site.index_url}".lower()]
    failing = health.failing_sites()
    found.sort(key=lambda site: site.name not in failing)
    page = Paginator(found, _SITES_A_PAGE).get_page(query.get("page"))
    built = set(maps().filter(ready=True).values_list("name", flat=True))
    busy = {site.name for site in busy_sites(sites, JobKind.ALL)} & built
    _catch_up(site for site in page if site.name in busy)
    status = health.status(page)
    rows = [
        {
            "site": site,
            "left_out": sum(site.urls.values()) - site.urls[State.LISTED],
            "files": sum(provider.files for provider in site.providers),
        }
        for site in sorted(status.sites, key=lambda site: (site.healthy, not site.problems))
    ]
    return {"typed": typed, "page": page, "rows": rows, "problems": status.problems}


def _catch_up(sites: Iterable[Site]) -> None:
    """Do what a fetch of the index would, briefly and without waiting. The rest shows as behind.

    A large site only gets its waiting changes. A moment's routine checking would cover too few of
    its pages to make the figures any truer.
    """
    budget = Budget.for_request(_CATCH_UP_SECONDS, waits=False)
    for site in sites:
        built = Section.objects.filter(site__name=site.name, site__ready=True, active=True)
        with suppress(SitemapError, OperationalError), short_busy_timeout():
            if any(section.is_built and turns.is_long(section) for section in built):
                catch_up(site, budget, JobKind.CHANGES)
            else:
                ready_map(site, budget)
        if budget.spent:
            break


def _html_url(site: Site) -> str:
    """Return the directory of the HTML pages, if they are routed. An export has none of them."""
    try:
        reverse("xmlsitemap:html")
    except NoReverseMatch:
        return ""
    return site.url


def _state_name(state: State) -> str:
    return _("Could not be read") if state == State.FAILED else str(state.label)
