"""Primary keys of any type, as text that can be stored and compared."""

import json
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from hashlib import sha1
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import CompositePrimaryKey, Model

_LARGEST_DIGITS = 18
# Not their subclasses, which may show a key as something else.
_INTEGER_FIELDS = {
    getattr(models, f"{prefix}{name}Field")
    for prefix in ("", "Big", "Small")
    for name in ("Auto", "Integer")
} | {models.PositiveIntegerField, models.PositiveBigIntegerField}


def to_text(value: object) -> str:
    """Return the text of a key as the database gives it."""
    if isinstance(value, (int, str)):
        return str(value)
    if isinstance(value, tuple | list):
        return json.dumps([to_text(part) for part in value])
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    if isinstance(value, Decimal):
        return f"{value.normalize():f}"
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)


def to_values(model: type[Model], texts: Iterable[str]) -> list[Any]:
    """Return the keys of `model` that these texts spell, passing over any that spell none."""
    values = []
    for text in texts:
        try:
            values.append(_parse(model._meta.pk, text))
        except (ValidationError, ValueError, TypeError):
            continue
    return values


def _parse(field: Any, text: str) -> Any:
    if isinstance(field, CompositePrimaryKey):
        return tuple(_parse(*pair) for pair in zip(field.fields, json.loads(text), strict=True))
    if field.is_relation:
        return _parse(field.target_field, text)
    return (
        bytes.fromhex(text) if field.get_internal_type() == "BinaryField" else field.to_python(text)
    )


def to_number(text: str) -> int:
    """Return the number under which a key is indexed. Two keys may share one.

    An integer stands for itself, so that neighbouring rows stay neighbours in the index.
    """
    if len(text) <= _LARGEST_DIGITS and text.isascii() and text.isdigit():
        return int(text)
    return int.from_bytes(sha1(text.encode(), usedforsecurity=False).digest()[:8], signed=True)


def to_numbers(texts: Collection[str]) -> list[int]:
    """Return `to_number` of each key."""
    digits = "".join(texts)
    if (
        digits.isascii()
        and digits.isdigit()
        and all(0 < n <= _LARGEST_DIGITS for n in {*map(len, texts)})
    ):
        return list(map(int, texts))
    return list(map(to_number, texts))


def is_integer(model: type[Model]) -> bool:
    """Say whether a model's keys are plain integers, which are their own numbers."""
    field: Any = model._meta.pk
    while field.is_relation:
        field = field.target_field
    return type(field) in _INTEGER_FIELDS


def root_of(model: type[Model]) -> type[Model]:
    """Return the topmost model whose rows have the same primary keys as this one's."""
    model = model._meta.concrete_model or model
    while (link := model._meta.pk.remote_field) and link.parent_link:
        model = link.model._meta.concrete_model or link.model
    return model


def identity(obj: Model) -> tuple[str, str]:
    """Return the label and key that name a row, whichever subclass or proxy loaded it."""
    model = obj._meta.model  # Not its type: it may be a lazy object.
    return root_of(model)._meta.label_lower, canonical(model, obj.pk) or to_text(obj.pk)


def canonical(model: type[Model], value: object) -> str | None:
    """Return the text of a key that a program spelt, such as a UUID in hex, if it is one."""
    parsed = to_values(model, [to_text(value)])
    return to_text(parsed[0]) if parsed else None
