"""Querysets, keys and relations that projects really have."""

import os
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import pytest
from django.core.management import CommandError
from django.db.models import Window
from django.db.models.functions import RowNumber
from django.utils.functional import SimpleLazyObject

from django_xmlsitemap import ModelProvider, Url, invalidate, set_rule
from tests.helpers import blog, bulk_posts, command, crawl, post, sync
from tests.testapp.models import Chapter, Post, Reprint, Work
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


class Works(ModelProvider):
    """Works with neither chapters nor sequels."""

    name = "works"
    model = Work
    related = ("chapters",)

    def get_queryset(self):
        return self.model.objects.filter(chapters=None, sequels=None)


@pytest.mark.parametrize("pattern", [None, "/blog/{slug}/"])
def test_a_reversed_queryset_is_read_to_its_end(provide, pattern):
    bulk_posts(1001)
    rows = Post.objects.order_by("slug").reverse()
    provide(Posts, location_pattern=pattern, get_queryset=lambda self: rows)
    assert sync() == (1001, 0, 0)


def test_a_filter_on_a_window_is_refused_and_works_as_a_subquery(provide, client):
    first = Post.objects.annotate(rank=Window(RowNumber(), order_by="slug")).filter(rank=1)
    post("a")
    refused = provide(Posts, get_queryset=lambda self: first)
    with pytest.raises(CommandError):
        sync()
    assert "subquery" in command("explain", "/blog/a/")
    provide.remove(refused)
    provide(Posts, get_queryset=lambda self: Post.objects.filter(pk__in=first.values("pk")))
    crawl(client)
    post("b")
    assert crawl(client).paths == blog("a")


@pytest.mark.parametrize("model", [Work, Reprint])
def test_a_relation_withdraws_its_page_however_the_key_is_spelt(provide, client, model):
    provide(Works, model=model)
    a, b, c = (model.objects.create(id=uuid4().hex, slug=slug) for slug in "abc")
    assert len(crawl(client).urls) == 3
    Chapter.objects.create(work_id=a.id)
    assert crawl(client).paths == {"/b/", "/c/"}
    b.sequels.add(c.id)
    assert crawl(client).paths == {"/c/"}


def test_loading_a_relation_does_not_reveal_what_its_manager_hides(provide, client):
    provide(
        ModelProvider,
        name="chapters",
        model=Work,
        content_fields=["chapters__slug"],
        urls_for=lambda self, work: [c.get_absolute_url() for c in work.chapters.all()],
    )
    work = Work.objects.create()
    Chapter.objects.create(work=work, slug="one")
    Chapter.objects.create(work=work, slug="draft", published=False)
    assert crawl(client).paths == {"/one/"}


@pytest.mark.parametrize(
    "report",
    [
        lambda rows: invalidate(SimpleLazyObject(rows.get)),
        lambda rows: invalidate(Post, rows),
        lambda rows: invalidate(Post, rows.values_list("pk")),
        lambda rows: invalidate("posts", rows.values("pk")),
        lambda rows: set_rule(page=SimpleLazyObject(rows.get), include=False),
    ],
    ids=["lazy", "instances", "tuples", "dicts", "rule"],
)
def test_a_row_may_be_named_in_any_usual_way(provide, client, report):
    provide(Posts)
    post("a"), post("b")
    crawl(client)
    rows = Post.objects.filter(slug="a")
    rows.update(published=False)
    report(rows)
    assert crawl(client).paths == blog("b")


@pytest.mark.parametrize("wrap", [str, Url])
def test_one_url_may_be_returned_without_a_list(provide, client, wrap):
    provide(Posts, urls_for=lambda self, obj: wrap(obj.get_absolute_url()))
    provide(Pages, urls=lambda self: wrap("/about/"))
    post("a")
    assert crawl(client).paths == {"/about/", "/blog/a/"}


TAGGED = """
import django
from django.conf import settings

settings.configure(
    INSTALLED_APPS=["django.contrib.contenttypes", "taggit", "django_xmlsitemap"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    XMLSITEMAP={"SITES": ["https://site.example"]},
)
django.setup()

from django.core.management import call_command
from django.db import connection, models
from taggit.managers import TaggableManager
from django_xmlsitemap import ModelProvider, explain, register, set_rule

class Note(models.Model):
    tags = TaggableManager()

    class Meta:
        app_label = "taggit"

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Note)

@register
class Notes(ModelProvider):
    name, model, terms, content_fields = "notes", Note, ["tags"], ["tags__name"]

    def location(self, note):
        return "/note/"

note = Note.objects.create()
note.tags.add("old")
print(explain("/note/").listed)
set_rule(term=note.tags.get(), include=False)
print(explain("/note/").listed)
"""


def test_the_tags_of_taggit_are_content_and_terms():
    pytest.importorskip("taggit")
    env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [sys.executable, "-c", TAGGED],
        cwd=Path(__file__).parents[3],
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.split() == ["True", "False"], done.stderr
