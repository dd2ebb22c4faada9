"""Counts the changes to a map, and the requests for it without holding up their responses.

A crawler's parallel requests all increment the same row, and the response waits for that write. So
the count is one upsert, with a short lock timeout where the database allows one. If it fails, a
warning is logged, and the sitemap is served all the same.
"""

import logging
from dataclasses import asdict
from datetime import datetime
from functools import cache
from typing import Any

from django.db import connections, router
from django.http import HttpRequest

from django_xmlsitemap import internals
from django_xmlsitemap.catalog.entries.batch import Totals
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.connections import savepoint, short_busy_timeout, short_write
from django_xmlsitemap.features.statistics.crawlers import ENGINES, crawler_name
from django_xmlsitemap.features.statistics.models import Fetch, Update, fetch_id
from django_xmlsitemap.features.statistics.retention import prune_if_overdue
from django_xmlsitemap.models import Section
from django_xmlsitemap.models.base import InstantField, now
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.sites import Site, get_sites

logger = logging.getLogger("django_xmlsitemap")
SERVED = (200, 304)
_WAIT_MS = 100
_INSTANT: Any = InstantField()
_COLUMNS = "id, kind, site, day, file, crawler, status, last_at, verified, requests, is_sample"
_REPLACED = ("day", "last_at", "is_sample")


def count_update(section: Section, at: datetime, totals: Totals) -> None:
    """Store what one batch of work did."""
    Update.objects.create(
        site_id=section.site_id, provider=section.provider, at=at, **asdict(totals)
    )


def record(request: HttpRequest, site: Site, status: int, route: dict[str, Any]) -> None:
    """Count a request, given its route's arguments. Never raise."""
    try:
        site = get_sites().containing(site.url) or site  # robots.txt does not look up its name.
        crawler = crawler_name(request.META.get("HTTP_USER_AGENT", ""))
        file = _file(request.path.rpartition("/")[2], status, route)
        verified = settings.VERIFY_CRAWLERS and _is_verified(request, crawler)
        at = now()
        day = at.date()
        rows = [(fetch_id(day, file, crawler, status, site.name), Fetch.Kind.FILE.value, file)]
        listed_as = file.removesuffix(".gz")
        was_fetched = status in SERVED and request.method == "GET" and listed_as.endswith(".xml")
        if was_fetched and crawler in ENGINES:
            key = fetch_id(listed_as, crawler, site.name)
            rows.append((key, Fetch.Kind.LATEST.value, listed_as))
            if verified:
                kind = Fetch.Kind.LATEST_VERIFIED.value
                rows.append((fetch_id(kind, listed_as, crawler, site.name), kind, listed_as))
        database = connections[router.db_for_write(Fetch)]
        date = database.ops.adapt_datefield_value(day)
        time = _INSTANT.get_db_prep_value(at, database)
        shared = (crawler, status, time, int(verified))
        _write(database, [(pk, kind, site.name, date, name, *shared) for pk, kind, name in rows])
        if listed_as == "sitemap.xml":
            prune_if_overdue()
    except Exception as error:  # noqa: BLE001 - no count is worth a failed response.
        logger.warning("A fetch of the sitemap was not counted: %r", error)


def _is_verified(request: HttpRequest, crawler: str) -> bool:
    # Here, because it brings an HTTP client that few projects need.
    from django_xmlsitemap.features.statistics.address_lists import is_verified

    return is_verified(request, crawler)


def _file(name: str, status: int, route: dict[str, Any]) -> str:
    """Return the name if it is surely a file's. It may be made up, or be a secret key."""
    if "provider" in route and "number" in route:
        stem = file_stem(route["provider"], route["number"])
        return name if status in SERVED and name.startswith(f"{stem}.") else ""
    return name if name.startswith("sitemap.") or name in ("robots.txt", "llms.txt") else ""


def _write(database: Any, rows: list[tuple[Any, ...]]) -> None:
    dialect = "mariadb" if internals.is_mariadb(database) else database.vendor
    sql = _upsert(dialect, len(rows), autocommit=database.get_autocommit())
    with (
        savepoint(database.alias),
        short_busy_timeout(),
        short_write(),
        database.cursor() as cursor,
    ):
        cursor.execute(sql, [value for row in rows for value in row])


@cache
def _upsert(dialect: str, rows: int, *, autocommit: bool) -> str:
    table = Fetch._meta.db_table
    values = "VALUES " + ", ".join([f"({'%s, ' * 9}1, FALSE)"] * rows)
    insert = f"INSERT INTO {table} ({_COLUMNS})"
    count = f"requests = {table}.requests + 1, verified = {table}.verified +"
    if dialect in ("mysql", "mariadb"):
        replace = ", ".join(f"{column} = VALUES({column})" for column in _REPLACED)
        # Zero would lose a count whenever two requests meet, and the unit is a second.
        limit = "SET STATEMENT innodb_lock_wait_timeout = 1 FOR " if dialect == "mariadb" else ""
        return (
            f"{limit}{insert} {values} ON DUPLICATE KEY UPDATE {count} VALUES(verified), {replace}"
        )
    if dialect == "postgresql" and autocommit:
        # Both last until the transaction ends, so they are set only when it is ours.
        values = (
            f"SELECT fetches.* FROM (SELECT set_config('lock_timeout', '{_WAIT_MS}', TRUE), "
            f"set_config('synchronous_commit', 'off', TRUE)) AS limits, ({values}) AS fetches"
        )
    replace = ", ".join(f"{column} = excluded.{column}" for column in _REPLACED)
    return f"{insert} {values} ON CONFLICT (id) DO UPDATE SET {count} excluded.verified, {replace}"
