"""Sitemap classes as projects write them."""

from datetime import date

from django.contrib.sitemaps import Sitemap
from django.urls import reverse

from tests.testapp.models import Post


class Blog(Sitemap):
    changefreq = "never"
    priority = 0.4

    def items(self):
        return Post.objects.filter(published=True).order_by("pk")

    def lastmod(self, obj):
        return obj.updated_at


class ByMethod(Blog):
    limit = 2
    protocol = "https"

    def location(self, obj):
        return f"/read/?post={obj.pk}&format=long"

    def changefreq(self, obj):
        return "hourly" if obj.views else "yearly"

    def priority(self, obj):
        return obj.views / 4


class InCategory(Blog):
    def __init__(self, slug):
        self.slug = slug

    def items(self):
        return super().items().filter(category__slug=self.slug, category__owner__active=True)


class Static(Sitemap):
    lastmod = date(2020, 2, 29)
    priority = 1

    def items(self):
        return ["home", "about"]

    def location(self, item):
        return reverse(item)


class Listed(Blog):
    def items(self):
        return list(super().items())


class Sliced(Blog):
    def items(self):
        return super().items()[:2]


class United(Blog):
    def items(self):
        rows = Post.objects.filter(published=True)
        return rows.filter(views=0).union(rows.filter(views=1)).order_by("slug")


class Values(Blog):
    lastmod = None

    def items(self):
        return super().items().values_list("slug", flat=True)

    def location(self, slug):
        return reverse("post", args=[slug])


class Joined(Blog):
    def items(self):
        return super().items().filter(tags__public=True).distinct()


class Narrow(Blog):
    def items(self):
        return super().items().only("slug", "updated_at")


class Translated(Blog):
    i18n = True

    def location(self, obj):
        return reverse("story", args=[obj.slug])


class Alternates(Translated):
    alternates = True
    languages = ["en", "de"]


class WithDefault(Translated):
    alternates = x_default = True

    def get_languages_for_item(self, obj):
        return ["de", "pt-br"] if obj.views == 1 else ["en", "de", "pt-br"]


class StaticTranslated(Static):
    i18n = alternates = x_default = True

    def items(self):
        return ["help"]


class Rewritten(Blog):
    """Drops one URL, alters the others and adds one."""

    def get_urls(self, page=1, site=None, protocol=None):
        urls = [u for u in super().get_urls(page, site, protocol) if u["item"].views != 1]
        for url in urls:
            url["location"] += "amp/"
        return [*urls, {"location": f"{protocol}://{site.domain}/blog/", "priority": "0.9"}]


class OwnUrls(Sitemap):
    def get_urls(self, page=1, site=None, protocol=None):
        return [{"location": f"https://{site.domain}/{n}/", "changefreq": "daily"} for n in "ab"]


class OwnQuery(Blog):
    """Builds its URLs from items(), which it takes for a queryset."""

    def get_urls(self, page=1, site=None, protocol=None):
        slugs = self.items().values_list("slug", flat=True)
        return [{"location": f"https://{site.domain}/{len(slug)}/"} for slug in slugs]
