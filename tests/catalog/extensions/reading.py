"""Reads the extensions of a crawled URL."""

from lxml import etree

from tests.helpers import SITE


def links(item):
    found = item.element.iterfind("{http://www.w3.org/1999/xhtml}link")
    return {link.get("hreflang"): link.get("href").removeprefix(SITE) for link in found}


def images(item):
    return [loc.text for loc in item.element.iterfind("{*}image/{*}loc")]


def _leaves(element):
    return {etree.QName(leaf).localname: leaf.text for leaf in element.iter() if not len(leaf)}


def videos(item):
    return [_leaves(video) for video in item.element.iterfind("{*}video")]


def news(item):
    element = item.element.find("{*}news")
    return None if element is None else _leaves(element)


def assert_mutual(*maps):
    """Every set names its own page, and each page that it names has the same set."""
    sets = {url.loc.removeprefix(SITE): links(url) for crawled in maps for url in crawled.urls}
    for page, alternates in sets.items():
        assert not alternates or page in alternates.values()
        assert all(sets[target] == alternates for target in alternates.values())
