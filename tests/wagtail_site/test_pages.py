"""After each editorial action, the sitemap is compared with what the site really answers."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client
from django.utils import timezone
from press.models import Article, Event
from wagtail.actions.convert_alias import ConvertAliasPageAction
from wagtail.models import Page

from django_xmlsitemap import ModelProvider, explain, register, set_rule, unregister
from django_xmlsitemap.contrib.wagtail.checks import check_apps
from django_xmlsitemap.contrib.wagtail.sitemaps import WagtailPages
from tests.helpers import fetch, sync

NEWS = {"/en/news/", "/en/news/story/", "/en/news/story/photo/"}
REST = {"/en/", "/en/about/"}


def fresh(page):
    return Page.objects.get(pk=page.pk).specific


@pytest.fixture
def built(press):
    assert press.crawl().paths == NEWS | REST
    return press


def test_live_pages_are_listed_with_their_dates(press):
    press.add(press.home, "draft", live=False)
    press.add(press.root, "outside")
    press.add(press.home, "café")
    assert press.check() == NEWS | REST | {"/en/caf%C3%A9/"}
    published = press.about.last_published_at
    assert abs(press.crawl()["/en/about/"].modified - published) < timedelta(seconds=1)


def move_under_a_private_page(press):
    press.restrict(vault := press.add(press.home, "vault"))
    press.crawl()
    fresh(press.news).move(vault, "last-child")


def rename_while_unpublished(press):
    fresh(press.news).unpublish()
    press.crawl()
    page = fresh(press.news)
    page.slug = "blog"
    page.save()


BLOG = {path.replace("news", "blog") for path in NEWS}
ACTIONS = {
    "unpublish": (lambda p: fresh(p.news).unpublish(), NEWS - {"/en/news/"}),
    "delete": (lambda p: fresh(p.news).delete(), set()),
    "slug": (lambda p: p.publish(p.news, slug="blog"), BLOG),
    "slug of a page that is not live": (rename_while_unpublished, BLOG - {"/en/blog/"}),
    "move": (
        lambda p: fresh(p.news).move(p.about, "last-child"),
        {path.replace("news", "about/news") for path in NEWS},
    ),
    "move out of the site": (lambda p: fresh(p.news).move(fresh(p.root), "last-child"), set()),
    "move under a private page": (move_under_a_private_page, set()),
    "reorder": (lambda p: fresh(p.news).move(p.about, "right"), NEWS),
    "login": (lambda p: p.restrict(p.news, "login"), set()),
    "password": (lambda p: p.restrict(p.news, "password"), set()),
    "groups": (lambda p: p.restrict(p.news, "groups"), set()),
    "a restriction that is none": (lambda p: p.restrict(p.news, "none"), NEWS),
    "copy": (
        lambda p: fresh(p.news).copy(recursive=True, update_attrs={"slug": "blog"}),
        NEWS | BLOG,
    ),
    "alias": (
        lambda p: fresh(p.news).create_alias(recursive=True, update_slug="blog"),
        NEWS | BLOG,
    ),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_an_action_reaches_the_descendants(built, action):
    act, expected = ACTIONS[action]
    files = built.crawl().files
    act(built)
    # A crawler that goes straight to a file that it knows gets nothing withdrawn.
    assert all(fetch(Client(), file) <= expected | REST for file in files)
    assert built.check() == expected | REST


def test_a_rollback_changes_nothing(built):
    before = built.crawl().files
    with transaction.atomic():
        built.publish(built.news, slug="blog")
        transaction.set_rollback(True)
    assert built.crawl().files == before


def test_lifting_a_restriction(built):
    restriction = built.restrict(built.news)
    assert built.check() == REST
    restriction.delete()
    assert built.check() == NEWS | REST


def test_scheduled_publishing_and_expiry(clock, built):
    soon = timezone.now() + timedelta(hours=1)
    built.publish(built.about, expire_at=soon)
    built.publish(built.add(built.home, "later", live=False), go_live_at=soon)
    assert built.check() == NEWS | REST
    clock.advance(hours=2)
    assert built.check() == NEWS | REST
    call_command("publish_scheduled", verbosity=0)
    assert built.check() == NEWS | {"/en/", "/en/later/"}


def test_an_alias_of_a_restricted_page_does_not_leak(built):
    alias = fresh(built.news).create_alias(update_slug="mirror")
    built.add(alias, "own")
    fresh(alias).create_alias(update_slug="second")
    fresh(built.story).create_alias(parent=fresh(built.about))
    assert {"/en/mirror/", "/en/mirror/own/", "/en/second/"} < built.check()
    built.restrict(built.news)
    assert Page.objects.live().public().filter(pk=alias.pk).exists()  # What Wagtail would list.
    # An alias does not inherit from its source's ancestors.
    assert built.check() == REST | {"/en/about/story/"}
    ConvertAliasPageAction(fresh(alias)).execute(skip_permission_checks=True)
    assert {"/en/mirror/", "/en/mirror/own/", "/en/second/"} < built.check()


def test_converting_an_alias_changes_the_privacy_of_its_own_aliases(built):
    alias = fresh(built.about).create_alias(update_slug="mirror")
    fresh(alias).create_alias(update_slug="second")
    built.restrict(alias)  # It counts only once the page is no alias.
    assert "/en/second/" in built.check()
    ConvertAliasPageAction(fresh(alias)).execute(skip_permission_checks=True)
    assert built.check() == NEWS | REST


@pytest.mark.parametrize("restricted", ["source", "alias"])
def test_deleting_a_source_leaves_its_alias_its_own_privacy(built, restricted):
    alias = fresh(built.news).create_alias(update_slug="mirror")
    built.add(alias, "own")
    built.restrict(alias if restricted == "alias" else built.news)
    assert ("/en/mirror/own/" in built.check()) == (restricted == "alias")
    fresh(built.news).delete()
    assert ("/en/mirror/own/" in built.check()) == (restricted == "source")


def test_an_alias_follows_its_source(built):
    fresh(built.about).create_alias(update_slug="mirror")
    assert "/en/mirror/" in built.check()
    fresh(built.about).unpublish()
    assert "/en/mirror/" not in built.check()
    built.publish(built.about)
    assert "/en/mirror/" in built.check()


def test_a_draft_changes_nothing(clock, built):
    imported = fresh(built.home).add_child(instance=Article(title="Imported", slug="imported"))
    before = built.crawl()
    assert before["/en/imported/"].lastmod is None
    clock.advance(minutes=5)
    built.draft(built.news, slug="blog", title="Blog")
    built.draft(imported, title="Edited")
    assert built.crawl().files == before.files
    assert sync() == (0, 0, 0)


def test_publishing_moves_only_that_date(clock, built):
    before = built.crawl()
    clock.advance(minutes=5)
    built.publish(built.news, title="Latest")
    after = built.crawl()
    assert {p for p in after.paths if after[p].lastmod != before[p].lastmod} == {"/en/news/"}


def test_get_sitemap_urls_is_honoured(built):
    event = built.add(built.home, "gig", Event)
    listed = built.crawl()
    assert listed.paths - NEWS - REST == {"/en/gig/", "/en/gig/tickets/"}
    tickets = listed["/en/gig/tickets/"]
    assert (tickets.changefreq, tickets.priority) == ("hourly", "0.2")
    assert built.opens(tickets.loc)
    built.publish(event, hidden=True)
    assert built.crawl().paths == NEWS | REST


def test_a_page_that_raises_costs_one_page(press, monkeypatch):
    press.add(press.home, "gig", Event)
    monkeypatch.setattr(Event, "get_sitemap_urls", lambda self, request: 1 / 0)
    assert press.crawl().paths == NEWS | REST
    assert "ZeroDivisionError" in explain("/en/gig/").reason


def test_rules_on_types_and_pages(built):
    gig = built.add(built.home, "gig", Event)
    set_rule(model=Article, include=False)
    assert built.crawl().paths == {"/en/gig/", "/en/gig/tickets/"}
    set_rule(model=Article, include=None)
    set_rule(page=gig, include=False)
    set_rule(page=built.story, priority=0.1)
    built.publish(gig, slug="show")
    fresh(built.story).move(built.about, "last-child")
    listed = built.crawl()
    assert "/en/show/" not in listed.paths
    assert listed["/en/about/story/"].priority == "0.1"


def test_a_subclass_replaces_the_provider(press, provide):
    def get_queryset(self):
        return WagtailPages.get_queryset(self).exclude(slug="about")

    unregister(WagtailPages)
    try:
        provide(WagtailPages, name="pages", get_queryset=get_queryset)
        assert press.crawl().paths == NEWS | {"/en/"}
        press.restrict(press.news)
        assert press.crawl().paths == {"/en/"}
    finally:
        register(WagtailPages)


def test_a_projects_own_provider_of_pages_hears_of_ancestors(press, provide):
    def location(self, obj):
        return f"/print{obj.url_path}"

    provide(ModelProvider, name="print", model=Article, location=location)
    assert "/print/home/news/story/" in press.crawl().paths
    press.publish(press.news, slug="blog")
    listed = press.crawl().paths
    assert "/print/home/blog/story/" in listed
    assert not [path for path in listed if "news" in path]


def test_checks(press, settings):
    call_command("check", tags=["xmlsitemap"], fail_level="WARNING")
    settings.INSTALLED_APPS = [a for a in settings.INSTALLED_APPS if a != "django.contrib.admin"]
    assert [message.id for message in check_apps()] == ["xmlsitemap.W301"]
