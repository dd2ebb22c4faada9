"""Fills, empties and vacuums the benchmark's tables between scenarios."""

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection

from benchmarks.site.models import Article, Untracked
from benchmarks.timing import Figures

_SECONDS_AGO = {
    "postgresql": "now() - ({}) * interval '1 second'",
    "sqlite": "strftime('%%Y-%%m-%%d %%H:%%M:%%f', 'now', -({}) || ' seconds')",
}


def load(rows: int, body_bytes: int) -> Figures:
    """Make the tables and the articles, whose dates are spread over three years."""
    call_command("migrate", run_syncdb=True, verbosity=0)
    date = _SECONDS_AGO[connection.vendor].format("n %% 1095 * 7919 %% 1095 * 86400 + n / 1000.0")
    for model, count in ((Article, rows), (Untracked, 2000)):
        _truncate([model._meta.db_table])
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} (slug, title, body, published, updated_at) "
                "WITH RECURSIVE numbers (n) AS "
                "(SELECT 1 WHERE %s > 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < %s) "
                f"SELECT 'a-word-or-two-' || n, 'Article ' || n, %s, true, {date} FROM numbers",
                [count, count, "x" * body_bytes],
            )
    return vacuum()


def empty() -> Figures:
    """Leave the tool with empty tables."""
    call_command("migrate", verbosity=0)
    _truncate(_own_tables())
    return vacuum()


def vacuum() -> Figures:
    """Do what autovacuum would, so that it runs during nobody's turn. Report the tables' size."""
    if connection.vendor == "sqlite":
        return {}
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")
        sizes = "SELECT sum(pg_total_relation_size(name)) FROM unnest(%s::text[]) name"
        cursor.execute(sizes, [_own_tables()])
        return {"tables": float(cursor.fetchone()[0] or 0)}


def _truncate(tables: list[str]) -> None:
    connection.ops.execute_sql_flush(
        connection.ops.sql_flush(no_style(), tables, reset_sequences=True)
    )


def _own_tables() -> list[str]:
    prefix = "icv_" if settings.TOOL == "icv" else "xmlsitemap_"
    return [name for name in connection.introspection.table_names() if name.startswith(prefix)]
