"""A real broker, worker and beat."""

from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.features.audit.server import Web
from tests.helpers import NS, parse
from tests.stopwatch import PATIENCE

SET_UP = """
from django.core.management import call_command
category = Category.objects.create(name="News", slug="news")
for slug in ("edited", "ageing", "withdrawn"):
    Post.objects.create(title=slug, slug=slug, category=category, published=True)
call_command("xmlsitemap_sync")
IntervalSchedule.objects.update(every=1, period="seconds")
post = Post.objects.get(slug="edited")
post.slug = "renamed"
post.save()
"""
SAVE = """
import sys
# The database driver connects in C, so this prints only what else is called, such as a broker.
sys.addaudithook(lambda event, args: event == "socket.connect" and print(args))
Post.objects.create(title="Late", slug="late", category=Category.objects.get(), published=True)
Post.objects.get(slug="withdrawn").delete()
"""
EVERY_SECOND = "IntervalSchedule.objects.update(every=1, period='seconds')"
TASKS = ("apply_changes", "check_keys", "export", "notify", "sync", "recompute_hints", "tidy")


def stored(deployment):
    """Each listed path with its frequency. A request would do the worker's job for it."""
    return dict(
        deployment.sql("SELECT path, changefreq FROM xmlsitemap_entry WHERE state = 'listed'")
    )


def served(deployment):
    def locations(path):
        with build_opener(ProxyHandler({})).open(
            deployment.url + path, timeout=PATIENCE
        ) as response:
            found = parse(response.read()).iterfind("*/s:loc", NS)
        return [urlsplit(loc.text).path for loc in found]

    return {path for file in locations("/sitemap.xml") for path in locations(file)}


def test_beat_and_a_worker_keep_the_map_current_and_the_site_outlives_the_broker(deployment):
    redis = deployment.start_redis()
    deployment.shell(SET_UP)
    deployment.sql(
        "UPDATE xmlsitemap_entry SET changed_at = changed_at - interval '8 days',"
        " review_at = review_at - interval '8 days' WHERE path = '/blog/ageing/'"
    )
    before = stored(deployment)
    assert before["/blog/ageing/"] == before["/blog/edited/"] == "daily"

    worker = deployment.start_worker()
    deployment.start_beat()

    def succeeded():
        lines = [line for line in worker.output.splitlines() if "succeeded" in line]
        return all(any(f"tasks.{task}[" in line for line in lines) for task in TASKS)

    deployment.wait_until(succeeded)
    deployment.wait_until(lambda: "/blog/renamed/" in stored(deployment))
    deployment.wait_until(lambda: stored(deployment)["/blog/ageing/"] == "weekly")
    assert "/blog/edited/" not in stored(deployment)
    assert "Traceback" not in worker.output

    redis.kill()
    deployment.start_web()
    assert deployment.shell(SAVE) == ""
    paths = served(deployment)
    assert {"/blog/late/", "/blog/renamed/"} <= paths
    assert "/blog/withdrawn/" not in paths

    # Celery may exit if the broker goes while it holds a message. A supervisor would do this.
    worker.kill()
    deployment.start_redis()
    deployment.start_worker()
    deployment.shell("Post.objects.get(slug='late').delete()")
    deployment.wait_until(lambda: "/blog/late/" not in stored(deployment))


@pytest.mark.slow
def test_work_that_is_longer_than_the_time_limit_gets_done(deployment):
    deployment.env["DJANGO_SETTINGS_MODULE"] = "tests.background.limited.settings"
    deployment.start_redis()
    deployment.shell(EVERY_SECOND)
    worker = deployment.start_worker()
    deployment.start_beat()
    built = "SELECT 1 FROM xmlsitemap_section WHERE provider = 'slow' AND is_built"
    deployment.wait_until(lambda: deployment.sql(built))
    assert "Retry in 0s" in worker.output

    # At 20 requests a second, it takes five seconds.
    with Web() as web:
        deployment.shell(
            f"from django_xmlsitemap import tasks; tasks.audit.delay(origin={web.origin!r})"
        )
        deployment.wait_until(lambda: deployment.sql("SELECT 1 FROM xmlsitemap_audit"))
    found = deployment.sql("SELECT count(*) FROM xmlsitemap_finding WHERE url LIKE '%/slow/%'")
    assert found == [(100,)]
    assert deployment.sql("SELECT notes FROM xmlsitemap_audit") == [([],)]
