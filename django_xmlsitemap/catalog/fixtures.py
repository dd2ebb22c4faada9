"""Lets `loaddata` put a dump of the whole project into a database that already has a sitemap.

The tables of a map refer to each other by id, so two maps cannot be merged row by row: the load
would break a unique constraint, or leave files that hold the other map's entries. So the map in a
dump replaces the one that is there. Rules and stored URLs stand alone, and are kept.
"""

from typing import Any

from django.apps import apps
from django.db.models.signals import pre_save

from django_xmlsitemap import internals
from django_xmlsitemap.models import PendingChange, Rule, Section, SiteMap, StoredUrl


def _make_room(raw: bool, using: str, **kwargs: Any) -> None:
    """A dump begins with its maps, so any section that exists by then is not the dump's."""
    if raw and Section.objects.using(using).exists():
        for model in apps.get_app_config("xmlsitemap").get_models():
            if model not in (Rule, StoredUrl, PendingChange):
                internals.delete_silently(model._base_manager.using(using))


def connect() -> None:
    """Listen to `loaddata`."""
    pre_save.connect(_make_room, sender=SiteMap)
