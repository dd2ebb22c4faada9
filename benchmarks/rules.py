"""A hundred rules, spread over the articles as editors' would be. The peers have none."""

from django.conf import settings
from django.db.models import Max

from benchmarks.site.models import Article
from benchmarks.timing import Figures

_SLUG = "a-word-or-two-"
# These exclude one article in a thousand each.
_ENDINGS = ("123", "777")


def _spread() -> list[int]:
    """Return the keys of 60 articles, from the whole table."""
    last = Article.objects.aggregate(last=Max("pk"))["last"]
    return [last * n // 61 for n in range(1, 61)]


def add() -> Figures:
    """Store rules on 40 pages, 20 paths, 38 patterns, the model and the provider."""
    from django_xmlsitemap import set_rule
    from django_xmlsitemap.models import PendingChange

    for n, key in enumerate(_spread()):
        target = {"page": Article(pk=key)} if n % 3 else {"path": f"/articles/{_SLUG}{key}/"}
        set_rule(**target, **({"priority": 0.9} if n % 2 else {"include": False}))
    for ending in _ENDINGS:
        set_rule(path=f"*{ending}/", include=False)
    for n in range(12):
        set_rule(path=f"/articles/{_SLUG}{n + 20}*", changefreq="monthly")
        set_rule(path=f"*{n + 500}/", priority=0.3)
        set_rule(path=f"/archive/{n + 2000}/*", include=False)
    set_rule(model=Article, priority=0.6)
    set_rule(provider="articles", changefreq="weekly")
    # A first build reads every row anyway.
    PendingChange.objects.all().delete()
    return {}


def count_listed() -> int:
    """Say how many URLs a crawl must find, without asking the app."""
    rows = Article.objects.filter(published=True)
    if settings.TOOL not in ("contrib", "icv"):
        rows = rows.exclude(pk__in=_spread()[::2])
        for ending in _ENDINGS:
            rows = rows.exclude(slug__endswith=ending)
    return rows.count()
