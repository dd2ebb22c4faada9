"""Where a former address leads, for `explain()` and the screens."""

from dataclasses import replace

from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.standing import Cause, Standing, rows
from django_xmlsitemap.features.redirects import moves
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.sites import Site, get_sites


def moved_from(standing: Standing, site: Site, path: str) -> Standing | None:
    """Return the standing of a former address, or None if the path is not one."""
    for former in moves.former_addresses().filter(url_hash=site.hash(path)):
        if former.path == path and former.entry.path:
            note = "" if new_address(former.entry) else _("It is not public.")
            url = rows.url_of(former.entry)
            return replace(standing, cause=Cause.MOVED, other_url=url, note=note)
    return None


def new_address(entry: Entry) -> str:
    """Return the URL to which the former addresses of a page lead, as far as is stored."""
    if entry.state in (State.GONE, State.INVALID, State.FAILED):
        return ""
    url = rows.url_of(entry)
    return url if not url.startswith("/") and get_sites().containing(url) else ""
