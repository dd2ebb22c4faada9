import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from crawleruseragents import CRAWLER_USER_AGENTS_DATA
from django.db import connection, connections, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap.features.statistics import crawlers
from django_xmlsitemap.features.statistics.crawlers import crawler_name
from django_xmlsitemap.features.statistics.models import Fetch
from tests.features.statistics.conftest import BING, FILE, GOOGLE, figures, statuses
from tests.helpers import SITE, command, crawl, edit, post
from tests.stopwatch import PATIENCE

pytestmark = pytest.mark.usefixtures("built")


def test_fetches_are_counted_by_day_crawler_and_status(client, clock):
    etag = client.get(FILE, headers=GOOGLE)["ETag"]
    clock.advance(days=1)
    for _ in range(2):
        assert client.get(FILE, headers={**GOOGLE, "If-None-Match": etag}).status_code == 304
    client.get("/sitemap.xml", headers=BING)
    client.get("/sitemap-posts-9.xml", headers=BING)
    assert statuses() == {"Googlebot": {"200": 1, "304": 2}, "Bingbot": {"200": 1, "404": 1}}
    assert [(day["date"], day["fetches"]) for day in figures("--days=2")["days"]] == [
        ("2026-06-01", {"Googlebot": 1}),
        ("2026-06-02", {"Googlebot": 2, "Bingbot": 2}),
    ]


def test_counting_is_one_statement_and_stores_no_address(client):
    with CaptureQueriesContext(connection) as queries:
        client.get(FILE, headers=GOOGLE, REMOTE_ADDR="127.9.9.9")
    (statement,) = (query["sql"] for query in queries if "xmlsitemap_fetch" in query["sql"])
    assert "127.9.9.9" not in statement


def test_made_up_agents_files_and_hosts_add_no_rows(client, configure):
    configure(SITES=[SITE, "https://two.example"])

    def visit(n):
        for agent in (f"Bot{n}", f"x{n} Googlebot/{n}", f"\0é'{n}" * 5000):
            for path in (f"/sitemap.xml?{n}", f"/sitemap-posts-{n}.xml", f"/sitemap-p{n}-1.xml"):
                for host in ("site.example", f"host{n}.example"):
                    client.get(path, headers={"User-Agent": agent, "Host": host})
        return Fetch.objects.count()

    assert [visit(n) for n in (7, 8, 9)] == [5, 5, 5]


def test_every_known_crawler_has_a_name():
    for crawler in CRAWLER_USER_AGENTS_DATA[::10]:
        assert all(crawler_name(agent) for agent in crawler["instances"][:1]), crawler


def test_a_crawler_is_recognised_without_compiling_the_whole_list(monkeypatch):
    compiled, usual = [], re.compile
    monkeypatch.setattr(re, "compile", lambda pattern: compiled.append(pattern) or usual(pattern))
    for function in (crawlers._crawlers, crawlers._name):
        function.cache_clear()
    agents = ["curl/8.5", "Mozilla/5.0 (like curl)", "x SemrushBot/7", "Googlebot/2.1"]
    assert [*map(crawler_name, agents)] == ["curl", "", "SemrushBot", "Googlebot"]
    assert 0 < len(compiled) < len(CRAWLER_USER_AGENTS_DATA) / 20


def test_a_file_is_current_until_the_index_names_a_later_version(client, clock, built):
    def current():
        return figures()["current_files"]

    client.head(FILE, headers=BING)
    client.get("/sitemap.xml", headers=BING)
    client.get(FILE, headers=GOOGLE)
    assert current() == {"Googlebot": 1, "Bingbot": 0}
    clock.advance(days=40)
    command("run")
    assert current() == {"Googlebot": 1, "Bingbot": 0}
    edit(built[0], published=False)
    command("run")
    assert current() == {"Googlebot": 0, "Bingbot": 0}
    clock.advance(seconds=1)
    crawl(client, headers=BING)
    assert current() == {"Googlebot": 0, "Bingbot": 1}


def test_old_days_are_added_up_and_then_deleted(client, clock, configure):
    configure(KEEP_STATISTICS=timedelta(days=20))
    for _ in range(3):
        crawl(client, headers=GOOGLE)
    clock.advance(days=9)
    for _ in range(2):
        command("run")
        assert statuses() == {"Googlebot": {"200": 6}}
    assert Fetch.objects.filter(kind__in=["file", "total"]).count() == 1
    clock.advance(days=12)
    command("run")
    assert not Fetch.objects.exists()


def test_requests_prune_where_no_background_work_does(client, clock, configure):
    configure(KEEP_STATISTICS=timedelta(days=20))
    for _ in range(15):
        crawl(client, headers=GOOGLE)
        clock.advance(days=3)
    assert Fetch.objects.filter(kind="file").values("day").distinct().count() <= 3
    assert not Fetch.objects.filter(day__lt=clock.ago(days=30).date()).exists()
    assert Fetch.objects.filter(kind="total").exists()


def test_changes_are_counted_apart_from_the_first_import(clock, built):
    clock.advance(days=1)
    post("c")
    edit(built[0], title="New")
    built[1].delete()
    command("run")
    names = ("imported", "added", "changed", "removed")
    days = figures("--days=2")["days"]
    assert [[day[name] for name in names] for day in days] == [[2, 0, 0, 0], [0, 1, 1, 1]]


@pytest.mark.django_db(transaction=True)
def test_a_failure_spoils_neither_the_response_nor_a_transaction(client, caplog):
    def broken(execute, sql, *args):
        return execute(sql.replace("xmlsitemap_fetch", "no_such_table"), *args)

    with connection.execute_wrapper(broken):
        assert client.get(FILE).status_code == 200
        with transaction.atomic():
            assert client.get(FILE).status_code == 200
            post("c")
    assert "not counted" in caplog.text
    assert "/blog/c/" in crawl(client).paths


def in_thread(pool):
    def get():
        try:
            return Client().get(FILE).status_code
        finally:
            connections.close_all()

    return pool.submit(get)


@pytest.mark.django_db(transaction=True)
def test_a_held_lock_costs_the_count_and_not_the_response(client):
    if connection.vendor == "mysql" and not connection.mysql_is_mariadb:
        pytest.skip("MySQL cannot limit one statement's wait.")
    client.get(FILE)
    with ThreadPoolExecutor() as pool, transaction.atomic():
        Fetch.objects.update(status=200)
        assert in_thread(pool).result(timeout=PATIENCE) == 200
    assert statuses() == {"": {"200": 1}}


@pytest.mark.django_db(transaction=True)
def test_the_connection_keeps_its_own_settings(client):
    sql = {
        "sqlite": "PRAGMA busy_timeout",
        "postgresql": "SELECT setting FROM pg_settings WHERE name ~ '^(lock_t|synchronous_c)'",
        "mysql": "SELECT @@innodb_lock_wait_timeout",
    }[connection.vendor]

    def read():
        with connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchall()

    before = read()
    client.get(FILE)
    with transaction.atomic():
        client.get(FILE)
        assert read() == before
    assert statuses() == {"": {"200": 2}}
