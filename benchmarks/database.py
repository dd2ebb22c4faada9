"""Fills, empties and vacuums the benchmark's tables between scenarios."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from benchmarks.site.models import Article, Untracked
from benchmarks.timing import Figures


def load(rows: str, body_bytes: str = "1024") -> Figures:
    """Make the tables and the articles, whose dates are spread over three years."""
    call_command("migrate", run_syncdb=True, verbosity=0)
    with connection.cursor() as cursor:
        for model, count in ((Article, int(rows)), (Untracked, 2000)):
            cursor.execute(f"TRUNCATE {model._meta.db_table} RESTART IDENTITY")
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} (slug, title, body, published, updated_at) "
                "SELECT 'a-word-or-two-' || n, 'Article ' || n, repeat(md5(n::text), %s), true, "
                "now() - (n * 7919::bigint %% 1095) * interval '1 day' - n * interval '1 ms' "
                "FROM generate_series(1, %s) n",
                [int(body_bytes) // 32, count],
            )
    return vacuum()


def empty() -> Figures:
    """Leave the tool with empty tables."""
    call_command("migrate", verbosity=0)
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {', '.join(_own_tables())} RESTART IDENTITY")
    return vacuum()


def vacuum() -> Figures:
    """Do what autovacuum would, so that it runs during nobody's turn. Report the tables' size."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")
        sizes = "SELECT sum(pg_total_relation_size(name)) FROM unnest(%s::text[]) name"
        cursor.execute(sizes, [_own_tables()])
        return {"bytes": float(cursor.fetchone()[0] or 0)}


def age_key_checks() -> None:
    """Stand in for the hours between two crawls, after which every key check is due."""
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE xmlsitemap_sitemapfile SET verified_at = verified_at - interval '3h'"
        )


def _own_tables() -> list[str]:
    prefix = "icv_" if settings.TOOL == "icv" else "xmlsitemap_"
    return [name for name in connection.introspection.table_names() if name.startswith(prefix)]
