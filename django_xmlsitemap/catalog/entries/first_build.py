"""Stores a first build's batch by column, when nothing about it is unusual.

The entries are those that `writing.write` would make, without a page, an entry and an edit for
each row. A batch that meets a rule, a link, a stored entry or an odd value is left to that.
"""

from datetime import datetime

from django_xmlsitemap.catalog.context import Work
from django_xmlsitemap.catalog.entries.files import Shelf
from django_xmlsitemap.catalog.entries.hints import Hinter
from django_xmlsitemap.catalog.entries.rulebook import Rulebook
from django_xmlsitemap.catalog.readers.model import Glance
from django_xmlsitemap.catalog.readers.pages import Row
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Link, State, Update
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import fields, xml
from django_xmlsitemap.providers import keys


def is_plain(work: Work, glance: Glance) -> bool:
    """Say whether each row has a URL of its own, and nothing to encode or parse."""
    return (
        all(map(work.rows.maker.is_plain, glance.locations, glance.lastmods))
        and len({*glance.keys}) == len({*glance.locations}) == len(glance.keys) > 0
    )


def rows_of(work: Work, glance: Glance) -> list[Row]:
    """Return what an ordinary read would have."""
    source, language = work.rows, work.rows.languages[0]
    columns = (glance.keys, glance.locations, glance.lastmods, glance.hashes, glance.models)
    rows = {}
    with source.running(language):
        for key, location, lastmod, digest, model in zip(*columns, strict=True):
            content = None if source.tests_by_date else digest
            rows[key] = Row(
                key, [source.maker.make_bare(location, language, lastmod, content)], model
            )
    return list(rows.values())


def store(work: Work, glance: Glance) -> bool:
    """Under the lock, store a plain batch. Return False if it needs a closer look."""
    numbers, hashes = keys.to_numbers(glance.keys), [*map(work.site.hash, glance.locations)]
    if (
        Rulebook.has_rules()
        or Link.objects.exists()
        or work.entries.filter(bulk.among("source_number", numbers)).exists()
        or Entry.objects.filter(bulk.among("url_hash", hashes)).exists()
    ):
        return False
    at, section, maker = now(), work.section, work.rows.maker
    times: list[datetime] = [min(lastmod, at) if lastmod else at for lastmod in glance.lastmods]
    hints = Hinter(section, at).for_new(times, maker.changefreq, maker.priority)
    sizes = [xml.URL_OVERHEAD + len(path) for path in glance.locations]
    shelf = Shelf(work.site, section, at)
    bulk.insert_columns(
        Entry,
        {
            "section_id": section.pk,
            "language": work.rows.languages[0],
            "state": State.LISTED.value,
            "test": work.rows.test,
            "own_changefreq": maker.changefreq,
            "own_priority": maker.priority,
        },
        file_id=shelf.add_many(sizes),
        source_number=numbers,
        url_hash=hashes,
        source_key=glance.keys,
        path=glance.locations,
        content_hash=glance.hashes,
        lastmod=(
            fields.format_date(time) if given else ""
            for time, given in zip(times, glance.lastmods, strict=True)
        ),
        changed_at=times,
        size=sizes,
        **hints,
    )
    shelf.save()
    count = len(numbers)
    Update.objects.create(
        site_id=section.site_id, provider=section.provider, at=at, is_import=True, added=count
    )
    work.tally.added += count
    return True
