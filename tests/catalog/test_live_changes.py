"""Whatever changes the data, the next response is as right as a live sitemap."""

from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection
from django.db.models import F
from django.db.models.signals import post_save
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from django_xmlsitemap import ModelProvider, set_rule
from tests.catalog.live import providers
from tests.catalog.live.models import Branch, Revision, Shelf, Story, WikiPage
from tests.catalog.live.project import at, sql, stories, story
from tests.catalog.live.providers import Quickstart, Scheduled
from tests.catalog.live.reading import FILE_FORMATS, SITE_FORMATS, served, twin
from tests.helpers import command, crawl, edit, fetch, writes

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(params=["file, by digests", "index, by digests", "file, read again"])
def listed(request, client):
    """`listed(before)` is what a crawler finds now: in the files that it knew, or by the index."""
    if request.param.endswith("by digests"):
        request.getfixturevalue("by_digests")

    def paths(before):
        if paths.is_whole:
            return crawl(client).paths
        return set().union(*(fetch(client, file) for file in before.files))

    paths.is_whole = request.param.startswith("index")
    return paths


def assert_moved(listed, before, *, stay, new):
    """A page that has a new address may be in a file that only the index names."""
    paths = listed(before)
    assert paths - new == stay
    if listed.is_whole:
        assert paths >= new


def soon():
    return timezone.now() + timedelta(seconds=5)


@pytest.mark.parametrize("ending", [*FILE_FORMATS, *SITE_FORMATS])
def test_no_format_shows_a_page_that_update_has_withdrawn(project, client, by_digests, ending):
    project.deploy(Scheduled)
    stories(3)
    (file,) = crawl(client).files
    path = ending if ending in SITE_FORMATS else twin(file.path, ending)
    etag = client.get(path)["ETag"]
    story(1).update(published=False)
    response = client.get(path, headers={"If-None-Match": etag})
    assert response.status_code == 200
    assert b"Title 1" not in response.getvalue()
    assert set(served(client, path)) == at("s0", "s2")


@pytest.mark.parametrize("statement", ["UPDATE {} SET published = false", "DELETE FROM {}"])
def test_raw_sql_withdraws_a_page(project, client, listed, statement):
    project.deploy(Quickstart)
    stories(3)
    before = crawl(client)
    sql(f"{statement} WHERE number = 1", Story)
    assert listed(before) == at("s0", "s2")


@pytest.mark.parametrize("provider", [Scheduled, providers.DecidedInPython])
def test_the_clock_withdraws_a_page(project, client, listed, provider):
    project.deploy(provider)
    stories(3)
    story(1).update(expires_at=soon())
    before = crawl(client)
    assert before.paths == at("s0", "s1", "s2")
    project.clock.advance(seconds=6)
    assert listed(before) == at("s0", "s2")


@pytest.mark.parametrize("provider", [Scheduled, providers.DecidedInPython])
def test_a_scheduled_page_is_listed_when_its_time_comes(project, client, by_digests, provider):
    project.deploy(provider)
    stories(3)
    story(1).update(publish_at=soon())
    assert crawl(client).paths == at("s0", "s2")
    project.clock.advance(seconds=6)
    assert crawl(client).paths == at("s0", "s1", "s2")


@pytest.mark.parametrize("existing", [0, 2])
def test_rows_from_bulk_create_are_in_the_next_crawl(project, client, by_digests, existing):
    project.deploy(Quickstart)
    stories(existing)
    before = crawl(client)
    stories(2, start=2)
    assert crawl(client).paths == before.paths | at("s2", "s3")


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_slug_changes_without_a_signal(project, client, listed, in_bulk):
    project.deploy(Quickstart)
    rows = stories(3)
    before = crawl(client)
    if in_bulk:
        rows[1].slug = "new"
        Story.objects.bulk_update(rows, ["slug"])
    else:
        story(1).update(slug="new")
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("new"))


def test_the_end_of_a_long_slug_in_a_text_field_changes(project, client, listed):
    project.deploy(Quickstart, content_fields=["title"])
    stories(3, body="A long body. " * 8000)
    story(1).update(slug="x" * 1500 + "a")
    before = crawl(client)
    story(1).update(slug="x" * 1500 + "b")
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("x" * 1500 + "b"))


