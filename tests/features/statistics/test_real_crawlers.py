import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from django_xmlsitemap.checks.settings import check_settings
from tests.features.statistics.conftest import BING, FILE, GOOGLE, figures
from tests.helpers import command

pytestmark = pytest.mark.usefixtures("built")
REAL, REAL_V6, BINGS, STRANGER = "192.0.2.7", "2001:db8:1::7", "198.51.100.7", "203.0.113.7"


def listing(*networks):
    prefixes = [{"ipv6Prefix" if ":" in n else "ipv4Prefix": n} for n in networks]
    return 200, json.dumps({"creationTime": "2026-06-01", "prefixes": prefixes}).encode()


class Lists(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body = self.server.answers[self.path]
        if status:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def lists(built, configure):
    with HTTPServer(("127.0.0.1", 0), Lists) as server:
        server.asked = []
        server.answers = {
            "/google": listing("192.0.2.0/27", "2001:db8:1::/64"),
            "/bing": listing("198.51.100.0/24"),
        }
        base = f"http://127.0.0.1:{server.server_port}"
        urls = {"Googlebot": f"{base}/google", "Bingbot": f"{base}/bing"}
        configure(VERIFY_CRAWLERS=True, CRAWLER_LISTS=urls)
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def counts():
    return {c["name"]: (c["fetches"], c["verified"]) for c in figures()["crawlers"]}


def last_forwarded(request):
    return request.headers["X-Forwarded-For"].split(",")[-1]


def test_only_a_verified_fetch_makes_a_file_current(client, lists, clock):
    command("run")
    for address in (STRANGER, BINGS, "192.0.2.32", "", "unknown"):
        assert client.get(FILE, headers=GOOGLE, REMOTE_ADDR=address).status_code == 200
    client.get(FILE, headers=BING, REMOTE_ADDR=BINGS)
    assert figures()["current_files"] == {"Googlebot": 0, "Bingbot": 1}
    with CaptureQueriesContext(connection) as queries:
        for address in (REAL, REAL_V6, f"::ffff:{REAL}"):
            client.get(FILE, headers=GOOGLE, REMOTE_ADDR=address)
    assert not any(REAL in query["sql"] or REAL_V6 in query["sql"] for query in queries)
    client.get(FILE, REMOTE_ADDR=REAL)
    assert figures()["current_files"] == {"Googlebot": 1, "Bingbot": 1}
    expected = {"Googlebot": (8, 3), "Bingbot": (1, 1), "": (1, None)}
    assert counts() == expected
    clock.advance(days=9)
    command("run")
    assert counts() == expected


def test_lists_are_fetched_daily_and_never_by_a_request(client, lists, clock):
    client.get("/sitemap.xml", headers=GOOGLE, REMOTE_ADDR=REAL)
    assert (lists.asked, counts()) == ([], {"Googlebot": (1, 0)})
    assert "no address list of Googlebot" in command("status")
    command("run")
    command("run")
    assert lists.asked == ["/google", "/bing"]
    assert "address list" not in command("status")
    lists.answers["/google"] = listing("203.0.113.0/24")
    clock.advance(hours=25)
    command("run")
    for address in (REAL, STRANGER, STRANGER):
        client.get(FILE, headers=GOOGLE, REMOTE_ADDR=address)
    assert counts() == {"Googlebot": (4, 2)}


@pytest.mark.parametrize(
    "answer",
    [
        (None, b""),
        (503, b""),
        (301, b""),
        (200, b"<html>\xff"),
        (200, b"[]"),
        (200, b'{"prefixes": [7]}'),
        listing(),
        listing("203.0.113.0/24", "nonsense"),
        listing("0.0.0.0/0"),
    ],
)
def test_a_bad_fetch_keeps_the_last_good_list(client, lists, clock, answer):
    command("run")
    good, lists.answers["/google"] = lists.answers["/google"], answer
    clock.advance(hours=25)
    command("run")
    command("run")
    assert lists.asked.count("/google") == 2
    assert "Googlebot could not be renewed" in command("status")
    client.get(FILE, headers=GOOGLE, REMOTE_ADDR=REAL)
    assert counts() == {"Googlebot": (1, 1)}
    lists.answers["/google"] = good
    clock.advance(minutes=31)
    command("run")
    assert "address list" not in command("status")


def test_a_proxys_header_counts_only_through_the_projects_function(client, lists, configure):
    command("run")
    client.get(FILE, headers={**GOOGLE, "X-Forwarded-For": REAL})
    configure(CLIENT_ADDRESS=f"{__name__}.last_forwarded")
    client.get(FILE, headers={**GOOGLE, "X-Forwarded-For": f"{REAL}, {STRANGER}"})
    assert client.get(FILE, headers=GOOGLE).status_code == 200  # The function raises.
    assert counts() == {"Googlebot": (3, 0)}
    for header in (f"{STRANGER}, {REAL}", f"{REAL}:4711", f"[{REAL_V6}]:4711"):
        client.get(FILE, headers={**GOOGLE, "X-Forwarded-For": header})
    assert counts() == {"Googlebot": (6, 3)}


def test_off_it_costs_nothing_and_its_claims_do_not_count_later(client, lists, configure):
    configure(VERIFY_CRAWLERS=False)
    with CaptureQueriesContext(connection) as queries:
        command("run")
        client.get(FILE, headers=GOOGLE, REMOTE_ADDR=REAL)
        assert counts() == {"Googlebot": (1, None)}
    assert not lists.asked
    assert not any("addresslist" in query["sql"] for query in queries)
    assert figures()["current_files"]["Googlebot"] == 1
    configure(VERIFY_CRAWLERS=True)
    assert figures()["current_files"]["Googlebot"] == 0


def test_the_dashboard_shows_claimed_and_verified_apart(admin_client, lists):
    command("run")
    for address in (REAL, STRANGER):
        admin_client.get(FILE, headers=GOOGLE, REMOTE_ADDR=address)
    page = admin_client.get(reverse("admin:xmlsitemap_dashboard_changelist"), follow=True).text
    assert 'data-label="Fetches">2<' in page
    assert 'data-label="Verified">1<' in page


@pytest.mark.parametrize(
    "wrong",
    [
        {"CRAWLER_LISTS": {"google": "http://127.0.0.1/"}},
        {"CRAWLER_LISTS": {"Bingbot": "bingbot.json"}},
        {"CLIENT_ADDRESS": "X-Forwarded-For"},
    ],
)
def test_wrong_settings_are_named(configure, wrong):
    configure(**wrong)
    (found,) = check_settings()
    assert next(iter(wrong)) in found.msg
