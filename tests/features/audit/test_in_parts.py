"""An audit that is too long for one task gives the report that the command does."""

import pytest
from celery.exceptions import SoftTimeLimitExceeded

from django_xmlsitemap import tasks
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.features.audit import crawler
from django_xmlsitemap.features.audit.models import Audit, Finding, QueuedAudit
from tests.features.audit.server import html
from tests.helpers import command

REPORT = "/admin/xmlsitemap/finding/"
PATHS = ["/", *(f"/{n}/" for n in range(30))]


@pytest.fixture(autouse=True)
def slow_site(db, web, listing, stopwatch):
    """A task has time for about ten pages. The first and the last are alike, and one is gone."""

    def page(path):
        stopwatch.advance(4)
        if path in ("/7/", "/dead/"):
            return 404, {}, ""
        return 200, {}, html("Same" if path in ("/0/", "/29/") else path, "/dead/", "/new/")

    listing(*PATHS)
    web.fallback = page
    web.answer("/robots.txt", 404)


def report():
    findings = Finding.objects.order_by("kind", "url").values_list("kind", "url", "detail")
    return Audit.objects.values_list("checked", "listed_failed", "notes").get(), list(findings)


def finish():
    """Run the task as beat would, and return how often that took."""
    for count in range(20):
        if not (QueuedAudit.objects.exists() or Finding.objects.filter(is_queued=True).exists()):
            return count
        tasks.run_queued_audits()
    pytest.fail("The audit does not end.")


@pytest.fixture
def expected(audit, web, admin_client):
    """The command's report. An editor has since asked for another."""
    audit("--discover")
    whole = report()
    assert {kind for kind, _, _ in whole[1]} >= {"robots", "duplicate", "broken-link", "missing"}
    Finding.objects.all().delete()
    web.requests.clear()
    admin_client.post(REPORT, {"_audit": 1, "discover": "on"})
    return whole


def test_each_task_goes_on_where_the_last_stopped(expected, web):
    assert finish() >= 3
    assert report() == expected
    assert sorted(web.paths) == sorted([*PATHS, "/dead/", "/new/"])


def test_cron_does_it_at_once(expected):
    command("run")
    assert report() == expected


def test_a_time_limit_costs_only_the_requests_under_way(expected, web, monkeypatch):
    def wait(*args, real=crawler.wait, **kwargs):
        if "/4/" in web.paths:
            raise SoftTimeLimitExceeded
        return real(*args, **kwargs)

    with monkeypatch.context() as patch:
        patch.setattr(crawler, "wait", wait)
        with pytest.raises(SoftTimeLimitExceeded):
            tasks.run_queued_audits()
    finish()
    assert report() == expected
    assert len(web.paths) <= len(PATHS) + 2 + 4


@pytest.mark.parametrize(
    ("options", "checked"), [({"sample": 20}, 20), ({"max_pages": 20}, 20), ({"max_time": 58}, 15)]
)
def test_a_tasks_options_hold_for_all_the_parts(web, monkeypatch, options, checked):
    monkeypatch.setattr(tasks, "_in_time", lambda *args: Budget(20))
    tasks.audit(origin=web.origin, concurrency=1, rate=5000, **options)
    assert finish() >= 2
    assert Audit.objects.get().checked == len(set(web.paths)) == len(web.paths) == checked


def test_many_findings_are_checked_again_by_several_tasks(audit, web, admin_client, monkeypatch):
    monkeypatch.setattr("django_xmlsitemap.features.audit.jobs._CHECKS_AT_ONCE", 10)
    repaired, web.fallback = web.fallback, (404, {}, "")
    audit()
    web.fallback = repaired
    ids = list(Finding.objects.values_list("pk", flat=True))
    admin_client.post(REPORT, {"action": "check_again", "_selected_action": ids})
    assert finish() >= 3
    assert Finding.objects.filter(kind="not-found").get().url.endswith("/7/")
