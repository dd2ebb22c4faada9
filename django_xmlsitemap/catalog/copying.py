"""Inserts rows with PostgreSQL's COPY, which is several times faster than INSERT."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any

from django.db.models import Model

_ROWS_PER_CHUNK = 250
_NULL = r"\N"
_SPECIAL = re.compile(r"[\\\t\n\r]")
_ESCAPES = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def copy(database: Any, rows: Sequence[Model]) -> None:
    """Insert new rows of one model, whose columns hold text, numbers and aware times."""
    options, quote = rows[0]._meta, database.ops.quote_name
    fields = [field for field in options.concrete_fields if not field.primary_key]
    names = ", ".join(quote(field.column) for field in fields)
    sql = f"COPY {quote(options.db_table)} ({names}) FROM STDIN"
    chunks = _Chunks(rows, [field.attname for field in fields])
    with database.cursor() as cursor, database.wrap_database_errors:
        if hasattr(cursor.cursor, "copy_expert"):  # psycopg2
            cursor.copy_expert(sql, chunks)
        else:
            with cursor.copy(sql) as stream:
                for chunk in chunks:
                    stream.write(chunk)


class _Chunks:
    """Rows as text, a few at a time, so that the server works while the next are written."""

    def __init__(self, rows: Sequence[Model], names: list[str]) -> None:
        self._rows, self._values, self._start = rows, itemgetter(*names), 0

    def read(self, size: int = -1) -> str:
        rows = self._rows[self._start : self._start + _ROWS_PER_CHUNK]
        self._start += _ROWS_PER_CHUNK
        columns = map(_texts, zip(*map(self._values, map(vars, rows)), strict=True))
        return "\n".join([*map("\t".join, zip(*columns, strict=True)), ""])

    def __iter__(self) -> Iterator[str]:
        return iter(self.read, "")


def _texts(column: Sequence[Any]) -> Iterable[str]:
    if isinstance(column[0], str):  # No column of text is nullable.
        if _SPECIAL.search("".join(column)):
            return [text.translate(_ESCAPES) for text in column]
        return column
    spelt = {value: _NULL if value is None else str(value) for value in set(column)}
    return map(spelt.__getitem__, column)
