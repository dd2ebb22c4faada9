"""The database, the broker or a lock's holder goes away in the middle of some work."""

import pytest

from tests.faults.cluster import own_cluster
from tests.faults.site import KILLED
from tests.helpers import crawl, fetch, items

pytestmark = pytest.mark.slow

SYNC = ["xmlsitemap_sync"]
# By now a batch holds the catalog's lock, and has written entries and a file without committing.
MID_BATCH = 'UPDATE "xmlsitemap_sitemapfile"'
ROUTES = ("/sitemap.xml", "/sitemap-posts-1.xml", "/sitemap.txt", "/sitemap.html", "/sitemap.atom")


def synced(site):
    fresh = "job = '' AND synced_at > now() - interval '1 day'"
    return site.sql(f"SELECT {fresh} FROM xmlsitemap_section WHERE provider = 'posts'") == [(True,)]


def test_the_database_crashes_during_a_sync(site, postgres):
    with own_cluster(site) as cluster:
        connection = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
        site.launch({"default": cluster.url}, connection=connection)
        site.fill(400)
        site.command("run")
        site.start_redis()
        site.start_web()
        worker = site.start_worker(pause_after=MID_BATCH)
        first = crawl(site.browser).file_of("/blog/p0/")
        site.sql("UPDATE testapp_post SET slug = slug || '-new' WHERE mod(id, 10) = 0")
        site.make_sync_due()
        site.call("send", task="sync")
        site.wait_for_pause()
        site.call("withdraw", slug="p0")

        cluster.crash()
        site.say("go on")
        for path in ROUTES:
            response = site.browser.get(path)
            assert (response.status_code, response["Retry-After"]) == (503, "10")
        site.wait_until(lambda: "raised unexpected" in worker.output)

        # The same web server and worker go on.
        cluster.start()
        assert "/blog/p0/" not in fetch(site.browser, first)
        site.call("send", task="sync")
        site.wait_until(lambda: synced(site))
        assert site.stored() == site.public() == site.served()
        assert site.sql("SELECT error FROM xmlsitemap_section WHERE error <> ''") == []


def test_the_broker_dies_as_a_sync_is_handed_on(site, database):
    site.launch({"default": database()}, max_urls=500)
    site.fill(2_500)
    redis = site.start_redis()
    site.start_worker(pause_after='INSERT INTO "xmlsitemap_keyrange"')
    site.call("send", task="sync")
    site.wait_for_pause()
    redis.kill()
    site.say("go on")
    # No later task can arrive, so the worker must do the whole sync itself.
    site.wait_until(lambda: synced(site))
    assert site.stored() == site.public()


def test_the_holder_of_the_lock_hangs_and_then_dies(site, database):
    site.launch({"default": database()}, budget=2)
    site.fill(400)
    site.command("run")
    site.start_web()
    site.sql("UPDATE testapp_post SET title = title || '!' WHERE mod(id, 50) = 0")
    holder = site.start("actors.paused", line=SYNC, after='UPDATE "xmlsitemap_sitemap"')
    site.wait_for_pause()
    # Or a check would find these edits, and could not store them.
    site.sql("UPDATE testapp_post SET title = rtrim(title, '!')")

    # These have yet to be rendered and checked, and the holder has written to their rows.
    for path in ROUTES:
        assert site.browser.get(path).status_code == 200
    # An editor does not wait, and a crawler gets a refusal, not the withdrawn page.
    site.call("withdraw", slug="p0")
    assert site.browser.get("/sitemap-posts-1.xml").status_code == 503

    holder.kill()
    assert "/blog/p0/" not in {url.path for url in items(site.browser.get("/sitemap-posts-1.xml"))}
    site.command("run")
    assert site.stored() == site.public()
    assert site.command("sync") == "posts: 0 added, 0 changed, 0 removed\n"


def test_a_request_dies_in_the_first_build_and_its_turn_lapses(site, database):
    site.launch({"default": database()}, budget=500)
    site.fill(400)
    site.start_web()
    builder = site.start("actors.paused", line=[], after='INSERT INTO "xmlsitemap_sitemapfile"')
    site.wait_for_pause()
    builder.kill()
    assert site.browser.get("/sitemap.xml").status_code == 503
    site.let_leases_lapse()
    assert site.served() == site.public()


@pytest.mark.parametrize("source", ["default", "source"])
def test_an_editor_dies_as_soon_as_its_withdrawal_has_committed(site, database, source):
    site.launch({alias: database() for alias in {"default", source}})
    site.fill(40)
    site.start_web()
    file = crawl(site.browser).file_of("/blog/p0/")
    assert site.call("withdraw", slug="p0", die=True) == KILLED
    if source != "default":
        # No change was recorded, so it takes the key check, once VERIFY_AFTER has passed.
        assert site.sql("SELECT count(*) FROM xmlsitemap_pendingchange") == [(0,)]
        site.sql("UPDATE xmlsitemap_sitemapfile SET verified_at = verified_at - interval '1 day'")
    assert fetch(site.browser, file) == file.paths - {"/blog/p0/"}
