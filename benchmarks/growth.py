"""Times what should not grow with a project: the admin's screens, and a run among many sites."""

import statistics
from datetime import timedelta
from functools import partial
from io import StringIO
from types import ModuleType

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.management import call_command
from django.db import connection
from django.db.models import QuerySet
from django.test import RequestFactory, override_settings
from django.test.utils import CaptureQueriesContext
from django.urls import path, resolve

from benchmarks.site import urls
from benchmarks.site.models import Article
from benchmarks.timing import Figures, timed
from django_xmlsitemap import ModelProvider, register, unregister
from django_xmlsitemap.models import Entry, State

_PAGES_A_SITE = 50
# Each screen's address, its query, and some text that it must show.
_SCREENS = {
    # Only one of the oldest entries matches, so the search cannot stop early.
    "search": ("entry", {"q": "word-or-two-7/"}, "/articles/a-word-or-two-7/"),
    "rules": ("rule", {}, "URLs affected"),
    "dashboard": ("dashboard", {}, "Listed"),
}


def screens() -> Figures:
    """Open each screen as a superuser, with no session or middleware. The medians of 5."""
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
    ]
    routes = ModuleType("routes")
    with override_settings(
        INSTALLED_APPS=[*settings.INSTALLED_APPS, "django.contrib.admin"],
        TEMPLATES=[{**settings.TEMPLATES[0], "OPTIONS": {"context_processors": processors}}],
        STATIC_URL="/static/",
        ROOT_URLCONF=routes,
    ):
        routes.urlpatterns = [path("admin/", admin.site.urls), *urls.urlpatterns]
        return {
            name: statistics.median([timed(partial(_open, *screen)) for _ in range(6)][1:])
            for name, screen in _SCREENS.items()
        }


def _open(model: str, query: dict[str, str], expected: str) -> None:
    address = f"/admin/xmlsitemap/{model}/"
    request = RequestFactory().get(address, query, HTTP_HOST=settings.ALLOWED_HOSTS[0])
    request.user = User(pk=1, is_staff=True, is_superuser=True)
    request._messages = CookieStorage(request)
    if expected not in resolve(address).func(request).render().text:
        raise RuntimeError(f"{address} does not show {expected}.")


class _OwnArticles(ModelProvider):
    name = "own-articles"
    model = Article
    lastmod_field = "updated_at"
    sites = "__all__"

    def get_queryset(self) -> QuerySet[Article]:
        last = int(self.site.name) * _PAGES_A_SITE
        return Article.objects.filter(published=True, pk__gt=last - _PAGES_A_SITE, pk__lte=last)


def run_after_save(count: str) -> Figures:
    """Save a page of the last site, and time `xmlsitemap_run`. The median of 5.

    It starts from empty tables. No key check falls due, as those come with or without a save.
    """
    unregister("articles")
    register(_OwnArticles)
    sites = [{"NAME": str(n), "URL": f"https://s{n}.example.org"} for n in range(1, int(count) + 1)]
    run = partial(call_command, "xmlsitemap_run", stdout=StringIO())
    article, times = Article.objects.get(pk=int(count) * _PAGES_A_SITE), []
    with override_settings(XMLSITEMAP={"SITES": sites, "VERIFY_AFTER": timedelta(hours=1)}):
        run()
        for number in range(5):
            article.slug = f"edit-{article.pk}-{number}"
            article.save()
            times.append(timed(run))
        article.save()
        with CaptureQueriesContext(connection) as queries:
            run()
    if Entry.objects.filter(path=article.get_absolute_url(), state=State.LISTED).count() != 1:
        raise RuntimeError("The edited page is not listed on exactly one site.")
    return {"seconds": statistics.median(times), "queries": len(queries)}
