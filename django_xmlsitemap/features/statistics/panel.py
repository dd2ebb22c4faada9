"""The dashboard's part on changes, crawlers and the files that they have."""

from collections.abc import Iterator

from django.core.paginator import Paginator
from django.http import HttpRequest

from django_xmlsitemap.admin.dashboard.panels import Panel, percent
from django_xmlsitemap.features.statistics import charts, feature
from django_xmlsitemap.features.statistics.figures import figures
from django_xmlsitemap.sites import Site

_PERIODS = {"7": 7, "30": 30, "90": 90, "365": 365}
_FILES_A_PAGE = 15
_CRAWLERS = 12


def panels(request: HttpRequest, site: Site) -> Iterator[Panel]:
    """Yield the choice of a period, and the figures for it."""
    query = request.GET
    days = _PERIODS.get(query.get("days", ""), 30)
    found = figures(site, days)
    files, crawlers = found.files, found.crawlers
    behind = [file for file in files if not all(c.current for c in file.engines.values())]
    paginator = Paginator(behind if query.get("behind") else files, _FILES_A_PAGE)
    context = {
        "figures": found,
        "days": days,
        "periods": _PERIODS.values(),
        "engines": [
            (engine, count, percent(count, len(files)))
            for engine, count in found.current_files.items()
        ],
        "chart_template": feature.template("chart.html"),
        "changes": charts.changes(found.days),
        "imported": sum(day.imported for day in found.days),
        "fetches": charts.fetches(found.days, crawlers),
        "crawlers": [
            (crawler, sum(n for code, n in crawler.statuses.items() if code >= 400))
            for crawler in crawlers[:_CRAWLERS]
        ],
        "more_crawlers": len(crawlers[_CRAWLERS:]),
        "behind": len(behind),
        "page": paginator.get_page(query.get("page")),
    }
    yield Panel(feature.template("periods.html"), context, "heading")
    yield Panel(feature.template("samples.html"), context, "notice")
    yield Panel(feature.template("tiles.html"), context, "tile")
    yield Panel(feature.template("cards.html"), context, "card")
    yield Panel(feature.template("files.html"), context, "wide")
