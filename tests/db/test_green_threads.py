"""Under eventlet, or gevent with psycogreen, psycopg2 has a wait callback and refuses COPY."""

import pytest
from django.db import connection

from tests.helpers import blog, bulk_posts, crawl, edit, post, sync
from tests.testapp.providers import Pages, Posts


@pytest.fixture
def wait_callback(transactional_db):
    if connection.Database.__name__ != "psycopg2":
        pytest.skip("Needs PostgreSQL with psycopg2.")
    from psycopg2 import extensions, extras

    connection.close()
    extensions.set_wait_callback(extras.wait_select)
    yield
    connection.close()
    extensions.set_wait_callback(None)


@pytest.mark.parametrize("by_a_worker", [False, True])
def test_the_map_is_built_and_kept(wait_callback, provide, client, by_a_worker):
    provide(Posts)
    provide(Pages, pages=["/about/"])
    first, _ = bulk_posts(2)
    if by_a_worker:
        assert sync() == (3, 0, 0)
    assert crawl(client).paths == {"/about/", *blog("p0", "p1")}
    edit(first, slug="renamed")
    post("new")
    assert crawl(client).paths == {"/about/", *blog("renamed", "p1", "new")}
