import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.catalog import impact as limits
from django_xmlsitemap.catalog.impact import impact_of
from django_xmlsitemap.catalog.rules import store, target_for
from tests.helpers import SITE, bulk_posts, crawl, post, writes
from tests.testapp.models import Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def path(pattern):
    return target_for("path", pattern)


@pytest.mark.slow
def test_the_forecast_comes_true(client, provide):
    frost, mint = Tag.objects.create(slug="frost"), Tag.objects.create(slug="mint")
    provide(Posts, terms=["tags"])
    provide(Pages, pages=["/about/", Url("/blog/", terms=[mint])])
    a, b = post("a"), post("b")
    review = Review.objects.create(slug="r")
    frost.post_set.add(a, review, post("draft", published=False))
    targets = [
        *map(path, ["/*", "/blog/*", "/blog/a/", "*/b/", "*lo*", "/nothing/*"]),
        *(target_for("page", page) for page in (a, b, review)),
        *(target_for("term", tag) for tag in (frost, mint)),
        *(target_for("model", model) for model in (Post, Review)),
        *(target_for("provider", name, site="default") for name in ("pages", Posts.name)),
    ]
    chance, before = random.Random(1), crawl(client).locs
    for _ in range(60):
        changes = {t: chance.choice([True, False, None, None]) for t in chance.sample(targets, 2)}
        with CaptureQueriesContext(connection) as queries:
            impact = impact_of(changes)
        assert not writes(queries)
        for target, include in changes.items():
            store(target, include=include)
        after = crawl(client).locs
        assert (impact.leaving, impact.joining) == (len(before - after), len(after - before))
        assert set(impact.leaving_examples) <= before - after
        assert impact.is_complete
        before = after


def test_it_says_why_nothing_changes(client, provide):
    provide(Pages, pages=["/guides/mint/", "/about/"])
    set_rule(path="/guides/*", include=False)
    crawl(client)
    assert not impact_of({path("/gides/*"): False}).covered
    already = impact_of({path("/about/"): True})
    assert (already.covered, already.joining, already.winner) == (1, 0, None)
    beaten = impact_of({path("/guides/mint/"): True})
    assert (beaten.joining, beaten.overruled, beaten.winner.target) == (0, 1, "/guides/*")


@pytest.mark.parametrize(("pattern", "many"), [("/*", True), ("/blog/p1*", False)])
def test_most_of_a_small_site_is_many(client, provide, pattern, many):
    provide(Posts)
    bulk_posts(12)
    crawl(client)
    assert impact_of({path(pattern): False}).is_many == many


@pytest.mark.parametrize("limit", ["_MOST_READ", "_MOST_SEARCHED"])
def test_a_large_site_is_counted_in_part(client, provide, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 3)
    provide(Posts)
    bulk_posts(12)
    crawl(client)
    impact = impact_of({path("/*"): False})
    assert (impact.leaving, impact.is_complete, impact.is_many) == (3, False, True)
    assert impact.leaving_examples[0].startswith(f"{SITE}/blog/p")


@pytest.mark.parametrize(("site", "leaving"), [("", 4), ("de", 2)])
def test_each_site_is_counted(client, provide, configure, site, leaving):
    german = "https://de.example"
    configure(SITES=[SITE, {"NAME": "de", "URL": german}])
    provide(Posts, sites="__all__")
    bulk_posts(2)

    def served():
        return (
            crawl(client, HTTP_HOST="site.example").locs
            | crawl(client, HTTP_HOST="de.example").locs
        )

    before, target = served(), target_for("path", "/blog/*", site=site)
    impact = impact_of({target: False})
    store(target, include=False)
    assert impact.leaving == leaving
    assert set(impact.leaving_examples) == before - served()
