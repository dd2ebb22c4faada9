"""A site that has moved from django.contrib.sitemaps, with its own views as the oracle."""

import pytest
from django.contrib.flatpages.models import FlatPage
from django.contrib.flatpages.sitemaps import FlatPageSitemap
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from django_xmlsitemap import ModelProvider, set_rule, unregister
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from tests.contrib import sections as s
from tests.contrib.urls import public_posts
from tests.helpers import blog, bulk_posts, command, crawl, edit, fetch, post, sync
from tests.testapp.models import Category, Post

pytestmark = pytest.mark.django_db
CANDIDATES = [f"/{folder}/{slug}/" for folder in ("article", "pages") for slug in "abc"]


class Articles(s.Blog):
    def items(self):
        return public_posts()

    def location(self, obj):
        return reverse("article", args=[obj.slug])


def test_what_is_listed_is_what_a_visitor_can_open(adopt, client, settings, site, tmp_path):
    (tmp_path / "flatpages").mkdir()
    (tmp_path / "flatpages/default.html").write_text("{{ flatpage.title }}")
    settings.TEMPLATES = [{**settings.TEMPLATES[0], "DIRS": [tmp_path]}]
    adopt({"articles": Articles, "flatpages": FlatPageSitemap})
    news = Category.objects.create(slug="news")
    first, second = post("a", category=news), post("b", published=False)
    flat = FlatPage.objects.create(url="/a/")
    for action, count in [
        (lambda: edit(second, published=True), 2),
        (lambda: flat.sites.add(site), 3),
        (lambda: edit(news, public=False), 2),
        (lambda: edit(second, slug="c"), 2),
        (lambda: edit(flat, url="/b/"), 2),
        (lambda: edit(flat, registration_required=True), 1),
        (lambda: edit(first, category=None), 2),
        (lambda: edit(flat, registration_required=False), 3),
        (site.flatpage_set.clear, 2),
        (lambda: edit(second, published=False), 1),
        (first.delete, 0),
    ]:
        files = crawl(client).files
        action()
        served = {path for path in CANDIDATES if client.get(path).status_code == 200}
        assert len(served) == count
        assert all(fetch(client, file) <= served for file in files)
        assert crawl(client).paths == served


def test_a_section_that_compares_rows_can_be_read_whole(adopt, client):
    class AllButLast(s.Blog):
        def get_urls(self, *args, **kwargs):
            return super().get_urls(*args, **kwargs)[:-1]

    post("a"), post("b")
    adopt({"blog": AllButLast}, {"blog": {"model": None}})
    assert crawl(client).paths == blog("a")
    post("c")
    assert crawl(client).paths == blog("a", "b")


def test_a_rewritten_section_keeps_its_rules_and_its_address(client, provide, site):
    post("a")
    (section,) = register_sitemaps({"blog": s.Blog})
    crawl(client)
    set_rule(provider="blog", priority=0.2)
    unregister(section)
    provide(ModelProvider, name="blog", model=Post, replaces=["blog"])
    assert crawl(client)["/blog/a/"].priority == "0.2"
    assert client.get("/sitemap-blog.xml").status_code == 301


@pytest.mark.parametrize(("sitemap", "urls"), [(FlatPageSitemap, 2000), (s.Alternates, 4000)])
def test_queries_grow_by_batches(adopt, site, sitemap, urls):
    if sitemap is FlatPageSitemap:
        FlatPage.objects.bulk_create(FlatPage(url=f"/p{n}/") for n in range(2000))
        site.flatpage_set.add(*FlatPage.objects.all())
    else:
        bulk_posts(2000)
    adopt({"section": sitemap})
    with CaptureQueriesContext(connection) as queries:
        assert sync()[0] == urls
    assert len(queries) < urls / 8


def test_a_sync_warns_only_of_what_the_adapter_cannot_see(adopt, site):
    class Discussed(s.Blog):
        def items(self):
            return Post.objects.all()

        def location(self, obj):
            return f"/{obj.comments.count()}/{obj.slug}/"

    adopt({"articles": Articles, "flatpages": FlatPageSitemap, "nested": Discussed})
    bulk_posts(12, category=Category.objects.create(slug="news"))
    for number in range(12):
        FlatPage.objects.create(url=f"/f{number}/").sites.add(site)
    assert "[" not in command("sync", "articles", "flatpages")
    assert 'give it {"related": ["category", "comments"]}' in command("sync", "nested")
