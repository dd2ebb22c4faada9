"""Holds every test, whatever it is about, to the architecture's two claims about the lock."""

import inspect
from types import SimpleNamespace

import pytest
from django.db import connections, transaction

_SCREENS = tuple(
    f"django_xmlsitemap.{name}"
    for name in ("admin", "editors", "contrib.wagtail", "contrib.djangocms")
)


def holds_lock():
    """Whether this thread is inside the transaction of the catalog lock."""
    blocks = (b for db in connections.all(initialized_only=True) for b in db.atomic_blocks)
    return any(hasattr(block, "is_catalog_lock") for block in blocks)


def _called_by_a_screen(frame):
    while frame and not frame.f_globals.get("__name__", "").startswith(_SCREENS):
        frame = frame.f_back
    return frame is not None


@pytest.fixture(autouse=True)
def lock_guard(monkeypatch):
    """Fail a test if a provider runs under the lock, or a screen might wait for or keep it."""
    from django_xmlsitemap.catalog.readers.base import Reader
    from django_xmlsitemap.db import locks

    def atomic(using):
        caller = inspect.currentframe().f_back
        if _called_by_a_screen(caller):
            if caller.f_locals["budget"].waits:
                pytest.fail("A screen would wait for the catalog lock.")
            if not all(block._from_testcase for block in connections[using].atomic_blocks):
                pytest.fail("A screen would keep the catalog lock until its transaction ends.")
        block = transaction.atomic(using=using)
        block.is_catalog_lock = True
        return block

    def running(self, language, real=Reader.running):
        if holds_lock():
            pytest.fail("A provider's code would run under the catalog lock.")
        return real(self, language)

    monkeypatch.setattr(locks, "transaction", SimpleNamespace(atomic=atomic))
    monkeypatch.setattr(Reader, "running", running)
