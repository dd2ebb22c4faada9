"""No fault of ours fails the project's saves or migrations: promise 10."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.checks import run_checks
from django.core.management import call_command
from django.db import OperationalError, connection, connections, transaction

from django_xmlsitemap import invalidate
from django_xmlsitemap.changes import recorder
from tests.helpers import blog, crawl, edit, post
from tests.testapp.models import Post
from tests.testapp.providers import Posts

pytestmark = pytest.mark.django_db(transaction=True, databases=["default", "other"])
TABLE = "xmlsitemap_pendingchange"


@pytest.fixture(autouse=True)
def restart(monkeypatch):
    """Forget what this process knows about the table, as a new one would not know it."""

    def forget():
        monkeypatch.setattr(recorder, "_process", recorder._Process())

    forget()
    return forget


@contextmanager
def table_missing():
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {TABLE} RENAME TO away")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute(f"ALTER TABLE away RENAME TO {TABLE}")


def write_in_every_way(slug):
    row = post(slug)
    row.tags.create(slug="t")
    row.tags.clear()
    post("deleted").delete()
    invalidate(Post)


MIGRATION = """
from django.core.management import call_command
from django.db import migrations

class Migration(migrations.Migration):
    run_before = [("xmlsitemap", "0001_initial")]
    operations = [migrations.RunPython(lambda *args: call_command("loaddata", "posts.json"))]
"""
PROJECT = """
import json, os, django
from django.conf import settings
from tests import settings as base

values = {name: value for name, value in vars(base).items() if name.isupper()}
values["INSTALLED_APPS"] += ["seed"]
settings.configure(**values | {"DATABASES": {"default": json.loads(os.environ["DATABASE"])}})
django.setup()
from django.core.management import call_command
from django_xmlsitemap import register
from tests.testapp.providers import Posts
register(Posts)
call_command("migrate", verbosity=0)
"""


@pytest.mark.migrations
def test_saves_and_data_migrations_work_without_our_tables(client, provide, tmp_path):
    provide(Posts)
    post("before")
    package = tmp_path / "seed" / "migrations"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "0001_initial.py").write_text(MIGRATION)
    fixture = [{"model": "testapp.post", "pk": 5000, "fields": {"slug": "loaded"}}]
    (tmp_path / "posts.json").write_text(json.dumps(fixture))
    environment = os.environ | {
        "PYTHONPATH": f"{tmp_path}{os.pathsep}{Path(__file__).parents[2]}",
        "DATABASE": json.dumps(connection.settings_dict),
    }
    call_command("migrate", "xmlsitemap", "zero", verbosity=0)
    try:
        with transaction.atomic():
            write_in_every_way("inside")
        write_in_every_way("outside")
        line = [sys.executable, "-c", PROJECT]
        run = subprocess.run(
            line, env=environment, cwd=tmp_path, capture_output=True, check=False, timeout=120
        )
    finally:
        call_command("migrate", "xmlsitemap", verbosity=0)
    assert (run.returncode, run.stderr) == (0, b"")
    assert crawl(client).paths == blog("before", "inside", "outside", "loaded")


@pytest.mark.parametrize("block", [nullcontext, transaction.atomic])
@pytest.mark.parametrize(
    "later", [lambda: Post.objects.get(slug="stays").save(), recorder.after_migrate]
)
def test_an_unrecorded_change_is_logged_and_made_up_for(
    client, provide, restart, caplog, block, later
):
    provide(Posts)
    secret, _ = post("secret"), post("stays")
    crawl(client)
    restart()
    with table_missing(), block():
        edit(secret, slug="moved")
        write_in_every_way("new")
    (logged,) = caplog.records
    assert logged.levelname == "ERROR"
    assert "posts" in logged.message
    later()
    assert crawl(client).paths == blog("moved", "stays", "new")


def test_a_table_that_vanishes_under_a_running_process(provide):
    provide(Posts)
    post("a")
    # PostgreSQL ends the transaction in which a process first finds the table gone.
    first = nullcontext if connection.vendor == "postgresql" else transaction.atomic
    with table_missing():
        with first():
            post("b")
        with transaction.atomic():
            post("c")
    assert Post.objects.count() == 3


def test_a_transaction_that_the_database_has_ended_is_not_hidden(provide):
    provide(Posts)
    post("a")

    def deadlock(execute, sql, *rest):
        if TABLE not in sql:
            return execute(sql, *rest)
        if connection.vendor == "postgresql":
            execute("SELECT 1 / 0", None, *rest[1:])
        connection.connection.rollback()
        raise OperationalError(1213, "Deadlock")

    with (
        pytest.raises(Exception, match=r"Deadlock|zero"),
        connection.execute_wrapper(deadlock),
        transaction.atomic(),
    ):
        post("b")
    assert Post.objects.count() == 1


@pytest.fixture
def elsewhere(client, provide, configure):
    """A listed post on the second database, beside "stays"."""
    configure(VERIFY_AFTER=timedelta(0))
    rows = Post.objects.using("other")
    provide(Posts, get_queryset=lambda self: rows.filter(published=True))
    row, _ = rows.create(slug="a"), rows.create(slug="stays")
    assert crawl(client).paths == blog("a", "stays")
    return row


@pytest.mark.parametrize("outer", [nullcontext, transaction.atomic])
@pytest.mark.parametrize("inner", [nullcontext, lambda: transaction.atomic(using="other")])
def test_a_withdrawal_elsewhere_survives_our_rollback(client, elsewhere, outer, inner):
    with outer(), transaction.atomic():
        with inner():
            edit(elsewhere, published=False)
        transaction.set_rollback(True)
    assert crawl(client).paths == blog("stays")


def test_a_withdrawal_elsewhere_survives_the_projects_failing_callback(client, elsewhere):
    @transaction.atomic(using="other")
    def withdraw():
        transaction.on_commit(lambda: 1 / 0, using="other")
        elsewhere.delete()

    with pytest.raises(ZeroDivisionError):
        withdraw()
    assert crawl(client).paths == blog("stays")


def test_our_databases_failure_does_not_reach_a_save_elsewhere(client, elsewhere, caplog):
    def down(*args):
        raise OperationalError("read-only")

    with connection.execute_wrapper(down), transaction.atomic(using="other"):
        edit(elsewhere, published=False)
    assert "read-only" in caplog.text
    Post.objects.using("other").create(slug="new")
    assert crawl(client).paths == blog("stays", "new")


def test_a_transaction_managed_by_hand_elsewhere(client, elsewhere):
    transaction.set_autocommit(False, using="other")
    try:
        edit(elsewhere, published=False)
        transaction.commit(using="other")
    finally:
        transaction.set_autocommit(True, using="other")
    assert crawl(client).paths == blog("stays")


def test_a_router_that_refuses_us_does_not_fail_a_save(provide, settings, caplog):
    class Router:
        def db_for_write(self, model, **hints):
            if model._meta.app_label == "xmlsitemap":
                raise LookupError("No tenant")

    provide(Posts)
    settings.DATABASE_ROUTERS = [Router()]
    assert post("a").pk
    assert "No tenant" in caplog.text


def test_checks_do_not_connect(provide):
    provide(Posts, get_queryset=lambda self: Post.objects.filter(pk=Post.objects.count()))
    connections.close_all()
    assert run_checks(tags=["xmlsitemap"]) == []
    assert connection.connection is None


def test_a_relation_that_cannot_be_followed_is_a_check_error(provide, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Post._meta.get_field("tags").remote_field, "through", None)
        provide(Posts, related=["tags"])
    assert [message.id for message in run_checks(tags=["xmlsitemap"])] == ["xmlsitemap.E105"]
