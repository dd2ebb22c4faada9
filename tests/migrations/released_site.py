"""Runs under a released version of the package: `python released_site.py fill`, or `save`."""

import json
import os
import sys
from datetime import timedelta

import django
from django.conf import settings

from tests import settings as test_settings

XMLSITEMAP = {
    "SITES": ["https://site.example"],
    "MAX_URLS": 3,
    "NOTIFIERS": {"indexnow": {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "k" * 16}},
}
PAGES = ["/about/", "/blog/p1/", "http://[invalid"]


def fill():
    from django.core.management import call_command
    from django.test import Client
    from django_xmlsitemap.sets.storing import add_urls

    from django_xmlsitemap import invalidate, set_rule
    from tests.helpers import bulk_posts, crawl, edit

    call_command("migrate", "xmlsitemap", verbosity=0)
    rows = bulk_posts(10)
    add_urls("extra", ["https://site.example/extra/"])
    crawl(Client())
    edit(rows[2], title="Changed")
    edit(rows[3], published=False)
    set_rule(page=rows[4], include=False)
    set_rule(path="/blog/p5/", priority=0.2)
    invalidate("pages")
    files = crawl(Client()).files
    # Leave a resync half done, and a change waiting.
    settings.XMLSITEMAP["REQUEST_BUDGET"] = timedelta(0)
    invalidate("posts")
    for _ in range(2):
        Client().get("/sitemap.xml")
    edit(rows[6])
    print(json.dumps({f.path: [f.modified.isoformat(), f.etag, f.content.decode()] for f in files}))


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
    from tests.testapp.providers import Pages, Posts

    register(Posts)
    register(type("Pages", (Pages,), {"pages": PAGES}))
    {"fill": fill, "save": save}[sys.argv[1]]()
