"""Adaptive frequency and priority, under a travelling clock."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.hints import Hints, adaptive
from django_xmlsitemap.models import Entry
from tests.helpers import blog, command, crawl, edit, items, post, sync, unhealthy_status
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db

ASKED = []


def hints(client, slug="a"):
    url = crawl(client)[f"/blog/{slug}/"]
    return url.changefreq, url.priority


def two_steps(age, changes, latest):
    ASKED.append(age.days)
    if age < timedelta(days=2):
        return Hints("weekly", 0.55, timedelta(days=2))
    return Hints("yearly", 0.05, None)


def broken(age, changes, latest):
    return Hints("often", 0.5, None)


def test_each_step_of_the_ladder_and_the_way_back(client, provide, clock):
    provide(Posts)
    row = post("a", updated_at=clock.ago(seconds=0))
    (first,) = crawl(client).files
    age, before = 0, ("daily", "0.7")
    for days, after in [
        (7, ("weekly", "0.6")),
        (30, ("monthly", "0.5")),
        (90, ("monthly", "0.4")),
        (180, ("monthly", "0.3")),
        (365, ("yearly", "0.1")),
        (5000, ("yearly", "0.1")),
    ]:
        clock.advance(days=days - age, hours=-1)
        assert hints(client) == before
        clock.advance(hours=1)
        assert hints(client) == after
        age, before = days, after
    (aged,) = crawl(client).files
    assert (aged.modified, aged.urls[0].lastmod) == (first.modified, first.urls[0].lastmod)
    assert aged.etag != first.etag
    edit(row, views=1)
    assert hints(client) == ("yearly", "0.1")
    edit(row, body="new")
    assert hints(client) == ("daily", "0.7")
    clock.advance(days=7)
    assert hints(client) == ("weekly", "0.6")


def test_an_old_page_starts_at_its_own_age(client, provide, clock):
    provide(Posts)
    post("a", updated_at=clock.ago(days=400))
    provide(Pages, pages=[Url("/blog/b/", lastmod=clock.ago(days=29).date()), "/blog/c/"])
    assert [hints(client, slug)[0] for slug in "abc"] == ["yearly", "weekly", "daily"]
    clock.advance(days=7)
    assert [hints(client, slug)[0] for slug in "abc"] == ["yearly", "monthly", "weekly"]


def test_a_file_ages_with_no_worker_and_no_visit_to_the_index(client, provide, clock):
    provide(Posts)
    post("a")
    (file,) = crawl(client).files
    clock.advance(days=8)
    assert items(client.get(file.path, headers={"if-none-match": file.etag}))[0].priority == "0.6"


@pytest.mark.parametrize(("minutes", "priority"), [(5, "0.7"), (25, "0.8"), (61, "0.9")])
def test_saves_within_an_hour_count_once(client, provide, clock, minutes, priority):
    provide(Posts)
    row = post("a")
    crawl(client)
    for n in range(10):
        clock.advance(minutes=minutes)
        edit(row, body=str(n))
        crawl(client)
    assert hints(client) == ("daily", priority)


def test_the_counter_survives_unpublishing_a_new_slug_a_new_domain_and_a_sync(
    client, provide, configure, clock
):
    provide(Posts)
    row = post("a")
    for n in range(4):
        edit(row, body=str(n))
        crawl(client)
        clock.advance(hours=2)
    assert hints(client) == ("daily", "0.8")
    edit(row, published=False)
    assert crawl(client).paths == set()
    edit(row, published=True, slug="b")
    configure(SITES=["https://new.example"])
    sync()
    assert hints(client, "b") == ("daily", "0.8")


def test_the_latest_pages_stay_high_whatever_their_age(client, provide, clock):
    def high():
        return {url.path for url in crawl(client).urls if url.priority == "0.9"}

    provider = provide(Posts, latest=2)
    a, b, c, _ = (post(s, updated_at=clock.ago(days=500 + n)) for n, s in enumerate("abcd"))
    assert high() == blog("a", "b")
    assert hints(client) == ("yearly", "0.9")
    edit(c, body="new")
    assert high() == blog("c", "a")
    assert hints(client, "b") == ("yearly", "0.1")
    set_rule(page=a, include=False)
    assert high() == blog("c", "b")
    b.delete()
    assert high() == blog("c", "d")
    clock.advance(days=900)
    post("e")
    assert high() == blog("e", "c")
    for latest, expected in [(1, "e"), (3, "ecd"), (0, "")]:
        provide.remove(provider)
        provider = provide(Posts, latest=latest)
        assert high() == blog(*expected)


def test_editors_and_providers_values_win_and_the_rest_still_ages(client, provide, clock):
    provide(Posts, changefreq="hourly", latest=1)
    provide(Pages, priority=0.4, pages=["/blog/c/", Url("/blog/d/", priority=0)])
    post("a", updated_at=clock.ago(days=1))
    set_rule(page=(b := post("b")), changefreq="never", priority=0.2)
    assert hints(client, "b") == ("never", "0.2")
    clock.advance(days=400)
    assert [hints(client, slug) for slug in "abcd"] == [
        ("hourly", "0.1"),
        ("never", "0.2"),
        ("yearly", "0.4"),
        ("yearly", "0.0"),
    ]
    set_rule(page=b, changefreq=None, priority=None)
    assert hints(client, "b") == ("hourly", "0.9")


AGES = st.timedeltas(timedelta(0), timedelta(days=800))
COUNTS = st.integers(0, 30)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(AGES, AGES, COUNTS, COUNTS, st.booleans())
def test_priority_never_falls_with_changes_or_rises_with_age(age, older, changes, more, latest):
    base = adaptive(age, changes, latest)
    assert adaptive(age, changes + more, latest).priority >= base.priority
    assert adaptive(age + older, changes, latest).priority <= base.priority
    assert adaptive(age, changes, latest=True).priority >= base.priority
    assert base.changefreq in ("daily", "weekly", "monthly", "yearly")
    assert 0.7 <= adaptive(timedelta(0), changes, latest).priority <= 1
    assert 0 <= adaptive(age + timedelta(days=365), changes, latest=False).priority <= 0.3
    if base.until is None or age + older < base.until:
        assert adaptive(age + older, changes, latest) == base


def test_a_project_replaces_the_policy_and_no_date_moves(client, provide, configure, clock):
    provide(Posts)
    post("a")
    (before,) = crawl(client).files
    clock.advance(hours=1)
    configure(HINT_POLICY=f"{__name__}.two_steps")
    assert hints(client) == ("weekly", "0.55")
    clock.advance(days=2)
    assert hints(client) == ("yearly", "0.05")
    assert crawl(client).files[0].modified == before.modified


def test_recomputing_touches_only_the_entries_that_are_due(client, provide, configure, clock):
    configure(HINT_POLICY=f"{__name__}.two_steps", MAX_URLS=1)
    provide(Posts)
    for slug, hours in [("due", 40), ("fresh", 0), ("final", 100)]:
        post(slug, updated_at=clock.ago(hours=hours))
    before = crawl(client)
    rows = set(Entry.objects.values_list("path", "changed_at", "change_count"))
    clock.advance(hours=30)
    ASKED.clear()
    command("run")
    assert ASKED == [2]
    after = crawl(client)
    assert [f.paths for f in after.files if f not in before.files] == [blog("due")]
    assert [f.modified for f in after.files] == [f.modified for f in before.files]
    assert set(Entry.objects.values_list("path", "changed_at", "change_count")) == rows


def test_a_broken_policy_is_reported_and_loses_nothing(client, provide, configure):
    provide(Posts)
    row, _ = post("a"), post("b")
    (file,) = crawl(client).files
    configure(HINT_POLICY=f"{__name__}.broken")
    set_rule(page=row, include=False)
    assert client.get("/sitemap.xml").status_code in (200, 503)
    assert client.get(file.path).status_code == 503
    assert "HINT_POLICY failed" in unhealthy_status()
    configure(HINT_POLICY="django_xmlsitemap.hints.adaptive")
    assert crawl(client).paths == blog("b")
