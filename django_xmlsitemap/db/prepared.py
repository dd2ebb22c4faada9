"""Queries that are compiled once. On a request's path, compiling costs more than running."""

from collections.abc import Callable
from datetime import datetime
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import connections, router
from django.db.models import Expression, Field, Model, QuerySet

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

    def _run(self, arguments: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
        database = connections[router.db_for_write(self._model)]
        # A compiler belongs to its connection, and so to one thread.
        compiled = vars(database).setdefault("xmlsitemap_prepared", {})
        key = (self, settings.USE_TZ)  # The converters depend on it, and tests override it.
        if key not in compiled:
            query = self._build(**{name: _Slot(name) for name in arguments}).query
            compiler = query.get_compiler(connection=database)
            statement = compiler.as_sql()
            converters = compiler.get_converters([column for column, *_ in compiler.select])
            compiled[key] = (compiler, *statement, converters)
        compiler, sql, parameters, converters = compiled[key]
        for name, value in arguments.items():
            if isinstance(value, datetime):
                arguments[name] = _INSTANT.get_db_prep_value(value, database)
        with database.cursor() as cursor:
            cursor.execute(
                sql, [arguments[p.name] if isinstance(p, _Slot) else p for p in parameters]
            )
            rows = cursor.fetchall()
        if converters:
            rows = compiler.apply_converters(rows, converters)
        return database, compiler, list(rows)
