"""An edit costs what it touches, however many URLs its row has and however many rules exist."""

import cProfile
import random

import pytest
from django.db.models.signals import post_init

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.catalog.entries import first_build
from django_xmlsitemap.catalog.entries.rulebook import matches
from django_xmlsitemap.models import Rule
from django_xmlsitemap.models.rules import rule_anchor, rule_identity
from tests.helpers import blog, bulk_posts, crawl, edit, post, sync
from tests.testapp.models import Post, Review, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def calls(function):
    with cProfile.Profile() as profile:
        function()
    return sum(stat.callcount for stat in profile.getstats())


@pytest.mark.slow
@pytest.mark.parametrize("keyed", [False, True])
def test_renaming_a_row_takes_work_in_step_with_its_urls(provide, keyed):
    def urls_for(self, obj):
        return [Url(f"/{obj.slug}/{n}/", key=n if keyed else None) for n in range(obj.views)]

    provide(Posts, urls_for=urls_for)

    def rename(count):
        row = post(f"old{count}", views=count)
        sync()
        edit(row, slug=f"new{count}")
        work = calls(sync)
        row.delete()
        return work

    assert rename(600) < 5 * rename(150)


def test_an_edit_loads_only_the_rules_of_its_page(client, provide):
    provide(Posts, terms=["tags"])
    row = post("a")
    row.tags.add(tag := Tag.objects.create())
    shapes = [("path", "", p) for p in ("/blog/%d/", "/blog/%d/*", "/blog/a%d*", "*/%d.pdf")]
    shapes += [("term", "testapp.tag", "-%d"), ("page", "testapp.post", "-%d")]
    rules = [
        Rule(kind=kind, scope=scope, target=shape % n, include=False)
        for kind, scope, shape in shapes
        for n in range(100)
    ]
    for rule in rules:
        rule.identity = rule_identity(*rule.natural_key())
        rule.anchor, rule.anchor_length = rule_anchor(rule.kind, rule.target)
    Rule.objects.bulk_create(rules)
    set_rule(path="/blog/*", priority=0.1)
    set_rule(term=tag, changefreq="never")
    crawl(client)
    loaded = set()

    def note(instance, **kwargs):
        loaded.add(instance.target)

    post_init.connect(note, sender=Rule)
    edit(row, slug="b")
    item = crawl(client)["/blog/b/"]
    assert (item.priority, item.changefreq) == ("0.1", "never")
    assert loaded == {"/blog/*", str(tag.pk)}


def test_every_shape_of_pattern_finds_its_pages(client, provide):
    chance = random.Random(1)
    paths = {"/" + "".join(chance.choices("ab", k=chance.randint(1, 7))) for _ in range(150)}
    provide(Pages, pages=sorted(paths))
    for _ in range(12):
        Rule.objects.all().delete()
        for _ in range(3):
            pattern = chance.choice("//*") + "".join(chance.choices("aabb*", k=4))
            set_rule(path=pattern, include=False)
        patterns = list(Rule.objects.values_list("target", flat=True))
        assert crawl(client).paths == {p for p in paths if not any(matches(t, p) for t in patterns)}


def test_rules_that_older_code_stored_without_anchors_apply(client, provide):
    provide(Posts)
    set_rule(page=bulk_posts(4)[0], include=False)
    set_rule(path="/blog/p1/", include=False)
    set_rule(path="*/p2/", include=False)
    Rule.objects.update(anchor=0, anchor_length=None)
    assert crawl(client).paths == blog("p3")


@pytest.mark.parametrize("cause", ["path", "term"])
def test_a_row_that_raises_keeps_its_exclusion(client, provide, cause):
    tag = Tag.objects.create()

    def urls_for(self, obj):
        return [Url(f"/blog/{obj.slug}/", terms=[tag] * (obj.slug == "a"), key=1 // obj.views)]

    provide(Posts, urls_for=urls_for)
    row, _ = post("a", views=1), post("b", views=1)
    set_rule(**{cause: tag if cause == "term" else "/blog/a*"}, include=False)
    assert crawl(client).paths == blog("b")
    edit(row, views=0)
    assert crawl(client).paths == blog("b")


@pytest.mark.parametrize("kind", [None, "page", "path", "term", "model"])
def test_no_rule_keeps_a_first_build_from_going_by_column(client, provide, monkeypatch, kind):
    provide(Posts, terms=["tags"], location_pattern="/blog/{slug}/")
    row, tag = Review.objects.create(slug="r"), Tag.objects.create()
    row.tags.add(tag)
    post("a")
    set_rule(path="/private/*", include=False)
    set_rule(term=Tag.objects.create(), include=False)
    set_rule(page=Post(pk=10**6), include=False)
    if kind:
        targets = {"page": row, "path": "*/r/", "term": tag, "model": Review}
        set_rule(**{kind: targets[kind]}, include=False)
    stored, store = [], first_build.store
    monkeypatch.setattr(
        first_build, "store", lambda *a, **k: stored.append(store(*a, **k)) or stored[-1]
    )
    sync()
    assert stored == [[]]  # No row was left for the writer.
    assert crawl(client).paths == (blog("a") if kind else blog("a", "r"))
