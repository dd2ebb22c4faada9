"""No method of a provider runs under the catalog lock. `lock_guard` checks all other tests too."""

import pytest

from django_xmlsitemap import invalidate, set_rule
from tests.helpers import bulk_posts, command, crawl, edit
from tests.lock_guard import holds_lock
from tests.testapp.models import Category, Review
from tests.testapp.providers import Pages, Posts

METHODS = ("__init__", "get_queryset", "rows_in", "prepare", "location", "fingerprint")


@pytest.mark.django_db
def test_no_method_of_a_provider_runs_under_the_lock(client, provide, configure):
    calls = set()

    def watched(base, name):
        def method(self, *args):
            calls.add((name, holds_lock()))
            return getattr(base, name)(self, *args)

        return method

    configure(MAX_URLS=2)
    category = Category.objects.create(slug="c")
    rows = bulk_posts(20, category=category)
    provide(Posts, terms=["category"], **{name: watched(Posts, name) for name in METHODS})
    provide(Pages, pages=["/about/"], urls=watched(Pages, "urls"))
    for change in (
        lambda: None,
        lambda: set_rule(term=category, priority=0.2),
        lambda: set_rule(model=Review, priority=0.3),
        lambda: set_rule(path="/blog/*", changefreq="daily"),
        lambda: edit(category, slug="d"),
        lambda: invalidate("posts", scope="all"),
        lambda: [edit(row, published=False) for row in rows[::2]],
    ):
        change()
        crawl(client)
        command("sync")
        command("run")
    assert calls == {(name, False) for name in (*METHODS, "urls")}
