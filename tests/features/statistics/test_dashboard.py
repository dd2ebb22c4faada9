import json
import threading
from contextlib import closing
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import Provider, set_rule
from django_xmlsitemap.db.leases import LeaseLock
from django_xmlsitemap.features.notifications import sending
from django_xmlsitemap.features.notifications.models import NotifierState
from django_xmlsitemap.models import Rule, Section, StoredUrl
from django_xmlsitemap.sets.store import add_urls
from tests.features.notifications.standin import Reply, StandIn
from tests.features.statistics.conftest import FILE, GOOGLE, figures
from tests.helpers import SITE, bulk_posts, command, crawl, post, unhealthy_status
from tests.stopwatch import PATIENCE
from tests.testapp.providers import Posts

URL = "/admin/xmlsitemap/dashboard/"


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def plain(page):
    """The words that show while every fold is closed."""
    return " ".join(" ".join(page.xpath("//body//text()[not(ancestor::details)]")).split())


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


def test_it_opens_before_the_first_map(db, editor, provide):
    provide(Provider, name="odd", urls=lambda self: 1 / 0)
    assert "still being built" in plain(editor.open(URL))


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
    assert len(queries) < 11 * 25  # For the 25 sites on the page, not for all 100.
    assert rows(page, "list")[0].startswith("https://s90.example/ Error")
    (link,) = page.xpath("//*[@id='list']//tbody/tr[1]//a/@href")
    assert "<the source> is away" in words(editor.open(URL + link))
    assert len(rows(editor.open(URL, q=" S77.example "), "list")) == 1
    assert editor.client.get(URL, {"site": "nowhere"}).status_code == 404
    assert figures("--site=s&5")["url"] == "https://s5.example/"


def test_seeing_and_sending_each_need_a_permission(engine, staff, clock):
    assert staff("view_entry").client.get(URL).status_code == 403
    viewer = staff("view_dashboard")
    assert viewer.open("/admin/").xpath(f"//a[@href='{URL}']")
    assert not viewer.open(URL).xpath("//input[@value='Send now']")
    token = viewer.client.cookies["csrftoken"].value
    assert (
        viewer.client.post(URL, {"csrfmiddlewaretoken": token, "send_now": "1"}).status_code == 403
    )
    sender = staff("view_dashboard", "send_notifications")
    assert sender.client.post(URL).status_code == 403
    assert rows(sender.open(URL), "notifications")[0].startswith("ping 1 June 1, 2026, 12:30")
    assert not engine.requests
    assert "changes were sent" in sender.submit(URL).text
    assert "were sent to ping just now" in sender.submit(URL).text
    clock.advance(minutes=2)
    assert "Nothing was waiting" in sender.submit(URL).text
    assert len(engine.requests) == 1
    assert [sent["succeeded"] for sent in figures()["submissions"]] == [True]


@pytest.mark.parametrize(("status", "problem"), [(429, "will try again"), (410, "press Send now")])
def test_a_failing_notifier_is_unhealthy(engine, editor, status, problem):
    engine.script = [Reply(status, "<b>answer</b>")]
    page = editor.parse(editor.submit(URL))
    assert "Sending failed for ping." in words(page)
    assert rows(page, "notifications")[-1].endswith(f"HTTP {status} <b>answer</b>")
    assert "Failed The service" in plain(page)
    assert str(status) not in plain(page)
    assert problem in words(page.find_class("problems")[0])
    assert not page.xpath("//b")
    output = StringIO()
    with pytest.raises(CommandError, match="unhealthy"):
        call_command("xmlsitemap_status", "--json", stdout=output)
    assert json.loads(output.getvalue())["healthy"] is False
    assert "Error: The notifier ping" in unhealthy_status()
    editor.submit(URL)
    assert figures()["healthy"]


def too_late(stopwatch):
    """Fail, after more than all of REQUEST_BUDGET."""
    stopwatch.advance(10)
    return 504


def test_a_slow_notifier_does_not_keep_send_now_from_the_others(
    engine, editor, configure, stopwatch
):
    backend = "django_xmlsitemap.notifiers.Ping"
    configure(
        NOTIFIERS={
            "ping": {"BACKEND": backend, "ENDPOINT": f"{engine.url}/slow"},
            "second": {"BACKEND": backend, "ENDPOINT": f"{engine.url}/second"},
        },
    )
    engine.handler = lambda request: too_late(stopwatch) if request.path == "/slow" else 200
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


def test_a_recent_edit_is_counted_and_sent(engine, editor):
    post("d")
    assert rows(editor.open(URL), "notifications")[0].startswith("ping 2 ")
    page = editor.parse(editor.submit(URL))
    assert rows(page, "notifications")[-1].endswith("ping 2 Accepted")


