import json
from contextlib import closing
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import Provider, set_rule
from tests.helpers import SITE, bulk_posts, command, post, unhealthy_status
from tests.notifiers.standin import SILENCE, Reply, StandIn
from tests.statistics.conftest import FILE, GOOGLE, figures
from tests.testapp.providers import Posts

URL = "/admin/xmlsitemap/dashboard/"


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def rows(page, section):
    return [words(row) for row in page.xpath(f"//*[@id='{section}']//tr[td]")]


@pytest.fixture
def engine(built, configure):
    """A search engine on loopback, with one change waiting for it."""
    with closing(StandIn()) as server:
        backend = "django_xmlsitemap.notifiers.Ping"
        configure(NOTIFIERS={"ping": {"BACKEND": backend, "ENDPOINT": f"{server.url}/ping"}})
        post("c")
        command("run")
        yield server


@pytest.mark.parametrize("use_tz", [True, False])
def test_the_page_and_the_json_give_the_same_figures(request, client, settings, use_tz):
    settings.USE_TZ = use_tz
    built, editor = request.getfixturevalue("built"), request.getfixturevalue("editor")
    set_rule(page=built[0], include=False)
    client.get(FILE, headers=GOOGLE)
    page, site = editor.open(URL), figures()
    assert (site["urls"]["listed"], site["urls"]["excluded"]) == (1, 1)
    assert rows(page, "urls")[:2] == ["Listed 1", "Excluded by a rule 1"]
    assert site["days"][-1]["fetches"] == {"Googlebot": 1}
    assert rows(page, "fetches")[0] == "June 1, 2026 1 0 0"
    assert rows(page, "changes")[0] == "June 1, 2026 0 0 1"
    assert rows(page, "list")[0].endswith("Not fetched")
    assert not site["has_samples"]
    assert "Sample data" not in words(page)


@pytest.mark.parametrize("days", ["7", "365", "-1x"])
def test_any_period_adds_up_to_the_same_total(built, client, editor, days):
    client.get(FILE, headers=GOOGLE)
    page = editor.open(URL, days=days, page=days)
    assert words(page.find_class("legend")[0]) == "Googlebot 1 Bingbot 0 Others 0"


def test_charts_take_no_decimal_comma(built, client, editor):
    client.get(FILE, headers=GOOGLE)
    page = editor.parse(editor.client.get(URL, headers={"Accept-Language": "de"}))
    lengths = page.xpath("//rect/@*")
    assert lengths
    assert not [length for length in lengths if "," in length]


def test_it_opens_before_the_first_map(db, editor):
    assert "not whole yet" in words(editor.open(URL))


def test_files_are_paged_and_filtered(db, client, clock, editor, provide, configure):
    configure(MAX_URLS=1)
    provide(Posts)
    bulk_posts(17)
    command("run")
    clock.advance(seconds=1)
    for agent in ("Googlebot/2.1", "bingbot/2.0"):
        client.get(FILE, headers={"User-Agent": agent})
    assert len(rows(editor.open(URL, page=2), "list")) == 2
    assert len(rows(editor.open(URL, page=2, behind=1), "list")) == 1


def test_many_sites_are_paged_with_the_failing_first(db, editor, provide, configure):
    def urls(self):
        raise OSError("<the source> is away")

    configure(
        SITES=[SITE, *({"URL": f"https://s{n}.example", "NAME": f"s&{n}"} for n in range(99))]
    )
    provide(Provider, name="odd", sites=["s&90"], urls=urls)
    with pytest.raises(CommandError):
        command("sync", "odd")
    with CaptureQueriesContext(connection) as queries:
        page = editor.open(URL)
    assert len(queries) < 200
    assert rows(page, "list")[0].startswith("https://s90.example/ Error")
    (link,) = page.xpath("//*[@id='list']//tbody/tr[1]//a/@href")
    assert "<the source> is away" in words(editor.open(URL + link))
    assert len(rows(editor.open(URL, q=" S77.example "), "list")) == 1
    assert editor.client.get(URL, {"site": "nowhere"}).status_code == 404
    assert figures("--site=s&5")["url"] == "https://s5.example/"


