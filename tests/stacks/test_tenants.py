"""Rows that belong to one site each, behind a manager that knows the current one."""

import pytest
from django.contrib.sitemaps import Sitemap
from django.contrib.sites.models import Site

from django_xmlsitemap import ModelProvider
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from tests.helpers import command, crawl
from tests.stacks.library.models import Book, Displayable, override_current_site_id

A, B = "a.example", "b.example"


@pytest.fixture(autouse=True)
def tenants(db, settings):
    settings.XMLSITEMAP = {"SITES": "django_xmlsitemap.contrib.sites.from_database"}
    for pk, (domain, slugs) in enumerate([(A, ["about", "one"]), (B, ["about", "two"])], start=1):
        site, _ = Site.objects.update_or_create(pk=pk, defaults={"domain": domain})
        Displayable.objects.bulk_create(Displayable(site=site, slug=slug) for slug in slugs)


class DisplayableSitemap(Sitemap):
    def items(self):
        return list(Displayable.objects.all())


class WithItsOwnUrls(Sitemap):
    def items(self):
        return Displayable.objects.all()

    def get_urls(self, site, **kwargs):
        last = {"location": f"https://{site.domain}/after-{Displayable.objects.last().slug}/"}
        return [*super().get_urls(site=site, **kwargs), last]


def test_the_recipe_gives_each_site_its_own_pages(client):
    def site_context(self):
        return override_current_site_id(int(self.site.name))

    options = {"sites": "__all__", "site_context": site_context}
    register_sitemaps({"all": DisplayableSitemap}, options={"all": options})

    assert "same-rows" not in command("sync")
    assert crawl(client, HTTP_HOST=A).paths == {"/about/", "/one/"}
    assert crawl(client, HTTP_HOST=B).paths == {"/about/", "/two/"}


def test_the_urls_that_a_sitemap_adds_are_read_for_the_same_tenant(client):
    options = {
        "sites": "__all__",
        "site_context": lambda self: override_current_site_id(self.site.name),
    }
    register_sitemaps({"all": WithItsOwnUrls}, options={"all": options})
    assert crawl(client, HTTP_HOST=B).paths == {"/about/", "/two/", "/after-two/"}


@pytest.mark.parametrize("sitemap", [None, DisplayableSitemap])
def test_two_sites_with_one_tenants_rows_are_reported(provide, sitemap):
    if sitemap:
        (provider,) = register_sitemaps({"all": sitemap}, options={"all": {"sites": "__all__"}})
    else:
        provider = provide(ModelProvider, name="all", model=Displayable, sites="__all__")
    for output in (command("sync"), command("status")):
        assert output.count("[same-rows]") == 1
        assert "here and on the site '1', from the same library.Displayable" in output
        assert "site_context()" in output
    provider.site_context = lambda self: override_current_site_id(self.site.name)
    assert "same-rows" not in command("sync") + command("status")


def test_rows_that_belong_to_no_site_may_be_on_all(provide, client):
    provide(ModelProvider, name="books", model=Book, sites="__all__", location_pattern="/{slug}/")
    Book.objects.create(slug="atlas")
    assert "same-rows" not in command("sync")
    assert crawl(client, HTTP_HOST=B).paths == {"/atlas/"}
