"""A few pages picked from a whole site, with no withdrawn one among them."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from django_xmlsitemap.catalog.context import SectionContext, load_section
from django_xmlsitemap.catalog.jobs.verification import Check
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.bulk import among
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.publishing import labels
from django_xmlsitemap.sites import Site


class Pick(NamedTuple):
    """Some columns of an entry. Picks sort by date."""

    lastmod: str
    changed_at: datetime
    path: str
    section_id: int
    pk: int
    title: str | None

    @property
    def label(self) -> str:
        """What to call the page."""
        return self.title or labels.readable(self.path)


def checked(site: Site, pick: Callable[[], list[Pick]], budget: Budget) -> list[Pick]:
    """Check the pages that `pick` gives, then those that take the place of any that were wrong.

    Each section's waiting changes are applied once, and we pick again only if a picked page was
    altered. So editors who go on saving cannot keep a request going.
    """
    checks: dict[int, Check] = {}
    done: set[int] = set()
    while True:
        picks = pick()
        unchecked = [p for p in picks if p.pk not in done]
        if done and unchecked and budget.spent:
            raise NotReadyError("The pages are still being checked.")
        for section_id in {p.section_id for p in unchecked}:
            if section_id not in checks:
                context = SectionContext(site, load_section(section_id), budget)
                checks[section_id] = Check(context)
            ids = [p.pk for p in unchecked if p.section_id == section_id]
            checks[section_id].entries(Entry.objects.filter(pk__in=ids))
            done.update(ids)
        stored = Entry.objects.filter(among("pk", [p.pk for p in picks]), state=State.LISTED)
        if not unchecked or set(stored.values_list(*Pick._fields)) == set(picks):
            return picks
