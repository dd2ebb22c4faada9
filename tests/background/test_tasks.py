"""What each task does, seen in the stored entries: a request would catch up by itself."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from celery import Celery
from celery.beat import Scheduler
from django.db import connections

from django_xmlsitemap import tasks
from django_xmlsitemap.exceptions import RegistrationError
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.notifiers import Notifier
from django_xmlsitemap.schedule import BEAT_SCHEDULE
from tests.helpers import blog, bulk_posts, command, crawl, post, unhealthy_status
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)


def stored():
    return set(Entry.objects.filter(state=State.LISTED).values_list("path", flat=True))


@pytest.fixture
def built(provide, clock):
    provide(Posts)
    post("a")
    tasks.run()
    assert stored() == blog("a")


def test_apply_changes_lists_a_saved_page_and_a_second_run_changes_nothing(built):
    post("b")
    tasks.apply_changes()
    assert stored() == blog("a", "b")
    entries = list(Entry.objects.order_by("pk").values())
    tasks.apply_changes()
    assert list(Entry.objects.order_by("pk").values()) == entries


def test_check_keys_finds_changes_that_sent_no_signal(built, clock):
    Post.objects.update(published=False)
    bulk_posts(1)
    clock.advance(minutes=11)
    tasks.check_keys()
    assert stored() == blog("p0")


def test_sync_reads_a_provider_when_it_is_due(built, clock):
    Post.objects.update(slug="b")
    tasks.sync()
    assert stored() == blog("a")
    clock.advance(days=1, minutes=1)
    tasks.sync()
    assert stored() == blog("b")


def test_sync_reads_only_the_named_providers_at_once(built, provide):
    pages = provide(Pages, pages=["/old/"])
    tasks.sync()
    pages.pages = ["/new/"]
    Post.objects.update(slug="b")
    tasks.sync("pages")
    assert stored() == {"/new/", *blog("a")}


def test_sync_names_the_providers_when_given_an_unknown_one(built):
    with pytest.raises(RegistrationError, match=r"No provider is named 'psots'.*posts"):
        tasks.sync("psots")


def test_recompute_hints_ages_a_page_and_moves_no_date(built, clock):
    before = Entry.objects.get()
    clock.advance(days=8)
    tasks.recompute_hints()
    after = Entry.objects.get()
    assert (before.changefreq, after.changefreq) == ("daily", "weekly")
    assert (after.lastmod, after.changed_at) == (before.lastmod, before.changed_at)


def test_tidy_empties_the_map_of_a_removed_site_after_a_day(built, configure, clock):
    configure(SITES=[{"NAME": "other", "URL": "https://other.example"}])
    tasks.tidy()
    assert stored() == {"/blog/a/"}
    clock.advance(hours=25)
    tasks.tidy()
    assert stored() == set()


def test_tasks_that_overlap_list_each_page_once(provide, client):
    provide(Posts)
    posts = bulk_posts(50)

    def work(name):
        try:
            getattr(tasks, name)()
        finally:
            connections.close_all()

    names = ["run", *(name.removeprefix("xmlsitemap.") for name in BEAT_SCHEDULE)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, ["run", "run", "sync", "sync", *names]))
    assert Entry.objects.count() == 50
    assert crawl(client).paths == blog(*(p.slug for p in posts))


def test_a_site_that_needs_no_background_work_is_not_warned(provide, client):
    provide(Posts)
    post("a")
    assert crawl(client).paths == blog("a")
    assert "Warning" not in command("status")


@pytest.mark.parametrize("work", ["task", "cron"])
def test_no_background_work_is_an_error_when_notifications_wait_for_it(
    provide, configure, clock, client, work
):
    error = "Error: No background work has run"
    provide(Posts)
    configure(NOTIFIERS={"own": {"BACKEND": type("Own", (Notifier,), {"send": print})}})
    client.get("/sitemap.xml")
    assert error in unhealthy_status()
    tasks.apply_changes() if work == "task" else command("run")
    clock.advance(minutes=59)
    assert error not in command("status")
    clock.advance(minutes=2)
    assert error in unhealthy_status()


def test_no_background_work_is_an_error_when_exports_wait_for_it(provide, configure):
    provide(Posts)
    configure(EXPORT_STORAGE="default")
    assert "Error: No background work has run" in unhealthy_status()


def test_a_failing_provider_is_reported_and_tried_again_by_the_next_run(provide, caplog):
    def urls(self):
        raise OSError("The archive is offline.")

    pages = provide(Pages, pages=["/back/"], urls=urls)
    tasks.sync()
    assert "The archive is offline." in caplog.text
    assert "The archive is offline." in unhealthy_status()
    del pages.urls
    tasks.sync()
    assert stored() == {"/back/"}
    assert "Error" not in command("status")


def test_celerys_own_scheduler_takes_the_schedule_and_knows_its_tasks():
    with Celery(broker="memory://", set_as_current=False, fixups=[]) as app:
        app.conf.beat_schedule = BEAT_SCHEDULE
        entries = Scheduler(app).schedule
        assert "xmlsitemap.apply_changes" in entries
        for name in BEAT_SCHEDULE:
            assert app.tasks[entries[name].task].ignore_result
            assert entries[name].options["expires"] == 3600
