from datetime import timedelta

import pytest
from lxml import etree

from django_xmlsitemap import News, Url, explain
from tests.catalog.extensions.reading import news
from tests.helpers import blog, bulk_posts, command, crawl, edit, fetch, items, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)
LASTING = "/sitemap-posts-news.xml"


def item(published, **values):
    return News(**{"publication_name": "Times", "title": "T", **values}, publication_date=published)


class Articles(Posts):
    def urls_for(self, obj):
        yield Url(self.location(obj), news=item(obj.updated_at))


def in_news(crawled):
    """The paths of each news file. No file mixes news with other pages."""
    assert all(len({news(url) is None for url in file.urls}) == 1 for file in crawled.files)
    return [file.paths for file in crawled.files if news(file.urls[0])]


def is_empty(content):
    root = etree.fromstring(content)
    return etree.QName(root).localname == "urlset" and not len(root)


def news_files(client):
    return {file.path: len(file.urls) for file in crawl(client).files if news(file.urls[0])}


def test_the_address_lasts_through_quiet_days(client, provide, clock):
    provide(Articles)
    post("old", updated_at=clock.ago(days=9))
    for slug in "ab":
        quiet = client.get(LASTING)
        assert quiet.status_code == 200
        assert is_empty(quiet.content)
        assert client.get(LASTING, headers={"If-None-Match": quiet["ETag"]}).status_code == 304
        for suffix in ("txt", "html", "xml.gz"):
            assert client.get(f"/sitemap-posts-news.{suffix}").status_code == 200
        assert news_files(client) == {}
        assert "-news" not in client.get("/sitemap.html").text
        post(slug, updated_at=clock.ago(hours=1))
        busy = client.get(LASTING, headers={"If-None-Match": quiet["ETag"]})
        assert {url.path for url in items(busy)} == blog(slug)
        assert news_files(client) == {LASTING: 1}
        clock.advance(days=3)
        command("run")
    for label in ("0", "news1", "news2", "news02"):
        assert client.get(f"/sitemap-posts-{label}.xml").status_code == 404


def test_the_address_outlives_splitting_and_merging(client, provide, clock, configure):
    provide(Articles)
    bulk_posts(9, updated_at=clock.ago(hours=1))
    assert news_files(client) == {LASTING: 9}
    configure(MAX_URLS=1)
    split = news_files(client)
    assert set(split) == {LASTING, *(f"/sitemap-posts-news{n}.xml" for n in range(2, 10))}
    clock.advance(days=3)
    command("run")
    configure(MAX_URLS=100)
    command("run")
    assert len(crawl(client).files) < 9
    assert all(is_empty(client.get(path).content) for path in split)
    post("new", updated_at=clock.ago(hours=1))
    assert news_files(client) == {LASTING: 1}


def test_an_export_keeps_the_empty_file(provide, clock, tmp_path):
    provide(Articles)
    article, file = post("a", updated_at=clock.ago(hours=1)), tmp_path / LASTING[1:]
    command("export", str(tmp_path))
    assert "/blog/a/" in file.read_text()
    clock.advance(days=3)
    command("export", str(tmp_path))
    assert is_empty(file.read_bytes())
    assert LASTING not in (tmp_path / "sitemap.xml").read_text()
    article.delete()
    command("export", str(tmp_path))
    assert [path.name for path in tmp_path.glob("*.xml")] == [file.name]


def test_news_ages_out_by_the_clock_and_the_page_stays(client, provide, clock, configure):
    configure(VERIFY_AFTER=timedelta(days=9), SYNC_EVERY=timedelta(days=9))
    provide(Articles)
    for slug, hours in {"old": 49, "late": 47, "fresh": 1}.items():
        post(slug, updated_at=clock.ago(hours=hours))
    before = crawl(client)
    assert in_news(before) == [blog("late", "fresh")]

    clock.advance(minutes=61)
    assert fetch(client, before.file_of("/blog/late/")) == blog("fresh")
    clock.advance(days=2)
    after = crawl(client)
    assert in_news(after) == []
    assert {(u.path, u.lastmod) for u in after.urls} == {(u.path, u.lastmod) for u in before.urls}


def test_a_plain_providers_news_starts_and_ends_on_time(client, provide, clock):
    pages = [Url("/a/", news=item(clock.ago(hours=-1)))]
    provide(Pages, pages=pages, sync_every=timedelta(days=9), changefreq="never", priority=0.5)
    assert in_news(crawl(client)) == []
    clock.advance(hours=2)
    assert in_news(crawled := crawl(client)) == [{"/a/"}]
    clock.advance(days=2)
    assert is_empty(client.get(crawled.files[0].path).content)
    assert crawl(client).paths == {"/a/"}


def test_a_file_holds_a_thousand_articles(client, provide, clock, configure):
    configure(MAX_URLS=50_000)
    provide(Articles)
    bulk_posts(1001, updated_at=clock.ago(hours=1))
    assert news_files(client) == {LASTING: 1000, "/sitemap-posts-news2.xml": 1}
    clock.advance(days=2)
    crawled = crawl(client)
    assert (in_news(crawled), len(crawled.urls)) == ([], 1001)


def test_a_withdrawn_article_leaves_its_file(client, provide, clock):
    provide(Articles)
    first, _ = (post(slug, updated_at=clock.ago(hours=1)) for slug in "ab")
    (file,) = crawl(client).files
    edit(first, published=False)
    assert fetch(client, file) == blog("b")


def test_languages_are_written_as_google_news_reads_them(client, provide, clock):
    codes = {"pt_BR": "pt", "zh_Hans": "zh-cn", "zh-hant": "zh-tw", "zh-Hans-HK": "zh-cn"}
    codes |= {"zh_TW": "zh-tw", "es-419": "es", "fil": "fil", None: "en"}
    urls = [Url(f"/hr/{c}/", news=item(clock.ago(hours=1), language=c)) for c in codes]
    provide(Pages, pages=urls)
    crawled = crawl(client)
    assert {code: news(crawled[f"/hr/{code}/"])["language"] for code in codes} == codes


@pytest.mark.urls("tests.catalog.extensions.urls")
def test_the_language_is_the_providers_or_the_prefixs(client, provide, clock):
    provide(Articles, languages=["en", "de"])
    provide(Pages, pages=[Url("/fr/a/", news=item(clock.ago(hours=1)))])
    post("a", updated_at=clock.ago(hours=1))
    found = {url.path: news(url)["language"] for url in crawl(client).urls}
    assert found == {"/en/blog/a/": "en", "/de/blog/a/": "de", "/fr/a/": "fr"}


def test_a_bad_item_is_dropped_with_its_reason(client, provide, clock):
    lately = clock.ago(hours=1)
    cases = {
        "publication_date": item(None),
        "ISO 8601": item("yesterday"),
        "title": item(lately, title=""),
        "publication_name": item(lately, publication_name=None),
        "ISO 639-1": item(lately, language="jp"),
        "not a News": [item(lately)],
    }
    provide(Pages, pages=[Url(f"/{n}/", news=bad) for n, bad in enumerate(cases.values())])
    crawled = crawl(client)
    assert (in_news(crawled), len(crawled.urls)) == ([], len(cases))
    for n, cause in enumerate(cases):
        assert cause in explain(f"/{n}/").reason
