import itertools
import threading
import time
from contextlib import closing
from dataclasses import replace

import pytest
from django.core.management import CommandError

from django_xmlsitemap import explain, set_rule
from django_xmlsitemap.features.audit import crawler
from django_xmlsitemap.features.audit.client import Client
from django_xmlsitemap.features.audit.robots import Robots
from tests.features.audit.server import Web, html
from tests.helpers import blog, crawl, edit, post
from tests.stopwatch import PATIENCE
from tests.testapp.providers import Posts

PATHS = [f"/{n}/" for n in range(12)]


def sound(path):
    return 200, {}, html(path)


def trickle():
    while True:
        yield b" "
        time.sleep(0.02)


@pytest.fixture
def patient_with_robots(monkeypatch):
    """A short --timeout is for the answers that never end. robots.txt must come in time."""

    def robots(client):
        with closing(Client(client.site, replace(client.options, timeout=PATIENCE))) as patient:
            return Robots(patient)

    monkeypatch.setattr(crawler, "Robots", robots)


@pytest.mark.usefixtures("patient_with_robots")
def test_slow_answers_time_out_and_stay_listed(audit, web, listing):
    listing("/silent/", "/trickle/")
    ended = threading.Event()
    web.routes["/silent/"] = lambda path: ended.wait(PATIENCE) and (404, {}, "")
    web.answer("/trickle/", 200, trickle())
    result = audit("--withdraw", "--timeout=0.3")
    ended.set()
    assert [f["detail"] for f in result.findings] == ["No whole answer in 0.3 s."] * 2
    assert result.summary["withdrawn"] == 0


@pytest.mark.usefixtures("patient_with_robots")
@pytest.mark.parametrize(
    "start", [b"X-Slow: ", b"Transfer-Encoding: chunked\r\n\r\n1"], ids=["header", "chunk size"]
)
def test_the_timeout_covers_every_part_of_an_answer(audit, web, listing, start):
    listing("/a/")
    ended = threading.Event()
    slow = itertools.chain(itertools.islice(trickle(), PATIENCE * 50), iter(ended.set, None))
    web.answer("/a/", None, itertools.chain([b"HTTP/1.1 200 OK\r\n", start], slow))
    (finding,) = audit("--timeout=0.3").findings
    assert finding["detail"] == "No whole answer in 0.3 s."
    assert not ended.is_set()


def test_a_429_is_waited_out(audit, web, listing):
    listing("/a/", "/b/")
    times = []

    def limited(path):
        times.append(time.monotonic())
        return (429, {"Retry-After": "1"}, "") if times[-1] < times[0] + 1 else sound(path)

    web.fallback = limited
    assert audit("--concurrency=1").findings == []
    assert web.paths == ["/a/", "/a/", "/b/"]


@pytest.mark.parametrize("wait", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT", "30"])
def test_a_429_with_a_long_pause_ends_the_audit(audit, web, listing, wait):
    listing(*PATHS)
    web.fallback = (429, {"Retry-After": wait}, "")
    result = audit("--concurrency=1", "--max-time=20", "--withdraw")
    assert web.paths == ["/0/"]
    assert "lower --rate" in result.summary["notes"][0]
    assert (result.failed, result.summary["withdrawn"]) == (True, 0)


def test_a_server_that_is_down_withdraws_nothing(audit, listing):
    listing("/a/")
    with Web() as stopped:
        pass
    result = audit("--withdraw", "--origin", stopped.origin)
    assert result.kinds == {("robots", "/robots.txt"), ("error", "/a/")}
    assert "refused" in result.findings[1]["detail"]
    assert explain("/a/").listed


def test_the_start_of_an_endless_body_is_judged(audit, web, listing):
    listing("/endless/", "/next/")
    start = [b"<meta name=robots content=noindex>"]
    web.answer("/endless/", 200, itertools.chain(start, itertools.repeat(b"word " * 1000)))
    web.page("/next/")
    assert audit("--concurrency=1").kinds == {("noindex", "/endless/")}


def test_concurrency_is_limited(audit, web, listing):
    listing(*PATHS)
    three, slots = threading.Barrier(3, timeout=PATIENCE), threading.Semaphore(3)

    def crowded(path):
        if not slots.acquire(blocking=False):
            return 503, {}, ""
        three.wait()
        slots.release()
        return sound(path)

    web.fallback = crowded
    assert audit("--concurrency=3").findings == []


def test_rate_and_time_are_limited(audit, web, listing, stopwatch):
    listing(*PATHS)
    web.fallback = sound
    began = time.monotonic()
    audit("--rate=40")
    assert time.monotonic() - began >= len(PATHS) / 40
    web.fallback = lambda path: stopwatch.advance(100) and sound(path)
    summary = audit("--max-time=250", "--concurrency=1").summary
    assert summary["checked"] == 3
    assert "--max-time" in summary["notes"][0]


def test_a_sample(audit, web, listing):
    listing(*PATHS)
    audit("--sample=5")
    assert len(set(web.paths)) == len(web.paths) == 5


def test_changed_takes_what_is_new_changed_or_still_faulty(audit, web, provide, clock):
    provide(Posts)
    posts = {slug: post(slug) for slug in ("same", "edited", "faulty")}
    web.fallback = sound
    web.answer("/blog/faulty/", 500)
    audit("--changed")
    assert set(web.paths) == blog(*posts)
    clock.advance(hours=2)
    edit(posts["edited"], title="Other")
    post("backdated", updated_at=clock.ago(days=400))
    audit("--max-pages=1")  # Neither of these counts as having seen the changes.
    audit("--sample=1")
    assert audit("--changed").kinds == {("error", "/blog/faulty/")}
    assert set(web.paths) == blog("edited", "backdated", "faulty")
    web.page("/blog/faulty/")
    assert not audit("--changed").failed
    assert audit("--changed").summary["checked"] == 0


def test_changed_takes_what_was_renamed_or_listed_again(audit, web, provide, clock, client):
    provide(Posts)
    posts = {slug: post(slug) for slug in ("same", "old", "republished", "included")}
    crawl(client)
    edit(posts["republished"], published=False)
    set_rule(page=posts["included"], include=False)
    web.fallback = sound
    audit()
    clock.advance(hours=2)
    edit(posts["old"], slug="new")
    edit(posts["republished"], published=True)
    set_rule(page=posts["included"], include=None)
    audit("--changed")
    assert set(web.paths) == blog("new", "republished", "included")
    assert audit("--changed").summary["checked"] == 0


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--sample=0"], "--sample must be a number above 0"),
        (["--rate=nan"], "--rate must be a number above 0"),
        (["--concurrency=1000"], "at most 64"),
        (["--origin=localhost:8000"], "does not start with https:// or http://"),
        (["--origin=http://127.0.0.1/shop/"], "takes no path"),
        (["--site=shop"], "There are: default"),
        (["--add-to=pages"], "--discover"),
        (["--discover", "--add-to=my pages"], "cannot name a set"),
    ],
)
def test_bad_options_are_refused_before_any_request(audit, web, args, words):
    with pytest.raises(CommandError, match=words):
        audit(*args)
    assert web.requests == []
