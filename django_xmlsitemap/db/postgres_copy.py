"""Inserts rows with PostgreSQL's COPY, which is several times faster than INSERT."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from django_xmlsitemap import internals

_ROWS_PER_CHUNK = 250
_NULL = r"\N"
_SPECIAL = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
_ESCAPES = str.maketrans(_SPECIAL)


def is_available(database: Any) -> bool:
    """Say whether COPY works. psycopg2 refuses it once eventlet or psycogreen has patched it."""
    if database.vendor != "postgresql":
        return False
    driver = database.Database
    return driver.__name__ != "psycopg2" or driver.extensions.get_wait_callback() is None


def copy(
    database: Any,
    table: str,
    same: Mapping[str, Any],
    columns: Mapping[str, Iterable[Any]],
    meanwhile: Callable[[], object],
) -> None:
    """Insert rows of text, numbers and aware times. `same` has the values that all rows share."""
    quote = database.ops.quote_name
    sql = f"COPY {quote(table)} ({', '.join(map(quote, [*columns, *same]))}) FROM STDIN"
    chunks = _Chunks(same.values(), columns.values(), meanwhile)
    with database.cursor() as cursor, internals.django_errors(database):
        if hasattr(cursor.cursor, "copy_expert"):  # psycopg2
            cursor.copy_expert(sql, chunks)
        else:
            with cursor.copy(sql) as stream:
                for chunk in chunks:
                    stream.write(chunk)


class _Chunks:
    """Rows as text, a few at a time, so that the server works while the next are written."""

    def __init__(
        self, same: Iterable[Any], columns: Iterable[Iterable[Any]], at_end: Callable[[], object]
    ) -> None:
        self._at_end = at_end
        self._end = "".join(f"\t{text}" for value in same for text in _texts([value])) + "\n"
        self._columns = [*map(iter, columns)]

    def read(self, size: int = -1) -> str:
        texts = (_texts([*islice(column, _ROWS_PER_CHUNK)]) for column in self._columns)
        if not (text := self._end.join([*map("\t".join, zip(*texts, strict=True)), ""])):
            self._at_end()
        return text

    def __iter__(self) -> Iterator[str]:
        return iter(self.read, "")


def _texts(column: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, column))
    if kinds == {int}:
        return map(repr, column)
    if kinds == {str} and not _has_special("".join(column)):
        return column
    if datetime in kinds:
        return [time.isoformat() if time else _NULL for time in column]
    spelt = {value: _text(value) for value in set(column)}
    return map(spelt.__getitem__, column)


def _has_special(text: str) -> bool:
    return any(character in text for character in _SPECIAL)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.translate(_ESCAPES)
    return _NULL if value is None else str(value)
