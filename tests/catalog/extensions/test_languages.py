"""Codes, and providers that run once in each language."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse_lazy
from django.utils.translation import get_language

from django_xmlsitemap import Url, explain, set_rule
from tests.catalog.extensions.reading import assert_mutual, links
from tests.helpers import bulk_posts, command, crawl, edit, fetch, items, post, sync
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.urls("tests.catalog.extensions.urls"),
]
OTHER = "https://other.example/"


class Translated(Posts):
    """The body holds the languages that a post lacks."""

    languages = ("en", "de", "fr")
    content_fields = ("title",)

    def get_queryset(self):
        return super().get_queryset().exclude(body__contains=get_language())


def test_codes_are_normalised_and_the_page_joins_its_set(client, provide):
    codes = {"pt_BR": "pt-BR", "zh_Hans": "zh-Hans", "ZH-hant-tw": "zh-Hant-TW", " De ": "de"}
    codes["X_Default"] = "x-default"
    provide(Pages, pages=[Url("/a/", alternates={c: OTHER + to for c, to in codes.items()})])
    expected = {code: OTHER + code for code in codes.values()}
    assert links(crawl(client)["/a/"]) == {**expected, "en": "/a/"}


def test_a_bad_alternate_costs_only_itself(client, provide):
    causes = {
        "es-419": "two-letter region",
        "en-UK": "Britain is GB",
        "en-EU": "not an ISO 3166-1 country",
        "jp": "country's code",
        "English": "not a language code",
        'de"><': "not a language code",
        None: "not a language code",
    }
    cases = [({code: OTHER}, cause) for code, cause in causes.items()]
    cases += [({"de": None}, "not text"), ({"de": reverse_lazy("none")}, "NoReverseMatch")]
    urls = [Url(f"/{n}/", alternates={**bad, "fr": OTHER}) for n, (bad, _) in enumerate(cases)]
    provide(Pages, pages=urls)
    crawled = crawl(client)
    for n, (_, cause) in enumerate(cases):
        assert links(crawled[f"/{n}/"]) == {"en": f"/{n}/", "fr": OTHER}
        assert cause in explain(f"/{n}/").reason


@pytest.mark.parametrize(
    ("alternates", "cause"), [({"en": OTHER}, "the page itself"), ([OTHER], "a dict")]
)
def test_an_unusable_set_is_left_out(client, provide, alternates, cause):
    provide(Pages, pages=[Url("/a/", alternates=alternates)])
    assert links(crawl(client)["/a/"]) == {}
    assert cause in command("status")


def test_a_page_takes_its_language_from_its_prefix(client, provide):
    here, there = "/de/find/?a=1&b=2", "/find/?a=1&b='2'"
    pages = [Url(here, alternates={"en": there}), Url(there, alternates={"de": here})]
    provide(Pages, pages=pages)
    assert [links(url) for url in crawl(client).urls] == [{"de": here, "en": there}] * 2


def test_i18n_patterns_give_every_language_whatever_the_request(client, provide):
    provide(Translated, languages=("en", "pt-br", "zh-hans"))
    post("a")
    crawled = crawl(client, headers={"Accept-Language": "pt-br"})
    assert links(crawled["/pt-br/blog/a/"]) == {
        "en": "/en/blog/a/",
        "pt-BR": "/pt-br/blog/a/",
        "zh-Hans": "/zh-hans/blog/a/",
        "x-default": "/en/blog/a/",
    }
    assert_mutual(crawled)
    assert {client.get(path).status_code for path in crawled.paths} == {200}
    assert sync() == (0, 0, 0)
    assert crawl(client, headers={"Accept-Language": "fr"}) == crawled


def test_a_plain_provider_pairs_lazy_locations(client, provide):
    pages = [reverse_lazy("post", args=[slug]) for slug in "ab"]
    provide(Pages, pages=[*pages, "/shared/"], languages=["en", "de"], x_default=False)
    crawled = crawl(client)
    assert links(crawled["/de/blog/b/"]) == {"de": "/de/blog/b/", "en": "/en/blog/b/"}
    assert links(crawled["/shared/"]) == {}
    assert len(crawled.urls) == 5


def test_an_x_default_without_a_prefix_lasts_as_long_as_the_page_behind_it(client, provide):
    alternates = {"en": "/en/blog/a/", "de": "/de/blog/a/", "x-default": "/blog/a/"}
    provide(Pages, pages=[Url(alternates[code], alternates=alternates) for code in ("en", "de")])
    assert [links(url) for url in crawl(client).urls] == [alternates] * 2
    set_rule(path="/en/*", include=False)
    assert [links(url) for url in crawl(client).urls] == [{}]


def test_a_new_x_default_is_applied_at_once(client, provide):
    provider = provide(Translated)
    post("a")
    crawl(client)
    provide.remove(provider)
    provide(Translated, x_default="de")
    assert links(crawl(client)["/fr/blog/a/"])["x-default"] == "/de/blog/a/"


def test_a_language_that_google_cannot_read_is_listed_outside_the_set(client, provide):
    provide(Translated, languages=("en", "de", "ast"))
    post("a")
    crawled = crawl(client)
    assert links(crawled["/ast/blog/a/"]) == {}
    assert set(links(crawled["/de/blog/a/"])) == {"en", "de", "x-default"}
    assert "two-letter language" in explain("/ast/blog/a/").reason


def test_only_the_languages_that_a_row_has_are_named(client, provide, clock):
    provide(Translated)
    page = post("a", body="fr")
    crawled = crawl(client)
    assert set(links(crawled["/de/blog/a/"])) == {"en", "de", "x-default"}
    assert_mutual(crawled)

    edit(page, body="de fr")
    assert [(url.path, links(url)) for url in crawl(client).urls] == [("/en/blog/a/", {})]

    Post.objects.update(body="en")
    clock.advance(minutes=11)
    expected = {"de": "/de/blog/a/", "fr": "/fr/blog/a/"}
    assert [links(url) for url in crawl(client).urls] == [expected] * 2


def test_each_language_has_its_own_date(client, provide, clock):
    def fingerprint(self, obj):
        return obj.title if get_language() == "de" else ""

    provide(Translated, fingerprint=fingerprint)
    page = post("a", updated_at=clock.ago(days=9))
    before = crawl(client)
    edit(page, title="Neu", updated_at=clock.ago(days=1))
    after = crawl(client)
    assert after["/de/blog/a/"].modified == page.updated_at
    assert after["/en/blog/a/"].lastmod == before["/en/blog/a/"].lastmod


def test_a_language_that_raises_costs_no_other_and_hides_no_withdrawal(client, provide):
    def location(self, obj):
        if get_language() == "de" and obj.title:
            raise ValueError("No German slug")
        return obj.get_absolute_url()

    provide(Translated, location=location)
    old, _ = post("old"), post("new", title="broken")
    (file,) = crawl(client).files
    assert {path for path in file.paths if "new" in path} == {"/en/blog/new/", "/fr/blog/new/"}

    edit(old, title="broken", body="fr")
    assert {path for path in fetch(client, file) if "old" in path} == {
        "/en/blog/old/",
        "/de/blog/old/",
    }
    assert all("/fr/blog/old/" not in links(u).values() for u in items(client.get(file.path)))
    assert "No German slug" in explain("/de/blog/old/").reason

    edit(old, title="")
    assert_mutual(crawl(client))
    assert "No German slug" not in explain("/de/blog/old/").reason


def test_inside_a_transaction_no_translation_takes_a_savepoint(provide):
    provide(Translated)
    bulk_posts(100)
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        assert sync() == (300, 0, 0)
    assert sum(query["sql"].startswith("SAVEPOINT") for query in queries) < 100


def test_inside_a_transaction_a_failed_query_costs_one_translation(client, provide):
    def location(self, obj):
        if get_language() == "de" and obj.title:
            Post.objects.extra(where=["no_such_column = 1"]).exists()
        return obj.get_absolute_url()

    provide(Translated, location=location)
    post("bad", title="broken"), post("good")
    with transaction.atomic():
        assert len(crawl(client).paths) == 5
    assert "no_such_column" in explain("/de/blog/bad/").reason
