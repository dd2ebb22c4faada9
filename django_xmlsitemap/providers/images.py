"""Reads `image_fields`: one query for each path and batch, and no instances."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import FieldDoesNotExist
from django.db.models import FileField, Model, QuerySet, URLField

from django_xmlsitemap import internals
from django_xmlsitemap.providers import keys, relations

# A field, and the file name or the URL that one row holds in it.
Stored = tuple[Any, str]


def holds_image(field: object) -> bool:
    """Say whether a field is of a kind that can give an image's address."""
    return isinstance(field, FileField | URLField)


def field_at(model: type[Model], path: str) -> Any:
    """Return the file, image or URL field at the end of a path, or None."""
    hops = list(relations.hops(model, path))
    end = hops[-1].field.related_model if hops else model
    try:
        field = end._meta.get_field("__".join(path.split("__")[len(hops) :]))
    except FieldDoesNotExist:
        return None
    return field if holds_image(field) else None


def read(rows: QuerySet[Any], paths: Iterable[str]) -> dict[str, list[Stored]]:
    """Return what the rows hold at these paths, by key, in the same order every time."""
    found: dict[str, list[Stored]] = {}
    for path in paths:
        field = field_at(rows.model, path)
        many = [
            hop
            for hop in relations.hops(rows.model, path)
            if hop.field.one_to_many or hop.field.many_to_many
        ]
        # A join would also find what `obj.gallery.all()` hides, such as soft-deleted rows.
        shown = {
            f"{hop.far}__pk__in": hop.manager.values("pk")
            for hop in many
            if hop.manager and internals.has_filters(hop.manager.all())
        }
        ordered = rows.filter(**shown).order_by(*(f"{hop.far}__pk" for hop in many))
        for key, value in ordered.values_list("pk", path):
            if value:
                found.setdefault(keys.to_text(key), []).append((field, str(value)))
    return found


def addresses(stored: Iterable[Stored]) -> list[str]:
    """Return the addresses of one row's images. A storage may raise, so call it row by row."""
    return [
        field.storage.url(value) if isinstance(field, FileField) else value
        for field, value in stored
    ]
