"""Lets `loaddata` put a dump of the whole project into a database that already has a sitemap.

The tables of a map refer to each other by id, so two maps cannot be merged row by row: the load
would break a unique constraint, or leave files that hold the other map's entries. So the map in a
dump replaces the one that is there. Rules and stored URLs stand alone, and are merged.
"""

from typing import Any

from django.apps import apps
from django.db.models.signals import pre_save

from django_xmlsitemap import internals
from django_xmlsitemap.models import PendingChange, Rule, Section, SiteMap, StoredUrl
from django_xmlsitemap.models.sets import url_identity


def _make_room(raw: bool, using: str, **kwargs: Any) -> None:
    """A dump begins with its maps, so any section that exists by then is not the dump's."""
    if raw and Section.objects.using(using).exists():
        for model in apps.get_app_config("xmlsitemap").get_models():
            if model not in (Rule, StoredUrl, PendingChange):
                internals.delete_silently(model._base_manager.using(using))


def _merge_url(instance: StoredUrl, raw: bool, using: str, **kwargs: Any) -> None:
    """A fixture's URL replaces the same URL, never another that has its id."""
    if raw:
        instance.identity = url_identity(instance.set_name, instance.site, instance.path)
        stored = StoredUrl.objects.using(using)
        if same := stored.filter(identity=instance.identity).first():
            instance.pk = same.pk
        elif stored.filter(pk=instance.pk).exists():
            instance.pk = None


def connect() -> None:
    """Listen to `loaddata`."""
    pre_save.connect(_make_room, sender=SiteMap)
    pre_save.connect(_merge_url, sender=StoredUrl)
