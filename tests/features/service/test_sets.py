import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import explain, set_rule
from django_xmlsitemap.features.service import sets
from django_xmlsitemap.models import StoredUrl
from django_xmlsitemap.sets import store
from django_xmlsitemap.sets.provider import StoredUrls
from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.features.service.documents import counts, document, refusal
from tests.helpers import SITE, command, crawl, fetch, post, writes
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db


def stored(send, name="a"):
    (url_set,) = send("GET", f"sets/{name}").json()["url_sets"]
    return [page["url_part"].removeprefix("/s/") for page in url_set["pages"]]


def test_a_set_is_listed_with_its_own_values_or_adaptive_ones(send, client):
    own = {"url_part": "a", "lastmod": "2024-03-09", "changefreq": "Never", "priority": "0.1"}
    assert counts(send("PUT", "sets/a", document(own, "b"))) == {"added": 2}
    a, b = map(crawl(client).__getitem__, ["/s/a", "/s/b"])
    assert (a.lastmod[:10], a.changefreq, a.priority) == ("2024-03-09", "never", "0.1")
    assert b.lastmod is None
    assert b.changefreq
    assert b.priority


def test_put_replaces_and_patch_edits(send, client):
    send("PUT", "sets/a", document(*"abc"))
    crawl(client)
    body = document("a", {"url_part": "b", "priority": 0.9}, "d")
    expected = {"added": 1, "changed": 1, "removed": 1, "unchanged": 1}
    assert counts(send("PUT", "sets/a", body)) == expected
    assert crawl(client)["/s/b"].priority == "0.9"
    remove = [f"{SITE}/s/a", f"{SITE}/never-there", *document("d")["url_sets"]]
    body = {**document("e"), "remove": remove}
    assert counts(send("PATCH", "sets/a", body)) == {"added": 1, "removed": 2}
    assert crawl(client).paths == {"/s/b", "/s/e"}


@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_repeating_a_request_changes_nothing(send, client, method):
    body = document({"url_part": "a", "lastmod": "2024-03-09T10:00Z", "priority": 0.33333}, "b")
    send(method, "sets/a", body)
    before = crawl(client).files
    with CaptureQueriesContext(connection) as queries:
        assert counts(send(method, "sets/a", body)) == {"unchanged": 2}
    assert [sql for sql in writes(queries) if "xmlsitemap_lease" not in sql] == []
    assert [file.etag for file in crawl(client).files] == [file.etag for file in before]


@pytest.mark.parametrize("most_noted", [100_000, 0])
@pytest.mark.parametrize(
    ("method", "body"),
    [("PUT", document("b")), ("PATCH", {"remove": [f"{SITE}/s/a"]}), ("DELETE", b"")],
)
def test_a_removed_url_is_gone_at_once_behind_a_backlog(
    send, client, monkeypatch, most_noted, method, body
):
    monkeypatch.setattr(store, "_MAX_ROW_CHANGES", most_noted)
    send("PUT", "sets/a", document("a", "b"))
    file = crawl(client).file_of("/s/a")
    send("PUT", "sets/backlog", document(*range(1200)))
    assert counts(send(method, "sets/a", body))["removed"]
    assert "/s/a" not in fetch(client, file)


def test_a_batch_reads_only_its_own_rows(send, client, monkeypatch):
    send("PATCH", "sets/a", document(*range(1500)))
    command("run")
    read, urls_for = [], StoredUrls.urls_for
    monkeypatch.setattr(
        StoredUrls, "urls_for", lambda self, row: read.append(row.path) or urls_for(self, row)
    )
    send("PATCH", "sets/a", {**document("new", 7), "remove": [f"{SITE}/s/8"]})
    command("run")
    assert read == ["/s/new"]
    assert len(crawl(client).urls) == 1500


