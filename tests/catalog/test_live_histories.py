"""Random histories, in which every response is compared with the provider read live."""

import os
from collections import defaultdict
from random import Random

import django
import pytest
from django.db import connection

from tests.catalog.live import providers
from tests.catalog.live.history import History
from tests.catalog.live.reading import FILE_FORMATS, SITE_FORMATS, pages_in, read_live, twin
from tests.helpers import items

pytestmark = pytest.mark.django_db(transaction=True)

# Each database and version of Django gets histories of its own, the same ones on every run.
SEED = os.environ.get("XMLSITEMAP_HISTORY_SEED") or "{}-{}.{}".format(
    connection.vendor, *django.VERSION
)
KINDS = [
    providers.Quickstart,
    providers.Patterned,
    providers.UndeclaredKey,
    providers.DeclaredKey,
    providers.Joined,
    providers.Prefetched,
    providers.Annotated,
    providers.UuidKeys,
    providers.TextKeys,
    providers.CompositeKeys,
    providers.Translated,
    providers.RowForEachLanguage,
    providers.Dropping,
    providers.DecidedInPython,
    providers.Plain,
]


class Oracle:
    """What the sitemap may hold now, and what it must."""

    def __init__(self, history):
        given = read_live(history.project.provider)
        # With `content_fields`, a row's date may move while its page's stays.
        self.is_dated_by_row = not getattr(history.project.provider, "content_fields", ())
        # Rows can share an address, which then follows whichever of them owns it.
        self.allowed = defaultdict(list)
        for page in filter(history.allows, given):
            self.allowed[page.path].append(page)
        self.required = set(self.allowed) - {p.path for p in given if not history.allows(p)}

    def alternates(self, path):
        given = self.allowed[path][0].alternates
        links = {language: to for language, to in given.items() if to in self.allowed}
        return links if path in links.values() and set(links.values()) != {path} else {}

    def check(self, source, pages):
        for page in pages:
            assert page.path in self.allowed, f"{source} holds {page.path}."
            titles = {given.title or given.path for given in self.allowed[page.path]}
            assert page.title in {None, *titles}, f"{source} has another title for {page.path}."
            assert page.alternates.items() <= self.alternates(page.path).items(), (source, page)

    def check_whole(self, pages):
        paths = {page.path for page in pages}
        assert len(paths) == len(pages), "A URL is listed twice."
        assert self.required - paths == set(), "These pages are missing."
        for page in pages:
            assert page.alternates == self.alternates(page.path), page
            edited = min(given.lastmod for given in self.allowed[page.path])
            assert page.lastmod >= edited.replace(microsecond=0) or not self.is_dated_by_row, page


class Crawler:
    """Keeps what it has downloaded, and asks for it again with its ETag."""

    def __init__(self, client, random):
        self.client, self.random = client, random
        self.cache = {}
        # For each file of the last index: its date there, and the copy from when that last moved.
        self.files = {}

    def get(self, path):
        etag, pages = self.cache.get(path, ("", []))
        response = self.client.get(path, headers={"If-None-Match": etag} if etag else {})
        if response.status_code != 304:
            pages = pages_in(path, response)
            self.cache[path] = response.get("ETag"), pages
        return pages

    def fetch_a_file(self, oracle):
        if self.files:
            path = twin(self.random.choice(list(self.files)), self.random.choice(FILE_FORMATS))
            oracle.check(path, self.get(path))

    def fetch_every_file(self, oracle):
        for path in self.random.sample(list(self.files), len(self.files)):
            oracle.check(path, self.get(path))

    def fetch_a_list(self, oracle):
        path = self.random.choice(SITE_FORMATS)
        oracle.check(path, pages := self.get(path))
        if path == "/sitemap.txt":
            assert oracle.required - {page.path for page in pages} == set()

    def crawl(self, oracle):
        index = self.client.get("/sitemap.xml")
        known, self.files, everything = self.files, {}, []
        for file in [] if index.status_code == 404 else items(index):
            pages = self.get(file.path)
            assert pages, f"The index names {file.path}, which is gone."
            oracle.check(file.path, pages)
            everything += pages
            date, copy = known.get(file.path, (None, []))
            if date and file.modified and file.modified <= date:
                skipped = {page.path: page for page in copy}
                missed = [page for page in pages if skipped.get(page.path) != page]
                assert not missed, f"{file.path} has changed, and its date has not moved."
                self.files[file.path] = date, copy
            else:
                self.files[file.path] = file.modified, pages
        oracle.check_whole(everything)


def play(project, client, provider, *, rows, rounds):
    print(f"Replay this history with XMLSITEMAP_HISTORY_SEED={SEED}")
    random = Random(f"{SEED}-{provider.__name__}-{rows}")
    history, crawler = History(project, provider, rows, random), Crawler(client, random)
    crawler.crawl(Oracle(history))
    # Any request may repair what the next would have got wrong, so each follows a change.
    visits = [crawler.fetch_a_file, crawler.fetch_every_file, crawler.fetch_a_list, crawler.crawl]
    for visit in [*random.choices(visits, k=rounds - 1), crawler.crawl]:
        for _ in range(random.randint(1, 3)):
            print(*history.step())
        print("->", visit.__name__)
        visit(Oracle(history))


@pytest.mark.parametrize("provider", KINDS)
def test_every_response_agrees_with_the_provider(project, client, configure, by_digests, provider):
    configure(MAX_URLS=4)
    play(project, client, provider, rows=10, rounds=10)


@pytest.mark.parametrize("provider", [providers.Scheduled, providers.Translated])
def test_so_it_does_with_so_few_rows_that_all_are_read_again(project, client, configure, provider):
    configure(MAX_URLS=4)
    play(project, client, provider, rows=8, rounds=10)


@pytest.mark.parametrize("provider", [providers.TextKeys, providers.Dropping])
@pytest.mark.slow
def test_so_it_does_with_more_rows_than_a_batch(project, client, provider):
    play(project, client, provider, rows=1500, rounds=4)
