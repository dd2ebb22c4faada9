"""What the dashboard's two pages show: one site, or the list of sites."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.core.paginator import Paginator
from django.db import OperationalError
from django.http import QueryDict
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _

from django_xmlsitemap import health
from django_xmlsitemap.catalog.jobs import turns
from django_xmlsitemap.catalog.jobs.configuration import maps
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, busy_sites, catch_up
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import short_busy_timeout
from django_xmlsitemap.exceptions import SitemapError
from django_xmlsitemap.features.notifications.backends.indexnow import is_key_unchecked
from django_xmlsitemap.features.search_console import panel as google
from django_xmlsitemap.features.statistics import charts
from django_xmlsitemap.features.statistics.figures import DEFAULT_DAYS
from django_xmlsitemap.health.report import site_report
from django_xmlsitemap.models import Section, State
from django_xmlsitemap.providers.labels import provider_name
from django_xmlsitemap.publishing.documents import ready_map
from django_xmlsitemap.sites import Site, Sites

_PERIODS = {"7": 7, "30": 30, "90": 90, "365": 365}
_SITES_A_PAGE = 25
_FILES_A_PAGE = 15
_CRAWLERS = 12
_CATCH_UP_SECONDS = 2


def one_site(site: Site, query: QueryDict) -> dict[str, Any]:
    """Return the context of a site's page."""
    days = _PERIODS.get(query.get("days", ""), DEFAULT_DAYS)
    _catch_up([site])
    status = health.status([site])
    report = site_report(site, status.sites[0], days)
    urls, files, crawlers = report["urls"], report["files"], report["crawlers"]
    behind = [file for file in files if not all(c.current for c in file.engines.values())]
    total = sum(urls.values())
    return {
        "report": report,
        "sitemap_url": site.sitemap_url,
        "html_url": _html_url(site),
        "healthy": status.healthy,
        "staging": status.staging,
        "problems": sorted([*report["problems"], *status.problems], key=lambda p: not p.is_error),
        "days": days,
        "periods": _PERIODS.values(),
        "left_out": total - urls[State.LISTED],
        "states": [
            (state, _state_name(state), urls[state], charts.percent(urls[state], total))
            for state in State
            if urls[state] or state == State.LISTED
        ],
        "engines": [
            (engine, count, charts.percent(count, len(files)))
            for engine, count in report["current_files"].items()
        ],
        "changes": charts.changes(report["days"]),
        "imported": sum(day.imported for day in report["days"]),
        "fetches": charts.fetches(report["days"], crawlers),
        "crawlers": [
            (crawler, sum(n for code, n in crawler.statuses.items() if code >= 400))
            for crawler in crawlers[:_CRAWLERS]
        ],
        "more_crawlers": len(crawlers[_CRAWLERS:]),
        "providers": [(provider_name(each.name), each) for each in report["providers"]],
        "submissions": [
            (sent, _answer(sent), is_key_unchecked(sent["notifier"], sent["status"]))
            for sent in report["submissions"]
        ],
        "google": google.context(site, files),
        "behind": len(behind),
        "page": Paginator(behind if query.get("behind") else files, _FILES_A_PAGE).get_page(
            query.get("page")
        ),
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


def _answer(submission: dict[str, Any]) -> str:
    """Say why a submission failed."""
    status = submission["status"]
    if submission["succeeded"]:
        return ""
    if status is None:
        return _("No answer came.")
    if status == 429:
        return _("The service asked for fewer requests.")
    if status in (401, 403):
        return _("The service did not accept this site's key.")
    if status >= 500:
        return _("The service had a fault of its own.")
    return _("The service did not accept the request.")
