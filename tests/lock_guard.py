"""Holds every test, whatever it is about, to the architecture's claims about locks and leases."""

import inspect
from types import SimpleNamespace

import pytest
from django.db import connections, transaction
from django.db.backends.utils import CursorWrapper

_SCREENS = ("admin", "editors", "contrib.wagtail", "contrib.djangocms")
# Work that the project asks for by name is done even inside its transaction.
_ASKED_FOR = ("views", "management", "tasks", "testing")


def _blocks():
    return [b for db in connections.all(initialized_only=True) for b in db.atomic_blocks]


def holds_lock():
    """Whether this thread is inside the transaction of the catalog lock."""
    return any(hasattr(block, "is_catalog_lock") for block in _blocks())


def _frames():
    """Yield the frames of the package's code that led here, with their modules, latest first."""
    frame = inspect.currentframe()
    while frame:
        package, _, module = frame.f_globals.get("__name__", "").partition(".")
        if package == "django_xmlsitemap":
            yield module, frame
        frame = frame.f_back


def _called_by(modules):
    return any(module.startswith(modules) for module, _ in _frames())


def _in_projects_transaction(database):
    """Whether the outermost block, a TestCase's aside, was not opened for a lock or a lease."""
    blocks = [block for block in database.atomic_blocks if not block._from_testcase]
    return bool(blocks) and not getattr(blocks[0], "is_ours", False)


@pytest.fixture(autouse=True)
def lock_guard(monkeypatch):
    """Fail a test in which any of these is untrue.

    No provider runs under the lock, and no screen waits for it. The project's transaction never
    gets a lease, nor the lock unless the project has asked for the work.
    """
    from django_xmlsitemap.catalog.readers.base import Reader
    from django_xmlsitemap.db import locks

    def enter(self, real=transaction.Atomic.__enter__):
        self.is_ours = _called_by("db.")
        return real(self)

    def atomic(using):
        budget = next(f.f_locals["budget"] for _, f in _frames() if "budget" in f.f_locals)
        if _called_by(_SCREENS) and budget.waits:
            pytest.fail("A screen would wait for the catalog lock.")
        is_asked_for = _called_by(_ASKED_FOR) and not _called_by(_SCREENS)
        if _in_projects_transaction(connections[using]) and not is_asked_for:
            pytest.fail("The catalog lock would be kept until the project's transaction ends.")
        block = transaction.atomic(using=using)
        block.is_catalog_lock = True
        return block

    def execute(self, sql, params=None, real=CursorWrapper.execute):
        is_write = str(sql).startswith(("UPDATE", "INSERT")) and "xmlsitemap_lease" in sql
        if is_write and _called_by("db.leases") and _in_projects_transaction(self.db):
            pytest.fail("A lease would stay locked until the project's transaction ends.")
        return real(self, sql, params)

    def running(self, language, real=Reader.running):
        if holds_lock():
            pytest.fail("A provider's code would run under the catalog lock.")
        return real(self, language)

    monkeypatch.setattr(locks, "transaction", SimpleNamespace(atomic=atomic))
    monkeypatch.setattr(transaction.Atomic, "__enter__", enter)
    monkeypatch.setattr(CursorWrapper, "execute", execute)
    monkeypatch.setattr(Reader, "running", running)
