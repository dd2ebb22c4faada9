"""Finds the images that pages use, in a few queries for each type of page.

A live page's own tables hold what visitors see; its drafts are in revisions, which are never read
here. Wagtail's reference index would be shorter to ask, but it is filled after the commit, and may
be switched off or never built. A stream's stored JSON is walked beside its blocks, since turning it
into values would load every chosen page, snippet and image.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from django.db import router
from modelcluster.models import get_all_child_m2m_relations, get_all_child_relations
from wagtail import blocks
from wagtail.contrib.typed_table_block.blocks import BaseTypedTableBlock
from wagtail.fields import RichTextField, StreamField
from wagtail.images import get_image_model
from wagtail.images.blocks import ImageBlock
from wagtail.rich_text.rewriters import FIND_EMBED_TAG, extract_attrs

from django_xmlsitemap.db.bulk import BATCH
from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.images import Stored

Image: Any = get_image_model()


def used_by(pages: list[Any]) -> dict[Any, list[Stored]]:
    """Return the original files of the images of pages, which are loaded as their own types."""
    by_type: dict[Any, list[Any]] = {}
    for page in pages:
        by_type.setdefault(type(page), []).append(page.pk)
    used: dict[Any, list[str]] = {}
    for model, ids in by_type.items():
        rows = model._base_manager.using(pages[0]._state.db).filter(pk__in=ids)
        for path, field, order in sources(model):
            for pk, value in rows.order_by(*order).values_list("pk", path):
                if value is not None:
                    used.setdefault(pk, []).extend(map(str, _in_field(field, value)))
    files = _files(list({key for found in used.values() for key in found}))
    return {pk: [files[key] for key in found if key in files] for pk, found in used.items()}


@cache
def sources(model: Any) -> list[tuple[str, Any, tuple[str, ...]]]:
    """Return the path, field and ordering of whatever can hold an image, in child objects too."""
    found: list[tuple[str, Any, tuple[str, ...]]] = []
    for field in model._meta.concrete_fields:
        if isinstance(field, RichTextField | StreamField) or _is_image(field.related_model):
            found.append((field.name, field, ()))
    for field in get_all_child_m2m_relations(model):
        if _is_image(field.related_model):
            found.append((field.name, field, (f"{field.name}__pk",)))
    for relation in get_all_child_relations(model):
        child, name = relation.related_model, relation.name
        if issubclass(model, child):
            continue
        # Publishing may give child objects new keys, so the editor's order comes first.
        own = [*filter(None, [getattr(child, "sort_order_field", None)]), "pk"]
        for path, field, order in sources(child):
            found.append((f"{name}__{path}", field, tuple(f"{name}__{o}" for o in (*own, *order))))
    return found


def _is_image(model: Any) -> bool:
    return isinstance(model, type) and issubclass(model, Image)


def _files(wanted: list[str]) -> dict[str, Stored]:
    rows, field = Image._base_manager.using(router.db_for_write(Image)), Image.file.field
    # Imported rich text may hold any id, and SQLite raises for a number that it cannot store.
    ids = [pk for pk in keys.to_values(Image, wanted) if type(pk) is not int or abs(pk) < 2**63]
    return {
        str(pk): (field, name)
        for start in range(0, len(ids), BATCH)
        for pk, name in rows.filter(pk__in=ids[start : start + BATCH]).values_list("pk", "file")
        if name
    }


def _in_field(field: Any, value: Any) -> Iterator[Any]:
    if isinstance(field, StreamField):
        yield from _in_block(field.stream_block, list(value.raw_data))
    elif isinstance(field, RichTextField):
        yield from _in_rich_text(value)
    else:
        yield value


def _in_rich_text(html: str) -> Iterator[Any]:
    for attributes in map(extract_attrs, FIND_EMBED_TAG.findall(html)):
        if attributes.get("embedtype") == "image" and "id" in attributes:
            yield attributes["id"]


def _in_block(block: Any, value: Any) -> Iterator[Any]:
    """Content may be older than its block's definition. What no longer fits has no images."""
    if isinstance(value, list | dict):
        for child, held in _children(block, value):
            yield from _in_block(child, held)
    elif isinstance(block, blocks.RichTextBlock):
        yield from _in_rich_text(str(value))
    elif value is not None and (
        isinstance(block, ImageBlock)  # It takes the place of a chooser without a migration.
        or (isinstance(block, blocks.ChooserBlock) and _is_image(block.model_class))
    ):
        yield value


def _children(block: Any, value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, list):
        for item in value:
            if isinstance(block, blocks.ListBlock):
                is_wrapped = isinstance(item, dict) and item.get("type") == "item"
                yield block.child_block, item.get("value") if is_wrapped else item
            elif isinstance(block, blocks.BaseStreamBlock) and isinstance(item, Mapping):
                yield block.child_blocks.get(item.get("type")), item.get("value")
    elif isinstance(block, blocks.BaseStructBlock):
        yield from ((child, value.get(name)) for name, child in block.child_blocks.items())
    elif isinstance(block, BaseTypedTableBlock):
        columns = [block.child_blocks.get(column["type"]) for column in value.get("columns", ())]
        for row in value.get("rows", ()):
            yield from zip(columns, row["values"], strict=False)