def test_seeing_and_sending_each_need_a_permission(engine, staff):
    assert staff("view_entry").client.get(URL).status_code == 403
    viewer = staff("view_dashboard")
    assert viewer.open("/admin/").xpath(f"//a[@href='{URL}']")
    assert not viewer.open(URL).xpath("//input[@value='Send now']")
    token = viewer.client.cookies["csrftoken"].value
    assert viewer.client.post(URL, {"csrfmiddlewaretoken": token}).status_code == 403
    sender = staff("view_dashboard", "send_notifications")
    assert sender.client.post(URL).status_code == 403
    assert rows(sender.open(URL), "notifications")[0].startswith("ping 1 June 1, 2026, 12:30")
    assert not engine.requests
    assert "changes were sent" in sender.submit(URL).text
    assert "Nothing was waiting" in sender.submit(URL).text
    assert len(engine.requests) == 1
    assert [sent["succeeded"] for sent in figures()["submissions"]] == [True]


@pytest.mark.parametrize(("status", "problem"), [(503, "will try again"), (410, "press Send now")])
def test_a_failing_notifier_is_unhealthy(engine, editor, status, problem):
    engine.script = [Reply(status, "<b>answer</b>")]
    page = editor.parse(editor.submit(URL))
    assert "Sending failed for ping." in words(page)
    assert rows(page, "notifications")[-1].endswith(f"Failed {status} <b>answer</b>")
    assert problem in words(page.find_class("problems")[0])
    assert not page.xpath("//b")
    output = StringIO()
    with pytest.raises(CommandError, match="unhealthy"):
        call_command("xmlsitemap_status", "--json", stdout=output)
    assert json.loads(output.getvalue())["healthy"] is False
    assert "Error: The notifier ping" in unhealthy_status()
    editor.submit(URL)
    assert figures()["healthy"]


def test_a_silent_notifier_does_not_keep_send_now_from_the_others(engine, editor, configure):
    backend, brief = "django_xmlsitemap.notifiers.Ping", timedelta(seconds=0.5)
    configure(
        REQUEST_BUDGET=brief,
        NOTIFIERS={
            "ping": {"BACKEND": backend, "ENDPOINT": f"{engine.url}/silent", "TIMEOUT": brief},
            "second": {"BACKEND": backend, "ENDPOINT": f"{engine.url}/second"},
        },
    )
    engine.handler = lambda request: SILENCE if request.path == "/silent" else 200
    post("d")
    command("notify")
    editor.submit(URL)
    editor.submit(URL)
    assert "/second" in [request.path for request in engine.requests]


@pytest.mark.django_db(transaction=True)
def test_send_now_says_when_the_database_is_busy(engine, editor):
    def busy(execute, sql, *args):
        if sql.startswith("UPDATE") and "xmlsitemap_lease" in sql:
            raise OperationalError("lock timeout")
        return execute(sql, *args)

    with connection.execute_wrapper(busy):
        assert "The database is busy" in editor.submit(URL).text
    assert "changes were sent" in editor.submit(URL).text


def test_an_edit_that_is_not_read_yet_is_mentioned_and_sent(engine, editor):
    post("d")
    assert "Not counted yet: 1 recent edit," in words(editor.open(URL))
    page = editor.parse(editor.submit(URL))
    assert "Not counted yet" not in words(page)
    assert rows(page, "notifications")[-1].endswith("ping 2 Accepted 200")


@pytest.mark.parametrize(("option", "cause"), [("--site=x", "NAME 'x'"), ("--days=0", "from 1")])
def test_a_bad_option_is_named(option, cause):
    with pytest.raises(CommandError, match=cause):
        command("status", option)
