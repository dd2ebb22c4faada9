"""A month of a real site's edits."""

import csv
import gzip
import os
from datetime import datetime, timedelta
from itertools import pairwise
from urllib.parse import quote, unquote

import pytest

from django_xmlsitemap import tasks
from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.models.base import now
from tests.features.notifications import engines
from tests.helpers import SHARED, command, edit
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.slow

HISTORY = SHARED / "data" / "tldr" / "history.csv.gz"
MONTH = "2022-06"


@pytest.mark.django_db
@pytest.mark.skipif(
    not HISTORY.exists() and not os.environ.get("XMLSITEMAP_REQUIRE_SHARED"),
    reason="The edit history is not beside the checkout.",
)
def test_a_month_sends_every_change_in_at_most_one_round_a_day(standin, configure, provide, clock):
    pages, month = {}, []
    with gzip.open(HISTORY, "rt", encoding="utf-8") as file:
        for event in csv.DictReader(file):
            if event["time"][:7] > MONTH:
                break
            event["path"] = "/{language}/{platform}/{name}/".format(**event)
            if event["time"].startswith(MONTH):
                month.append(event)
            elif event["action"] != "delete":
                pages[event["id"]] = Post(slug=event["path"], body=event["revision"])
    pages = {event["id"]: pages.get(event["id"], Post()) for event in month}
    for page in pages.values():
        if page.slug:
            page.save()
    engine = standin(engines.indexnow)
    configure(NOTIFIERS={"engine": engines.options(engine)})
    provide(Posts, location=lambda self, page: quote(page.slug))
    clock.traveller.move_to(datetime.fromisoformat(f"{MONTH}-01T00:00Z").timestamp())
    command("run")

    def run_until(end):
        while now() < end:
            tasks.notify()
            clock.advance(seconds=min(3 * 3600, (end - now()).total_seconds()))

    changed = {}
    for event in month:
        run_until(datetime.fromisoformat(event["time"]))
        page = pages[event["id"]]
        changed |= dict.fromkeys({page.slug, event["path"]} - {""}, now())
        if event["action"] == "delete":
            page.delete()
        else:
            edit(page, slug=event["path"], body=event["revision"])
    run_until(now() + timedelta(days=2))

    times = list(Submission.objects.order_by("pk").values_list("at", flat=True))
    assert len(times) > 15
    assert all(b - a >= timedelta(days=1) for a, b in pairwise(times))
    rounds = zip(times, engines.rounds(engine), strict=True)
    sent = {unquote(path): at for at, paths in rounds for path in paths}
    assert sent.keys() == changed.keys()
    assert all(timedelta(0) < sent[path] - at < timedelta(hours=28) for path, at in changed.items())
