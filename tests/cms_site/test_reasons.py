"""What the dialog and `explain()` say of a page that django CMS does not show."""

import pytest
from cms.models import Page
from django.utils import translation
from lxml import html

from django_xmlsitemap import explain, set_rule
from django_xmlsitemap.contrib.djangocms.provider import Pages
from tests.cms_site.editing import admin_url, unversioned, versioned
from tests.cms_site.test_toolbar import DIALOG, submit


def dialog(editor, page):
    return html.fromstring(editor.client.get(admin_url(DIALOG, page.pk)).text)


def said(editor, page):
    return " ".join(dialog(editor, page).cssselect("#content-main")[0].text_content().split())


def test_login_restrictions_and_redirects_are_told_apart(tree, editor):
    editor.restrict(tree["guide"])
    editor.change(tree["about"], redirect="/en/docs/")
    members = editor.add("members", login_required=True)
    for page, path, words in [
        (tree["step"], "/en/docs/guide/step/", "A view restriction"),
        (tree["about"], "/en/about/", "It redirects visitors"),
        (members, "/en/members/", "must log in"),
    ]:
        assert words in explain(path).reason
        text = said(editor, page)
        assert text.count(words) == 1
        assert f"https://site.example{path}" in text
        assert "other.example" not in text


def test_a_language_that_is_not_public(editor):
    assert "This language is not public" in said(editor, editor.add("seul", language="fr"))
    page = editor.add("about")
    editor.translate(page, "fr", "propos")
    assert "French: This language is not public" in said(editor, page)


def test_each_language_gives_its_own_reason(editor):
    page = editor.add("about")
    editor.translate(page, "fr", "propos")
    editor.change(page, redirect="/en/docs/")
    text = said(editor, page)
    assert "English: It redirects" in text
    assert "French: This language is not public" in text
    assert "/fr/" not in text


@versioned
def test_drafts_unpublished_pages_and_their_children(tree, editor, visitor):
    editor.unpublish(tree["about"])
    assert "It has been unpublished." in said(editor, tree["about"])
    parent = editor.add("soon", tree["docs"], publish=False)
    child = editor.add("later", parent)
    assert "It is a draft" in explain("/en/docs/soon/").reason
    text = said(editor, child)
    assert "A page above it is not published" in text
    assert "https://site.example/en/docs/soon/later/" in text
    editor.publish(parent)
    assert "/en/docs/soon/later/" in visitor.check()


@versioned
def test_a_draft_of_the_second_site_is_foreseen_there(editor):
    text = said(editor, editor.add("neuf", language="fr", site=2, publish=False))
    assert "https://other.example/fr/neuf/" in text
    assert "site.example" not in text


@versioned
def test_a_draft_under_a_wider_exclusion_says_so_and_can_be_included(tree, editor, visitor):
    set_rule(path="/en/docs/*", include=False)
    left, wanted = (editor.add(slug, tree["docs"], publish=False) for slug in ("left", "wanted"))
    assert "the rule “/en/docs/*” will exclude it" in said(editor, wanted)
    assert not dialog(editor, wanted).cssselect("[name=sitemap_include]")[0].checked
    submit(editor, wanted, sitemap_include="on")
    assert "It will be listed once it is public" in said(editor, wanted)
    editor.publish(left)
    editor.publish(wanted)
    assert {p for p in visitor.crawl().paths if p.startswith("/en/docs/")} == {"/en/docs/wanted/"}


@unversioned
def test_a_hidden_page_under_a_wider_exclusion_can_be_included(tree, editor, visitor):
    set_rule(path="/en/docs/*", include=False)
    restriction = editor.restrict(tree["step"])
    assert "the rule “/en/docs/*” will exclude it" in said(editor, tree["step"])
    submit(editor, tree["step"], sitemap_include="on")
    restriction.delete()
    assert "/en/docs/guide/step/" in visitor.crawl().paths


def test_the_dialog_answers_in_place(tree, editor):
    set_rule(path="/en/about/", include=False)
    assert "The rule “/en/about/” excludes it." in said(editor, tree["about"])
    assert not dialog(editor, tree["about"]).cssselect("#content-main a")


def test_a_copy_of_an_excluded_page_is_listed_as_the_dialog_says(tree, editor, visitor):
    submit(editor, tree["about"], sitemap_include="")
    assert "a copy of an excluded page is listed" in said(editor, tree["about"])
    editor.post("cms_page_copy_page", tree["about"].pk, {"position": 0, "source_site": 1})
    editor.publish(Page.objects.latest("pk"))
    (path,) = (path for path in visitor.crawl().paths if "about" in path)
    assert path != "/en/about/"


@pytest.mark.parametrize("site", [1, 2])
def test_the_link_to_a_page_opens_its_form(editor, site):
    page = editor.add("about", site=site)
    with translation.override("en"):
        link = Pages.edit_url(Page.objects.get(pk=page.pk), editor.user)
    assert editor.client.get(link).status_code == 200
