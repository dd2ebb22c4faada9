"""Records that something changed. This is all that happens in an editor's transaction.

It is a transactional outbox: the row is inserted beside the change that it reports, so the two
commit or roll back together, and no broker has to be up.
"""

from collections.abc import Iterable
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

from django.db import transaction

from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.models import PendingChange
from django_xmlsitemap.models.base import now

# Keeps one statement within SQLite's 32,766 variables.
_ROWS_PER_INSERT = 5_000


class Change(NamedTuple):
    """One pending change."""

    provider: str
    via: str = PendingChange.EVERYTHING
    key: str = ""
    site: str = ""


def record(changes: Iterable[Change], using: str | None = None) -> None:
    """Store changes with the write that they report, or once it commits on another database."""
    database = connection()
    if using and using != database.alias:
        transaction.on_commit(partial(record, list(changes)), using=using)
        return
    unique = iter(dict.fromkeys(changes))
    at = _CREATED_AT.get_db_prep_value(now(), database)
    while batch := list(islice(unique, _ROWS_PER_INSERT)):
        # Raw SQL, because the ORM would add a quarter to the cost of a save.
        values = ", ".join(["(%s, %s, %s, %s, %s)"] * len(batch))
        with database.cursor() as cursor:
            parameters = [value for change in batch for value in (*change, at)]
            cursor.execute(_insert(database.ops.quote_name("_")[0]) + values, parameters)


_CREATED_AT: Any = PendingChange._meta.get_field("created_at")


@cache
def _insert(quote: str) -> str:
    names = [PendingChange._meta.db_table, *Change._fields, "created_at"]
    table, *columns = (f"{quote}{name}{quote}" for name in names)
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES "
