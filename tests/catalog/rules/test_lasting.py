"""Rules take effect at once and last: promises 1, 7 and 9."""

from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import transaction

from django_xmlsitemap import Url, explain, invalidate, set_rule
from django_xmlsitemap.models import Rule
from tests.helpers import blog, bulk_posts, crawl, edit, fetch, items, post, sync
from tests.testapp.models import Category, Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def test_a_rule_never_lists_what_the_queryset_lacks(client, provide):
    provide(Posts)
    draft, row = post("draft", published=False), post("a")
    for target in [{"page": draft}, {"page": row}, {"path": "/blog/draft/"}, {"model": Post}]:
        set_rule(**target, include=True)
    assert crawl(client).paths == blog("a")
    edit(row, published=False)
    assert crawl(client).paths == set()
    assert not explain("/blog/draft/").listed


def test_rules_survive_unpublishing_a_new_slug_a_new_domain_and_a_sync(
    client, provide, configure, clock
):
    def listed():
        return {(url.loc, url.priority) for url in crawl(client).urls}

    provide(Posts)
    rows = hidden, low = post("a"), post("b")
    set_rule(page=hidden, include=False, site="default")
    set_rule(path="https://site.example/blog/*", priority=0.9)
    set_rule(page=low, priority=0.15)
    assert listed() == {("https://site.example/blog/b/", "0.15")}
    for row in rows:
        edit(row, published=False)
    assert listed() == set()
    clock.advance(days=500)
    assert listed() == set()
    for row in rows:
        edit(row, published=True, slug=row.slug * 2)
    post("c")
    configure(SITES=["https://new.example"])
    expected = {("https://new.example/blog/bb/", "0.15"), ("https://new.example/blog/c/", "0.9")}
    assert listed() == expected
    assert sync() == (0, 0, 0)
    assert listed() == expected


def test_a_rollback_takes_a_rule_back(client, provide):
    provide(Posts)
    a, b = post("a"), post("b")
    set_rule(page=a, include=False)
    before = crawl(client)
    with transaction.atomic():
        set_rule(page=a, include=None)
        set_rule(page=b, include=False)
        transaction.set_rollback(True)
    assert before.paths == blog("b")
    assert crawl(client) == before


def delete_an_edited_instance():
    rule = Rule.objects.get()
    rule.target = "0"
    rule.delete()


@pytest.mark.parametrize(
    "delete",
    [
        lambda: Rule.objects.get().delete(),
        lambda: Rule.objects.all().delete(),
        lambda: Rule.objects.only("pk").delete(),
        lambda: Rule(pk=Rule.objects.get().pk).delete(),
        delete_an_edited_instance,
    ],
)
def test_deleting_a_rule_frees_its_pages(client, provide, delete):
    provide(Posts)
    set_rule(page=post("a"), include=False)
    assert crawl(client).paths == set()
    delete()
    assert crawl(client).paths == blog("a")


def test_a_rule_given_another_target_frees_the_old_one(client, provide):
    provide(Posts)
    a, b = post("a"), post("b")
    set_rule(page=a, include=False)
    assert crawl(client).paths == blog("b")
    edit(Rule.objects.get(), target=str(b.pk))
    assert crawl(client).paths == blog("a")


def test_only_a_withdrawal_moves_the_files_date(client, provide, clock):
    provide(Posts)
    row, _ = (post(slug, updated_at=clock.ago(days=1)) for slug in "ab")
    (before,) = crawl(client).files
    clock.advance(hours=1)
    set_rule(page=row, priority=0.1, changefreq="never")
    (hinted,) = crawl(client).files
    assert hinted.etag != before.etag
    assert hinted.modified == before.modified
    assert [url.lastmod for url in hinted.urls] == [url.lastmod for url in before.urls]
    set_rule(page=row, include=False)
    assert crawl(client).files[0].modified > before.modified


def test_an_excluded_page_is_no_longer_an_alternate(client, provide):
    provide(Posts)
    provide(Pages, pages=[Url("/de/a/", alternates={"de": "/de/a/", "en": "/blog/a/"})])
    row = post("a")
    file = crawl(client).file_of("/de/a/")
    assert b"/blog/a/" in file.content
    set_rule(page=row, include=False)
    assert b"/blog/a/" not in client.get(file.path).getvalue()


