from django.db import connection
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import ModelProvider
from tests.helpers import command, crawl, edit, stored_paths
from tests.stacks.library.models import Article, Book, Event, Topic
from tests.stacks.recipes import Articles, Events


def article(english, german):
    row = Article.objects.language("en").create(slug=english)
    row.create_translation("de", slug=german)
    return row


def test_parler_translations_are_watched(client, provide):
    row, other = article("dog", "hund"), article("cat", "katze")
    provide(Articles, content_fields=[])
    assert crawl(client).paths == {"/en/dog/", "/de/hund/", "/en/cat/", "/de/katze/"}
    other.translations.filter(language_code="de").update(slug="unread")
    edit(row.translations.get(language_code="de"), slug="dackel")
    command("run")
    assert stored_paths() == {"/en/dog/", "/de/dackel/", "/en/cat/", "/de/katze/"}
    row.delete_translation("de")
    command("run")
    assert stored_paths() == {"/en/dog/", "/en/cat/", "/de/katze/"}
    assert crawl(client).paths == {"/en/dog/", "/en/cat/", "/de/unread/"}


def test_a_translated_title_dates_the_page(client, provide):
    row = article("dog", "hund")
    provide(Articles)
    assert not crawl(client)["/de/hund/"].lastmod
    edit(row.translations.get(language_code="de"), title="Der Hund")
    assert crawl(client)["/de/hund/"].lastmod


def test_translations_are_loaded_once_a_batch(provide):
    for number in range(40):
        article(f"en{number}", f"de{number}")
    provide(Articles, content_fields=[])
    with CaptureQueriesContext(connection) as queries:
        assert "[" not in command("sync")
    assert sum("library_article" in query["sql"] for query in queries) < 20


def test_an_ancestors_translation_reaches_its_branch_and_what_is_filed_there(client, provide):
    top = Topic.objects.language("en").create(slug="top")
    below = Topic.objects.language("en").create(slug="below", parent=top)
    Book.objects.create(slug="book", topic=below)
    provide(ModelProvider, name="topics", model=Topic)
    provide(ModelProvider, name="books", model=Book, related=["topic"])
    crawl(client)
    edit(top.translations.get(), slug="new")
    assert crawl(client).paths == {"/en/new/", "/en/new/below/", "/en/new/below/book/"}


def test_modeltranslation(client, provide):
    row = Event.objects.create(slug_en="fair", slug_de="messe")
    provide(Events)
    assert crawl(client).paths == {"/en/fair/", "/de/messe/"}
    edit(row, slug_de="markt")
    assert crawl(client).paths == {"/en/fair/", "/de/markt/"}
    edit(row, slug_de="")
    assert crawl(client).paths == {"/en/fair/"}
