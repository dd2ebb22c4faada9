"""Writes many rows in few statements."""

from collections.abc import Sequence

from django_xmlsitemap.catalog.locking import connection
from django_xmlsitemap.models.base import Table

BATCH = 1_000


def insert(rows: Sequence[Table]) -> None:
    """Insert new rows of one model. They are not told their ids."""
    if rows:
        type(rows[0]).objects.bulk_create(rows, batch_size=BATCH)


def update(rows: Sequence[Table]) -> None:
    """Save every column of stored rows of one model. An upsert is far faster than bulk_update."""
    if rows:
        model = type(rows[0])
        names_target = connection().features.supports_update_conflicts_with_target
        model.objects.bulk_create(
            rows,
            batch_size=BATCH,
            update_conflicts=True,
            update_fields=[f.name for f in model._meta.concrete_fields if not f.primary_key],
            unique_fields=["id"] if names_target else None,
        )
