"""What the site's processes do. A test starts one with `site.start("actors.<name>", ...)`."""

import os
import random
import signal
import threading
import time
from io import StringIO
from itertools import count
from unittest.mock import patch

from django.conf import settings
from django.core.management import call_command
from django.db import connection, router, transaction
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.test import Client

from django_xmlsitemap import tasks
from django_xmlsitemap.catalog.jobs import model_sync, verification
from django_xmlsitemap.features.notifications.backends import indexnow
from tests.faults.project.sitemaps import Posts
from tests.helpers import crawl
from tests.testapp.models import Category, Post

SOURCE = router.db_for_write(Post)


def command(line):
    output = StringIO()
    call_command(*line, stdout=output)
    return output.getvalue()


def set_up(posts, prefix):
    for alias in settings.DATABASES:
        call_command("migrate", database=alias, run_syncdb=True, verbosity=0)
    categories = Category.objects.bulk_create(Category(slug=f"c{n}") for n in range(20))
    Post.objects.bulk_create(
        Post(slug=f"{prefix}{n}", category=categories[n % 20]) for n in range(posts)
    )


def public():
    slugs = Posts.get_queryset(Posts).using(SOURCE).values_list("slug", flat=True)
    return {f"/blog/{slug}/" for slug in slugs}


def withdraw(slug, *, die=False):
    """With `die`, the process is killed as soon as the change has committed."""
    with transaction.atomic(using=SOURCE):
        if die:
            transaction.on_commit(lambda: os.kill(os.getpid(), signal.SIGKILL), using=SOURCE)
        post = Post.objects.using(SOURCE).get(slug=slug)
        post.published = False
        post.save()


@transaction.atomic
def change(seed, *, silently=False):
    """Edit, rename, withdraw, publish, delete and add some posts. Return the edited paths."""
    ids = random.Random(seed).sample(sorted(Post.objects.values_list("pk", flat=True)), 100)
    edited, renamed, flipped, deleted = (Post.objects.filter(pk__in=ids[n::4]) for n in range(4))
    added = [Post(slug=f"new-{seed}-{n}") for n in range(25)]
    edited.update(title=f"Edition {seed}")
    renamed.update(slug=Concat("slug", Value("x")))
    flipped.update(published=~F("published"))
    deleted.delete()
    Post.objects.bulk_create(added)
    if not silently:
        for post in [*edited, *renamed, *flipped, *added]:
            post.save()
    return {post.get_absolute_url() for post in edited.filter(published=True)}


def _work(line):
    """Run a command, or with none, serve a crawl. Small steps give a fault more places to fall."""
    with patch.object(model_sync, "_STEP", 500), patch.object(indexnow, "_BATCH", 20):
        return command(line) if line else crawl(Client())


def killed(line, statement=None, delay=0):
    """Be killed `delay` seconds after some SQL statement begins, or return how many there were."""
    counter = count()

    def watch(execute, *args):
        if next(counter) == statement:
            threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL]).start()
        return execute(*args)

    with connection.execute_wrapper(watch):
        _work(line)
    return next(counter)


def _pause_after(text):
    """Wait after the first SQL statement that has this text, until the test says to go on."""

    def watch(execute, sql, *args):
        result = execute(sql, *args)
        if text in sql:
            (settings.DIRECTORY / "paused").touch()
            while not (settings.DIRECTORY / "go on").exists():
                time.sleep(0.02)
        return result

    return connection.execute_wrapper(watch)


def paused(line, after):
    with _pause_after(after):
        _work(line)


def _celery():
    from celery import Celery

    return Celery(broker=os.environ["CELERY_BROKER_URL"], worker_prefetch_multiplier=1)


def worker(pause_after="no statement"):
    options = ["--pool=solo", "--without-mingle", "--without-gossip", "--without-heartbeat"]
    # A sync of a few thousand rows is handed on, as a large one is.
    with _pause_after(pause_after), patch.object(model_sync, "_RANGE", 1_000):
        _celery().worker_main(["worker", "--loglevel=INFO", *options])


def send(task, args=()):
    _celery().send_task(getattr(tasks, task).name, args)


def beat(seed):
    """Keep the workers busy with the tasks that write to the map, until the test says to stop."""
    from redis import Redis

    app, broker = _celery(), Redis.from_url(os.environ["CELERY_BROKER_URL"])
    names = ["apply_changes", "check_keys", "recompute_hints", "run", "sync", "tidy"]
    choices = [(name, []) for name in names] + [("sync", ["posts"])] * 2
    chance = random.Random(seed)
    while not (settings.DIRECTORY / "stop").exists():
        if not broker.llen("celery"):
            name, args = chance.choice(choices)
            app.send_task(getattr(tasks, name).name, args)
        time.sleep(0.05)


def web(port, *, asgi=False, threads=4, careless=False):
    """Serve the site. A `careless` server sends files without checking them first."""
    if careless:
        patch.multiple(verification.Check, _apply=lambda _: True, file=lambda *_: None).start()
    if asgi:
        import uvicorn
        from django.core.asgi import get_asgi_application

        uvicorn.run(get_asgi_application(), port=port, lifespan="off", access_log=False)
        return
    from django.core.wsgi import get_wsgi_application
    from gunicorn.app.base import BaseApplication

    class Server(BaseApplication):
        def load_config(self):
            options = {"bind": f"127.0.0.1:{port}", "workers": 2, "threads": threads}
            for name, value in {**options, "timeout": 0, "control_socket_disable": True}.items():
                if name in self.cfg.settings:
                    self.cfg.set(name, value)

        def load(self):
            return get_wsgi_application()

    Server().run()


def crawled():
    return crawl(Client()).paths
