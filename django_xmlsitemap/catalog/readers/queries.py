"""Notes what a provider's code asks of the database.

Tables are taken from the SQL itself, so joins, subqueries and raw SQL count. The work is done for
each query and not for each row, so a provider that reads in batches pays next to nothing.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import date
from typing import Any

from django.db import connections

_READS = re.compile(r"(?:\s|\(|/\*.*?\*/)*(?:SELECT|WITH)\b", re.IGNORECASE)
_TABLE = re.compile(r"""\b(?:FROM|JOIN)\s+((?:"[^"]+"|`[^`]+`|[\w.])+)""", re.IGNORECASE)
_NOW = re.compile(r"CURRENT_(?:TIMESTAMP|DATE)|_TIMESTAMP\(\)|\bNOW\(\)|'NOW'", re.IGNORECASE)
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: |$)")
# With fewer rows than this, a query for each cannot be told from a few for the batch.
_FEWEST_ROWS = 10


def plain_name(table: str) -> str:
    """Return a table's name as `QueryLog` spells it."""
    return table.replace('"', "").replace("`", "").lower()


def tables_in(sql: str) -> set[str]:
    """Return the tables that a statement reads."""
    return {*map(plain_name, _TABLE.findall(sql))}


class QueryLog:
    """What one reader's provider has queried."""

    def __init__(self) -> None:
        self.tables: set[str] = set()
        # The tables of the statements that were run for each row.
        self.tables_by_row: set[str] = set()
        # Whether a query compared something with a date, so that time alone may alter its result.
        self.uses_clock = False
        self._statements: Counter[str] = Counter()
        self._is_paused = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Note the queries of a block, on every database."""
        with ExitStack() as stack:
            for database in connections.all():
                # execute_wrapper() removes the last one, which a monitoring tool may add meanwhile.
                database.execute_wrappers.append(self._execute)
                stack.callback(database.execute_wrappers.remove, self._execute)
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Pass over queries that no page is made from."""
        before, self._is_paused = self._is_paused, True
        try:
            yield
        finally:
            self._is_paused = before

    def begin_batch(self) -> None:
        """Start to count how often each statement is run."""
        self._statements.clear()

    def end_batch(self, rows: int, pages: int = 0) -> None:
        """Note the statements that were run for at least every other row, or page."""
        if rows >= _FEWEST_ROWS:
            for sql, count in self._statements.items():
                if count >= max(_FEWEST_ROWS, rows // 2, pages // 2):
                    self.tables_by_row |= tables_in(sql)

    def _execute(self, execute: Callable[..., Any], sql: Any, params: Any, *rest: Any) -> Any:
        if not self._is_paused and isinstance(sql, str) and _READS.match(sql):
            if sql not in self._statements:
                self.tables |= tables_in(sql)
                self.uses_clock = self.uses_clock or _mentions_time(sql, params)
            self._statements[sql] += 1
        return execute(sql, params, *rest)


def _mentions_time(sql: str, params: Any) -> bool:
    """SQLite and MySQL are given dates as text."""
    values = params.values() if isinstance(params, Mapping) else params
    if not isinstance(params, Mapping | list | tuple):
        values = ()
    return bool(_NOW.search(sql)) or any(
        isinstance(value, date) or (type(value) is str and _DATE.match(value)) for value in values
    )
