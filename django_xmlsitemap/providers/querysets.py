"""Recognises querysets whose meaning would change if they were filtered by key."""

from typing import Any

from django.db.models import QuerySet

from django_xmlsitemap import internals

COMPARES_ROWS = "chooses among rows, by distinct(*fields) or a filter on a window."
USE_A_SUBQUERY = 'Make it a subquery: objects.filter(pk__in=chosen.values("pk")).'


def compares_rows(rows: QuerySet[Any]) -> bool:
    """Say whether a row's presence depends on its rivals, which a filter by key would remove."""
    key = rows.model._meta.pk
    distinct = set(internals.distinct_fields(rows)) - {"pk", key.name, key.attname}
    return bool(distinct or internals.filters_on_window(rows))
