"""A background run after a save, when each page is on one site of many."""

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.writer import write
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.models import Entry, PendingChange, Section, State
from django_xmlsitemap.sites import get_sites
from tests.helpers import command, edit, post
from tests.sites.test_isolation import OwnPosts

pytestmark = pytest.mark.django_db


@pytest.fixture
def build(configure):
    def with_sites(count):
        configure(SITES=[{"NAME": f"s{n}", "URL": f"https://s{n}.example"} for n in range(count)])
        command("run")

    return with_sites


def stored():
    """What the run has left. A crawl would apply the changes that it missed."""
    listed = Entry.objects.filter(state=State.LISTED)
    return set(listed.values_list("section__site__name", "path"))


def context_of(name):
    section = Section.objects.get(site__name=name, provider="posts")
    return SectionContext(get_sites().get(name), section, Budget())


def test_a_site_without_the_page_costs_one_query(build, provide):
    provide(OwnPosts)
    page = post("a", body="s2")

    def cost(count):
        build(count)
        edit(page, title=f"On one of {count}")
        connection.queries_log.clear()
        with CaptureQueriesContext(connection) as queries:
            command("run")
        assert not PendingChange.objects.exists()
        # Savepoints guard the transaction that the test runs in.
        return sum("SAVEPOINT" not in query["sql"] for query in queries)

    assert cost(5) + 10 == cost(15)


def test_a_page_comes_moves_and_goes(build, provide):
    provide(OwnPosts)
    build(6)
    page = post("a", body="s3")
    for name in ("s3", "s5", "s0", "s3", "nowhere", "s1"):
        edit(page, body=name)
        command("run")
        assert stored() == ({(name, "/blog/a/")} if name != "nowhere" else set())
        assert not PendingChange.objects.exists()
    page.delete()
    post("b", body="s4")
    command("run")
    assert stored() == {("s4", "/blog/b/")}


def test_an_older_read_cannot_list_a_page_that_was_withdrawn(build, provide):
    provide(OwnPosts)
    build(6)
    page, slow = post("a", body="s3"), context_of("s3")

    version = slow.reload().version
    rows = slow.model_reader.read([str(page.pk)], slow.budget)
    edit(page, published=False)
    command("run")
    with slow.locked_after(version):
        assert write(slow, rows) == {str(page.pk)}
    assert stored() == set()


def test_a_page_that_is_stored_meanwhile_is_still_withdrawn(build, provide):
    late = []

    class Interrupted(OwnPosts):
        def get_queryset(self):
            if self.site.name == "s3" and late:
                with slow.locked():
                    write(slow, late.pop())
            return super().get_queryset()

    provide(Interrupted)
    build(6)
    page, slow = post("a", body="s3"), context_of("s3")
    late.append(slow.model_reader.read([str(page.pk)], slow.budget))
    edit(page, published=False)
    command("run")
    assert Entry.objects.get().state == State.GONE


def test_a_site_whose_provider_fails_keeps_its_change(build, provide):
    broken = set()

    class Fragile(OwnPosts):
        def get_queryset(self):
            if self.site.name in broken:
                raise RuntimeError("No such tenant.")
            return super().get_queryset()

    provide(Fragile)
    build(6)
    broken.add("s3")
    post("a", body="s3")
    with pytest.raises(CommandError, match="posts on s3"):
        command("run")
    assert [change.site for change in PendingChange.objects.all()] == ["s3"]
    broken.clear()
    command("run")
    assert stored() == {("s3", "/blog/a/")}
