"""Each backend over real HTTP, in good weather and bad."""

import json
import logging
from datetime import timedelta
from functools import cache
from urllib.parse import unquote

import pytest
from django.core.management import CommandError

from django_xmlsitemap import tasks
from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.features.notifications.recording import record
from django_xmlsitemap.models import SiteMap
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import get_sites
from tests.features.notifications import engines
from tests.features.notifications.engines import KEY, TOKEN, options, rounds
from tests.features.notifications.standin import SILENCE, Reply
from tests.helpers import SITE, blog, command, post

pytestmark = pytest.mark.django_db
PACKAGE = "django_xmlsitemap.notifiers"


@cache
def key_pair():
    from cryptography.hazmat.primitives import serialization as s
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 1024)
    private = key.private_bytes(s.Encoding.PEM, s.PrivateFormat.PKCS8, s.NoEncryption())
    return private.decode(), key.public_key().public_bytes(s.Encoding.PEM, s.PublicFormat.PKCS1)


@pytest.fixture
def later(clock):
    """Let time pass, then run only the task that sends: the rest of cron's work is slow."""

    def run(**duration):
        clock.advance(**duration)
        tasks.notify()

    return run


@pytest.fixture
def use(engine, standin, configure):
    """`use("Ping", **options)` makes `engine` stand in for that backend's service."""

    def switch(backend, **more):
        given = options(engine)
        if backend == "Ping":
            engine.handler = engines.ping
            given = {"ENDPOINT": f"{engine.url}/ping?apikey={KEY}&sitemap={{sitemap}}"}
        elif backend == "SearchConsole":
            pytest.importorskip("google.auth")
            private, public = key_pair()
            engine.handler = engines.search_console
            engine.tokens = standin(engines.google_tokens(public))
            engine.account = {
                "client_email": "robot@project.example",
                "private_key": private,
                "token_uri": f"{engine.tokens.url}/token",
            }
            given = {"ENDPOINT": engine.url, "CREDENTIALS": engine.account}
        configure(NOTIFIERS={"engine": {**given, "BACKEND": f"{PACKAGE}.{backend}", **more}})

    return switch


every_backend = pytest.mark.parametrize("backend", ["IndexNow", "Ping", "SearchConsole"])


def history():
    return list(Submission.objects.order_by("pk").values_list("status", "succeeded", "url_count"))


@every_backend
def test_failures_back_off_and_do_not_use_up_the_day(engine, use, later, backend):
    use(backend)
    engine.script = [500, 503, Reply(429, headers={"Retry-After": "7200"})]
    post("a")
    later(minutes=30)
    for count, minutes in enumerate([10, 20, 120], start=1):
        later(minutes=minutes - 1)
        assert len(engine.requests) == count
        later(minutes=1)
    later(days=2)
    accepted = 204 if backend == "SearchConsole" else 200
    assert history() == [(500, False, 1), (503, False, 1), (429, False, 1), (accepted, True, 1)]


@every_backend
def test_a_timeout_loses_nothing(engine, use, later, backend):
    use(backend, TIMEOUT=timedelta(milliseconds=100))
    engine.script = [SILENCE]
    post("a")
    later(minutes=30)
    assert "No answer from 127.0.0.1 in 0.1 s." in command("notify")
    engine.script = []
    use(backend)
    later()
    assert [row[1:] for row in history()] == [(False, 1), (True, 1)]


@every_backend
@pytest.mark.parametrize("status", [403, 410])
def test_a_refusal_stops_and_shows_no_secret(engine, use, later, caplog, backend, status):
    caplog.set_level(logging.DEBUG)
    use(backend)
    secret = TOKEN if backend == "SearchConsole" else KEY
    engine.script = [Reply(status, f"No:\0 {secret}")]
    post("a")
    later(minutes=30)
    later(days=30)
    shown = command("notify")
    assert len(engine.requests) == 1
    assert "stopped" in shown
    assert f"{status} No: [hidden]" in shown
    assert "stopped" in caplog.text
    assert secret not in caplog.text + str(list(Submission.objects.values()))
    assert "sent 1 URL" in command("notify", "--now")


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (400, "malformed"),
        (403, f"{SITE}/<KEY>.txt"),
        (422, "public address"),
        (Reply(307, headers={"Location": "/elsewhere"}), "Redirects are not followed"),
    ],
)
def test_indexnow_says_what_to_fix_and_resumes_with_new_options(engine, use, later, reply, advice):
    engine.script = [reply]
    post("a")
    with pytest.raises(CommandError):
        command("notify", "--now")
    later(days=1)
    assert advice in command("notify")
    use("IndexNow", KEY="another-key\n")
    later()
    assert [request.json["key"] for request in engine.requests] == [KEY, "another-key"]
    assert rounds(engine) == [blog("a")]


