"""The editors' screens, through Wagtail's admin."""

import os
import shutil

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext
from lxml import html
from playwright.sync_api import expect, sync_playwright
from press.models import Article, Event
from wagtail.models import GroupPagePermission, PageLogEntry

from django_xmlsitemap import set_rule

REPORT = "/cms/xmlsitemap/"
ARTICLES = f"{REPORT}types/press.article/"


def settings_of(page):
    return f"{REPORT}pages/{page.pk}/"


def submit(client, page, query="", **values):
    """Send the form as a browser would."""
    url = page if isinstance(page, str) else settings_of(page)
    (form,) = html.fromstring(client.get(url).content).xpath("//main//form")
    data = dict(form.form_values()) | {f"sitemap_{k}": v for k, v in values.items()}
    return client.post(url + query, {k: v for k, v in data.items() if v is not None})


def rows(client, **query):
    response = client.get(REPORT, query)
    assert response.status_code == 200
    table = html.fromstring(response.content).xpath(
        "//main//table[contains(@class, 'listing')]/tbody/tr"
    )
    cells = [[cell.text_content().strip() for cell in row] for row in table]
    return {title: rest for title, *rest in cells}


@pytest.fixture
def editor(press, client):
    """`editor("change_rule")` signs in someone who may edit the news section."""

    def sign_in(*codenames):
        group = Group.objects.create(name="News")
        group.permissions.set(Permission.objects.filter(codename__in=["access_admin", *codenames]))
        GroupPagePermission.objects.create(group=group, page=press.news, permission_type="change")
        user = User.objects.create_user("editor")
        user.groups.add(group)
        client.force_login(user)
        return client

    return sign_in


def test_an_editor_sets_a_page_without_publishing(press, editor):
    client = editor("change_rule")
    revisions = press.story.revisions.count()
    response = submit(client, press.story, "?next=/cms/", changefreq="never", priority="0.3")
    assert response.url == "/cms/"
    item = press.crawl()["/en/news/story/"]
    assert (item.changefreq, item.priority) == ("never", "0.3")
    submit(client, press.story, include=None)
    assert "/en/news/story/" not in press.crawl().paths
    submit(client, press.story, include="on")
    submit(client, press.story)
    assert "/en/news/story/" in press.check()
    submit(client, press.story, changefreq="", priority="")
    assert press.crawl()["/en/news/story/"].changefreq == "daily"
    assert press.story.revisions.count() == revisions
    assert PageLogEntry.objects.filter(action="xmlsitemap.change").count() == 4
    history = client.get(f"/cms/pages/{press.story.pk}/history/")
    assert "Changed the sitemap settings" in history.text


def test_a_page_can_be_an_exception_to_its_type(press, admin_client):
    set_rule(model=Article, include=False)
    press.crawl()
    submit(admin_client, press.about, include="on")
    assert press.crawl().paths == {"/en/about/"}


def test_an_editor_sets_a_type(press, editor):
    client = editor("add_rule", "change_rule")
    press.add(press.home, "gig", Event)
    assert ARTICLES in client.get(settings_of(press.news)).text
    submit(client, ARTICLES, include=None, priority="0.2")
    assert press.crawl().paths == {"/en/gig/", "/en/gig/tickets/"}
    submit(client, ARTICLES, include="on")
    listed = press.crawl()
    assert listed["/en/about/"].priority == "0.2" != listed["/en/gig/"].priority
    submit(client, ARTICLES, priority="")
    assert press.crawl()["/en/about/"].priority == listed["/en/gig/"].priority
    assert client.get(f"{REPORT}types/auth.user/", follow=True).status_code == 404


def test_a_bad_value_is_named_and_nothing_is_stored(press, admin_client):
    response = submit(admin_client, press.about, priority="7", include=None)
    assert "less than or equal to 1" in response.text
    assert "/en/about/" in press.crawl().paths


def test_without_the_permission_the_settings_are_read_only(press, editor):
    client = editor()
    shown = client.get(settings_of(press.story)).text
    assert "Include in the sitemap" in shown
    assert "sitemap_priority" not in shown
    assert client.post(settings_of(press.story), {"initial-sitemap_include": "True"}).url == "/cms/"
    assert "/en/news/story/" in press.crawl().paths
    assert client.get(REPORT).url == "/cms/"
    assert REPORT not in client.get("/cms/").text


def test_other_sections_are_closed(press, editor):
    client = editor("change_rule")
    assert client.get(settings_of(press.about)).url == "/cms/"
    assert client.post(settings_of(press.about), {"sitemap_priority": "0"}).url == "/cms/"
    assert client.get(f"{REPORT}pages/999999/", follow=True).status_code == 404
    assert client.post(ARTICLES, {"sitemap_priority": "0"}).url == "/cms/"
    assert ARTICLES not in client.get(settings_of(press.news)).text
    assert list(rows(client)) == ["News", "Story", "Photo"]