@pytest.mark.parametrize(
    ("body", "status", "place"),
    [
        (document("b", {"url_part": "c", "lastmod": "x"}), 400, "url_sets[0].pages[1].lastmod"),
        ({**document("b"), "remove": [f"{SITE}/s/a", "/s/a"]}, 400, "remove[1]"),
        ({**document("b"), "remove": [f"{SITE}/s/b"]}, 400, "remove[0]"),
        ({**document("b"), "remove": ["https://other.example/a"]}, 403, "remove[0]"),
        ({"remove": [f"{SITE}/s/a"] * 100_001}, 413, ""),
        ({"remove": [0] * 2_000_001}, 413, ""),
    ],
)
def test_a_refused_request_changes_nothing(send, body, status, place):
    send("PUT", "sets/a", document("a"))
    assert refusal(send("PATCH", "sets/a", body), status)[0] == place
    assert stored(send) == ["a"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "item", "end"),
    [
        (b'{"remove":[', b'"ab"', b"]}"),
        (b'{"url_sets":[{"template":"\\\\","pages":[', b'{"url_part":1}', b"]}]}"),
    ],
    ids=["remove", "pages"],
)
def test_millions_of_items_are_refused_before_they_fill_the_memory(send, start, item, end):
    body = start + b",".join([item] * (2**25 // (len(item) + 1) - 20)) + end
    tracemalloc.start()
    try:
        response = send("PATCH", "sets/a", body)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "more values than 100,000 pages" in refusal(response, 413)[1]
    assert peak < 4 * len(body)


def test_commas_and_quotes_in_text_do_not_count_as_values(send):
    body = {"remove": [f'{SITE}/{n}"' + "," * 1500 for n in range(1500)]}
    assert send("PATCH", "sets/a", body).status_code == 200


def test_a_mistaken_request_does_not_empty_a_set(send):
    send("PUT", "sets/a", document("a"))
    assert refusal(send("PUT", "sets/a", {}))[0] == "url_sets"
    assert "takes no body" in refusal(send("DELETE", "sets/a", document("b")))[1]
    assert stored(send) == ["a"]


def test_a_database_failure_midway_changes_nothing(send):
    send("PUT", "sets/a", document("a"))

    def fail(execute, sql, *args):
        if sql.startswith("INSERT") and "pendingchange" in sql and not next(spared, False):
            raise OperationalError("disk full")
        return execute(sql, *args)

    spared = iter([True])
    with connection.execute_wrapper(fail):
        response = send("PUT", "sets/a", document("b"))
    assert "Send this again" in refusal(response, 503)[1]
    assert stored(send) == ["a"]


def test_a_listing_comes_in_parts_that_can_be_sent_back(send, monkeypatch):
    monkeypatch.setattr(sets, "PART", 2)
    dated = {"url_part": "é/&", "lastmod": "2024-03-09", "changefreq": "daily", "priority": 0}
    send("PUT", "sets/a", document(dated, *"bcd"))
    first = send("GET", "sets/a").json()
    assert refusal(send("PUT", "sets/a", first))[0] == "next"
    last = send("GET", first.pop("next").removeprefix("/api/")).json()
    whole = {"url_sets": first["url_sets"] + last["url_sets"]}
    assert "next" not in last
    assert counts(send("PUT", "sets/a", whole)) == {"unchanged": 4}
    assert refusal(send("GET", "sets/a?after=x"))[0] == "after"


def test_names(send):
    send("PUT", "sets/Shop", document("a"))
    assert stored(send, "shop/") == ["a"]
    for name in ("a b", "", "shop/shoes"):
        assert "cannot name a set" in refusal(send("PUT", f"sets/{name}", document("a")))[1]
    assert "has no URLs" in refusal(send("GET", "sets/other"), 404)[1]
    assert counts(send("DELETE", "sets/other")) == {}


@pytest.mark.parametrize("deleted", ["a", "b"])
def test_a_url_of_two_sets_stays_while_one_has_it(send, client, deleted):
    for name in "ab":
        send("PUT", f"sets/{name}", document("x"))
        assert crawl(client).paths == {"/s/x"}
    send("DELETE", f"sets/{deleted}")
    assert crawl(client).paths == {"/s/x"}


def test_the_editors_urls_are_a_set(send, admin_client):
    StoredUrl.objects.create(site="default", path="/s/typed")
    assert counts(send("PATCH", "sets/extra", document("typed", "sent")))["added"] == 1
    assert stored(send, "extra") == ["typed", "sent"]
    assert "/s/sent" in admin_client.get("/admin/xmlsitemap/storedurl/").text


@pytest.mark.parametrize("name", ["extra", "Extra"])
def test_the_editors_urls_cannot_be_replaced(send, client, name):
    StoredUrl.objects.create(site="default", path="/s/typed")
    for answer in send("PUT", f"sets/{name}", document("sent")), send("DELETE", f"sets/{name}"):
        assert answer.status_code == 400
        assert "editors typed" in answer.text
    assert crawl(client).paths == {"/s/typed"}


@pytest.mark.parametrize("set_first", [True, False])
def test_a_provider_late_in_the_alphabet_still_owns_its_url(send, client, provide, set_first):
    set_rule(page=post("a"), include=False)
    send("PUT", "sets/a", document("a", "b"))
    if set_first:
        crawl(client)
    provide(Posts, name="wiki", location_pattern="/s/{slug}")
    assert crawl(client).paths == {"/s/b"}


def test_rules_apply(send, client):
    set_rule(path="/s/private*", include=False)
    send("PUT", "sets/a", document("a", "private-1"))
    assert crawl(client).paths == {"/s/a"}
    assert not explain("/s/private-1").listed


def test_changes_are_submitted(send, configure, clock):
    engine = StandIn(engines.indexnow)
    try:
        configure(NOTIFIERS={"engine": engines.options(engine)})
        send("PUT", "sets/a", document("same", "changed", "removed"))
        command("run")
        clock.advance(days=2)
        send("PUT", "sets/a", document("same", {"url_part": "changed", "lastmod": "2026-06-03"}))
        command("run")
        command("notify", "--now")
        sent = {url for request in engine.requests for url in request.json["urlList"]}
    finally:
        engine.close()
    assert sent == {f"{SITE}/s/changed", f"{SITE}/s/removed"}


@pytest.mark.django_db(transaction=True)
def test_replacements_at_once_do_not_mix(send):
    together = Barrier(3)
    versions = [["shared", *(f"{letter}{n}" for n in range(300))] for letter in "xyz"]

    def put(parts):
        together.wait()
        try:
            return send("PUT", "sets/a", document(*parts)).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(put, versions)) == [200] * 3
    assert stored(send) in versions
