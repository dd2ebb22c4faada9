"""llms.txt: a short guide to a site, in the Markdown that llmstxt.org describes."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from django.db.models.functions import Coalesce
from django.utils import translation

from django_xmlsitemap.catalog.entries import homes
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.models import Entry, Section, SitemapFile, State
from django_xmlsitemap.protocol.fields import parse_title
from django_xmlsitemap.providers import locales, registry
from django_xmlsitemap.providers.labels import provider_name
from django_xmlsitemap.publishing import documents, labels, markdown
from django_xmlsitemap.publishing.documents import Edition
from django_xmlsitemap.publishing.picks import Pick, checked
from django_xmlsitemap.sites import Site

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as Text

Words: TypeAlias = "Text | Callable[[Site], Text]"
LINKS, MAX_LINKS, MAX_BYTES = 100, 1_000, 100_000
_MAX_SUMMARY = 1_000
# The protocol's priority for a page that states none.
_USUAL_PRIORITY = 0.5


def document(
    site: Site,
    name: Words,
    summary: Words,
    providers: Sequence[str] | None,
    limit: int,
    budget: Budget,
) -> Edition | None:
    """Return a site's llms.txt, or None if it would have no link."""
    if type(limit) is not int or not 1 <= limit <= MAX_LINKS:
        raise ConfigurationError(f"llms_txt: limit is {limit!r}. Use 1 to {MAX_LINKS}.")
    names = _provider_names(site, providers)
    built = {section.provider: section for section in documents.sections(site, budget)}
    sections = [built[provider] for provider in names if provider in built]
    home = [*map(site.hash, homes.paths(homes.outline(site)))]
    picks = checked(site, lambda: [p for s in sections for p in _best(s, home, limit)], budget)
    if not picks:
        return None
    with translation.override(locales.to_activate()):
        head = f"# {_line(name, site) or markdown.text(labels.site_name(site))}\n"
        if quotation := _line(summary, site):
            head += f"\n> {quotation}\n"
        headings = {s.pk: _line(provider_name(s.provider), site) for s in sections}
    lists: dict[int, list[bytes]] = {}
    for pick in picks:
        heading = "" if pick.section_id in lists else f"\n## {headings[pick.section_id]}\n\n"
        line = f"{heading}- {markdown.link(pick.label, site.origin + pick.path)}\n"
        lists.setdefault(pick.section_id, []).append(line.encode())
    return Edition.of(_fit(head.encode(), list(lists.values())))


def _provider_names(site: Site, given: Sequence[str] | None) -> list[str]:
    if given is None:
        return sorted(provider.name for provider in registry.providers(site))
    names = [given] if isinstance(given, str) else list(dict.fromkeys(given))
    for name in names:
        if registry.get(name) is None:
            raise ConfigurationError(f"llms_txt: no provider is named {name!r}.")
    return names


def _line(words: Words, site: Site) -> str:
    value = words(site) if callable(words) else words
    return markdown.text(parse_title(value, _MAX_SUMMARY) or "")


def _best(section: Section, home: list[int], limit: int) -> list[Pick]:
    """Return the home pages, then the pages of highest priority in the section's newest files.

    No index orders a section by priority. But a file holds listed entries only, and a bounded
    number of them, so this costs the same however many pages are listed or left out.
    """
    files = SitemapFile.objects.filter(section=section).order_by("-is_news", "-number")
    newest, count = [], 0
    for pk, url_count in files.values_list("pk", "url_count")[:MAX_LINKS]:
        newest.append(pk)
        if (count := count + url_count) >= MAX_LINKS:
            break
    # The section is compared here, since in SQL it would tempt the planner off the index.
    at_home = Entry.objects.filter(url_hash__in=home, state=State.LISTED).order_by("path")
    picks = [Pick(*row) for row in at_home.values_list(*Pick._fields)]
    picks = [pick for pick in picks if pick.section_id == section.pk]
    ranked = Entry.objects.filter(file_id__in=newest).order_by(
        Coalesce("priority", _USUAL_PRIORITY).desc(), "-lastmod", "pk"
    )
    picks += [Pick(*row) for row in ranked.values_list(*Pick._fields)[:limit]]
    return list({pick.pk: pick for pick in picks}.values())[:limit]


def _fit(head: bytes, lists: list[list[bytes]]) -> bytes:
    """Join the lists within MAX_BYTES. Each has an equal share, and passes on what it leaves."""
    room = MAX_BYTES - len(head)
    for done, lines in enumerate(sorted(lists, key=lambda lines: sum(map(len, lines)))):
        share, size = room // (len(lists) - done), sum(map(len, lines))
        while size > share:
            size -= len(lines.pop())
        room -= size
    return head + b"".join(line for lines in lists for line in lines)
