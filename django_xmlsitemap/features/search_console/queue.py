"""Inspections that editors ask for. A screen only notes the wish; background work grants it."""

from django_xmlsitemap.features.search_console.models import QueuedInspection
from django_xmlsitemap.features.search_console.options import is_on
from django_xmlsitemap.models import Entry, SiteMap, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sites import Site


def ask_again(site: Site, path: str) -> bool:
    """Put a URL, given as `Entry.path`, ahead of all others. Asking twice asks once.

    Return False, and do nothing, if reading back is off or the site has no such page.
    """
    if not is_on(site) or entry_at(site, path) is None:
        return False
    site_id = SiteMap.objects.values_list("pk", flat=True).get(name=site.name)
    wish = QueuedInspection(site_id=site_id, url_hash=site.hash(path), path=path, asked_at=now())
    QueuedInspection.objects.bulk_create([wish], ignore_conflicts=True)
    return True


def is_queued(site: Site, path: str) -> bool:
    """Say whether an editor's request for a URL is waiting."""
    return QueuedInspection.objects.filter(url_hash=site.hash(path)).exists()


# The states of a page that exists at its URL, whether or not the sitemap lists it.
PRESENT = (State.LISTED, State.EXCLUDED, State.HELD)


def entry_at(site: Site, path: str) -> Entry | None:
    """Return the entry of the page at a URL, with its section's provider."""
    entries = Entry.objects.filter(
        url_hash=site.hash(path), state__in=PRESENT, section__active=True
    ).select_related("section")
    found = [entry for entry in entries if entry.path == path]
    return min(found, key=lambda entry: not entry.included, default=None)