def test_an_address_is_made_from_a_deferred_column(project, client, listed):
    project.deploy(Quickstart, get_queryset=lambda self: Story.objects.only("updated_at"))
    stories(3)
    before = crawl(client)
    story(1).update(slug="new")
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("new"))


def test_two_rows_swap_their_values(project, client, listed):
    project.deploy(Quickstart)
    rows = stories(4)
    set_rule(page=rows[1], include=False)
    before = crawl(client)
    rows[1].slug, rows[2].slug = "s2", "s1"
    Story.objects.bulk_update(rows, ["slug"])
    assert_moved(listed, before, stay=at("s0", "s3"), new=at("s1"))


def test_two_rows_of_one_file_swap_their_slugs(project, client, by_digests):
    project.deploy(Scheduled)
    rows = stories(4)
    crawl(client)
    rows[1].slug, rows[2].slug = "s2", "s1"
    Story.objects.bulk_update(rows, ["slug"])
    assert served(client, "/sitemap.atom")["/stories/s1/"].title == "Title 2"


def test_text_passes_from_one_column_to_the_next(project, client, listed):
    project.deploy(Scheduled)
    stories(3)
    story(1).update(slug="ab", title="c")
    before = crawl(client)
    story(1).update(slug="a", title="bc")
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("a"))


def test_one_row_leaves_as_another_arrives(project, client, listed):
    project.deploy(Quickstart)
    stories(4)
    story(1).update(published=False)
    before = crawl(client)
    story(1).update(published=True)
    story(2).update(published=False)
    assert_moved(listed, before, stay=at("s0", "s3"), new=at("s1"))


@pytest.mark.parametrize(
    "provider", [providers.UndeclaredKey, providers.Joined, providers.Prefetched]
)
def test_a_model_that_nobody_declared_is_saved(project, client, listed, provider):
    project.deploy(provider)
    stories(3, shelf=Shelf.objects.create(slug="x"))
    story(1).update(shelf=(shelf := Shelf.objects.create(slug="y")))
    before = crawl(client)
    edit(shelf, slug="z")
    assert_moved(listed, before, stay=at("x/s0", "x/s2"), new=at("z/s1"))


def test_a_key_that_no_row_had_used_is_followed_from_then_on(project, client, listed):
    def location(self, obj):
        return f"/stories/{obj.shelf.slug if obj.shelf else obj.slug}/"

    project.deploy(Quickstart, location=location)
    stories(3)
    crawl(client)
    story(1).update(shelf=Shelf.objects.create(slug="x"))
    before = crawl(client)
    Shelf.objects.update(slug="y")
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("y"))


def test_a_tree_whose_key_is_not_called_parent(project, client, listed):
    project.deploy(ModelProvider, name="branches", model=Branch)
    Branch.objects.create(slug="other")
    top = Branch.objects.create(slug="a")
    Branch.objects.create(slug="c", above=Branch.objects.create(slug="b", above=top))
    before = crawl(client)
    edit(top, slug="z")
    assert_moved(listed, before, stay={"/other/"}, new={"/z/", "/z/b/", "/z/b/c/"})


@pytest.mark.parametrize("related", [[], ["revision"]])
def test_a_related_row_of_an_ancestor_hides_the_branch(project, client, listed, related):
    def get_queryset(self):
        hidden = [page.pk for page in WikiPage.objects.all() if page.is_deleted()]
        return WikiPage.objects.exclude(pk__in=hidden)

    def page(slug, parent=None):
        return WikiPage.objects.create(slug=slug, parent=parent, revision=Revision.objects.create())

    project.deploy(
        ModelProvider, name="wiki", model=WikiPage, related=related, get_queryset=get_queryset
    )
    page("other")
    page("c", page("b", top := page("a")))
    before = crawl(client)
    edit(top.revision, deleted=True)
    assert listed(before) == {"/wiki/other/"}


def test_an_address_is_read_from_the_cache(project, client, listed):
    def location(self, obj):
        return cache.get(f"address:{obj.slug}", obj.get_absolute_url())

    project.deploy(Quickstart, location=location)
    stories(7)
    before = crawl(client)
    cache.set("address:s3", "/stories/new/")
    try:
        assert_moved(listed, before, stay=before.paths - at("s3"), new=at("new"))
    finally:
        cache.clear()


