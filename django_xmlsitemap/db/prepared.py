"""Queries that are compiled once, since the ORM takes longer to write a small one than to run it.

This uses private parts of Django's compiler. So it is only for queries that an ordinary request
makes, or that are made for each site or batch. Any other goes through the ORM.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import connections, router
from django.db.models import Expression, Field, Model, QuerySet

from django_xmlsitemap.db.connections import update_if_free
from django_xmlsitemap.models.base import InstantField

M = TypeVar("M", bound=Model)
_INSTANT: Any = InstantField()


class _Slot(Expression):
    """Stands for an argument."""

    def __init__(self, name: str) -> None:
        super().__init__(Field())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", (self,)


class Prepared(Generic[M]):
    """A query of `model`, built by a function of keyword arguments. Calling it returns the rows.

    The function may only compare columns with its arguments, and may not use `select_related`.
    """

    def __init__(self, model: type[M], build: Callable[..., QuerySet[Any]]) -> None:
        self._model, self._build = model, build

    def __call__(self, **arguments: Any) -> list[M]:
        """Return instances, with the queryset's annotations."""
        database, compiler, rows = self._run(arguments)
        names = [column.target.attname for column, _, alias in compiler.select if not alias]
        extra = list(compiler.annotation_col_map.items())
        found = [self._model.from_db(database.alias, names, row[: len(names)]) for row in rows]
        for instance, row in zip(found, rows, strict=True):
            vars(instance).update((name, row[position]) for name, position in extra)
        return found

    def tuples(self, **arguments: Any) -> list[Any]:
        """Return the rows of a `values_list()`."""
        return self._run(arguments)[2]

    def update_if_free(self, values: dict[str, Any], **arguments: Any) -> bool:
        """Do what `connections.update_if_free` does, for a query of one row's `values_list("pk")`.

        On PostgreSQL it is one statement in place of four. Nor does its commit wait for the disk:
        what a crash loses is worked out again.
        """
        database = connections[router.db_for_write(self._model)]
        if database.vendor != "postgresql" or not database.get_autocommit():
            return update_if_free(self._build(**arguments), **values)
        _, sql, parameters, _ = self._compile(database, arguments)
        table, quote = self._model._meta.db_table, database.ops.quote_name
        with database.cursor() as cursor:
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{quote(name)} = %s' for name in values)} "
                "FROM (SELECT set_config('synchronous_commit', 'off', TRUE)) AS setting "
                f"WHERE id = ({sql} FOR NO KEY UPDATE OF {table} SKIP LOCKED)",
                [*(_adapt(value, database) for value in values.values()), *parameters],
            )
            return bool(cursor.rowcount)

    def _run(self, arguments: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
        database = connections[router.db_for_write(self._model)]
        compiler, sql, parameters, converters = self._compile(database, arguments)
        with database.cursor() as cursor:
            cursor.execute(sql, parameters)
            rows = cursor.fetchall()
        if converters:
            rows = compiler.apply_converters(rows, converters)
        return database, compiler, list(rows)

    def _compile(self, database: Any, arguments: dict[str, Any]) -> tuple[Any, str, list[Any], Any]:
        # A compiler belongs to its connection, and so to one thread.
        compiled = vars(database).setdefault("xmlsitemap_prepared", {})
        key = (self, settings.USE_TZ)  # The converters depend on it, and tests override it.
        if key not in compiled:
            query = self._build(**{name: _Slot(name) for name in arguments}).query
            compiler = query.get_compiler(connection=database)
            statement = compiler.as_sql()
            converters = compiler.get_converters([column for column, *_ in compiler.select])
            compiled[key] = (compiler, *statement, converters)
        compiler, sql, slots, converters = compiled[key]
        given = [_adapt(arguments[s.name], database) if isinstance(s, _Slot) else s for s in slots]
        return compiler, sql, given, converters


def _adapt(value: Any, database: Any) -> Any:
    return _INSTANT.get_db_prep_value(value, database) if isinstance(value, datetime) else value
