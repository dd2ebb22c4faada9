"""Reports the changes to a page's images that come without a save of the page."""

from collections.abc import Collection
from functools import cache
from typing import Any

from django.apps import apps
from django.db.models.signals import post_delete, post_save, pre_save
from modelcluster.models import get_all_child_relations
from wagtail.models import get_page_models

from django_xmlsitemap import invalidate
from django_xmlsitemap.changes import tracking
from django_xmlsitemap.contrib.wagtail import images, tree
from django_xmlsitemap.providers import registry


def _report(ids: list[Any] | None = None) -> None:
    for provider in registry.providers():
        if getattr(provider, "_lists_images", False):
            invalidate(provider, ids)


def _image_pre_save(
    instance: Any, using: str, update_fields: Collection[str] | None, **kwargs: Any
) -> None:
    """An upload is on no page yet, and a new title or focal point changes no address."""
    if instance.pk is not None and (update_fields is None or "file" in update_fields):
        stored = images.Image._base_manager.using(using).filter(pk=instance.pk)
        instance._xmlsitemap_file = stored.values_list("file", flat=True).first()


def _image_saved(instance: Any, **kwargs: Any) -> None:
    before = vars(instance).pop("_xmlsitemap_file", None)
    if before is not None and before != instance.file.name:
        _report()


def _image_deleted(**kwargs: Any) -> None:
    _report()


@cache
def _page_keys() -> dict[Any, set[str]]:
    """Return the child models that can hold an image, with their columns that name a page."""
    found: dict[Any, set[str]] = {}
    for model in get_page_models():
        for relation in get_all_child_relations(model):
            child = relation.related_model
            if not issubclass(child, tree.Page) and images.sources(child):
                found.setdefault(child, set()).add(relation.field.attname)
    return found


def _child_changed(sender: Any, instance: Any, **kwargs: Any) -> None:
    _report([pk for column in _page_keys()[sender] if (pk := vars(instance).get(column))])


def connect() -> None:
    """Listen to images, and to the child objects that hold them."""
    for model in apps.get_models():
        if issubclass(model, images.Image):
            tracking.listen(pre_save, _image_pre_save, sender=model)
            tracking.listen(post_save, _image_saved, sender=model)
            tracking.listen(post_delete, _image_deleted, sender=model)
    for child in _page_keys():
        tracking.listen(post_save, _child_changed, sender=child)
        tracking.listen(post_delete, _child_changed, sender=child)
