"""Rows by column, for providers that give one bare URL a row.

A sync of millions of rows compares or stores these, since a `Page` for each would be slow.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django_xmlsitemap.catalog.readers.pages import Page, PageMaker, Row
from django_xmlsitemap.protocol import xml

_COLUMNS = ("keys", "locations", "lastmods", "hashes", "models", "titles")


@dataclass
class RowSummaries:
    """Some rows in the order of their keys, as the provider gave them."""

    keys: list[str] = field(default_factory=list)
    locations: list[Any] = field(default_factory=list)
    lastmods: list[Any] = field(default_factory=list)
    hashes: list[str] = field(default_factory=list)
    models: list[Any] = field(default_factory=list)
    titles: list[str | None] = field(default_factory=list)
    # The key to go on from, or None at the end.
    cursor: str | None = None
    # By key, the rows that have terms or subtypes for rules, without their pages.
    classified: dict[str, Row] = field(default_factory=dict)
    # By key, the pages in which `check` found a problem.
    faulty: dict[str, Page] = field(default_factory=dict)

    def check(self, maker: PageMaker, language: str) -> None:
        """Turn the locations into paths, and parse the dates. A lazy one runs provider code."""
        plain = [*map(maker.is_plain, self.locations, self.lastmods)]
        for at in () if all(plain) else (at for at, is_plain in enumerate(plain) if not is_plain):
            given = (self.locations[at], language, self.lastmods[at], self.hashes[at])
            page = maker.make_bare(*given, self.titles[at])
            self.locations[at], self.lastmods[at] = page.path, page.lastmod
            if page.problem:
                self.faulty[self.keys[at]] = page

    def extend(self, more: "RowSummaries") -> None:
        """Add the rows that follow."""
        for name in _COLUMNS:
            getattr(self, name).extend(getattr(more, name))
        self.classified |= more.classified
        self.faulty |= more.faulty

    def only(self, places: Sequence[int]) -> "RowSummaries":
        """Return the rows at these places."""
        columns: dict[str, Any] = {
            name: [*map(getattr(self, name).__getitem__, places)] for name in _COLUMNS
        }
        return RowSummaries(**columns, classified=self.classified, faulty=self.faulty)

    def row(self, at: int, pages: Iterable[Page]) -> Row:
        """Return the row at this place."""
        row = Row(self.keys[at], [*pages], self.models[at])
        if known := self.classified.get(row.key):
            row.terms, row.subtypes = known.terms, known.subtypes
        return row

    def page(self, at: int, maker: PageMaker, language: str, *, dated: bool) -> Page:
        """After `check`, return the page at this place. That runs no provider code."""
        page = self.faulty.get(self.keys[at]) or Page(
            path := self.locations[at],
            language,
            content_hash=self.hashes[at],
            lastmod=self.lastmods[at],
            changefreq=maker.changefreq,
            priority=maker.priority,
            size=xml.url_size(path),
            title=self.titles[at],
        )
        page.dated = dated
        return page
