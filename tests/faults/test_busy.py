"""Four editors, two workers and two crawlers at once, in each shape of deployment."""

from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.faults.site import LONG, SEED

pytestmark = pytest.mark.slow

EDITORS, POSTS = 4, 400
# The commits of the main test, of the others, and of each editor for one response.
COMMITS, FEWER, PACE = (100_000, 2_000, 8) if LONG else (1_200, 320, 2)


def build(site, databases, **settings):
    site.launch(databases, **{"max_urls": 20, **settings})
    site.fill(POSTS)
    site.command("run")


def keep_busy(site, commits, **server):
    """Fail if a withdrawn URL is served, anything raises, or the final map is not exact."""
    site.start_redis()
    servers = [site.start_web(**server), site.start_worker(), site.start_worker()]
    beat = site.start("actors.beat", seed=SEED)
    site.wait_until(lambda: all("succeeded" in worker.output for worker in servers[1:]))
    crawlers = [site.start("busy.crawler", port=site.web_port, seed=SEED + n) for n in range(2)]
    share = {"editors": EDITORS, "commits": commits // EDITORS, "pace": PACE, "seed": SEED}
    editors = [site.start("busy.editor", number=n, **share) for n in range(EDITORS)]
    site.wait_until(
        lambda: any(c.done for c in crawlers) or all(e.done for e in editors), 300 + commits / 10
    )
    site.say("stop")
    statuses = sum((crawler.result() for crawler in crawlers), Counter())
    expected = set().union(*(editor.result() for editor in editors))
    beat.result()
    print(f"{commits:,} commits, with these responses: {dict(statuses)}")
    assert statuses[200] > statuses.total() / 2
    # Only one request may wait long for the lock, so on a slow machine the other can be refused.
    assert statuses[503] <= statuses.total() / 20
    for worker in servers[1:]:
        worker.kill()
    # The pages are right before any sync could repair them, and a sync finds no edit missed.
    assert site.served() == expected
    site.command("run")
    assert site.stored() == expected
    assert site.command("sync") == "posts: 0 added, 0 changed, 0 removed\n"
    for process in servers:
        assert "Traceback" not in process.output, process.output[process.output.find("Traceback") :]
    deadlocks = "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"
    assert site.sql(deadlocks) == [(0,)]


def test_no_withdrawn_url_is_served(site, database):
    build(site, {"default": database()})
    keep_busy(site, COMMITS)


def test_that_test_fails_when_files_are_served_without_applying_changes(site, database):
    build(site, {"default": database()})
    with pytest.raises(AssertionError, match="served withdrawn URLs"):
        keep_busy(site, COMMITS, careless=True)


def test_with_atomic_requests_and_a_key_check_for_every_response(site, database):
    connection = {"ATOMIC_REQUESTS": True, "CONN_MAX_AGE": None}
    build(site, {"default": database()}, connection=connection, verify_after=0)
    keep_busy(site, FEWER)


def test_with_a_replica_that_never_catches_up(site, database):
    primary = database()
    build(site, {"default": primary})
    replica = database(template=urlsplit(primary).path[1:])
    site.sql(f"ALTER DATABASE {urlsplit(replica).path[1:]} SET default_transaction_read_only = on")
    site.launch({"default": primary, "replica": replica}, max_urls=20)
    keep_busy(site, FEWER)


def test_with_the_posts_on_a_second_database(site, database):
    build(site, {"default": database(), "source": database()})
    keep_busy(site, FEWER)


def test_under_asgi(site, database):
    build(site, {"default": database()}, connection={})
    keep_busy(site, FEWER, asgi=True)