@pytest.fixture(params=["page", "path", "term", "model", "provider"])
def exclude_behind_a_backlog(request, client, provide, configure):
    """Queue a change to each of `count` posts, and then a rule that excludes the last.

    Return the last post's file as it was, and the paths that it should now hold.
    """

    def exclude(count):
        configure(MAX_URLS=count // 3)
        provide(Posts, terms=["category"])
        *others, last = bulk_posts(count)
        edit(last, category=Category.objects.create(slug="x"))
        path, kind = last.get_absolute_url(), request.param
        file = crawl(client).file_of(path)
        invalidate(Post, [row.pk for row in (*others, last)])
        targets = {
            "page": last,
            "path": f"*/{last.slug}/",
            "term": last.category,
            "model": Post,
            "provider": "posts",
        }
        set_rule(**{kind: targets[kind]}, include=False)
        configure(REQUEST_BUDGET=timedelta(microseconds=1))
        return file, set() if kind in ("model", "provider") else file.paths - {path}

    return exclude


def test_a_backlog_and_a_tiny_budget_let_no_excluded_page_out(client, exclude_behind_a_backlog):
    file, remaining = exclude_behind_a_backlog(12)
    # Each request works off a little, and is refused until the file is known to be right.
    responses = (client.get(file.path) for _ in range(100))
    assert next(responses).status_code == 503
    answer = next((response for response in responses if response.status_code != 503), None)
    assert answer is not None, "The backlog was never worked off."
    if remaining:
        assert {url.path for url in items(answer)} == remaining
    else:
        assert answer.status_code == 404


def test_a_rule_behind_more_than_one_batch_of_changes_holds_in_the_first_answer(
    client, configure, exclude_behind_a_backlog
):
    file, remaining = exclude_behind_a_backlog(1200)
    for _ in range(3):
        assert client.get(file.path).status_code == 503
        client.get("/sitemap.xml")
    configure(REQUEST_BUDGET=timedelta(seconds=60))
    assert fetch(client, file) == remaining


@pytest.mark.slow
def test_a_thousand_patterns_at_once(client, provide):
    provide(Posts)
    post("a"), post("999-b")
    crawl(client)
    for n in range(1001):
        Rule.objects.create(kind="path", target=f"/blog/{n}-*", include=False)
    assert crawl(client).paths == blog("a")


@pytest.fixture
def dump(tmp_path):
    def to_file(*arguments):
        call_command("dumpdata", *arguments, output=str(tmp_path / "dump.json"), verbosity=0)
        return lambda: call_command("loaddata", tmp_path / "dump.json", verbosity=0)

    return to_file


def ruled_blog(provide):
    provide(Posts, terms=["tags"])
    a, b, _, _ = map(post, "abcd")
    set_rule(page=a, include=False)
    set_rule(term=b.tags.create(slug="t"), include=False)
    set_rule(path="/blog/c*", priority=0)
    set_rule(model=Post, changefreq="never")
    set_rule(provider="posts", site="default", priority=0.25)
    return {("/blog/c/", "never", "0.0"), ("/blog/d/", "never", "0.25")}


def values(client):
    return {(url.path, url.changefreq, url.priority) for url in crawl(client).urls}


@pytest.mark.parametrize("flags", [[], ["--natural-foreign", "--natural-primary"]])
def test_rules_go_through_a_fixture(client, provide, dump, flags):
    expected = ruled_blog(provide)
    load = dump("xmlsitemap.rule", *flags)
    first_id = Rule.objects.earliest("pk").pk
    Rule.objects.all().delete()
    assert crawl(client).paths == blog(*"abcd")
    load()
    assert values(client) == expected

    # On top of other rules: one has a loaded rule's id, and one its target.
    Rule.objects.all().delete()
    post("e")
    Rule.objects.create(pk=first_id, kind="path", target="/blog/e/", include=False)
    set_rule(path="/blog/c*", include=False)
    assert crawl(client).paths == blog(*"abd")
    for _ in range(2):
        load()
        assert values(client) == expected
        assert Rule.objects.count() == 6


@pytest.mark.slow
@pytest.mark.django_db(transaction=True, reset_sequences=True)
@pytest.mark.parametrize("flags", [[], ["--natural-foreign", "--natural-primary"]])
def test_a_whole_project_goes_through_a_fixture(client, provide, dump, flags):
    expected = ruled_blog(provide)
    load_unread = dump("xmlsitemap", "testapp", *flags)
    call_command("flush", interactive=False, verbosity=0)
    load_unread()
    assert values(client) == expected

    load = dump("xmlsitemap", "testapp", *flags)
    load()
    assert values(client) == expected
    call_command("flush", interactive=False, verbosity=0)
    load()
    assert values(client) == expected
    set_rule(path="/blog/d/", include=False)
    assert crawl(client).paths == blog("c")
