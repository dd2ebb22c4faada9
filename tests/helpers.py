"""A crawler for tests, and a few shorthands."""

import os
import re
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from io import StringIO
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from lxml import etree

from django_xmlsitemap.models import Entry
from tests.testapp.models import Post

SITE = "https://site.example"
NS = {"s": "http://www.sitemaps.org/schemas/sitemap/0.9"}
SHARED = Path(__file__).resolve().parents[2] / "shared"


@cache
def schema(name):
    """The official schema, or None where the checkout has none beside it."""
    file = SHARED / "schemas" / name
    if file.exists() or os.environ.get("XMLSITEMAP_REQUIRE_SHARED"):
        return etree.XMLSchema(file=str(file))
    return None


def parse(content):
    """Parse an index or a file of URLs, which must pass its schema."""
    root = etree.fromstring(content)
    name = {"sitemapindex": "siteindex.xsd", "urlset": "all.xsd"}[etree.QName(root).localname]
    assert len(root), "An empty sitemap is not valid."
    if validator := schema(name):
        validator.assertValid(root)
    return root


@dataclass(frozen=True)
class Item:
    """A `<url>` or a `<sitemap>`, with its values as they were written."""

    loc: str
    lastmod: str | None
    changefreq: str | None
    priority: str | None
    element: etree._Element = field(compare=False, repr=False)

    @property
    def path(self):
        return re.sub(r"^https?://[^/]+", "", self.loc)

    @property
    def modified(self):
        return self.lastmod and datetime.fromisoformat(self.lastmod)


def items(response):
    assert response.status_code == 200, response.getvalue()
    names = ("loc", "lastmod", "changefreq", "priority")
    return [
        Item(*(element.findtext(f"s:{name}", namespaces=NS) for name in names), element)
        for element in parse(response.getvalue())
    ]


@dataclass(frozen=True)
class File:
    """A file as the index names it and as it was served."""

    loc: str
    path: str
    modified: datetime | None
    etag: str
    content: bytes = field(repr=False)
    urls: list[Item]

    @property
    def paths(self):
        return {url.path for url in self.urls}


@dataclass(frozen=True)
class Map:
    """One whole crawl. `crawled["/blog/a/"]` is that page's `Item`."""

    files: list[File]

    @property
    def urls(self):
        return [url for file in self.files for url in file.urls]

    @property
    def locs(self):
        return {url.loc for url in self.urls}

    @property
    def paths(self):
        return {url.path for url in self.urls}

    def __getitem__(self, path):
        return {url.path: url for url in self.urls}[path]

    def file_of(self, path):
        (file,) = (file for file in self.files if path in file.paths)
        return file


def crawl(client, index="/sitemap.xml", **request):
    """Fetch the index and its files, which must be valid and list no URL twice.

    A site that answers 404, as one with nothing to list does, gives an empty map.
    Keywords go to every `client.get()`.
    """
    response = client.get(index, **request)
    if response.status_code == 404:
        return Map([])
    files = []
    for named in items(response):
        path = urlsplit(named.loc).path
        served = client.get(path, **request)
        urls = items(served)
        files.append(File(named.loc, path, named.modified, served["ETag"], served.getvalue(), urls))
    crawled = Map(files)
    assert len(crawled.locs) == len(crawled.urls), "A URL is listed twice."
    return crawled


def fetch(client, file):
    """The paths now in one `File`, without a visit to the index; none if it is gone."""
    response = client.get(file.path)
    return set() if response.status_code in (404, 410) else {url.path for url in items(response)}


def stored_paths():
    """The paths that are listed as things stand. A crawl would put them right first."""
    return set(Entry.objects.filter(state="listed").values_list("path", flat=True))


def command(name, *args):
    """Run `xmlsitemap_<name>` and return all that it printed."""
    output = StringIO()
    call_command(f"xmlsitemap_{name}", *args, stdout=output, stderr=output)
    return output.getvalue()


def unhealthy_status():
    """Run `xmlsitemap_status`, which must exit with 1, and return what it printed."""
    output = StringIO()
    with pytest.raises(CommandError, match="unhealthy"):
        call_command("xmlsitemap_status", stdout=output)
    return output.getvalue()


def sync(*providers):
    """Run `xmlsitemap_sync`; return how many pages it added, changed and removed."""
    counts = re.findall(
        r"([\d,]+) added, ([\d,]+) changed, ([\d,]+) removed", command("sync", *providers)
    )
    assert counts
    return tuple(
        sum(int(n.replace(",", "")) for n in column) for column in zip(*counts, strict=True)
    )


def post(slug, **fields):
    return Post.objects.create(slug=slug, **fields)


def bulk_posts(count, **fields):
    """Create the posts p0, p1 and so on without a signal."""
    Post.objects.bulk_create(Post(slug=f"p{n}", **fields) for n in range(count))
    return list(Post.objects.order_by("pk"))


def edit(instance, **fields):
    for name, value in fields.items():
        setattr(instance, name, value)
    instance.save()


def blog(*slugs):
    return {f"/blog/{slug}/" for slug in slugs}


def writes(queries):
    """The captured statements that change data."""
    statements = (query["sql"] for query in queries)
    return [sql for sql in statements if re.match(r"(\S+ times: )?\s*(INSERT|UPDATE|DELETE)", sql)]
