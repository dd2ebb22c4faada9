"""Stores a first build's batch by column, when nothing about it is unusual.

The entries are those that `writer.write` would make, without a page, an entry and an edit for
each row. A batch that meets a rule, a link, a stored entry or an odd value is left to that.
"""

from collections.abc import Callable
from datetime import datetime

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries import counts
from django_xmlsitemap.catalog.entries.files import FileAllocator
from django_xmlsitemap.catalog.entries.hints import HintCalculator
from django_xmlsitemap.catalog.entries.rulebook import Rulebook, has_rules
from django_xmlsitemap.catalog.readers.pages import Page, Row, RowSummaries
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Link, State, Update
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields, xml
from django_xmlsitemap.providers import keys


def meets_rule(
    context: SectionContext,
    summaries: RowSummaries,
    classified: Callable[[list[Row]], list[Row]] = list,
) -> bool:
    """Say whether a rule decides anything for a plain batch.

    `classified` adds the rows' terms and subtypes, which is not possible under the lock. There it
    is enough to do without: a rule on those that was saved since the read brings a resync.
    """
    if not has_rules():
        return False
    columns = zip(summaries.keys, summaries.locations, summaries.models, strict=True)
    rows = classified([Row(key, [Page(path)], model) for key, path, model in columns])
    rulebook = Rulebook(context.section.provider, context.site, rows)
    return any(rulebook.applied_rules(row, row.pages[0]) for row in rows)


def store(context: SectionContext, summaries: RowSummaries) -> bool:
    """Under the lock, store a plain batch. Return False if it needs a closer look."""
    numbers, hashes = (
        keys.to_numbers(summaries.keys),
        [*map(context.site.hash, summaries.locations)],
    )
    if (
        meets_rule(context, summaries)
        or any(key in context.overtaken for key in summaries.keys)
        or (Link.objects.exists() and Link.objects.filter(bulk.among("target", hashes)).exists())
        or context.entries.filter(bulk.among("source_number", numbers)).exists()
        or Entry.objects.filter(bulk.among("url_hash", hashes)).exists()
    ):
        return False
    at, section, maker = now(), context.section, context.model_reader.maker
    times: list[datetime] = [min(lastmod, at) if lastmod else at for lastmod in summaries.lastmods]
    hints = HintCalculator(context.site, section, at).for_new(
        summaries.locations, times, maker.changefreq, maker.priority
    )
    sizes = [xml.URL_OVERHEAD + len(path) for path in summaries.locations]
    allocator = FileAllocator(context.site, section, at)
    bulk.insert_columns(
        Entry,
        {
            "section_id": section.pk,
            "language": context.model_reader.languages[0],
            "state": State.LISTED.value,
            "fingerprint_version": context.model_reader.fingerprint_version,
            "own_changefreq": maker.changefreq,
            "own_priority": maker.priority,
        },
        file_id=allocator.add_many(sizes),
        source_number=numbers,
        url_hash=hashes,
        source_key=summaries.keys,
        path=summaries.locations,
        content_hash=summaries.hashes,
        lastmod=(
            fields.format_date(time) if given else ""
            for time, given in zip(times, summaries.lastmods, strict=True)
        ),
        changed_at=times,
        size=sizes,
        **hints,
        **({"title": summaries.titles} if any(summaries.titles) else {}),
    )
    allocator.save()
    count = len(numbers)
    counts.add(section.pk, {(State.LISTED, "", False): count})
    Update.objects.create(
        site_id=section.site_id, provider=section.provider, at=at, is_import=True, added=count
    )
    context.counts.read += count
    context.counts.added += count
    return True
