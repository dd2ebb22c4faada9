from django.conf import settings
from django.contrib.sitemaps import GenericSitemap, views
from django.http import HttpResponse
from django.urls import include, path

from benchmarks.site.models import Article


def article(request, slug):
    """A page of the host's that makes one query, by the key that ends the slug."""
    return HttpResponse(Article.objects.get(pk=slug.rpartition("-")[2]).body)


urlpatterns = [path("articles/<slug:slug>/", article, name="article")]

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
elif settings.TOOL == "wagtail":
    from wagtail.contrib.sitemaps.views import sitemap

    urlpatterns += [path("sitemap.xml", sitemap)]
else:
    app = "icv_sitemaps" if settings.TOOL == "icv" else "django_xmlsitemap"
    urlpatterns += [path("", include(f"{app}.urls"))]

if "wagtail" in settings.INSTALLED_APPS:
    urlpatterns += [path("", include("wagtail.urls"))]
