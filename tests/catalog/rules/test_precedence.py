"""Which rule decides each value."""

from itertools import combinations

import pytest

from django_xmlsitemap import explain, set_rule
from tests.helpers import blog, command, crawl, post
from tests.testapp.models import Post, Tag
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db

KINDS = ["page", "path", "term", "model", "provider"]


@pytest.fixture
def targets(provide):
    """One target of each kind, all covering /blog/a/."""
    provide(Posts, terms=["tags"], changefreq="yearly", priority=0.05)
    row, tag = post("a"), Tag.objects.create(slug="t")
    row.tags.add(tag)
    return {k: {k: v} for k, v in zip(KINDS, [row, "/blog/*", tag, Post, "posts"], strict=True)}


def hints(client):
    url = crawl(client)["/blog/a/"]
    return url.changefreq, url.priority


@pytest.mark.parametrize(("upper", "lower"), list(combinations(KINDS, 2)))
def test_the_narrower_kind_wins(client, targets, upper, lower):
    set_rule(**targets[upper], include=True, changefreq="never", priority=0.1)
    set_rule(**targets[lower], include=False, changefreq="always", priority=0.9)
    assert hints(client) == ("never", "0.1")
    set_rule(**targets[upper], include=False)
    set_rule(**targets[lower], include=True)
    assert crawl(client).paths == set()


def test_each_value_is_decided_apart(client, targets):
    assert hints(client) == ("yearly", "0.05")
    set_rule(**targets["page"], priority=1)
    assert hints(client) == ("yearly", "1.0")
    set_rule(**targets["model"], changefreq="hourly", priority=0.2)
    assert hints(client) == ("hourly", "1.0")
    set_rule(**targets["provider"], include=False)
    assert crawl(client).paths == set()


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("kind", ["term", "path"])
def test_between_equals_exclusion_wins(client, targets, kind, first):
    tag = Tag.objects.create(slug="u")
    Post.objects.get().tags.add(tag)
    set_rule(**targets[kind], include=first)
    set_rule(**{kind: tag if kind == "term" else "/blog/a/"}, include=not first)
    assert crawl(client).paths == set()


def test_between_equals_the_higher_hint_wins(client, targets):
    set_rule(path="/blog/*", changefreq="hourly", priority=0.2)
    set_rule(path="*/a/", changefreq="never", priority=0.8)
    assert hints(client) == ("hourly", "0.8")


def test_an_omitted_value_stays_and_none_clears_it(client, targets):
    set_rule(**targets["page"], include=False, changefreq="never", priority=0)
    set_rule(**targets["page"])
    assert crawl(client).paths == set()
    set_rule(**targets["page"], include=None)
    assert hints(client) == ("never", "0.0")
    set_rule(**targets["page"], changefreq=None)
    assert hints(client) == ("yearly", "0.0")
    set_rule(**targets["page"], priority=None)
    assert hints(client) == ("yearly", "0.05")


def test_all_seven_frequencies(client, targets):
    for word in ["always", "hourly", "daily", "weekly", "monthly", "yearly", "never"]:
        set_rule(**targets["page"], changefreq=f" {word.title()}", priority=" 0.50")
        assert hints(client) == (word, "0.5")


def test_the_explanation_names_the_deciding_rule(targets):
    set_rule(**targets["provider"], include=False)
    assert "“Posts” excludes" in command("explain", "/blog/a/")
    set_rule(**targets["path"], include=True)
    answer = explain("https://site.example/blog/a/")
    assert answer.listed
    assert "“/blog/*” includes" in answer.reason


@pytest.mark.parametrize("kind", [*KINDS, "url"])
def test_a_site_narrows_a_rule(client, provide, configure, kind):
    def listed():
        return [crawl(client, HTTP_HOST=f"{host}.example", secure=True).paths for host in "ab"]

    configure(SITES=["https://a.example", {"URL": "https://b.example", "NAME": "b"}])
    provide(Posts, terms=["tags"], sites="__all__")
    row = post("a")
    tag = row.tags.create(slug="t")
    assert listed() == [blog("a"), blog("a")]
    if kind == "url":
        set_rule(path="https://b.example/blog/*", include=False)
    else:
        value = [row, "/blog/*", tag, Post, "posts"][KINDS.index(kind)]
        set_rule(**{kind: value}, site="b", include=False)
    assert listed() == [blog("a"), set()]
    set_rule(page=row, include=False)
    assert listed() == [set(), set()]
