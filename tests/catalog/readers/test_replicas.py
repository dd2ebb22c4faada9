"""Provider code under a router that reads from another database than it writes to."""

import pytest

from tests.helpers import blog, crawl, edit, post
from tests.testapp.models import Post
from tests.testapp.providers import Pages

pytestmark = pytest.mark.django_db(databases=["default", "other"])


class Replica:
    def db_for_read(self, model, **hints):
        return "other" if model is Post else None

    def db_for_write(self, model, **hints):
        return "default"


class Archive(Replica):
    def allow_migrate(self, db, app_label, **hints):
        return db == "other" if app_label == "testapp" else None


class ReadOnly(Replica):
    def db_for_write(self, model, **hints):
        if model is Post:
            raise PermissionError


@pytest.fixture(autouse=True)
def _posts(provide):
    Post.objects.using("other").create(slug="a")
    provide(
        Pages, urls=lambda self: map(Post.get_absolute_url, Post.objects.filter(published=True))
    )


def test_a_lagging_replica_lists_no_withdrawn_page(client, settings):
    settings.DATABASE_ROUTERS = [Replica()]
    withdrawn, _ = post("a"), post("b")
    edit(withdrawn, published=False)
    assert crawl(client).paths == blog("b")
    assert Post.objects.all().db == "other"


@pytest.mark.parametrize("router", [Archive, ReadOnly])
def test_a_model_with_no_primary_is_read_where_it_is(client, settings, router):
    settings.DATABASE_ROUTERS = [router()]
    assert crawl(client).paths == blog("a")
