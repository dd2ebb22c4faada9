"""Projects that are set up in other ways."""

import pytest
from cms.models import Page
from django.contrib.sites.models import Site
from django.core import checks

from django_xmlsitemap import register, set_rule, unregister
from django_xmlsitemap.contrib.djangocms.sitemaps import Pages


def our_checks():
    return [message.id for message in checks.run_checks() if message.id.startswith("xmlsitemap")]


def test_the_checks_pass():
    assert our_checks() == []


def test_an_old_django_cms_is_reported(monkeypatch):
    monkeypatch.delattr(Page, "update_urls_from_content")
    assert our_checks() == ["xmlsitemap.E502"]


def test_site_id_stands_for_a_domain_that_differs(editor, visitor, configure):
    editor.add("about")
    configure(SITES=["https://www.site.example"])
    assert visitor.crawl().locs == {"https://www.site.example/en/about/"}


def test_sites_from_the_database(editor, visitor, configure):
    configure(SITES="django_xmlsitemap.contrib.sites.from_database")
    editor.add("about")
    editor.add("hello", site=2)
    assert visitor.check() == {"/en/about/"}
    site = Site.objects.get(pk=2)
    site.domain = "new.example"
    site.save()
    assert visitor.crawl("new.example").locs == {"https://new.example/en/hello/"}


@pytest.mark.urls("tests.cms_site.urls_without_prefix")
def test_without_language_prefixes_only_the_default_language_opens(editor, visitor):
    editor.add("docs", de="doku")
    assert visitor.crawl().paths == {"/docs/"}
    assert visitor.get("https://site.example/docs/").status_code == 200
    assert visitor.get("https://site.example/doku/").status_code == 302


def test_rules_on_a_subtree_and_on_all_pages(tree, visitor):
    set_rule(model=Page, priority=0.1)
    set_rule(path="/en/docs/*", include=False)
    crawled = visitor.crawl()
    assert crawled.paths == {"/en/", "/en/about/", "/de/doku/", "/de/doku/anleitung/"}
    assert {url.priority for url in crawled.urls} == {"0.1"}


def test_a_subclass_is_tracked_too(tree, editor, visitor, provide):
    unregister(Pages)
    try:
        provide(Pages, name="site-pages", changefreq="monthly")
        visitor.check()
        editor.move(tree["guide"], None)
        assert "/en/guide/" in visitor.check()
        assert visitor.crawl()["/en/guide/"].changefreq == "monthly"
    finally:
        register(Pages)