def test_send_now_names_a_notifier_that_it_had_no_time_for(built, editor, configure, stopwatch):
    with closing(StandIn(lambda request: too_late(stopwatch))) as server:
        options = {"BACKEND": "django_xmlsitemap.notifiers.Ping", "ENDPOINT": f"{server.url}/ping"}
        configure(NOTIFIERS={"first": options, "second": options})
        post("c")
        command("run")
        said = plain(editor.parse(editor.submit(URL)))
    assert "Sending failed for first." in said
    assert "Time ran out before second was tried." in said


def test_send_now_says_that_edits_could_not_be_read(engine, editor, monkeypatch):
    editor.submit(URL)
    post("d")
    monkeypatch.setattr(Posts, "get_queryset", lambda self: 1 / 0)
    page = editor.parse(editor.submit(URL))
    assert "Recent edits to “Posts” could not be read, so they were not sent." in plain(page)
    assert "Figures are behind" in plain(page)
    assert "ZeroDivisionError" in words(page)
    for jargon in ("Nothing was waiting", "ZeroDivisionError", "rovider", "0 minutes"):
        assert jargon not in plain(page)


def test_send_now_says_that_a_worker_is_sending(engine, editor):
    with LeaseLock(f"notify {NotifierState.objects.get().site_id} ping", 60):
        assert "being sent to ping right now" in editor.submit(URL).text


@pytest.mark.django_db(transaction=True)
def test_a_double_click_sends_once_and_says_so(engine, staff, monkeypatch):
    first = staff("view_dashboard", "send_notifications")
    second = staff("send_notifications", "view_dashboard")
    page, asked, waits = second.open(URL), threading.Event(), threading.Event()
    # The engine answers the first click once the second has begun to wait for it.
    engine.handler = lambda request: asked.set() or (waits.wait(PATIENCE) and 200)

    def sleep(seconds):
        waits.set()
        thread.join()

    monkeypatch.setattr(sending, "time", SimpleNamespace(sleep=sleep))

    def click():
        with closing(connection):
            first.submit(URL)

    thread = threading.Thread(target=click)
    thread.start()
    assert asked.wait(PATIENCE)
    said = second.submit(URL, page).text
    thread.join()
    assert "were sent to ping just now" in said
    assert len(engine.requests) == 1


@pytest.mark.parametrize("others", [[], ["https://other.example"]])
def test_the_figures_are_those_that_are_served(built, client, editor, configure, others):
    configure(SITES=[SITE, *others])
    command("run")

    def check(count):
        page = editor.open(URL)
        (listed,) = page.xpath(
            f"//tr[th/a='{SITE}/']/td[@data-label='Listed']" if others else "(//dd)[1]"
        )
        assert "Figures are behind" not in words(page)
        assert int(listed.text) == len(crawl(client, HTTP_HOST="site.example").urls) == count

    set_rule(path="/blog/a/", include=False)
    check(1)
    Rule.objects.all().delete()
    check(2)
    add_urls("extra", [f"{SITE}/extra/"])
    check(3)
    StoredUrl.objects.all().delete()
    check(2)


def test_a_large_site_gets_its_changes_but_no_routine_checks(db, client, clock, editor, provide):
    provide(Posts)
    post("a")
    crawl(client)
    Section.objects.update(read_seconds=60)
    clock.advance(minutes=30)
    post("b")
    before = Section.objects.get(provider="posts").scanned_at
    assert rows(editor.open(URL), "urls")[0] == "Listed 2"
    assert Section.objects.get(provider="posts").scanned_at == before


def test_an_empty_map_is_put_down_to_its_cause(built, editor):
    set_rule(path="/*", include=False)
    assert "empty, because rules exclude 2 URLs" in plain(editor.open(URL))
    assert "Rules exclude its URLs (2)" in command("status")
    Rule.objects.all().delete()
    for each in built:
        each.delete()
    assert "no page is public" in plain(editor.open(URL))
    assert "Register a provider" not in command("status")


@pytest.mark.parametrize("files_at", [SITE, "https://static.example/maps/"])
def test_it_leads_to_the_html_pages(built, editor, configure, files_at):
    configure(SITES=[{"URL": SITE, "SITEMAP_URL": files_at}])
    links = editor.open(URL).xpath("//a/@href")
    assert {f"{SITE}/sitemap.html", f"{SITE}/sitemap-posts-1.html"} <= set(links)


@pytest.mark.parametrize(("option", "cause"), [("--site=x", "NAME 'x'"), ("--days=0", "from 1")])
def test_a_bad_option_is_named(db, option, cause):
    with pytest.raises(CommandError, match=cause):
        command("status", option)
