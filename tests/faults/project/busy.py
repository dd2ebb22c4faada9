"""Editors and crawlers that run at once, and share a journal of what must not be served.

An editor writes "+path" before a commit that may list a path, and "-path" after one that withdrew
it. So a path is surely withdrawn from its "-" to its next "+".
"""

import gzip
import random
import re
import time
from collections import Counter
from contextlib import suppress
from itertools import count

from django.conf import settings
from django.db import transaction
from django.db.models import F

from django_xmlsitemap import invalidate, set_rule
from tests.faults.browser import Browser
from tests.faults.project.actors import SOURCE, command
from tests.helpers import items
from tests.testapp.models import Category, Post

JOURNAL, RESPONSES, STOP = (settings.DIRECTORY / name for name in ("journal", "responses", "stop"))


class RollbackError(Exception):
    pass


def append(file, text):
    with file.open("ab", buffering=0) as opened:
        opened.write(text.encode())


class Desk:
    """One editor's share of the categories, with their posts."""

    def __init__(self, number, editors, seed):
        self.chance = random.Random(f"{seed} {number}")
        self.slugs = (f"e{number}-{n}" for n in count())
        self.categories = list(Category.objects.using(SOURCE).order_by("pk"))[number::editors]
        posts = Post.objects.using(SOURCE).filter(category__in=self.categories)
        self.posts = list(posts.order_by("pk"))
        self.excluded = None

    def listed(self):
        shown = {category.pk for category in self.categories if category.public}
        return {
            f"/blog/{post.slug}/"
            for post in self.posts
            if post.published and post.category_id in shown and post is not self.excluded
        }

    def act(self):
        weights = {
            self.edit: 30,
            self.flip: 30,
            self.rename: 15,
            self.replace: 10,
            self.two_posts: 8,
            self.roll_back: 3,
            self.flip_category: 2,
            self.rule: 1.5,
            self.report_all: 0.3,
            self.backlog: 0.2,
        }
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        action(self.chance.choice(self.posts))

    def edit(self, post):
        post.title = next(self.slugs)
        post.save()

    def flip(self, post):
        post.published = not post.published
        post.save()

    def rename(self, post):
        post.slug = next(self.slugs)
        post.save()

    def replace(self, post):
        self.posts.remove(post)
        self.posts.append(Post.objects.create(slug=next(self.slugs), category_id=post.category_id))
        post.delete()

    def two_posts(self, post):
        self.flip(post)
        self.edit(self.chance.choice(self.posts))

    def roll_back(self, post):
        with suppress(RollbackError), transaction.atomic(using=SOURCE):
            Post(pk=post.pk, slug="never-committed").save()
            raise RollbackError
        self.edit(post)

    def flip_category(self, post):
        category = self.chance.choice(self.categories)
        category.public = not category.public or self.chance.random() < 0.5
        category.save()

    def rule(self, post):
        if self.excluded in self.posts:
            # With the posts on another database, this rule commits before the transaction does.
            excluded, self.excluded = self.excluded, None
            append(
                JOURNAL, "".join(f"+{p}\n" for p in self.listed() & {excluded.get_absolute_url()})
            )
            set_rule(page=excluded, include=None)
        else:
            set_rule(page=post, include=False)
            self.excluded = post

    def report_all(self, post):
        post.published = False
        Post.objects.filter(pk=post.pk).update(published=False)
        invalidate(Post)

    def backlog(self, post):
        """Put a withdrawal behind more changes than a request applies."""
        invalidate(Post, range(-1_100, 0))
        self.flip(post)


def editor(number, editors, commits, pace, seed):
    """Return the paths that this editor's posts must have in the end.

    It makes `pace` commits for each response, so that the crawlers are not left behind.
    """
    desk = Desk(number, editors, seed)
    before = desk.listed()
    for done in range(commits):
        while RESPONSES.stat().st_size < done // pace and not STOP.exists():
            time.sleep(0.005)
        if STOP.exists():
            break
        with transaction.atomic(using=SOURCE):
            desk.act()
            after = desk.listed()
            append(JOURNAL, "".join(f"+{path}\n" for path in after - before))
        append(JOURNAL, "".join(f"-{path}\n" for path in before - after))
        before = after
    return before


class Journal:
    def __init__(self):
        self.file, self.rest = JOURNAL.open("rb"), b""
        self.withdrawn = {"/blog/never-committed/"}

    def catch_up(self):
        """Read on, and return the paths whose state has changed."""
        *lines, self.rest = (self.rest + self.file.read()).split(b"\n")
        changes = [(line[:1], line[1:].decode()) for line in lines]
        for sign, path in changes:
            (self.withdrawn.add if sign == b"-" else self.withdrawn.discard)(path)
        return {path for _, path in changes}


def crawler(port, seed):
    """Fetch until told to stop, and return a count of the statuses."""
    chance, browser, journal, statuses = random.Random(seed), Browser(port), Journal(), Counter()

    def fetch(path):
        journal.catch_up()
        response = browser.get(path)
        meanwhile = journal.catch_up()
        statuses[response.status_code] += 1
        append(RESPONSES, ".")
        assert response.status_code in (200, 404, 503), f"{path} gave {response.status_code}."
        if response.status_code != 200:
            return []
        body = gzip.decompress(response.content) if path.endswith(".gz") else response.content
        served = set(re.findall(r"/blog/[\w-]+/", body.decode()))
        leaked = served & journal.withdrawn - meanwhile
        assert not leaked, f"{path} served withdrawn URLs: {sorted(leaked)}"
        found = [item.path for item in items(response)] if path.endswith(".xml") else []
        assert len(found) == len(set(found)), f"{path} lists a URL twice."
        return found

    while not STOP.exists():
        files = fetch("/sitemap.xml")
        for file in [*files[-2:], *chance.sample(files, min(len(files), 6))]:
            fetch(file.removesuffix("xml") + chance.choice(["xml"] * 5 + ["xml.gz", "txt", "html"]))
        fetch(chance.choice(["/sitemap.txt", "/sitemap.atom"]))
    return statuses


def saver(seed):
    """Read and save posts until told to stop, and return how many."""
    chance = random.Random(seed)
    ids = list(Post.objects.values_list("pk", flat=True))
    saves = 0
    while not STOP.exists():
        with transaction.atomic():
            post = Post.objects.get(pk=chance.choice(ids))
            post.published = not post.published
            post.save()
        saves += 1
        time.sleep(0.02)
    return saves


def syncer(times):
    """Sync again and again, with changes to find in every batch. Return what was printed."""
    printed = []
    for number in range(times):
        Post.objects.alias(lot=F("pk") % 4).filter(lot=number % 4).update(title=f"Title {number}")
        printed.append(command(["xmlsitemap_sync"]))
    return printed
