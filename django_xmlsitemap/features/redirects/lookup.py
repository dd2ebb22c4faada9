"""From a request that found no page to the URL that the page has now."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from django.conf import settings as django_settings
from django.db import OperationalError
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.urls import is_valid_path
from django.utils.encoding import iri_to_uri

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.jobs.pending_changes import waiting_for
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, catch_up
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.connections import in_transaction, short_busy_timeout
from django_xmlsitemap.exceptions import NotReadyError
from django_xmlsitemap.features.redirects.destinations import present_urls
from django_xmlsitemap.features.redirects.moves import former_addresses
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.protocol import locations
from django_xmlsitemap.sites import Site, get_sites

# How long a visitor may be kept for waiting changes to be applied.
_SECONDS = 1


def location_for(request: HttpRequest) -> str | None:
    """Return where to send a request, if it asks for a former address of a public page."""
    if (site := get_sites().of_page(request)) is None:
        return None
    query = iri_to_uri(request.META.get("QUERY_STRING", ""))
    paths = _spellings(request)
    # A page's own address may have a query, as /list/?page=2 has.
    whole = [f"{path}?{locations.encode(query)}" for path in paths if query]
    if (found := _page_at(site, [*whole, *paths])) is None:
        return None
    path, entry = found
    url = _present_url(site, entry)
    if url is None or url == site.origin + path:
        return None
    if query and path not in whole:
        if url.partition("?")[0] == site.origin + path:
            return None  # Only the query differs, and it would grow with each hop.
        url += ("&" if "?" in url else "?") + query
    origin, rest = locations.split(url)
    is_copy = settings.STAGING or django_settings.DEBUG
    return rest if is_copy and origin == site.origin and not rest.startswith("//") else url


def _spellings(request: HttpRequest) -> list[str]:
    """Return the path as `reverse()` and as `quote()` spell it. Django has decoded it."""
    paths = [request.path]
    # APPEND_SLASH adds the slash itself, but only while a pattern still matches.
    if (
        django_settings.APPEND_SLASH
        and not request.path.endswith("/")
        and not is_valid_path(f"{request.path_info}/", getattr(request, "urlconf", None))
    ):
        paths.append(f"{request.path}/")
    return [quote(path, safe) for path in paths for safe in ("/:@!$&'()*+,;=", "/")]


def _page_at(site: Site, paths: list[str]) -> tuple[str, Entry] | None:
    """Return the first of these paths that is known, and the entry of the page that had it last.

    An entry that still has the path counts too, as its move may not have been applied yet.
    """
    hashes = {site.hash(path) for path in paths}
    entries = (
        Entry.objects.filter(url_hash__in=hashes, section__active=True)
        .select_related("section")
        .annotate(has_changes=Exists(waiting_for(OuterRef("section__provider"), site.name)))
    )
    order = State.values.index
    stored: list[Any] = sorted(entries, key=lambda entry: (order(entry.state), -entry.pk))
    claims = [(entry.path, entry) for entry in stored if entry.state != State.GONE]
    claims += [(f.path, f.entry) for f in former_addresses().filter(url_hash__in=hashes)]
    # These may have been published again, under another name.
    claims += [(e.path, e) for e in stored if e.has_changes or e.section.needs_resync]
    return next((claim for path in paths for claim in claims if claim[0] == path), None)


def _present_url(site: Site, entry: Entry) -> str | None:
    context = SectionContext(site, entry.section, Budget.for_request(_SECONDS, waits=False))
    if context.is_backing_off:
        return None
    url = present_urls(context, [entry]).get(entry.pk)
    is_behind = url not in (None, site.origin + entry.path) if context.has_model else url is None
    if is_behind and not in_transaction():
        # An address that we send people to should be stored, in case the page moves again.
        with suppress(NotReadyError, OperationalError), short_busy_timeout():
            catch_up(site, context.budget, JobKind.CHANGES)
        url = url or present_urls(context, [entry]).get(entry.pk)
    return url
