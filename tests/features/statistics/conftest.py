import json
from io import StringIO

import pytest
from django.core.management import call_command

from tests.admin.conftest import editor, staff  # noqa: F401 - fixtures
from tests.helpers import command, post
from tests.testapp.providers import Posts

GOOGLE = {"User-Agent": "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"}
BING = {"User-Agent": "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)"}
FILE = "/sitemap-posts-1.xml"


@pytest.fixture
def built(db, clock, provide):
    """A map of two posts, which are returned."""
    provide(Posts)
    posts = [post("a"), post("b")]
    command("run")
    clock.advance(seconds=1)
    return posts


def figures(*args):
    """The first site in `xmlsitemap_status --json`, which must be healthy."""
    output = StringIO()
    call_command("xmlsitemap_status", "--json", *args, stdout=output)
    return json.loads(output.getvalue())["sites"][0]


def statuses(*args):
    return {crawler["name"]: crawler["statuses"] for crawler in figures(*args)["crawlers"]}
