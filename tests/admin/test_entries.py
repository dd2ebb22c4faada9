import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import set_rule
from django_xmlsitemap.models import Entry, Rule
from tests.helpers import blog, bulk_posts, crawl, post, sync
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
URL = "/admin/xmlsitemap/entry/"
PAGES = {"/", "/café/", "/café/menu/", "/100% pure/"}


@pytest.fixture(autouse=True)
def content(provide, client, db):
    provide(Posts)
    provide(Pages, pages=sorted(PAGES))
    post("a")
    crawl(client)


def found(editor, **query):
    return set(editor.column(URL, "url", **query))


def click(editor, path, url=URL):
    (button,) = editor.open(url).xpath("//tr[td/a[text()=$path]]//button", path=path)
    return editor.submit(url, **{button.get("name"): button.get("value")})


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("  https://site.example/café/ ", {"/café/"}),
        ("HTTP://Site.Example/caf%c3%a9/#top", {"/café/"}),
        ("site.example/caf%C3%A9/", {"/café/"}),
        ("https://site.example", {"/"}),
        ("https://site.example/blog/", {"/blog/a/"}),
        ("/café/", {"/café/", "/café/menu/"}),
        ("MENU", {"/café/menu/"}),
        ("100% pure", {"/100%25%20pure/"}),
        ("https://elsewhere.example/café/", set()),
        ("https://[", set()),
        ("_", set()),
        ("x" * 10_000, set()),
    ],
    ids=lambda value: ascii(value)[:40] if isinstance(value, str) else "",
)
def test_search_takes_urls_as_people_paste_them(editor, typed, expected):
    assert found(editor, q=typed) == expected


def test_filters(editor, configure, provide):
    configure(SITES=["https://site.example", {"URL": "https://two.example", "NAME": "two"}])
    provide(Pages, name="second", sites=["two"], pages=["/two/"])
    sync()
    set_rule(path="/", site="default", include=False)
    assert found(editor, site="two") == {"https://two.example/two/"}
    assert found(editor, provider="posts") == {"https://site.example/blog/a/"}
    assert found(editor, reason="excluded") == {"https://site.example/"}
    assert found(editor, listed="no") == {"https://site.example/"}
    assert len(found(editor, listed="yes")) == 5


@pytest.mark.parametrize("path", ["/blog/a/", "/café/"])
def test_a_click_toggles_a_page_and_the_list_shows_it(editor, client, path):
    before = crawl(client).paths
    response = click(editor, path, f"{URL}?site=default")
    assert response.redirect_chain == [(f"{URL}?site=default", 302)]
    assert found(editor, reason="excluded") == {path}
    assert len(before - crawl(client).paths) == 1
    click(editor, path)
    assert crawl(client).paths == before
    assert not Rule.objects.exists()
    assert LogEntry.objects.filter(content_type__model="rule").count() == 2


def test_actions_beat_a_wider_rule(editor, client):
    editor.act(URL, "exclude_selected", Entry.objects.filter(section__provider="pages"))
    assert crawl(client).paths == blog("a")
    set_rule(path="*", include=False)
    asked = editor.act(URL, "include_selected", Entry.objects.filter(path__in=["/", "/blog/a/"]))
    editor.answer(asked, "Include anyway")
    assert crawl(client).paths == {"/", "/blog/a/"}


def test_permissions_and_csrf_guard_the_list(editor, staff):
    entry = Entry.objects.get(path="/")
    assert staff("change_rule").client.get(URL).status_code == 403
    assert editor.client.post(URL, {"_exclude": entry.pk}).status_code == 403
    editor.client.get(URL, {"_exclude": entry.pk})
    viewer = staff("view_entry")
    assert not viewer.open(URL).find_class("field-toggle")
    assert viewer.submit(URL, _exclude=entry.pk).status_code == 403
    viewer.act(URL, "exclude_selected", [entry])
    assert editor.client.get(f"{URL}{entry.pk}/delete/").status_code == 403
    assert not Rule.objects.exists()
    click(staff("view_entry", "change_rule", "add_rule"), "/")
    assert Rule.objects.get().include is False


@pytest.mark.parametrize("key", ["0", "x", "9" * 30])
def test_a_click_on_a_missing_entry_says_so(editor, key):
    assert "Nothing was changed" in editor.submit(URL, _exclude=key).text


@pytest.mark.parametrize("query", ["q=%00", "p=x", f"p={'9' * 30}", "o=9", "site=%00", "path=%00"])
def test_odd_queries_get_no_server_error(editor, query):
    assert editor.client.get(f"{URL}?{query}").status_code in (200, 302, 400)


def test_pages_follow_on_without_counting_or_skipping_rows(editor):
    bulk_posts(1001)
    sync()
    seen, links, costs = [], ["?provider=posts"], set()
    while links:
        with CaptureQueriesContext(connection) as captured:
            page = editor.open(URL + links[0])
        assert not [q for q in captured if "COUNT(" in q["sql"] or "OFFSET" in q["sql"]]
        costs.add(len(captured))
        seen += [cell.text_content() for cell in page.find_class("field-url")]
        links = page.xpath("//a[@rel='next']/@href")
    assert len(seen) == len(set(seen)) == 1002
    assert max(costs) < 30
    assert "More than 1,000 entries" in page.text_content()


def test_screens_need_no_inline_script_or_style(editor):
    entry = Entry.objects.get(path="/blog/a/")
    form = f"/admin/testapp/post/{entry.source_key}/change/"
    for url in (URL, f"{URL}{entry.pk}/change/", form):
        inline = (
            "//style | //script[not(@src or @type)] | //@style | //@*[starts-with(name(),'on')]"
        )
        assert not editor.open(url).get_element_by_id("content").xpath(inline)


def test_a_search_scans_without_a_subquery(editor):
    with CaptureQueriesContext(connection) as queries:
        assert found(editor, q="menu") == {"/café/menu/"}
    (scan,) = (query["sql"] for query in queries if "menu" in query["sql"].lower())
    assert scan.count("SELECT") == 1


@pytest.mark.parametrize("recent", [1, 3, 100])
def test_a_search_pages_through_recent_and_older_entries(editor, monkeypatch, recent):
    monkeypatch.setattr("django_xmlsitemap.admin.entry_list._RECENT", recent)
    monkeypatch.setattr("django_xmlsitemap.admin.entry_list.MOST_AT_ONCE", 4)
    monkeypatch.setattr("django_xmlsitemap.admin.entries.EntryAdmin.list_per_page", 2)
    for number in range(7):
        post(f"Match-{number}")
        sync()
    seen, links = [], ["?q=mATCH"]
    while links:
        page = editor.open(URL + links[0])
        seen += page.xpath("//td[@class='field-url']/a/text()")
        links = page.xpath("//a[@rel='next']/@href")
    assert seen == [f"/blog/Match-{number}/" for number in reversed(range(7))]


def test_a_search_goes_on_past_entries_whose_url_has_another(editor, monkeypatch):
    monkeypatch.setattr("django_xmlsitemap.admin.entry_list.MOST_AT_ONCE", 2)
    for _ in range(7):
        again = post("again")
        sync()
        again.delete()
    sync()
    assert sorted(editor.column(URL, "url", q="blog")) == ["/blog/a/", "/blog/again/"]
