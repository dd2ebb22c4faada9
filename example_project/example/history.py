"""Made-up history, so that the dashboard has something to show. Every row is marked as a sample.

It writes to the package's private tables, which a real project has no reason to do.
"""

from datetime import datetime, timedelta
from random import Random

from django.core.management import call_command
from django.utils import timezone

from django_xmlsitemap.features.notifications.models import Submission
from django_xmlsitemap.features.statistics.models import Fetch, Update, fetch_id
from django_xmlsitemap.models import SiteMap, SitemapFile

DAYS = 90
FETCHES_A_DAY = {"Googlebot": 22, "Bingbot": 12, "GPTBot": 6, "YandexBot": 4, "Applebot": 2, "": 3}


def write_history() -> None:
    call_command("xmlsitemap_run")
    site, random, now = SiteMap.objects.get(name="default"), Random(1), timezone.now()
    updates, submissions, fetches = [], [], []
    for age in range(DAYS):
        at = now - timedelta(days=age, minutes=random.randrange(20, 240))
        effort = random.choice([1, 1, 1, 2, 3]) if at.weekday() < 5 else 0.3
        added, changed, removed = (round(random.random() * most * effort) for most in (4, 9, 1.2))
        common = {"site": site, "at": at, "is_sample": True}
        updates.append(Update(added=added, changed=changed, removed=removed, **common))
        if count := added + changed + removed:
            status, answer = (429, "Too Many Requests") if age == 4 else (200, "OK")
            outcome = {"status": status, "answer": answer, "succeeded": status == 200}
            submissions.append(
                Submission(notifier="indexnow", url_count=count, **outcome, **common)
            )
        for crawler, usual in FETCHES_A_DAY.items():
            for status, share in ((200, 0.1 + count / 40), (304, 0.7)):
                if requests := round(usual * share * random.uniform(0.5, 1.4)):
                    key = fetch_id("sample", age, crawler, status)
                    row = _fetch(key, crawler, at, kind=Fetch.Kind.TOTAL)
                    row.status, row.requests = status, requests
                    fetches.append(row)
    for position, file in enumerate(SitemapFile.objects.select_related("section").order_by("pk")):
        times = {"Googlebot": now, "Bingbot": now - timedelta(days=position % 2)}
        for crawler, at in times.items():
            # A real fetch has the same key, and takes the sample's place.
            key = fetch_id(file, crawler, site.name)
            fetches.append(_fetch(key, crawler, at, kind=Fetch.Kind.LATEST, file=str(file)))
    Update.objects.bulk_create(updates)
    Submission.objects.bulk_create(submissions)
    Fetch.objects.bulk_create(fetches, ignore_conflicts=True)


def _fetch(key: int, crawler: str, at: datetime, **values: str) -> Fetch:
    return Fetch(
        pk=key,
        site="default",
        day=at.date(),
        crawler=crawler,
        status=200,
        last_at=at,
        is_sample=True,
        **values,
    )
