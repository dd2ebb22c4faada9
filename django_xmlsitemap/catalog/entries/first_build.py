"""Stores a first build's rows by column, since there is nothing to compare them with.

The entries are those that `writer.write` would make, without an instance and an edit for
each row. It takes half the time. Only a row with one bare URL is stored here. One that has more,
or a fault, a stored entry, a rival for its URL or a link to it, is left to that function.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import partial
from itertools import compress, groupby, repeat
from operator import attrgetter, itemgetter

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import counts, rendering
from django_xmlsitemap.catalog.entries.batch import Totals
from django_xmlsitemap.catalog.entries.files import FileAllocator
from django_xmlsitemap.catalog.entries.hints import HintCalculator
from django_xmlsitemap.catalog.entries.rulebook import Rulebook, state_from_rules
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Link, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields
from django_xmlsitemap.providers import keys

_LISTED = State.LISTED.value
_unusual_parts = attrgetter(
    "state", "problem", "extensions", "url_key", "language", "changefreq", "priority"
)


def store(context: SectionContext, rows: list[Row], *, render: bool) -> list[Row]:
    """Under the lock, store the rows that can simply be inserted. Return the others, in order.

    With `render`, the files that they fill are rendered too, while their pages are in memory.
    """
    reader = context.model_reader
    usual = (
        _LISTED,
        "",
        "",
        "",
        reader.languages[0],
        reader.maker.changefreq,
        reader.maker.priority,
    )
    bare = [row for row in rows if len(row.pages) == 1 and _unusual_parts(row.pages[0]) == usual]
    numbers = keys.to_numbers([row.key for row in bare])
    hashes = context.site.hashes([row.pages[0].path for row in bare])
    others = [row for row in rows if len(row.pages) != 1 or _unusual_parts(row.pages[0]) != usual]
    theirs = context.site.hashes([page.path for row in others for page in row.pages])
    taken = bulk.existing(Entry, "url_hash", hashes) | _repeated(hashes + theirs)
    if Link.objects.exists():
        taken |= bulk.existing(Link, "target", hashes)
    same_row = context.entries.filter(bulk.among("source_number", numbers))
    stored = set(same_row.values_list("source_number", flat=True))
    is_free = [
        url_hash not in taken and number not in stored and row.key not in context.overtaken
        for row, number, url_hash in zip(bare, numbers, hashes, strict=True)
    ]
    if free := [*compress(bare, is_free)]:
        _insert(context, free, [*compress(numbers, is_free)], [*compress(hashes, is_free)], render)
    inserted = {row.key for row in free}
    return [row for row in rows if row.key not in inserted]


def _repeated(numbers: list[int]) -> set[int]:
    if len(set(numbers)) == len(numbers):
        return set()
    return {number for number, count in Counter(numbers).items() if count > 1}


def _insert(
    context: SectionContext, rows: list[Row], numbers: list[int], hashes: list[int], render: bool
) -> None:
    at, section, reader = now(), context.section, context.model_reader
    pages = [row.pages[0] for row in rows]
    paths, sizes = [page.path for page in pages], [page.size for page in pages]
    applied = [*map(Rulebook(section.provider, context.site, rows).applied_rules, rows, pages)]
    states = [*map(state_from_rules, applied)]
    times, lastmods = _dates([page.lastmod for page in pages], at)
    hints = HintCalculator(context.site, section, at).for_new(
        paths, times, applied, reader.maker.changefreq, reader.maker.priority
    )
    listed = [state == _LISTED for state in states]
    allocator = FileAllocator(context.site, section, at)
    ids = iter(allocator.add_many([*compress(sizes, listed)], [*compress(lastmods, listed)]))
    file_ids = [next(ids) if is_listed else None for is_listed in listed]
    shown = zip(paths, lastmods, hints["changefreq"], hints["priority"], repeat(""))
    entries = zip(file_ids, shown, strict=True) if render else ()
    bulk.insert_columns(
        Entry,
        {
            "section_id": section.pk,
            "language": reader.languages[0],
            "fingerprint_version": context.fingerprint_version,
            "own_changefreq": reader.maker.changefreq,
            "own_priority": reader.maker.priority,
        },
        partial(_render, allocator, entries),
        file_id=file_ids,
        source_number=numbers,
        url_hash=hashes,
        source_key=[row.key for row in rows],
        digest=[row.digest for row in rows],
        is_covered=[row.is_covered for row in rows],
        path=paths,
        state=states,
        applied_rules=applied,
        content_hash=[page.content_hash for page in pages],
        lastmod=lastmods,
        changed_at=times,
        size=sizes,
        title=[page.title for page in pages],
        **hints,
    )
    allocator.save()
    counts.add(section.pk, Counter(zip(states, applied, repeat(False))))
    if count := sum(listed):
        hooks.counted(section, at, Totals(is_import=True, added=count))
    context.counts.added += count


def _render(
    allocator: FileAllocator, entries: Iterable[tuple[int | None, rendering.Columns]]
) -> None:
    """Render the new files but the last, which the next rows will go into."""
    full = {pk: file for pk, file in allocator.created.items() if file is not allocator.newest}
    for pk, group in groupby((entry for entry in entries if entry[0] in full), itemgetter(0)):
        shown = [columns for _, columns in group]
        name = str(file := full[pk])
        vars(file).update(rendering.stored_as(file, rendering.urlset(allocator.site, name, shown)))
        file.rendered_version = file.version


def _dates(given: Sequence[date | None], at: datetime) -> tuple[list[datetime], list[str]]:
    """Return `changed_at` and `lastmod`. A date in the future is replaced by the present."""
    past = [value if value is None or fields.instant(value) <= at else at for value in given]
    times = [fields.instant(value) if value else at for value in past]
    return times, [fields.format_date(value) if value else "" for value in past]
