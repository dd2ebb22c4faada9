"""Times what should not grow with a project: the admin's screens."""

import statistics
from functools import partial
from types import ModuleType

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.models import User
from django.contrib.messages.storage.cookie import CookieStorage
from django.test import RequestFactory, override_settings
from django.urls import path, resolve

from benchmarks.site import urls
from benchmarks.timing import Figures, timed

_PAGE = "/articles/a-word-or-two-7/"
# Each screen's address, its query, and some text that it must show.
_SCREENS = {
    # Only one of the oldest entries matches, so the search cannot stop early.
    "search": ("entry", {"q": "word-or-two-7/"}, _PAGE),
    "address": ("entry", {"q": settings.BASE_URL + _PAGE}, _PAGE),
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
