"""What a provider gives when it is read live, and what each format says."""

import gzip
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from django.utils import translation
from lxml import etree, html

from django_xmlsitemap import ModelProvider
from tests.helpers import NS, SITE, parse

FILE_FORMATS = (".xml", ".xml.gz", ".txt", ".html")
SITE_FORMATS = ("/sitemap.txt", "/sitemap.atom", "/sitemap.rss", "/llms.txt")
XHTML = "{http://www.w3.org/1999/xhtml}"


@dataclass
class Page:
    """None stands for what a format, or a provider, does not say."""

    path: str
    title: str | None = None
    lastmod: datetime | None = None
    alternates: dict = field(default_factory=dict)
    row: object = None


def _given(provider):
    instance = provider()
    if not isinstance(instance, ModelProvider):
        return [Page(url.loc, url.title, url.lastmod) for url in instance.urls()]
    return [
        Page(
            url.loc,
            row.title if provider.title_field else None,
            row.updated_at,
            dict(url.alternates or {}),
            row.pk,
        )
        for row in instance.prepare(list(instance.get_queryset()))
        for url in instance.urls_for(row)
    ]


def read_live(provider):
    """Every page that a provider gives now, as django.contrib.sitemaps would ask for them."""
    pages, translations = [], defaultdict(dict)
    for language in provider.languages or ["en"]:
        with translation.override(language):
            given = _given(provider)
        pages += given
        for page in given if provider.languages else ():
            page.alternates = translations[page.row]
            page.alternates[language] = page.path
            if language == "en":
                page.alternates["x-default"] = page.path
    return pages


def _path(loc):
    return loc.removeprefix(SITE)


def _xml(content):
    for url in parse(content):
        lastmod = url.findtext("s:lastmod", namespaces=NS)
        yield Page(
            _path(url.findtext("s:loc", namespaces=NS)),
            lastmod=lastmod and datetime.fromisoformat(lastmod),
            alternates={a.get("hreflang"): _path(a.get("href")) for a in url.iter(f"{XHTML}link")},
        )


def _html(content):
    for cell in html.fromstring(content).xpath("//th[@scope='row']"):
        link, *others = cell.iter("a")
        alternates = {other.text: _path(other.get("href")) for other in others}
        yield Page(_path(link.get("href")), link.text, alternates=alternates)


def _feed(content):
    for item in etree.fromstring(content).iter("{*}entry", "item"):
        link = item.find("{*}link")
        yield Page(_path(link.get("href") or link.text), item.findtext("{*}title"))


def _llms(content):
    for title, loc in re.findall(r"^- \[(.*)\]\((.*)\)$", content.decode(), re.MULTILINE):
        yield Page(_path(loc), title.replace("\\", ""))


_READERS = {
    "llms.txt": _llms,
    ".txt": lambda content: map(Page, map(_path, content.decode().split())),
    ".xml": _xml,
    ".xml.gz": lambda content: _xml(gzip.decompress(content)),
    ".html": _html,
    ".atom": _feed,
    ".rss": _feed,
}


def pages_in(path, response):
    """The pages in the response to a request for `path`; none if it is gone."""
    if response.status_code in (404, 410):
        return []
    assert response.status_code == 200, (path, response.getvalue())
    reader = next(reader for ending, reader in _READERS.items() if path.endswith(ending))
    return list(reader(response.getvalue()))


def served(client, path, **request):
    return {page.path: page for page in pages_in(path, client.get(path, **request))}


def twin(file, ending):
    """The address of a file in another format."""
    return file.removesuffix(".xml") + ending
