"""Sitemaps as text: one file, and a site's complete list."""

from collections.abc import Iterator
from importlib.resources import files

from django.db.models import Max, QuerySet

from django_xmlsitemap.catalog.context import SectionContext, load_section
from django_xmlsitemap.catalog.jobs.verification import Check
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.models import Entry, State
from django_xmlsitemap.publishing import documents
from django_xmlsitemap.sites import Site

_BATCH = 1000
_STYLESHEET = files("django_xmlsitemap.publishing").joinpath("text.xsl").read_bytes()


def from_xml(xml: bytes) -> bytes:
    """Return a file's URLs, one a line."""
    from lxml import etree  # Here, because serving XML does not need it.

    return str(etree.XSLT(etree.fromstring(_STYLESHEET))(etree.fromstring(xml))).encode()


def complete_list(site: Site, budget: Budget) -> Iterator[bytes]:
    """Yield a site's URLs in batches. Each is checked as it is asked for, in a budget of its own.

    Pages are walked in the order of their sources, which a move between files does not change.
    Those added meanwhile are left out: one may have the URL of a deleted page that was sent.
    """
    sections = documents.sections(site, budget)
    last = Entry.objects.aggregate(last=Max("pk"))["last"] or 0
    for section in sections:
        for done, batch in enumerate(_batches(Entry.objects.filter(section=section))):
            # `last` is not a condition in SQL, where it would tempt the planner off the index.
            listed = batch.filter(state=State.LISTED)
            context = SectionContext(site, load_section(section.pk), Budget.for_request())
            if not context.section.active:
                break
            if context.has_model or not done:  # A plain provider is checked as a whole.
                Check(context).entries(listed)
            rows = listed.order_by("source_number", "pk").values_list("pk", "path")
            yield "".join(f"{site.origin}{path}\n" for pk, path in rows if pk <= last).encode()


def _batches(entries: QuerySet[Entry]) -> Iterator[QuerySet[Entry]]:
    rest = entries
    while True:
        numbers = rest.order_by("source_number").values_list("source_number", flat=True)
        end = next(iter(numbers[_BATCH - 1 : _BATCH]), None)
        if end is None:
            yield rest
            return
        yield rest.filter(source_number__lte=end)
        rest = entries.filter(source_number__gt=end)
