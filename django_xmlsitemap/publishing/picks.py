"""A few pages picked from a whole site, with no withdrawn one among them."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from django_xmlsitemap.catalog.context import SectionContext, load_section
from django_xmlsitemap.catalog.jobs import verification
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.models import Entry
from django_xmlsitemap.models.base import now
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
    """Check the pages that `pick` gives, then those that take the place of any that were withdrawn.

    A page that changed after we began was read after that too. To check those would never end on
    a busy site, since each check brings in more of them.
    """
    began = now()
    done: set[int] = set()
    while True:
        picks = pick()
        unchecked = [p for p in picks if p.pk not in done and not (done and p.changed_at > began)]
        if not unchecked:
            return picks
        if done and budget.spent:
            raise NotReadyError("The pages are still being checked.")
        for section_id in {p.section_id for p in unchecked}:
            ids = [p.pk for p in unchecked if p.section_id == section_id]
            context = SectionContext(site, load_section(section_id), budget)
            verification.verify_entries(context, Entry.objects.filter(pk__in=ids))
            done.update(ids)