def test_indexnow_waits_for_a_new_key_to_be_checked(engine, later):
    date = {"Retry-After": "Mon, 01 Jun 2026 14:00:00 GMT"}
    engine.script = [Reply(403, '{"errorCode": "SiteVerificationNotCompleted"}', date), 202]
    post("a")
    later(minutes=30)
    later(minutes=89)
    assert len(engine.requests) == 1
    later(minutes=2)
    later(days=2)
    assert history() == [(403, False, 1), (202, True, 1)]


def test_indexnow_sends_batches_keeps_progress_and_shrinks_them(engine, later):
    paths = {f"/{n}" for n in range(15_001)}
    events = [(path, "added", now()) for path in paths]
    record(get_sites().get("default"), SiteMap.objects.get().pk, events, ())
    engine.script = [200, 429]
    later(minutes=30)
    later(minutes=10)
    assert [len(batch) for batch in rounds(engine)] == [10_000, 5_000, 1]
    assert set().union(*rounds(engine)) == paths


def test_the_key_file_of_a_site_at_a_sub_path(engine, configure, provide, later, client):
    configure(SITES=[f"{SITE}/blog/"])
    command("run")
    post("café")
    later(hours=1)
    message = engine.requests[0].json
    assert message["urlList"] == [f"{SITE}/blog/caf%C3%A9/"]
    assert client.get(message["keyLocation"].removeprefix(SITE)).content == KEY.encode()


def test_only_the_configured_key_is_served(engine, client, configure):
    response = client.get(f"/{KEY}.txt")
    assert response.content == KEY.encode()
    assert response["Content-Type"] == "text/plain; charset=utf-8"
    assert client.get(f"/{KEY[1:]}.txt").status_code == 404
    configure(NOTIFIERS={})
    assert client.get(f"/{KEY}.txt").status_code == 404


@pytest.mark.parametrize("tail", ["", "?sitemap=", "?a=b", "?sitemap={url}", "?sitemap={sitemap} "])
def test_ping_fills_in_the_index(engine, use, later, tail):
    use("Ping", ENDPOINT=f"{engine.url}/ping{tail}")
    post("a")
    later(hours=1)
    assert [request.query["sitemap"] for request in engine.requests] == [f"{SITE}/sitemap.xml"]


@pytest.mark.parametrize(
    ("given", "name"),
    [({}, f"{SITE}/"), (SITE, f"{SITE}/"), ({"default": "sc-domain:a.b"}, "sc-domain:a.b")],
)
def test_search_console_reads_a_key_file(engine, use, later, tmp_path, given, name):
    file = tmp_path / "key.json"
    use("SearchConsole", CREDENTIALS=file, PROPERTY=given)
    file.write_text(json.dumps(engine.account), "utf-8-sig")
    post("a")
    later(hours=1)
    (request,) = engine.requests
    assert unquote(request.target).endswith(f"/sites/{name}/sitemaps/{SITE}/sitemap.xml")


def test_search_console_retries_a_sign_in_until_it_is_refused(engine, use, later):
    use("SearchConsole")
    engine.tokens.script = [503, Reply(400, '{"error": "invalid_grant"}')]
    post("a")
    for _ in range(3):
        later(hours=1)
    assert (len(engine.tokens.requests), len(engine.requests)) == (2, 0)
    assert "revoked" in command("notify")


def test_debug_keeps_requests_on_this_machine(engine, use, later, settings, monkeypatch):
    settings.DEBUG = True
    with monkeypatch.context() as patch:
        patch.setattr("urllib3.PoolManager", lambda **kw: pytest.fail("A request was begun."))
        use("IndexNow", ENDPOINT="https://engine.invalid/indexnow")
        post("a")
        later(hours=1)
        assert "while DEBUG is on" in command("notify")
    assert not history()
    use("IndexNow")
    later()
    assert rounds(engine) == [blog("a")]


def test_an_error_page_is_shown_as_its_words(engine, later):
    page = f"<html><style>{'p{}' * 200}</style><h1>Blocked</h1>by&nbsp;<b>policy</b></html>"
    engine.script = [Reply(403, page, {"Content-Type": "text/html; charset=utf-8"})]
    post("a")
    later(hours=1)
    assert "“403 Blocked by policy”" in command("notify")


def test_a_huge_answer_and_a_wild_retry_after_are_cut(engine, later):
    engine.script = [Reply(503, "x" * 70_000, {"Retry-After": "9" * 400})]
    post("a")
    later(hours=1)
    assert len(Submission.objects.get().answer) == 300
    later(days=7)
    assert rounds(engine) == [blog("a")]
