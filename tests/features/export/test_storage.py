"""EXPORT_STORAGE: what is written, in what order, and what a failure leaves."""

import pytest
from django.core import checks
from django.core.files.storage import storages
from django.core.management import CommandError

from django_xmlsitemap import Url, invalidate, set_rule, tasks
from tests.features.export.storages import in_directory, listed, refuse
from tests.features.notifications import engines
from tests.features.notifications.standin import StandIn
from tests.helpers import blog, command, crawl, edit, post, unhealthy_status
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
SIX = blog("p0", "p1", "p2", "p3", "p4", "p5")


class Killed(BaseException):
    pass


def reshape():
    """Empty one file, change another, and start a new one."""
    Post.objects.filter(slug__in=["p0", "p1", "p2"]).delete()
    post("new")
    return blog("p3", "p4", "p5", "new")


def maps(bucket):
    return {name for name in bucket.files if name.endswith(".xml")}


def served(client):
    return {"sitemap.xml", *(file.path[1:] for file in crawl(client).files)}


def test_the_bytes_are_those_that_django_serves(bucket, client):
    assert bucket.paths() == SIX
    assert maps(bucket) == served(client)
    for name in [*maps(bucket), "sitemap.xml.css"]:
        assert bucket.files[name] == client.get(f"/{name}").content


def test_nothing_is_written_while_nothing_changes(bucket, clock):
    bucket.before = refuse
    for _ in range(2):
        clock.advance(hours=13)
        command("run")
    assert bucket.log == []


def test_changed_files_go_first_then_the_index_then_the_obsolete(bucket):
    left = reshape()
    command("run")
    assert bucket.paths() == left
    assert bucket.log == [
        ("write", "sitemap-posts-2.xml"),
        ("write", "sitemap-posts-4.xml"),
        ("write", "sitemap.xml"),
        ("delete", "sitemap-posts-1.xml"),
    ]


@pytest.mark.parametrize("step", range(6))
def test_an_export_killed_at_any_step_is_readable_and_is_finished_by_the_next(bucket, client, step):
    left, steps = reshape(), iter(range(6))

    def kill(action, name):
        if next(steps) == step:
            raise Killed

    bucket.before = kill
    with pytest.raises(Killed):
        command("run")
    assert bucket.paths() >= left & SIX
    bucket.before = None
    Post.objects.get(slug="new").delete()
    command("run")
    assert bucket.paths() == left & SIX
    assert maps(bucket) == served(client)


def test_an_edit_during_the_export_leaves_no_hole(bucket, client):
    def withdraw(action, name):
        bucket.before = None
        Post.objects.filter(slug="new").delete()

    left = reshape()
    bucket.before = withdraw
    tasks.export()
    assert bucket.paths() == left & SIX
    assert maps(bucket) == served(client)


def test_two_exports_never_write_at_once(bucket):
    def overlap(action, name):
        bucket.before = None
        tasks.export()
        assert bucket.log == []

    left = reshape()
    bucket.before = overlap
    command("run")
    assert bucket.paths() == left


def test_a_failing_storage_keeps_the_previous_set_and_is_reported(bucket):
    before, left = dict(bucket.files), reshape()
    bucket.before = refuse
    with pytest.raises(CommandError, match="The bucket is full"):
        command("run")
    assert bucket.files == before
    assert "The export failed" in unhealthy_status()
    bucket.before = None
    command("run")
    assert bucket.paths() == left
    assert "export" not in command("status")


def test_a_long_export_goes_on_in_the_next_task(bucket, stopwatch):
    bulk = [post(f"new-{n}") for n in range(12)]
    bucket.before = lambda action, name: stopwatch.advance(15 * name.endswith(".xml"))
    tasks.export()
    assert len(bucket.log) == 3
    assert bucket.paths() == SIX
    tasks.export()
    assert bucket.paths() == SIX | blog(*bulk)
    assert len(bucket.log) == len(set(bucket.log))
    assert "The export failed" not in command("status")


def test_a_tasks_time_limit_is_not_the_storages_failure(bucket):
    limit = pytest.importorskip("celery.exceptions").SoftTimeLimitExceeded

    def interrupt(action, name):
        raise limit

    left = reshape()
    bucket.before = interrupt
    with pytest.raises(limit):
        command("run")
    bucket.before = None
    assert "The export failed" not in command("status")
    command("run")
    assert bucket.paths() == left


def test_a_failing_provider_does_not_keep_anothers_withdrawn_pages_listed(bucket, provide):
    pages = provide(Pages, pages=["/about/"])
    command("run")
    pages.pages = None
    invalidate(pages)
    left = reshape()
    with pytest.raises(CommandError, match="pages"):
        command("run")
    assert bucket.paths() == left | {"/about/"}