def test_the_screens_are_linked(press, admin_client):
    for url in (f"/cms/pages/{press.about.pk}/edit/", f"/cms/pages/{press.home.pk}/"):
        assert settings_of(press.about) in admin_client.get(url).text
    assert REPORT in admin_client.get("/cms/").text
    permission = Permission.objects.get(codename="change_rule")
    form = html.fromstring(admin_client.get("/cms/groups/new/").content)
    assert form.xpath(f"//input[@name='permissions'][@value='{permission.pk}']")


def test_the_report(press, admin_client):
    press.publish(press.add(press.home, "gig", Event), title="<b>Gig</b>")
    press.add(press.home, "draft", live=False)
    press.restrict(press.story)
    set_rule(page=press.about, include=False)
    set_rule(page=press.news, changefreq="never", priority=0.4)
    press.crawl()
    found = rows(admin_client)
    assert {title: cells[1] for title, cells in found.items()} == {
        "Home": "Listed",
        "News": "Listed",
        "Story": "Private",
        "Photo": "Private",
        "About": "Excluded by a rule",
        "<b>Gig</b>": "Listed",
        "Draft": "Not live",
    }
    assert found["News"][2:5] == ["https://site.example/en/news/", "never", "0.4"]
    assert list(rows(admin_client, state="excluded")) == ["About"]
    assert list(rows(admin_client, state="unlisted")) == ["Story", "Photo", "About", "Draft"]
    assert list(rows(admin_client, q="photo")) == ["Photo"]
    assert list(rows(admin_client, content_type=press.home.content_type_id, state="listed")) == [
        "Home",
        "News",
    ]
    assert admin_client.get(f"{REPORT}results/?ordering=-last_published_at").status_code == 200


def test_the_report_makes_no_query_for_each_row(press, admin_client):
    counts = []
    for batch in "ab":
        for n in range(3):
            press.add(press.home, f"{batch}{n}")
        press.crawl()
        rows(admin_client)
        with CaptureQueriesContext(connection) as queries:
            rows(admin_client)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_actions_in_the_admin(press, admin_client):
    press.crawl()
    pages = "/cms/pages"
    data = {"title": "Blog", "slug": "blog", "body-count": 0}
    admin_client.post(f"{pages}/{press.news.pk}/edit/", data)
    assert "/en/news/story/" in press.check()
    admin_client.post(f"{pages}/{press.news.pk}/edit/", {**data, "action-publish": "1"})
    assert "/en/blog/story/" in press.check()
    admin_client.post(f"{pages}/{press.story.pk}/privacy/", {"restriction_type": "login"})
    assert press.check() == {"/en/", "/en/about/", "/en/blog/"}
    admin_client.post(f"{pages}/{press.story.pk}/privacy/", {"restriction_type": "none"})
    assert "/en/blog/story/photo/" in press.check()
    bulk = f"/cms/bulk/wagtailcore/page/unpublish/?id={press.news.pk}"
    admin_client.post(bulk, {"include_descendants": "on"})
    assert press.check() == {"/en/", "/en/about/"}


@pytest.mark.skipif(
    not (shutil.which("chromium") or os.environ.get("XMLSITEMAP_REQUIRE_BROWSER")),
    reason="Chromium is not installed.",
)
def test_in_a_browser(live_server, press, admin_client, tmp_path):
    press.restrict(press.story)
    press.crawl()
    session = {"name": "sessionid", "value": admin_client.cookies["sessionid"].value}
    errors = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page()
        page.context.add_cookies([{**session, "url": live_server.url}])
        page.on("pageerror", errors.append)
        page.goto(f"{live_server.url}/cms/pages/{press.about.pk}/edit/")
        page.get_by_role("button", name="Actions", exact=True).click()
        page.get_by_role("link", name="Sitemap settings").click()
        page.get_by_label("Priority").fill("0.9")
        page.screenshot(path=tmp_path / "settings.png")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("are saved")).to_be_visible()
        page.emulate_media(color_scheme="dark")
        page.goto(live_server.url + REPORT)
        page.get_by_role("link", name="News").click()
        page.get_by_label("Include in the sitemap").uncheck()
        page.screenshot(path=tmp_path / "dark.png")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("row", name="News")).to_contain_text("Excluded by a rule")
        page.screenshot(path=tmp_path / "report.png")
        page.get_by_role("link", name="About").click()
        page.get_by_role("link", name="all pages of the type Article").click()
        page.get_by_label("Frequency").select_option("yearly")
        page.screenshot(path=tmp_path / "type.png")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("are saved")).to_be_visible()
        page.emulate_media(color_scheme="light")
        page.goto(live_server.url + REPORT)
        page.screenshot(path=tmp_path / "light.png")
        browser.close()
    assert errors == []
    listed = press.crawl()
    assert listed.paths == {"/en/", "/en/about/"}
    assert (listed["/en/about/"].priority, listed["/en/about/"].changefreq) == ("0.9", "yearly")
