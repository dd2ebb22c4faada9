"""kill -9 at random moments: the map stays valid, and the next run loses nothing."""

import random
from contextlib import closing, suppress
from hashlib import sha1
from itertools import count

import pytest

from tests.faults.site import KILLED, LONG, SEED
from tests.features.notifications.standin import StandIn
from tests.helpers import NS, SITE, crawl, parse

pytestmark = pytest.mark.slow

# For each of the four kinds of work.
KILLS = 25 if LONG else 4
ITS_CONNECTION = (
    "SELECT pid FROM pg_stat_activity"
    " WHERE datname = current_database() AND application_name = 'actors.killed'"
)


def rounds(site, line, *, silently=False):
    """Change posts and kill the work that follows, again and again.

    Yield the public paths before and after each change, and those that were edited. The first
    round is left alone, to count the SQL statements among which the moments are chosen.
    """
    chance, kills, statements = random.Random(f"{SEED} {line[:1]}"), 0, None
    after = site.public()
    for number in count():
        edited = site.call("change", seed=f"{SEED}-{number}", silently=silently)
        before, after = after, site.public()
        if silently:
            site.make_sync_due()
        moment = statements and chance.randrange(statements)
        outcome = site.call("killed", line=line, statement=moment, delay=chance.uniform(0, 0.005))
        if outcome == KILLED:
            kills += 1
            # The server may still be running its last statement.
            site.wait_until(lambda: not site.sql(ITS_CONNECTION))
        else:
            statements = outcome
        yield before, after, edited
        if kills == KILLS:
            return


def built(site, database, posts, **settings):
    site.launch({"default": database()}, **settings)
    site.fill(posts)
    site.command("run")
    site.start_web()


def test_a_killed_sync(site, database):
    built(site, database, 2_500, max_urls=250)
    for number, (before, after, _) in enumerate(rounds(site, ["xmlsitemap_sync"], silently=True)):
        assert before & after <= site.stored() <= before | after
        # The next to come by is a crawler or cron, in turn.
        if number % 2:
            site.command("run")
            assert site.stored() == after
        assert site.served() == after
    assert site.command("sync") == "posts: 0 added, 0 changed, 0 removed\n"


def test_a_killed_render(site, database):
    built(site, database, 400, max_urls=25)
    known = {file.path: file for file in crawl(site.browser).files}
    for before, after, edited in rounds(site, []):
        crawled = crawl(site.browser)
        assert crawled.paths == after
        for file in crawled.files:
            assert sha1(file.content).hexdigest() in file.etag
            # A crawler that goes by the index's dates misses nothing.
            if (old := known.get(file.path)) and old.modified == file.modified:
                assert not file.paths & (edited | after - before)
                assert not old.paths - after
        known = {file.path: file for file in crawled.files}


def exported(directory):
    """Return each document of a valid export by name, with the paths or names in it."""

    def read(name):
        found = parse((directory / name).read_bytes()).iterfind("*/s:loc", NS)
        return [loc.text.removeprefix(SITE) for loc in found]

    return {name[1:]: read(name[1:]) for name in read("sitemap.xml")}


def test_a_killed_export(site, database, tmp_path):
    built(site, database, 400, max_urls=25)
    directory = tmp_path / "export"
    for before, after, edited in rounds(site, ["xmlsitemap_export", str(directory)]):
        # An edited page may be on its way from one file to another.
        paths = {path for file in exported(directory).values() for path in file}
        assert before & after - edited <= paths <= before | after
        site.let_leases_lapse()
        site.command("export", str(directory))
        files = exported(directory)
        assert sorted(path for file in files.values() for path in file) == sorted(after)
        left = {file.name for file in directory.iterdir()} - files.keys()
        assert left == {"sitemap.xml", "sitemap.xml.css", ".xmlsitemap", ".xmlsitemap.json"}


def test_a_killed_notification(site, database):
    told = []

    def listen(request):
        with suppress(ValueError):  # The sender died in the middle of the body.
            told.extend(url.removeprefix(SITE) for url in request.json["urlList"])
        return 200

    with closing(StandIn(listen)) as engine:
        built(site, database, 400, engine=engine.url)
        for before, after, edited in rounds(site, ["xmlsitemap_notify", "--now"]):
            site.let_leases_lapse()
            site.command("run")
            assert set(told) == before ^ after | edited
            # Only the batch that was in flight, of 20, may be sent again.
            assert len(told) <= len(set(told)) + 20
            assert site.served() == after
            told.clear()
