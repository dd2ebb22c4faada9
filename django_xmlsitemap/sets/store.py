"""Changes a set in one transaction, and tells the catalog of just the rows that changed."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from django.db import transaction
from django.db.models import QuerySet

from django_xmlsitemap import internals
from django_xmlsitemap.changes.outbox import Change, record
from django_xmlsitemap.db import bulk, locks
from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import PendingChange, StoredUrl
from django_xmlsitemap.models.sets import url_identity
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.providers import keys
from django_xmlsitemap.providers.registry import BUILT_IN
from django_xmlsitemap.sites import Sites, get_sites

T = TypeVar("T")
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"
# Past so many removals, reading a site's sets again is cheaper than noting every row.
_MAX_ROW_CHANGES = 100_000


class Member(NamedTuple):
    """One URL of a set, with values that have been checked."""

    site: str
    path: str
    lastmod: str = ""
    changefreq: str = ""
    priority: float | None = None


@dataclass
class Counts:
    """How many URLs a change added, changed, removed and left as they were."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0


def clean_name(name: str) -> str:
    """Return a set's name in lower case, since MySQL would not tell the cases apart."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidValueError(
            f"{name!r:.120} cannot name a set. Use up to 100 ASCII letters, digits, dots, "
            "hyphens and underscores, starting with a letter or a digit."
        )
    return name.lower()


def add_urls(set_name: str, urls: Iterable[str]) -> int:
    """Add absolute URLs, all or none, and return how many were new. Stored ones stay unchanged."""
    sites = get_sites()
    with _editing(set_name) as edit:
        edit.store((_member(url, sites) for url in urls), overwrite=False)
    return edit.counts.added


def update(set_name: str, members: Iterable[Member], to_remove: Iterable[Member]) -> Counts:
    """Store some URLs and remove others. The rest of the set is not read."""
    with _editing(set_name) as edit:
        edit.store(members)
        edit.remove(to_remove)
    return edit.counts


def replace(set_name: str, members: Collection[Member], sites: Collection[str]) -> Counts:
    """Make these URLs all that the set holds on the named sites."""
    with _editing(set_name) as edit:
        edit.keep_only({(member.site, member.path) for member in members}, sites)
        edit.store(members)
    return edit.counts


def read(set_name: str, sites: Collection[str], after: int, limit: int) -> dict[int, Member]:
    """Return the next URLs that a set holds on the named sites, by their ascending keys."""
    rows = StoredUrl.objects.filter(set_name=clean_name(set_name), site__in=sites, pk__gt=after)
    found = rows.order_by("pk").values_list("pk", *Member._fields)[:limit]
    return {pk: Member(*values) for pk, *values in found}


def _member(text: str, sites: Sites) -> Member:
    url = locations.absolute(text)
    if (site := sites.containing(url)) is None:
        raise InvalidValueError(f"{url} is outside every site in XMLSITEMAP['SITES'].")
    return Member(site.name, url.removeprefix(site.origin))


class _Edit:
    """Writes in bulk. That sends no signal, so each step records its own pending changes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.counts = Counts()

    def store(self, members: Iterable[Member], *, overwrite: bool = True) -> None:
        for batch in _batches(members):
            wanted = self._by_identity(batch)
            stored = _rows(wanted).values_list("identity", "pk", *Member._fields)
            changed = []
            for identity, pk, *values in stored:
                member = wanted.pop(identity)
                if overwrite and member != tuple(values):
                    changed.append(self._row(identity, member, id=pk))
                else:
                    self.counts.unchanged += 1
            bulk.update(changed)
            bulk.insert([self._row(identity, member) for identity, member in wanted.items()])
            _record_changes([*((row.pk, row.site) for row in changed), *_keys(wanted)])
            self.counts.changed += len(changed)
            self.counts.added += len(wanted)

    def remove(self, members: Iterable[Member]) -> None:
        for batch in _batches(members):
            self._delete(_keys(self._by_identity(batch)))

    def keep_only(self, kept: Collection[tuple[str, str]], sites: Collection[str]) -> None:
        after = 0
        while rows := read(self.name, sites, after, bulk.BATCH * 5):
            self._delete([(pk, m.site) for pk, m in rows.items() if (m.site, m.path) not in kept])
            after = max(rows)

    def _delete(self, rows: Sequence[tuple[int, str]]) -> None:
        if not rows:
            return
        internals.delete_silently(
            StoredUrl.objects.filter(bulk.among("id", [pk for pk, _ in rows]))
        )
        self.counts.removed += len(rows)
        if self.counts.removed <= _MAX_ROW_CHANGES:
            _record_changes(rows)
        else:
            record(Change(BUILT_IN, site=site) for _, site in rows)

    def _by_identity(self, members: Iterable[Member]) -> dict[str, Member]:
        return {url_identity(self.name, member.site, member.path): member for member in members}

    def _row(self, identity: str, member: Member, **key: int) -> StoredUrl:
        return bulk.new(StoredUrl, set_name=self.name, identity=identity, **member._asdict(), **key)


@contextmanager
def _editing(set_name: str) -> Iterator[_Edit]:
    """Lock the set for one transaction, so that two replacements cannot mix."""
    edit = _Edit(clean_name(set_name))
    with transaction.atomic(using=connection().alias):
        locks.hold(f"set {edit.name}")
        # PostgreSQL would rather scan 150,000 rows than look a batch up, though that is far slower.
        _allow_scans("off")
        yield edit
        _allow_scans("DEFAULT")


def _allow_scans(value: str) -> None:
    if (database := connection()).vendor == "postgresql":
        with database.cursor() as cursor:
            cursor.execute(f"SET LOCAL enable_seqscan = {value}")


def _rows(identities: Iterable[str]) -> QuerySet[StoredUrl]:
    return StoredUrl.objects.filter(identity__in=list(identities))


def _keys(identities: Iterable[str]) -> list[tuple[int, str]]:
    return list(_rows(identities).values_list("pk", "site"))


def _record_changes(rows: Iterable[tuple[int, str]]) -> None:
    record(Change(BUILT_IN, PendingChange.ROW, keys.to_text(pk), site) for pk, site in rows)


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, bulk.BATCH)):
        yield batch