def test_a_plain_provider_that_is_quick_to_read_is_exact(project, client, listed):
    project.deploy(providers.Plain)
    shelf = Shelf.objects.create(slug="x")
    stories(3, shelf=shelf)
    before = crawl(client)
    story(1).update(published=False)
    stories(1, start=3, shelf=shelf)
    assert_moved(listed, before, stay=at("s0", "s2"), new=at("s3"))


@pytest.mark.parametrize("fields", [{"published": False}, {"slug": "new"}])
def test_an_alternate_in_another_file_changes_silently(project, client, configure, fields):
    configure(MAX_URLS=1)
    project.deploy(providers.RowForEachLanguage)
    stories(3)
    for number, language in enumerate(["en", "de", "fr"]):
        story(number).update(language=language)
    file = crawl(client).file_of("/stories/s0/")
    story(1).update(**fields)
    links = {to for page in served(client, file.path).values() for to in page.alternates.values()}
    assert links <= at("s0", "s2", "new")
    crawl(client)
    links = served(client, crawl(client).file_of("/stories/s0/").path)["/stories/s0/"].alternates
    assert set(links.values()) == at("s0", "s2", *(["new"] if "slug" in fields else []))


@pytest.mark.parametrize("raises", [False, True], ids=["slow", "raises"])
def test_a_receiver_of_the_host_comes_before_ours(project, client, listed, raises):
    meanwhile = []

    def receiver(**kwargs):
        if raises:
            raise RuntimeError("The mail server is down.")
        meanwhile.append(listed(before))

    post_save.connect(receiver, sender=Story)
    try:
        project.deploy(Quickstart)
        rows = stories(3)
        before = crawl(client)
        if raises:
            with pytest.raises(RuntimeError):
                edit(rows[1], published=False)
            meanwhile.append(listed(before))
        else:
            edit(rows[1], published=False)
    finally:
        post_save.disconnect(receiver, sender=Story)
    assert meanwhile == [at("s0", "s2")]


@pytest.mark.parametrize("options", [{}, {"content_fields": ["title"]}])
def test_a_view_counter_moves_no_date(project, client, by_digests, options):
    project.deploy(Quickstart, **options)
    stories(3)
    before = crawl(client)
    for _ in range(2):
        project.clock.advance(minutes=11)
        Story.objects.update(views=F("views") + 1)
        assert fetch(client, before.files[0]) == before.paths
        assert crawl(client) == before


@pytest.mark.parametrize(
    "provider", [Quickstart, providers.Patterned, providers.UndeclaredKey, providers.Plain]
)
def test_a_file_that_is_right_writes_only_the_count_of_its_fetch(
    project, client, by_digests, provider
):
    project.deploy(provider)
    stories(3, shelf=Shelf.objects.create(slug="x"))
    (file,) = crawl(client).files
    for seconds in (0, 5, 120):
        project.clock.advance(seconds=seconds)
        with CaptureQueriesContext(connection) as queries:
            assert fetch(client, file) == file.paths
        assert [sql for sql in writes(queries) if "xmlsitemap_fetch" not in sql] == []


@pytest.mark.slow
def test_a_large_site_has_right_files_at_once_and_a_right_index_after_a_scan(project, client):
    project.deploy(Quickstart, location_pattern="/stories/{slug}/")
    stories(10_500)
    command("run")
    before = crawl(client)
    story(5).update(published=False)
    story(1005).update(slug="renamed")
    story(7005).update(slug="unseen")
    stories(1, start=10_500)
    for path in at("s5", "s1005"):
        file = before.file_of(path)
        assert fetch(client, file) - at("renamed") == file.paths - {path}

    project.clock.advance(minutes=10, seconds=1)
    command("run")
    after = crawl(client)
    assert after.paths ^ before.paths == at("s5", "s1005", "s7005", "renamed", "unseen", "s10500")
    dates = {file.path: file.modified for file in before.files}
    for file in (before.file_of("/stories/s7005/"), after.file_of("/stories/unseen/")):
        (now,) = (each for each in after.files if each.path == file.path)
        assert now.modified != dates.get(file.path)