def test_rules_and_silent_withdrawals_reach_the_export(bucket, clock):
    set_rule(path="/blog/p5/", include=False)
    tasks.export()
    assert bucket.paths() == SIX - blog("p5")
    Post.objects.filter(slug="p0").update(published=False)
    clock.advance(seconds=61)
    command("run")
    assert bucket.paths() == SIX - blog("p0", "p5")


def test_an_alternate_withdrawn_on_another_site_leaves_the_export(bucket, configure, provide):
    configure(SITES=["https://site.example", {"NAME": "de", "URL": "https://de.example"}])
    both = {"en": "https://site.example/a/", "de": "https://de.example/a/"}
    provide(Pages, sites="__all__", pages=[Url("/a/", alternates=both)])
    command("run")
    name = "site.example/sitemap-pages-1.xml"
    assert b"de.example" in bucket.files[name]
    set_rule(path="/a/", site="de", include=False)
    command("run")
    assert b"de.example" not in bucket.files[name]


def test_a_site_with_nothing_to_list_loses_its_index_first(bucket):
    Post.objects.all().delete()
    command("run")
    assert bucket.log[0] == ("delete", "sitemap.xml")
    assert maps(bucket) == set()


def test_an_emptied_storage_is_filled_at_once_and_a_lost_file_within_a_day(bucket, clock):
    bucket.files.clear()
    command("run")
    assert bucket.paths() == SIX
    del bucket.files["sitemap-posts-2.xml"]
    clock.advance(hours=25)
    command("run")
    assert bucket.paths() == SIX


def test_a_moved_site_leaves_its_old_directory_only_once_it_is_in_the_new(bucket, configure):
    def refuse_new(action, name):
        if name.startswith("a/"):
            refuse(action, name)

    configure(SITES=[{"URL": "https://site.example", "SITEMAP_URL": "https://maps.example/a/"}])
    bucket.before = refuse_new
    with pytest.raises(CommandError):
        command("run")
    assert bucket.paths() == SIX
    bucket.before = None
    command("run")
    assert bucket.paths("a/sitemap.xml") == SIX
    assert all(name.startswith("a/") for name in maps(bucket))


def test_the_status_says_when_no_export_comes_by(bucket, clock):
    post("new")
    clock.advance(minutes=20)
    tasks.apply_changes()
    assert "The export is stale" in unhealthy_status()


@pytest.mark.parametrize("send", [tasks.run, tasks.notify])
def test_an_engine_is_told_only_of_what_is_exported(bucket, configure, clock, send):
    found = []
    engine = StandIn(lambda request: found.append(bucket.paths()) or 200)
    try:
        configure(NOTIFIERS={"engine": engines.options(engine)})
        command("run")
        edit(Post.objects.get(slug="p0"), slug="renamed")
        tasks.apply_changes()
        clock.advance(hours=1)
        bucket.before = refuse
        send()
        assert found == []
        bucket.before = None
        send()
    finally:
        engine.close()
    assert found == [SIX - blog("p0") | blog("renamed")]


def test_a_storage_that_cannot_overwrite(export_to, provide):
    export_to("django.core.files.storage.InMemoryStorage")
    provide(Posts)
    for slug in "ab":
        post(slug)
        command("run")
    assert listed(lambda name: storages["maps"].open(name).read()) == blog("a", "b")


def test_a_storage_with_a_relative_location(export_to, provide, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export_to("django.core.files.storage.FileSystemStorage", location="public/maps")
    provide(Posts)
    for slug in "ab":
        post(slug)
        command("run")
    assert in_directory(tmp_path / "public/maps") == blog("a", "b")


@pytest.mark.parametrize(("base_url", "name"), [("/media/", "maps"), ("/else/", "media/maps")])
def test_the_storages_own_url_is_not_repeated(
    export_to, configure, provide, tmp_path, base_url, name
):
    export_to("django.core.files.storage.FileSystemStorage", location=tmp_path, base_url=base_url)
    configure(SITES=[{"URL": "https://a.example", "SITEMAP_URL": "https://a.example/media/maps/"}])
    provide(Pages, pages=["/"])
    command("run")
    assert (tmp_path / name / "sitemap.xml").exists()


def test_checks(export_to, configure, provide):
    provide(Posts)

    def ids():
        return [message.id for message in checks.run_checks(tags=["xmlsitemap"])]

    export_to("no.such.Storage")
    assert ids() == ["xmlsitemap.E010"]
    export_to("django.core.files.storage.InMemoryStorage")
    assert ids() == []
    configure(SITES=["https://site.example", "http://site.example"])
    assert ids() == ["xmlsitemap.E011"]
