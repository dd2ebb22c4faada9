"""After each editorial action, the map holds exactly the pages that a visitor can open."""

import pytest
from cms import models as cms
from cms.models import Page
from cms.sitemaps import CMSSitemap
from django.db import transaction
from django.utils import translation

from django_xmlsitemap import explain, set_rule
from django_xmlsitemap.contrib.djangocms.provider import Pages
from tests.cms_site.editing import alternates, versioned

OUTSIDE_DOCS = {"/en/", "/en/about/"}
GERMAN = {"/de/doku/", "/de/doku/anleitung/"}


def test_published_languages_are_each_others_alternates(tree, visitor):
    crawled = visitor.crawl()
    english, german = "https://site.example/en/docs/", "https://site.example/de/doku/"
    expected = {"en": english, "de": german, "x-default": english}
    assert alternates(crawled["/en/docs/"]) == alternates(crawled["/de/doku/"]) == expected
    assert "de" not in alternates(crawled["/en/about/"])


def test_each_site_has_its_own_pages_and_public_languages(tree, editor, visitor):
    editor.translate(tree["about"], "fr", "a-propos")
    other = editor.add("bonjour", site=2, language="fr")
    editor.translate(other, "en", "hello")
    assert "/fr/a-propos/" not in visitor.check()
    assert visitor.crawl("other.example").paths == {"/fr/bonjour/", "/en/hello/"}
    assert not explain("https://site.example/en/hello/").listed


@versioned
def test_unpublishing_takes_one_language_of_the_subtree(tree, editor, visitor):
    before = visitor.check()
    editor.unpublish(tree["docs"])
    assert visitor.check() == OUTSIDE_DOCS | GERMAN
    editor.publish(tree["docs"])
    assert visitor.check() == before


@versioned
def test_an_unpublished_page_stays_out_when_its_parent_changes(tree, editor, visitor):
    editor.unpublish(tree["guide"])
    visitor.check()
    editor.change(tree["docs"], slug="manual")
    assert "/en/manual/guide/" not in visitor.check()
    editor.move(tree["guide"], None)
    assert "/en/guide/" not in visitor.check()


@versioned
def test_unpublishing_the_home_page(tree, editor, visitor):
    editor.add("child", tree["home"])
    visitor.check()
    editor.unpublish(tree["home"])
    assert "/en/" not in visitor.check()


def test_a_new_slug_reaches_the_descendants(tree, editor, visitor):
    editor.change(tree["docs"], slug="manual")
    assert visitor.check() >= {"/en/manual/guide/step/", *GERMAN}


def test_an_overwritten_url_reaches_the_descendants(tree, editor, visitor):
    editor.change(tree["guide"], overwrite_url="/start/here/")
    assert "/en/start/here/step/" in visitor.check()


def test_a_move_in_the_admin(tree, editor, visitor):
    # django CMS 5.1 caches a page's paths during a move, so its descendants get new ones in only
    # the first of its languages. They stay at their old addresses, on the site and in the map.
    editor.move(tree["guide"], tree["about"])
    assert "/en/about/guide/" in visitor.check()
    editor.move(tree["guide"], None)
    assert visitor.check() >= {"/en/guide/", "/de/anleitung/"}


def test_a_move_in_the_admin_reaches_the_descendants(tree, editor, visitor):
    editor.add("lead", editor.add("team", tree["about"]))
    assert "/en/about/team/lead/" in visitor.arrive()
    editor.move(tree["about"], tree["docs"])
    assert {path for path in visitor.check() if "about" in path} == {
        "/en/docs/about/",
        "/en/docs/about/team/",
        "/en/docs/about/team/lead/",
    }


def test_a_move_from_code_reaches_the_descendants(tree, editor, visitor):
    editor.add("team", tree["about"])
    assert "/en/about/team/" in visitor.arrive()
    Page.objects.get(pk=tree["about"].pk).move_page(Page.objects.get(pk=tree["docs"].pk))
    assert "/en/docs/about/team/" in visitor.check()


def test_a_new_home_page_changes_both_subtrees(tree, editor, visitor):
    editor.add("news", tree["home"])
    assert "/en/news/" in visitor.check()
    editor.set_home(tree["docs"])
    assert visitor.check() >= {"/en/home/news/", "/en/guide/step/", "/de/", "/de/anleitung/"}
    with transaction.atomic():
        Page.objects.get(pk=tree["about"].pk).set_as_homepage()
    assert "/en/docs/guide/step/" in visitor.check()


def test_deleting_a_page_takes_its_descendants(tree, editor, visitor):
    editor.delete(tree["docs"])
    assert visitor.check() == OUTSIDE_DOCS


