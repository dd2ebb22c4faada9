"""Many requests at once cost no more than they must."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.faults.site import LONG, SEED
from tests.helpers import SITE, crawl

pytestmark = pytest.mark.slow

FLOOD = 10_000 if LONG else 200


def ranges_begun(site):
    """Count the work of builds and syncs. Rows are also read by each request that checks them."""
    return site.sql("SELECT last_value FROM xmlsitemap_keyrange_id_seq")[0][0]


def test_fifty_requests_for_a_cold_map_start_one_build(site, database):
    site.launch({"default": database()}, connection={})
    site.fill(2_500)
    site.start_web(threads=25)
    start = Barrier(50)

    def request(number):
        start.wait()
        return site.browser.get("/sitemap.xml").status_code

    with ThreadPoolExecutor(50) as pool:
        assert set(pool.map(request, range(50))) - {503} == {200}
    assert site.served() == site.public()
    assert ranges_begun(site) == len(site.sql("SELECT 1 FROM xmlsitemap_section"))
    assert site.sql("SELECT sum(added) FROM xmlsitemap_update") == [(2_500,)]


def row_counts(site):
    tables = site.sql("SELECT tablename FROM pg_tables WHERE starts_with(tablename, 'xmlsitemap_')")
    return {name: site.sql(f"SELECT count(*) FROM {name}")[0][0] for (name,) in tables}


def test_a_flood_starts_one_overdue_sync_and_stores_next_to_nothing(site, database):
    site.launch({"default": database()})
    site.fill(400)
    site.start_web()
    crawl(site.browser)
    site.make_sync_due()
    before, begun = row_counts(site), ranges_begun(site)
    paths = [
        "/sitemap.xml?{}",
        "/sitemap.xml?p={}",
        "/sitemap.txt?{}",
        "/sitemap.atom?{}",
        "/sitemap.html?page={}",
        "/sitemap-posts-1.xml?{}",
        "/sitemap-posts-{}.xml",
        "/sitemap-x{}-1.xml.gz",
        "/{}.txt",
    ]

    def request(number):
        chance = random.Random(f"{SEED} {number}")
        path = chance.choice(paths).format(chance.randrange(10**8, 10**9))
        headers = {"User-Agent": f"Bot {number}", "If-None-Match": f'"{number}"'}
        return site.browser.get(path, chance.choice(["GET", "HEAD"]), headers).status_code

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(request, range(FLOOD))) == {200, 301, 404}
    # A sync has one range to read, and one to sweep.
    assert 0 < ranges_begun(site) - begun <= 2 * len(site.sql("SELECT 1 FROM xmlsitemap_section"))
    after = row_counts(site)
    # One count for each real file and status, twice over if the day ends meanwhile.
    assert after.pop("xmlsitemap_fetch") - before.pop("xmlsitemap_fetch") <= 2 * len(paths)
    assert after == before


def test_a_long_list_is_streamed_whole_under_asgi(site, database):
    site.launch({"default": database()}, connection={}, max_urls=1_000)
    site.fill(3_500, prefix="long-" * 38)
    server = site.start_web(asgi=True)
    response = site.browser.get("/sitemap.txt")
    assert response["Transfer-Encoding"] == "chunked"
    assert sorted(response.content.decode().split()) == sorted(SITE + p for p in site.public())
    assert "Warning" not in server.output
