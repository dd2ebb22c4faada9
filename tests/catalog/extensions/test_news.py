from datetime import timedelta

import pytest

from django_xmlsitemap import News, Url, explain
from tests.catalog.extensions.reading import news
from tests.helpers import blog, bulk_posts, crawl, edit, fetch, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)


def item(published, **values):
    return News(**{"publication_name": "Times", "title": "T", **values}, publication_date=published)


class Articles(Posts):
    def urls_for(self, obj):
        yield Url(self.location(obj), news=item(obj.updated_at))


def in_news(crawled):
    """The paths of each news file. No file mixes news with other pages."""
    assert all(len({news(url) is None for url in file.urls}) == 1 for file in crawled.files)
    return [file.paths for file in crawled.files if news(file.urls[0])]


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
    assert fetch(client, crawled.files[0]) == set()
    assert crawl(client).paths == {"/a/"}


def test_a_file_holds_a_thousand_articles(client, provide, clock, configure):
    configure(MAX_URLS=50_000)
    provide(Articles)
    bulk_posts(1001, updated_at=clock.ago(hours=1))
    assert sorted(map(len, in_news(crawl(client)))) == [1, 1000]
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
