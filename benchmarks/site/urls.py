from django.conf import settings
from django.contrib.sitemaps import GenericSitemap, views
from django.http import HttpResponseNotModified
from django.urls import include, path
from django.views import View

from benchmarks.site.models import Article


def bare(request):
    """The least that a view can do and still ask the database: one query, by an index."""
    Article.objects.values_list("updated_at").get(pk=1)
    return HttpResponseNotModified()


urlpatterns = [path("articles/<slug:slug>/", View.as_view(), name="article"), path("bare", bare)]

if settings.TOOL == "contrib":
    rows = {"queryset": Article.objects.filter(published=True).order_by("pk")}
    options = {"sitemaps": {"articles": GenericSitemap({**rows, "date_field": "updated_at"})}}
    urlpatterns += [
        path("sitemap.xml", views.index, options),
        path(
            "sitemap-<section>.xml",
            views.sitemap,
            options,
            name="django.contrib.sitemaps.views.sitemap",
        ),
    ]
else:
    app = "icv_sitemaps" if settings.TOOL == "icv" else "django_xmlsitemap"
    urlpatterns += [path("", include(f"{app}.urls"))]