def test_deleting_a_translation(tree, editor, visitor):
    editor.post("cms_pagecontent_delete", editor.content(tree["guide"], "de").pk, {"post": "yes"})
    assert "/de/doku/anleitung/" not in visitor.check()


def test_a_pasted_subtree(tree, editor, visitor):
    data = {"position": 0, "source_site": 1, "target": tree["about"].pk}
    editor.post("cms_page_copy_page", tree["guide"].pk, data)
    visitor.check()
    for copy in Page.objects.get(pk=tree["about"].pk).get_descendants():
        editor.publish(copy)
    assert "/en/about/guide/step/" in visitor.check()


def test_a_redirect_takes_one_language_of_one_page(tree, editor, visitor):
    before = visitor.check()
    editor.change(tree["docs"], redirect="/en/about/")
    assert before - visitor.check() == {"/en/docs/"}
    editor.change(tree["docs"], redirect="")
    assert visitor.check() == before


def test_no_rule_lists_a_login_only_page(tree, editor, visitor):
    before = visitor.check()
    set_rule(page=tree["docs"], include=True)
    page = Page.objects.get(pk=tree["docs"].pk)
    page.login_required = True
    page.save()
    assert before - visitor.check() == {"/en/docs/", "/de/doku/"}


@pytest.mark.parametrize(
    ("scope", "hidden"),
    [
        (cms.ACCESS_PAGE, {"docs"}),
        (cms.ACCESS_CHILDREN, {"guide"}),
        (cms.ACCESS_PAGE_AND_CHILDREN, {"docs", "guide"}),
        (cms.ACCESS_DESCENDANTS, {"guide", "step"}),
        (cms.ACCESS_PAGE_AND_DESCENDANTS, {"docs", "guide", "step"}),
    ],
)
def test_a_view_restriction(tree, editor, visitor, scope, hidden):
    before = visitor.check()
    restriction = editor.restrict(tree["docs"], scope)
    gone = before - visitor.check()
    assert {path.split("/")[-2] for path in gone if path.startswith("/en/")} == hidden
    restriction.delete()
    assert visitor.check() == before


def test_the_cms_own_sitemap_lists_a_restricted_page_and_this_one_does_not(tree, editor):
    editor.restrict(tree["about"])
    own = CMSSitemap()
    assert "/en/about/" in {own.location(item) for item in own.items()}
    assert not explain("https://site.example/en/about/").listed


def test_editing_a_restriction(tree, editor, visitor):
    restriction = editor.restrict(tree["docs"])
    assert visitor.check() == OUTSIDE_DOCS
    restriction.page = tree["about"]
    restriction.save()
    assert "/en/docs/guide/step/" in visitor.check()
    restriction.can_view = False
    restriction.save()
    assert len(visitor.check()) == 7


def test_deleting_the_only_user_who_may_view_lifts_the_restriction(
    tree, visitor, django_user_model
):
    reader = django_user_model.objects.create(username="reader")
    cms.PagePermission.objects.create(page=tree["docs"], user=reader, can_view=True)
    assert visitor.check() == OUTSIDE_DOCS
    reader.delete()
    assert len(visitor.check()) == 7


def test_moving_into_and_out_of_a_restricted_subtree(tree, editor, visitor):
    editor.restrict(tree["about"])
    editor.move(tree["guide"], tree["about"])
    assert visitor.check() == {"/en/", "/en/docs/", "/de/doku/"}
    editor.move(tree["guide"], None)
    visitor.check()


def test_restrictions_count_only_with_cms_permission(editor, visitor, settings):
    settings.CMS_PERMISSION = False
    editor.restrict(editor.add("about"))
    assert visitor.check() == {"/en/about/"}


def test_a_site_for_staff_lists_nothing(editor, visitor, settings):
    settings.CMS_PUBLIC_FOR = "staff"
    editor.add("about")
    assert visitor.check() == set()


def test_a_rollback_changes_nothing(tree, editor, visitor):
    before = visitor.check()
    with transaction.atomic():
        editor.move(tree["guide"], tree["about"])
        transaction.set_rollback(True)
    assert visitor.check() == before


@pytest.mark.parametrize("languages", [("en", "de"), ("de", "en")])
def test_of_two_pages_with_one_path_the_one_that_opens_is_listed(editor, visitor, languages):
    pages = {f"/{code}/gift/": editor.add("gift", language=code) for code in languages}
    (listed,) = visitor.crawl().paths
    winner = pages.pop(listed)
    ((shadowed, loser),) = pages.items()
    assert visitor.get(f"https://site.example{listed}").status_code == 200
    assert visitor.get(f"https://site.example{shadowed}").status_code != 200
    with translation.override("en"):  # The last request leaves its language active.
        assert "has the same path" in str(Pages().why_not_public(loser))
    editor.delete(winner)
    assert visitor.crawl().paths == {shadowed}
