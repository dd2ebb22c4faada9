"""Reads the URLs out of each format."""

import gzip

from lxml import etree, html

from tests.helpers import parse

ATOM = "{http://www.w3.org/2005/Atom}"
OF_A_FILE = [".xml", ".xml.gz", ".txt", ".html"]
OF_THE_SITE = ["sitemap.txt", "sitemap.atom", "sitemap.rss"]
FORMATS = OF_A_FILE + OF_THE_SITE


def route(name, directory="/"):
    """The path of a format: of the first file of posts, or of the whole site."""
    return directory + (f"sitemap-posts-1{name}" if name in OF_A_FILE else name)


def read(path, body):
    if path.endswith(".gz"):
        return read(path.removesuffix(".gz"), gzip.decompress(body))
    if path.endswith(".xml"):
        return [element[0].text for element in parse(body)]
    if path.endswith(".txt"):
        assert body.endswith(b"\n")
        return body.decode().splitlines()
    if path.endswith(".atom"):
        return [e.get("href") for e in etree.fromstring(body).iterfind(f"{ATOM}entry/{ATOM}link")]
    if path.endswith(".rss"):
        return etree.fromstring(body).xpath("channel/item/link/text()")
    return html.fromstring(body).xpath("//tbody/tr/th/a/@href")


def locs(client, path, **request):
    response = client.get(path, **request)
    assert response.status_code == 200, response.getvalue()
    return read(path.partition("?")[0], response.getvalue())
