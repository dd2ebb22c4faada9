"""One mistake in a provider is reported once, however many pages it spoils."""

from contextlib import suppress
from datetime import date
from io import StringIO

import pytest
from django.contrib.sitemaps import Sitemap
from django.core.management import CommandError, call_command

from django_xmlsitemap import Url, unregister
from django_xmlsitemap.contrib.sitemaps import register_sitemaps
from tests.helpers import bulk_posts, command
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def printed(name, *args):
    output = StringIO()
    with suppress(CommandError):
        call_command(f"xmlsitemap_{name}", *args, stdout=output)
    return output.getvalue().splitlines()


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        (lambda self, obj: obj.get_absolute_url, "Post.get_absolute_url itself. Call it"),
        (lambda self, obj: f"https://elsewhere.example/{obj.slug}/", "outside the site"),
        (lambda self, obj: {}[obj.slug], "KeyError"),
    ],
)
def test_one_mistake_takes_one_line(provide, location, cause):
    provide(Posts, location=location)
    bulk_posts(25)
    for lines in (printed("sync", "--dry-run"), printed("sync"), printed("status")):
        (line,) = (line for line in lines if cause in line or "more page" in line)
        assert cause in line
        assert line.endswith("(and 24 more pages like it)")


def test_models_that_one_line_would_watch_share_a_warning(provide):
    rows = Post.objects.filter(category__owner__active=True, tags__public=True)
    provide(Posts, related=(), get_queryset=lambda self: rows.all())
    (warning,) = printed("sync")[1:]
    assert (
        "It reads testapp.Category, testapp.Owner, testapp.Tag, which it does not watch." in warning
    )
    assert "[unwatched:testapp.Category, unwatched:testapp.Owner, " in warning


def test_a_common_mistake_does_not_hide_a_rare_one(provide):
    old = [Url(f"/{n}/", lastmod=date(1950 + n, 1, 1)) for n in range(30)]
    provide(Pages, pages=[*old, Url("/last/", priority=7)])
    common, rare = printed("sync")[1:]
    assert "implausible. (and 29 more pages like it)" in common
    assert rare.endswith("The priority 7 is not a number from 0.0 to 1.0.")


@pytest.mark.parametrize("further", [[], ["https://site.example/about/"]])
def test_the_provider_of_further_urls_is_shown_only_if_it_has_some(further):
    class PostSitemap(Sitemap):
        def items(self):
            return Post.objects.order_by("pk")

        def get_urls(self, *args, **kwargs):
            return super().get_urls(*args, **kwargs) + [{"location": url} for url in further]

    bulk_posts(1)
    providers = register_sitemaps({"blog": PostSitemap})
    try:
        for name in ("sync", "sync", "status"):
            assert ("blog.extra" in command(name)) == bool(further)
    finally:
        for provider in providers:
            unregister(provider)
