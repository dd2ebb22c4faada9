"""Random histories of a blog, after which the map must equal its public pages."""

import os
from datetime import timedelta

import django
import pytest
from django.db import connection, transaction
from django.utils import timezone
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from django_xmlsitemap import set_rule
from tests.helpers import blog, command, crawl, edit, fetch
from tests.testapp.models import Category, Post, Tag
from tests.testapp.providers import Posts

# Each database and version of Django gets histories of its own, the same ones on every run.
SEED = os.environ.get("XMLSITEMAP_HISTORY_SEED") or "{}-{}.{}".format(
    connection.vendor, *django.VERSION
)
SLUGS = st.sampled_from("abcdefghij")
INDEX = st.integers(0, 7)
INCLUDE = st.sampled_from([False, True, None])
COVERING = st.one_of(
    SLUGS.map(lambda slug: ("path", f"/blog/{slug}/")),
    SLUGS.map(lambda slug: ("path", f"*/{slug}/")),
    st.sampled_from([("model", Post), ("provider", "posts")]),
)
EDITS = st.one_of(
    st.fixed_dictionaries({"slug": SLUGS}),
    st.fixed_dictionaries({"published": st.booleans()}),
    st.fixed_dictionaries({"body": st.sampled_from("xyz")}),
)


def pick(model, index):
    rows = list(model.objects.order_by("pk"))
    return rows[index % len(rows)] if rows else model.objects.create(slug="a")


def allowed_by(rules, row):
    """Whether the rules let a row in: the first level that speaks decides, and exclusion wins."""
    levels = [
        [("page", row.pk)],
        [("path", f"/blog/{row.slug}/"), ("path", f"*/{row.slug}/")],
        [("term", row.category), *(("term", tag) for tag in row.tags.all())],
        [("model", Post)],
        [("provider", "posts")],
    ]
    verdicts = ([rules[t] for t in level if rules.get(t) is not None] for level in levels)
    return all(next(filter(None, verdicts), []))


def public(rules):
    """The public paths, worked out without the provider."""
    now = timezone.now()
    return blog(
        *(
            row
            for row in Post.objects.select_related("category").prefetch_related("tags")
            if row.published
            and (row.category is None or row.category.public)
            and (row.expires_at is None or row.expires_at > now)
            and allowed_by(rules, row)
        )
    )


