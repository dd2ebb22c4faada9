"""llms.txt: a short guide to a site, in the Markdown that llmstxt.org describes."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from django.conf import settings as django_settings
from django.db.models.functions import Coalesce
from django.utils import translation
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.entries import homes
from django_xmlsitemap.catalog.readers import extensions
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
# How many pages of a section to choose from. The second is for one that is mostly translations.
_CANDIDATES = (MAX_LINKS, 10 * MAX_LINKS)
# The order of a section's pages by language.
_DEFAULT_LANGUAGE, _OTHER_LANGUAGE, _TRANSLATION = range(3)
# The `_distance` of a language that is no variant of the default one.
_FOREIGN = 3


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
    names = None if providers is None else _provider_names(providers)
    built = {section.provider: section for section in documents.sections(site, budget)}
    sections = [*built.values()] if names is None else [built[n] for n in names if n in built]
    picks = checked(site, lambda: [p for s in sections for p in _best(site, s, limit)], budget)
    if not picks:
        return None
    with translation.override(locales.to_activate()):
        head = f"# {_line(name, site) or markdown.text(labels.site_name(site))}\n"
        if quotation := _line(summary, site):
            head += f"\n> {quotation}\n"
        # The format's own parser fails, or misses the summary, without a paragraph here.
        index = markdown.link(_("sitemap"), site.index_url)
        head += "\n" + _("The %(sitemap)s lists every page.") % {"sitemap": index} + "\n"
        headings = {
            s.pk: _line(provider_name(s.provider), site) or markdown.text(s.provider)
            for s in sections
        }
    # By heading, since that parser keeps only the last of two sections with the same one.
    lists: dict[str, list[bytes]] = {}
    for pick in picks:
        heading = headings[pick.section_id]
        line = "" if heading in lists else f"\n## {heading}\n\n"
        line += f"- {markdown.link(pick.label, site.origin + pick.path)}\n"
        lists.setdefault(heading, []).append(line.encode())
    return Edition.of(_fit(head.encode(), list(lists.values())))


def _provider_names(given: Sequence[str]) -> list[str]:
    names = [given] if isinstance(given, str) else list(dict.fromkeys(given))
    for name in names:
        if registry.get(name) is None:
            raise ConfigurationError(f"llms_txt: no provider is named {name!r}.")
    return names


def _line(words: Words, site: Site) -> str:
    value = words(site) if callable(words) else words
    return markdown.text(parse_title(value, _MAX_SUMMARY) or "")


def _best(site: Site, section: Section, limit: int) -> list[Pick]:
    """Return a section's first pages: by language, and within that as `_candidates` has them."""
    outline = homes.outline(site)
    for count in _CANDIDATES:
        rows = _candidates(section, site.hashes(homes.paths(outline)), count)
        ranks = {
            pick: _language_rank(site, outline, pick.path, language, stored)
            for pick, language, stored in rows
        }
        if len(rows) < count or [*ranks.values()].count(_DEFAULT_LANGUAGE) >= limit:
            break
    return sorted(ranks, key=ranks.__getitem__)[:limit]


def _candidates(section: Section, home: list[int], count: int) -> list[tuple[Pick, str, str]]:
    """Return the home pages, then the pages of highest priority in the section's newest files.

    Each comes with its language and its extensions.

    No index orders a section by priority. But a file holds listed entries only, and a bounded
    number of them, so this costs the same however many pages are listed or left out.
    """
    files = SitemapFile.objects.filter(section=section).order_by("-is_news", "-number")
    newest, held = [], 0
    for pk, url_count in files.values_list("pk", "url_count")[:count]:
        newest.append(pk)
        if (held := held + url_count) >= count:
            break
    entries = Entry.objects.values_list(*Pick._fields, "language", "extensions")
    at_home = entries.filter(url_hash__in=home, state=State.LISTED).order_by("path")
    ranked = entries.filter(file_id__in=newest).order_by(
        Coalesce("priority", _USUAL_PRIORITY).desc(), "-lastmod", "pk"
    )
    rows = [
        (Pick(*row), language, stored) for *row, language, stored in [*at_home, *ranked[:count]]
    ]
    # The section is compared here, since in SQL it would tempt the planner off the index.
    return [row for row in rows if row[0].section_id == section.pk]


def _language_rank(site: Site, outline: list[str], path: str, language: str, stored: str) -> int:
    """Tell a page's language by its provider's, its alternates or its prefix, in that order."""
    versions = extensions.hreflangs(stored)
    base, *codes = outline
    prefix = path.removeprefix(base).partition("/")[0]
    own = [language] if language else [c for c in versions if versions[c] == site.origin + path]
    own = own or [code for code in codes if translation.to_language(code) == prefix]
    distance = min(map(_distance, own), default=0)
    if any(_distance(code) < distance for code in versions):
        return _TRANSLATION
    return _DEFAULT_LANGUAGE if distance < _FOREIGN else _OTHER_LANGUAGE


def _distance(code: str) -> int:
    """Say how far a language is from the default one. From en-us: en-us, en, en-gb, any other."""
    code, default = map(translation.to_language, (code, django_settings.LANGUAGE_CODE))
    general = default.partition("-")[0]
    return [code == default, code == general, code.startswith(f"{general}-"), True].index(True)


def _fit(head: bytes, lists: list[list[bytes]]) -> bytes:
    """Join the lists within MAX_BYTES. Each has an equal share, and passes on what it leaves."""
    room = MAX_BYTES - len(head)
    for done, lines in enumerate(sorted(lists, key=lambda lines: sum(map(len, lines)))):
        share, size = room // (len(lists) - done), sum(map(len, lines))
        while size > share:
            size -= len(lines.pop())
        room -= size
    return head + b"".join(line for lines in lists for line in lines)
