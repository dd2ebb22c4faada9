"""When a round goes, and what is in it."""

from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import set_rule, tasks
from django_xmlsitemap.features.notifications.models import NotifierState, Submission, UrlChange
from tests.features.notifications import engines
from tests.features.notifications.engines import options, rounds
from tests.helpers import SITE, blog, command, crawl, edit, post, sync
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def test_a_burst_of_saves_is_one_round_after_the_quiet(engine, later, clock):
    for n in range(20):
        edit(engine.old, title=f"Draft {n}")
        clock.advance(seconds=15)
    later(minutes=29)
    assert not engine.requests
    later(minutes=1)
    later(days=2)
    assert rounds(engine) == [blog("old")]


def test_a_page_that_is_never_quiet_goes_after_the_longest_wait(engine, clock):
    for n in range(15):
        assert not engine.requests
        edit(engine.old, title=f"Minute {n * 24}")
        clock.advance(minutes=24)
        tasks.notify()
    assert rounds(engine) == [blog("old")]


def test_the_interval_beats_both_and_can_be_shortened(engine, later, configure):
    post("a")
    later(minutes=30)
    post("b")
    later(hours=23, minutes=59)
    assert rounds(engine) == [blog("a")]
    later(minutes=1)
    configure(NOTIFIERS={"engine": options(engine, INTERVAL=timedelta(minutes=10))})
    post("c")
    later(minutes=30)
    assert rounds(engine) == [blog("a"), blog("b"), blog("c")]


def test_the_task_applies_pending_edits_first(engine, later, clock):
    post("a")
    later(minutes=29)
    post("b")
    clock.advance(minutes=2)
    tasks.notify()
    assert not engine.requests
    clock.advance(minutes=28)
    tasks.notify()
    assert rounds(engine) == [blog("a", "b")]


def test_removals_silent_changes_and_both_addresses_of_a_move_are_sent(engine, later):
    moved, hidden, deleted, silent = (post(slug) for slug in ("from", "hidden", "gone", "silent"))
    later(hours=1)
    edit(moved, slug="to")
    edit(hidden, published=False)
    deleted.delete()
    Post.objects.filter(pk=silent.pk).update(body="New")
    later(days=1)
    later(minutes=30)
    assert set().union(*rounds(engine)[1:]) == blog("from", "to", "hidden", "gone", "silent")


def test_what_was_never_public_is_never_sent(engine, later):
    draft = post("draft", published=False)
    set_rule(path="/blog/private*", include=False)
    private = post("private")
    with transaction.atomic():
        post("undone")
        transaction.set_rollback(True)
    later(hours=1)
    edit(private, title="New")
    edit(draft, slug="embargoed")
    later(hours=1)
    private.delete()
    edit(draft, slug="final", published=True)
    edit(engine.old, slug="secret", published=False)
    later(hours=1)
    assert rounds(engine) == [blog("final", "old")]


def test_imports_rebuilds_hints_and_deploys_send_nothing(engine, later, provide, configure, client):
    edit(engine.old, views=7)
    set_rule(page=engine.old, priority=0.1)
    sync()
    configure(MAX_URLS=1, MAX_BYTES=5_000, PRIORITY=False)
    later(days=400)
    rival = provide(Pages, pages=["/about/", "/blog/old/"])
    later(days=1)
    later(days=1)
    provide.remove(rival)
    provide.remove(engine.provider)
    provide(Posts, name="articles", content_fields=["title"])
    later(days=1)
    later(days=1)
    assert crawl(client).paths == blog("old")
    assert not engine.requests


def test_excluding_a_provider_sends_its_urls(engine, later):
    set_rule(provider=engine.provider.name, include=False)
    later(minutes=1)
    later(hours=1)
    assert rounds(engine) == [blog("old")]


def test_a_notifier_added_later_gets_no_back_catalogue(engine, later, configure, standin):
    post("before")
    later(minutes=1)
    second = standin(engine.handler)
    configure(NOTIFIERS={"engine": options(engine), "second": options(second)})
    post("after")
    later(hours=1)
    assert (rounds(engine), rounds(second)) == ([blog("before", "after")], [blog("after")])


def test_nothing_is_queued_without_a_notifier(engine, later, configure):
    configure(NOTIFIERS={})
    post("a")
    later(hours=1)
    assert "no NOTIFIERS" in command("notify", "--now")
    configure(NOTIFIERS={"engine": options(engine)})
    later(hours=1)
    assert not engine.requests


def test_each_site_has_its_own_round_and_idle_ones_cost_nothing(engine, later, configure, provide):
    configure(SITES=[SITE, *(f"https://{n}.example" for n in range(5))])
    provide(Pages, sites="__all__", pages=["/"], watch=[])
    later()
    post("a")
    later(hours=1)
    assert [request.json["host"] for request in engine.requests] == ["site.example"]
    with CaptureQueriesContext(connection) as queries:
        tasks.notify()
    assert len(queries) == 4


@pytest.fixture(params=[True, False])
def use_tz(request, settings):
    settings.USE_TZ = request.param


def test_the_command_shows_the_queue_and_sends_it(use_tz, engine):
    post("a")
    assert "engine: 1 URL waiting; due 2026-06-01 12:30 UTC" in command("notify")
    assert not engine.requests
    post("b")
    output = command("notify", "--now")
    assert "sent 2 URLs (200)" in output
    assert "nothing waiting; last sent 2026-06-01 12:00 UTC" in output
    command("notify", "--now")
    assert rounds(engine) == [blog("a", "b")]


def test_tables_stay_bounded(engine, later, configure):
    post("sent")
    later(hours=1)
    assert not UrlChange.objects.exists()
    engine.script = [403]
    for n in range(4):
        edit(engine.old, title=str(n))
        later(days=1)
    assert UrlChange.objects.count() == 1
    later(days=401)
    assert not UrlChange.objects.exists()
    assert not Submission.objects.exists()
    post("unsent")
    later()
    configure(NOTIFIERS={"another": engines.options(engine)})
    later(days=2)
    assert not UrlChange.objects.exists()
    assert NotifierState.objects.get().notifier == "another"


@pytest.mark.parametrize("afterwards", [[], ["b"]])
def test_a_renamed_notifier_sends_what_was_waiting(engine, later, configure, afterwards):
    post("a")
    later(minutes=1)
    configure(NOTIFIERS={"renamed": options(engine)})
    for slug in afterwards:
        post(slug)
    later(minutes=30)
    later(days=2)
    assert rounds(engine) == [blog("a", *afterwards)]
