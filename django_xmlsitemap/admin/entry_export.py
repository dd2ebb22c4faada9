"""Streams any number of entries as CSV."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from django_xmlsitemap.catalog.standing import Cause, cause_of
from django_xmlsitemap.catalog.standing.hiding import hides
from django_xmlsitemap.db import bulk
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.protocol.spreadsheets import csv_text
from django_xmlsitemap.providers.labels import provider_name
from django_xmlsitemap.publishing.streams import for_server
from django_xmlsitemap.sites import get_sites

_VALUES = ("changefreq", "priority", "change_count", "lastmod", "problem", "audit_reason", "title")


def response(request: HttpRequest, entries: QuerySet[Entry]) -> StreamingHttpResponse:
    """Return the download. Its words are chosen now, while the editor's language is active."""
    header = [
        pgettext("sitemap", "URL"),
        pgettext("sitemap", "State"),
        _("Kind of page"),
        _("Frequency"),
        _("Priority"),
    ]
    header += [_("Changes"), _("Last modified"), _("Problem"), _("Audit finding"), _("Title")]
    # For each section and state: what goes before the path, and the two cells after it.
    words = {}
    for section in Section.objects.select_related("site").defer("site__body"):
        site = get_sites().get(section.site.name)
        for state in State.values:
            is_path = state not in (State.INVALID, State.ELSEWHERE)
            label = str(cause_of(Entry(section=section, state=state)).label)
            origin = site.origin if site and is_path else ""
            words[section.pk, state] = (origin, label, str(provider_name(section.provider)))
    excluded, hidden = str(Cause.EXCLUDED.label), _("Hidden from search engines")

    def lines() -> Iterator[list[object]]:
        yield [*header]
        for pk, state, path, rules, *values in bulk.stream(
            entries, "section", "state", "path", "applied_rules", *_VALUES, by="id"
        ):
            origin, label, kind = words.get((pk, state), ("", state, ""))
            label = hidden if label == excluded and hides(rules) else label
            yield [path and origin + path, label, kind, *values]

    return download(request, "sitemap-entries.csv", lines())


def download(
    request: HttpRequest, name: str, lines: Iterator[list[object]]
) -> StreamingHttpResponse:
    """Return a CSV file in which no cell is a formula."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(
        for_server(request, _chunks(lines)),
        content_type="text/csv; charset=utf-8",
        headers=headers,
    )


def _chunks(lines: Iterator[list[object]]) -> Iterator[bytes]:
    yield "\ufeff".encode()  # Excel reads UTF-8 only after this mark.
    while batch := list(islice(lines, bulk.BATCH)):
        yield csv_text(batch, "\r\n").encode()
