"""Problems of one provider on one site, and of its pages."""

from collections.abc import Iterator

from django.utils.formats import number_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from django_xmlsitemap.catalog.entries import counts
from django_xmlsitemap.catalog.jobs import sync_warnings, turns
from django_xmlsitemap.health.causes import and_others, by_cause
from django_xmlsitemap.health.problems import Problem
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.labels import provider_name
from django_xmlsitemap.publishing.labels import readable

_MOST_CAUSES = 10
_MOST_PAGES = 1_000


def provider_problems(section: Section) -> Iterator[Problem]:
    """Yield a section's failure, its slowness, and the warnings of its last sync."""
    name, values = section.provider, {"pages": provider_name(section.provider)}
    if section.error:
        summary = _(
            "“%(pages)s” could not be read, so that part of the sitemap is not up to date. "
            "A developer should look at it."
        )
        message = f"The provider {name} failed: {section.error}"
        yield Problem(message, is_error=True, summary=summary % values)
    slow = section.read_seconds >= turns.longest_seconds()
    if slow and not issubclass(registry.require(name), ModelProvider):
        summary = _("Reading “%(pages)s” takes so long that only background work can do it.")
        yield Problem(
            f"The provider {name} is too slow for a request. It needs xmlsitemap_run.",
            is_error=not section.is_built or section.needs_resync,
            summary=summary % values,
        )
    # Editors are told once, however many there are.
    if warnings := sync_warnings.shown(section):
        summary = _("A developer should check how “%(pages)s” is set up.")
        yield Problem(
            "\n    ".join(f"{name}: {text}" for text in warnings), summary=summary % values
        )


def page_problems(section: Section) -> Iterator[Problem]:
    """Yield a problem for each cause among a section's faulty pages, with one page to show it."""
    name, pages = section.provider, provider_name(section.provider)
    totals = counts.by_state([section])
    faulty = Entry.objects.filter(section=section).exclude(problem="")
    faulty = faulty.exclude(state=State.ELSEWHERE)
    if not totals[counts.FAULTY_LISTED]:
        faulty = faulty.filter(counts.UNLISTED)
    count = totals[counts.FAULTY]
    # Sorting by id would walk the whole table's index in search of a few rows.
    found = faulty.only("path", "source_key", "state", "problem")[: min(count, _MOST_PAGES)]
    entries = sorted(found, key=lambda entry: entry.pk)
    for entry, others in by_cause(entries, lambda entry: entry.problem)[:_MOST_CAUSES]:
        page = entry.path or f"row {entry.source_key}"
        summary = _page_summary(entry) % {"pages": pages, "url": readable(entry.path[:200])}
        if others:
            summary += " " + ngettext(
                "%(count)s more page has the same problem.",
                "%(count)s more pages have the same problem.",
                others,
            ) % {"count": number_format(others, force_grouping=True)}
        yield Problem(f"{name}: {page:.200}: {entry.problem}{and_others(others)}", summary=summary)
        count -= 1 + others
    if count > 0:
        summary = ngettext(
            "%(count)s more page of “%(pages)s” has a problem.",
            "%(count)s more pages of “%(pages)s” have a problem.",
            count,
        ) % {"count": number_format(count, force_grouping=True), "pages": pages}
        yield Problem(f"{name}: {count} more pages have a problem.", summary=summary)


def _page_summary(entry: Entry) -> str:
    if not entry.path:
        return _("A page of “%(pages)s” is left out, because its address could not be found.")
    if entry.state == State.INVALID:
        return _("%(url)s in “%(pages)s” is left out, because a sitemap cannot list that address.")
    if entry.state == State.LISTED:
        return _("%(url)s in “%(pages)s” is listed, but some of its details could not be read.")
    return _("%(url)s in “%(pages)s” is left out, and has a problem.")