class Blog(RuleBasedStateMachine):
    """Each history runs in a transaction that is rolled back.

    A silent change may leave a path listed for a minute, or missing for ten:
    `may_linger` and `may_lack` hold the time at which each excuse ends.
    """

    def __init__(self, client, clock):
        super().__init__()
        self.client, self.clock = client, clock
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.may_linger, self.may_lack, self.rules = {}, {}, {}
        categories = [Category.objects.create(slug=slug) for slug in "xy"]
        for n, slug in enumerate("abcde"):
            Post.objects.create(slug=slug, category=categories[n % 2])
        self.last = crawl(client)

    def teardown(self):
        try:
            self.clock.advance(minutes=11)
            self.crawl_everything()
        finally:
            transaction.set_rollback(True)
            self.atomic.__exit__(None, None, None)

    @staticmethod
    def excused(deadlines):
        return {path for path, deadline in deadlines.items() if timezone.now() <= deadline}

    @rule(slug=SLUGS, category=INDEX, expires=st.booleans())
    def create(self, slug, category, expires):
        # The clock moves by whole minutes here, so this never expires in mid-step.
        expires_at = timezone.now() + timedelta(seconds=150) if expires else None
        Post.objects.create(slug=slug, category=pick(Category, category), expires_at=expires_at)
        if expires:
            self.excuse(self.may_linger, Post(slug=slug), expires_at + timedelta(seconds=60))

    @rule(index=INDEX, fields=EDITS)
    def save(self, index, fields):
        row = pick(Post, index)
        edit(row, **fields)
        if row.expires_at:
            self.excuse(self.may_linger, row, row.expires_at + timedelta(seconds=60))

    @rule(index=INDEX)
    def delete(self, index):
        pick(Post, index).delete()

    @rule(index=INDEX, visible=st.booleans())
    def save_category(self, index, visible):
        edit(pick(Category, index), public=visible)

    @rule(index=INDEX)
    def delete_category(self, index):
        pick(Category, index).delete()

    @rule(index=INDEX, from_tag=st.booleans(), linked=st.booleans())
    def tag(self, index, from_tag, linked):
        row, tag = pick(Post, index), pick(Tag, 0)
        links, other = (tag.post_set, row) if from_tag else (row.tags, tag)
        (links.add if linked else links.remove)(other)

    @rule(index=INDEX, include=INCLUDE)
    def rule_on_a_page(self, index, include):
        row = pick(Post, index)
        set_rule(page=row, include=include)
        self.rules["page", row.pk] = include

    @rule(index=INDEX, model=st.sampled_from([Category, Tag]), include=INCLUDE)
    def rule_on_a_term(self, index, model, include):
        term = pick(model, index)
        set_rule(term=term, include=include)
        self.rules["term", term] = include

    @rule(covering=COVERING, include=INCLUDE)
    def rule_on_many(self, covering, include):
        set_rule(**dict([covering]), include=include)
        self.rules[covering] = include

    @staticmethod
    def excuse(deadlines, row, until):
        path = row.get_absolute_url()
        deadlines[path] = max(until, deadlines.get(path, until))

    @rule(index=INDEX, published=st.booleans())
    def update_silently(self, index, published):
        row = pick(Post, index)
        Post.objects.filter(pk=row.pk).update(published=published)
        if published:
            self.excuse(self.may_lack, row, timezone.now() + timedelta(minutes=10))
        else:
            self.excuse(self.may_linger, row, timezone.now() + timedelta(seconds=60))

    @rule(index=INDEX, fields=EDITS)
    def roll_back(self, index, fields):
        with transaction.atomic():
            edit(pick(Post, index), **fields)
            set_rule(page=pick(Post, index), include=False)
            pick(Post, index + 1).delete()
            transaction.set_rollback(True)

    @rule(minutes=st.sampled_from([1, 2, 11, 1500]))
    def wait(self, minutes):
        self.clock.advance(minutes=minutes)

    @rule(name=st.sampled_from(["run", "sync"]))
    def run_command(self, name):
        command(name)
        if name == "sync":
            self.may_lack.clear()

    @rule(index=INDEX)
    def fetch_a_known_file(self, index):
        if self.last.files:
            allowed = public(self.rules) | self.excused(self.may_linger)
            assert fetch(self.client, self.last.files[index % len(self.last.files)]) <= allowed

    @rule()
    def crawl_everything(self):
        allowed = public(self.rules) | self.excused(self.may_linger)
        # A URL that two rows share follows the rules of whichever owns it.
        rows = Post.objects.select_related("category").prefetch_related("tags")
        excluded = blog(*(row for row in rows if not allowed_by(self.rules, row)))
        required = public(self.rules) - excluded - self.excused(self.may_lack)
        crawled = crawl(self.client)
        assert required <= crawled.paths <= allowed
        known = {file.loc: file for file in self.last.files}
        for file in crawled.files:
            assert len(file.urls) <= 3
            if (old := known.get(file.loc)) and old.modified == file.modified:
                # A crawler that skips this file must miss nothing.
                assert {(u.loc, u.lastmod) for u in file.urls} <= {
                    (u.loc, u.lastmod) for u in old.urls
                }
        self.last = crawled


@pytest.mark.django_db
def test_the_map_equals_the_public_pages_within_the_promised_bounds(
    client, provide, configure, clock
):
    configure(MAX_URLS=3)
    provide(Posts, terms=["category", "tags"])
    print(f"Replay these histories with XMLSITEMAP_HISTORY_SEED={SEED}")
    run_state_machine_as_test(
        seed(SEED)(lambda: Blog(client, clock)),
        settings=settings(
            max_examples=10,
            stateful_step_count=25,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
