"""Stores a first build's rows by column, since there is nothing to compare them with.

The entries are those that `writer.write` would make, without a page, an entry and an edit for
each row. A row that has a fault, a stored entry, a rival for its URL or a link to it is left to
that function. Its neighbours are not.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import partial
from itertools import compress, groupby, repeat
from operator import itemgetter

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import counts, key_runs, rendering
from django_xmlsitemap.catalog.entries.batch import Totals
from django_xmlsitemap.catalog.entries.files import FileAllocator
from django_xmlsitemap.catalog.entries.hints import HintCalculator
from django_xmlsitemap.catalog.entries.rulebook import Rulebook, state_from_rules
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.catalog.readers.summaries import RowSummaries
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Link, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields, xml
from django_xmlsitemap.providers import keys

_LISTED = State.LISTED.value


def store(context: SectionContext, summaries: RowSummaries, *, render: bool) -> list[Row]:
    """Under the lock, store rows that have been checked. Return those that need a closer look.

    With `render`, the files that they fill are rendered too, while their pages are in memory.
    """
    numbers, hashes = keys.to_numbers(summaries.keys), context.site.hashes(summaries.locations)
    if not (unusual := _unusual(context, summaries, numbers, hashes)):
        _insert(context, summaries, numbers, hashes, render=render)
        return []
    if usual := [at for at in range(len(numbers)) if at not in unusual]:
        numbers, hashes = [numbers[at] for at in usual], [hashes[at] for at in usual]
        _insert(context, summaries.only(usual), numbers, hashes, render=render)
    reader = context.model_reader
    pages = {
        at: summaries.page(at, reader.maker, reader.languages[0], dated=reader.tests_by_date)
        for at in sorted(unusual)
    }
    # A join in the queryset may repeat a row.
    return list({summaries.keys[at]: summaries.row(at, [pages[at]]) for at in pages}.values())


def _unusual(
    context: SectionContext, summaries: RowSummaries, numbers: list[int], hashes: list[int]
) -> set[int]:
    """Return the places of the rows that cannot simply be inserted."""
    taken = bulk.existing(Entry, "url_hash", hashes) | _repeated(hashes)
    if Link.objects.exists():
        taken |= bulk.existing(Link, "target", hashes)
    same_row = context.entries.filter(bulk.among("source_number", numbers))
    stored = set(same_row.values_list("source_number", flat=True)) | _repeated(numbers)
    if not (taken or stored or summaries.faulty or context.overtaken):
        return set()
    return {
        at
        for at, key in enumerate(summaries.keys)
        if hashes[at] in taken
        or numbers[at] in stored
        or key in summaries.faulty
        or key in context.overtaken
    }


def _repeated(numbers: list[int]) -> set[int]:
    if len(set(numbers)) == len(numbers):
        return set()
    return {number for number, count in Counter(numbers).items() if count > 1}


def _insert(
    context: SectionContext,
    rows: RowSummaries,
    numbers: list[int],
    hashes: list[int],
    *,
    render: bool,
) -> None:
    at, section, reader = now(), context.section, context.model_reader
    applied = Rulebook(section.provider, context.site, []).applied_to(rows, rows.locations)
    states = [*map(state_from_rules, applied)]
    times, lastmods = _dates(rows.lastmods, at)
    hints = HintCalculator(context.site, section, at).for_new(
        rows.locations, times, applied, reader.maker.changefreq, reader.maker.priority
    )
    sizes = [*map(xml.url_size, rows.locations)]
    listed = [state == _LISTED for state in states]
    allocator = FileAllocator(context.site, section, at)
    ids = iter(allocator.add_many([*compress(sizes, listed)], [*compress(lastmods, listed)]))
    file_ids = [next(ids) if is_listed else None for is_listed in listed]
    shown = zip(rows.locations, lastmods, hints["changefreq"], hints["priority"], repeat(""))
    entries = zip(file_ids, numbers, shown, strict=True) if render else ()
    bulk.insert_columns(
        Entry,
        {
            "section_id": section.pk,
            "language": reader.languages[0],
            "fingerprint_version": reader.fingerprint_version,
            "own_changefreq": reader.maker.changefreq,
            "own_priority": reader.maker.priority,
        },
        partial(_render, allocator, reader.languages[0], entries),
        file_id=file_ids,
        source_number=numbers,
        url_hash=hashes,
        source_key=rows.keys,
        path=rows.locations,
        state=states,
        applied_rules=applied,
        content_hash=rows.hashes,
        lastmod=lastmods,
        changed_at=times,
        size=sizes,
        **hints,
        **({"title": rows.titles} if any(rows.titles) else {}),
    )
    allocator.save()
    counts.add(section.pk, Counter(zip(states, applied, repeat(False))))
    if count := sum(listed):
        hooks.counted(section, at, Totals(is_import=True, added=count))
    context.counts.read += len(numbers)
    context.counts.added += count


def _render(
    allocator: FileAllocator,
    language: str,
    entries: Iterable[tuple[int | None, int, rendering.Columns]],
) -> None:
    """Render the new files but the last, which the next rows will go into."""
    full = {pk: file for pk, file in allocator.created.items() if file is not allocator.newest}
    for pk, group in groupby((entry for entry in entries if entry[0] in full), itemgetter(0)):
        _, numbers, shown = zip(*group, strict=True)
        name = str(file := full[pk])
        vars(file).update(rendering.stored_as(file, rendering.urlset(allocator.site, name, shown)))
        file.rendered_version = file.version
        file.key_runs = key_runs.pack(zip(numbers, repeat(language)))


def _dates(given: Sequence[date | None], at: datetime) -> tuple[list[datetime], list[str]]:
    """Return `changed_at` and `lastmod`. A date in the future is replaced by the present."""
    past = [value if value is None or fields.instant(value) <= at else at for value in given]
    times = [fields.instant(value) if value else at for value in past]
    return times, [fields.format_date(value) if value else "" for value in past]
