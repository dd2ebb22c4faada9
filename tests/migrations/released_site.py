"""A site that any version can serve. `python released_site.py STEP` runs under a released one."""

import json
import os
import sys
from datetime import UTC, datetime, timedelta
from importlib import import_module

import django
from django.conf import settings

from tests import settings as test_settings

XMLSITEMAP = {
    "SITES": ["https://site.example"],
    "MAX_URLS": 3,
    "NOTIFIERS": {"indexnow": {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "k" * 16}},
}
LONG_AGO = datetime(2020, 1, 2, 3, 4, 5, 6, tzinfo=UTC)


def providers():
    """Return each provider's base and attributes. There is one for each kind of change test."""
    from django_xmlsitemap import News, Url
    from tests.testapp.providers import Pages, Posts

    def stories(self, obj):
        if obj.publish_at:
            news = News(publication_name="Times", title="T", publication_date=obj.publish_at)
            yield Url(f"/news/{obj.slug}/", news=news)

    dated = {"name": "dated", "content_fields": (), "location_pattern": "/dated/{slug}/"}
    return [
        (Posts, {}),
        (Posts, dated),
        (Posts, {"name": "stories", "urls_for": stories}),
        (Pages, {"pages": ["/about/", "/blog/p1/", "http://[invalid"]}),
    ]


def report():
    """Print what crawlers and search engines have been given."""
    from django.test import Client

    from django_xmlsitemap.models import UrlChange
    from tests.helpers import crawl

    files = {f.path: [f.modified.isoformat(), f.content.decode()] for f in crawl(Client()).files}
    print(json.dumps({"files": files, "queued": [*UrlChange.objects.values_list("pk", "path")]}))


def fill():
    from django.core.management import call_command
    from django.test import Client

    from django_xmlsitemap import invalidate, register, set_rule, unregister
    from django_xmlsitemap.models import Audit, Finding, SiteMap
    from tests.helpers import bulk_posts, crawl, edit, post
    from tests.testapp.providers import Pages

    call_command("migrate", "xmlsitemap", verbosity=0)
    # Release 0.1 hashed such a body as it is, and later ones tidy it first.
    rows = bulk_posts(10, body="One\r\ntwo ", updated_at=LONG_AGO)
    for n in range(4):
        post(f"story{n}", publish_at=datetime.now(UTC) - timedelta(hours=1))
    sets = "storing" if os.environ["RELEASE"] == "1" else "store"
    import_module(f"django_xmlsitemap.sets.{sets}").add_urls(
        "extra", ["https://site.example/extra/"]
    )
    register(left_out := type("LeftOut", (Pages,), {"name": "left-out", "pages": ["/left/"]}))
    crawl(Client())
    edit(rows[1], views=1, updated_at=LONG_AGO + timedelta(days=1))
    edit(rows[2], title="Changed")
    edit(rows[3], published=False)
    set_rule(page=rows[4], include=False)
    set_rule(page=rows[5], include=True, changefreq="never")
    set_rule(path="/blog/p5/", priority=0.2)
    set_rule(provider="pages", priority=1)
    invalidate("pages")
    audit = Audit.objects.create(site=SiteMap.objects.get(), finished_at=LONG_AGO)
    Finding.objects.create(audit=audit, kind="not-found", url="https://site.example/about/")
    crawl(Client())
    unregister(left_out)
    report()


def upgrade():
    from django.core.management import call_command

    call_command("migrate", "xmlsitemap", verbosity=0)
    report()


def interrupt():
    """Leave a resync half done, and a change waiting."""
    from django.test import Client

    from django_xmlsitemap import invalidate
    from tests.helpers import Post, edit

    settings.XMLSITEMAP["REQUEST_BUDGET"] = timedelta(0)
    invalidate("posts")
    for _ in range(2):
        Client().get("/sitemap.xml")
    edit(Post.objects.get(slug="story0"))


def revise():
    """Make edits that the release has no chance to read."""
    from tests.helpers import Post, edit

    edit(Post.objects.get(slug="p6"), title="Saved, with no new date")
    Post.objects.filter(slug="p7").update(title="Silent", updated_at=datetime.now(UTC))
    Post.objects.filter(slug="p8").update(updated_at=LONG_AGO - timedelta(days=1))


def drop_provider():
    """Have release 0.1 notice that a provider is gone, and stop before it empties its section."""
    from django_xmlsitemap.catalog.configuring import configure
    from django_xmlsitemap.catalog.locking import Budget

    from django_xmlsitemap import unregister
    from django_xmlsitemap.providers import registry
    from django_xmlsitemap.sites import get_sites

    unregister(registry.get("dated"))
    configure(next(iter(get_sites())), Budget())


def withdraw_news():
    from django.core.management import call_command

    from tests.helpers import Post

    Post.objects.exclude(publish_at=None).delete()
    call_command("xmlsitemap_sync", "stories", stdout=sys.stderr)


def save():
    from tests.helpers import Post, edit, post

    edit(Post.objects.get(slug="p7"), published=False)
    post("new")


if __name__ == "__main__":
    values = {name: value for name, value in vars(test_settings).items() if name.isupper()}
    databases = {"default": json.loads(os.environ["DATABASE"])}
    settings.configure(**values | {"DATABASES": databases, "XMLSITEMAP": XMLSITEMAP})
    django.setup()

    from django_xmlsitemap import register

    for base, attributes in providers():
        register(type(base.__name__, (base,), {"name": base.name, **attributes}))
    for step in sys.argv[1:]:
        globals()[step]()
