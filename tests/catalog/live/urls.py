"""A URLconf that a test can edit, as a deploy does: the module keeps its name."""

from django.conf.urls.i18n import i18n_patterns
from django.urls import clear_url_caches, include, path

from django_xmlsitemap.views import llms_txt
from tests.urls import page

urlpatterns = []


def route(stories="stories", notes="notes"):
    urlpatterns[:] = [
        path("", include("django_xmlsitemap.urls")),
        path("llms.txt", llms_txt),
        path(f"{stories}/<path:slug>/", page, name="story"),
        path(f"{notes}/<path:slug>/", page, name="note"),
        *i18n_patterns(path(f"{stories}/<path:slug>/", page, name="translated")),
    ]
    clear_url_caches()


route()
