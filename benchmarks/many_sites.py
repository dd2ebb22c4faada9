"""Times what should not depend on the other sites: a run after a save, and serving that save."""

import multiprocessing
import statistics
import time
from functools import partial
from io import StringIO
from itertools import count as numbers

from django.core.management import call_command
from django.db import connection
from django.db.models import QuerySet
from django.test import override_settings
from django.test.utils import CaptureQueriesContext

from benchmarks.crawler import INDEX, fetch
from benchmarks.site.models import Article
from benchmarks.timing import Figures, timed
from django_xmlsitemap import ModelProvider, register, unregister
from django_xmlsitemap.models import Entry, State

_PAGES_A_SITE = 50
_NEIGHBOURS = 50


class _OwnArticles(ModelProvider):
    name = "own-articles"
    model = Article
    lastmod_field = "updated_at"
    sites = "__all__"

    def get_queryset(self) -> QuerySet[Article]:
        last = int(self.site.name) * _PAGES_A_SITE
        return Article.objects.filter(published=True, pk__gt=last - _PAGES_A_SITE, pk__lte=last)


class _Imported(ModelProvider):
    name = "imported"
    model = Article
    lastmod_field = "updated_at"
    sites = ("1",)

    def get_queryset(self) -> QuerySet[Article]:
        return Article.objects.filter(published=True, pk__gt=_NEIGHBOURS * _PAGES_A_SITE)


def _with_sites(count: int) -> override_settings:
    unregister("articles")
    register(_OwnArticles)
    sites = [{"NAME": str(n), "URL": f"https://s{n}.example.org"} for n in range(1, count + 1)]
    return override_settings(ALLOWED_HOSTS=[".example.org"], XMLSITEMAP={"SITES": sites})


def run_after_save(count: int) -> Figures:
    """From empty tables, save a page of the last site and time `xmlsitemap_run`. Median of 15."""
    run = partial(call_command, "xmlsitemap_run", stdout=StringIO())
    article, times = Article.objects.get(pk=count * _PAGES_A_SITE), []
    with _with_sites(count):
        run()
        for number in range(15):
            article.slug = f"edit-{article.pk}-{number}"
            article.save()
            times.append(timed(run))
        article.save()
        with CaptureQueriesContext(connection) as queries:
            run()
    if Entry.objects.filter(path=article.get_absolute_url(), state=State.LISTED).count() != 1:
        raise RuntimeError("The edited page is not listed on exactly one site.")
    return {"seconds": statistics.median(times), "queries": len(queries)}


def beside_import() -> Figures:
    """Save and serve a page of the last of 50 sites: at rest, and while the first one imports."""
    article, edits = Article.objects.get(pk=_NEIGHBOURS * _PAGES_A_SITE), numbers()
    get = partial(fetch, HTTP_HOST=f"s{_NEIGHBOURS}.example.org")
    sync = partial(call_command, "xmlsitemap_sync", stdout=StringIO())

    def save_and_serve() -> None:
        article.slug = f"served-{next(edits)}"
        article.save()
        url = article.get_absolute_url().encode()
        if not any(url in get(file).xml for file in reversed(get(INDEX).locations)):
            raise RuntimeError("The edited page is not served.")

    with _with_sites(_NEIGHBOURS):
        register(_Imported)
        sync(_OwnArticles.name)
        idle, busy = [timed(save_and_serve) for _ in range(41)][1:], []
        connection.close()
        importer = multiprocessing.get_context("fork").Process(target=sync, args=[_Imported.name])
        importer.start()
        imported = Entry.objects.filter(section__provider=_Imported.name)
        while importer.is_alive() and not imported.exists():
            time.sleep(0.05)
        while importer.is_alive() and len(busy) < len(idle):
            busy.append(timed(save_and_serve))
        importer.join()
    if importer.exitcode or len(busy) < 5:
        raise RuntimeError("The import failed, or ended too soon.")
    return {
        "idle_median": statistics.median(idle),
        "idle_slowest": max(idle),
        "busy_median": statistics.median(busy),
        "busy_slowest": max(busy),
    }
