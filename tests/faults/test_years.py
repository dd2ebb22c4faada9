"""Years of churn, on a clock that jumps: neither the files nor any table keeps growing."""

import random
from contextlib import closing
from itertools import count

import pytest
from django.apps import apps

from django_xmlsitemap import tasks
from tests.faults.site import LONG, SEED
from tests.features.notifications.standin import StandIn
from tests.helpers import blog, bulk_posts, command, crawl, edit, post
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db(transaction=True)
POSTS, MAX_URLS = 200, 20
YEARS = 20 if LONG else 3
# A fifth more than the fewest that could hold the pages, and two.
MOST_FILES = POSTS / MAX_URLS * 1.2 + 4


@pytest.fixture
def rows(provide, configure, clock):
    configure(MAX_URLS=MAX_URLS)
    provide(Posts)
    rows = bulk_posts(POSTS)
    command("run")
    return rows


def row_counts():
    models = apps.get_app_config("xmlsitemap").get_models()
    return {model.__name__: model.objects.count() for model in models}


@pytest.mark.slow
def test_files_and_tables_level_off(client, configure, clock, rows):
    chance, slugs, years = random.Random(SEED), (f"new-{n}" for n in count()), []
    with closing(StandIn()) as engine, closing(StandIn(lambda request: 503)) as broken:
        backend = {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "only-for-tests"}
        configure(
            NOTIFIERS={
                "sound": {**backend, "ENDPOINT": engine.url},
                "broken": {**backend, "ENDPOINT": broken.url},
            }
        )
        for month in range(1, YEARS * 12 + 1):
            chance.shuffle(rows)
            for row in rows[:15]:
                edit(row, title=f"Edition {month}")
            for row in rows[15:20]:
                edit(row, slug=next(slugs))
            for at in range(20, 30):
                rows[at].delete()
                rows[at] = post(next(slugs))
            clock.advance(days=30.5)
            command("run")
            if not month % 3:
                crawled = crawl(client, HTTP_USER_AGENT="Googlebot")
                assert crawled.paths == blog(*rows)
                assert len(crawled.files) <= MOST_FILES
            if not month % 12:
                years.append(row_counts())
    # Everything is kept for 400 days at most, so the second year ends at the level.
    assert years[-1]["PendingChange"] == 0
    # The log of writes is cut by count, not by age.
    assert years[-1].pop("RecentWrite") <= 400 * years[-1]["Section"]
    grown = {name for name, rows in years[-1].items() if rows > years[1][name] * 1.2 + 2}
    assert not grown, years


def test_files_are_merged_on_a_site_that_is_never_idle(client, rows):
    for row in {*rows} - {*rows[1::4]}:
        row.delete()
    tasks.apply_changes()
    assert len(crawl(client).files) == POSTS / MAX_URLS
    edit(rows[1], published=False)
    tasks.tidy()
    crawled = crawl(client)
    assert crawled.paths == blog(*Post.objects.filter(published=True))
    assert len(crawled.files) <= POSTS / 4 / MAX_URLS * 1.2 + 4
