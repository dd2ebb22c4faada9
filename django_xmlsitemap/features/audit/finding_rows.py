"""What the audit's report shows beside each finding: its page, and what the user may do."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.admin import AdminSite
from django.contrib.admin.utils import quote
from django.db.models import Model
from django.http import HttpRequest
from django.urls import reverse

from django_xmlsitemap.catalog.entries.duplicates import OWNING
from django_xmlsitemap.catalog.rules import Target, target_for, target_of
from django_xmlsitemap.db.bulk import among
from django_xmlsitemap.editors.permissions import changeable, permitted, refused
from django_xmlsitemap.editors.rule_names import row_name
from django_xmlsitemap.features.audit.models import Finding
from django_xmlsitemap.models import Entry, Rule, State
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import get_sites

_UNRULED = (State.LISTED, State.HELD)


@dataclass
class FindingRow:
    """A finding's page as it is now, which may not be as the audit saw it."""

    # Empty if the URL is not in the sitemap, and no rule or audit keeps it out.
    state: str = ""
    title: str = ""
    edit_url: str = ""
    # What Exclude would put a rule on, if the user may.
    target: Target | None = None


def rows_for(
    site: AdminSite, request: HttpRequest, findings: Iterable[Finding]
) -> dict[int, FindingRow]:
    """Return a row for each finding's id, with a few queries for each model among them."""
    urls = {finding.pk: finding.url for finding in findings}
    entries = _entries(set(urls.values()))
    pages = {url: target_of(entry) for url, entry in entries.items()}
    objects: dict[tuple[str, str], Model] = {}
    for scope in {page.scope for page in pages.values()}:
        if not scope.startswith(Rule.PROVIDER_SCOPE):
            keys = [page.target for page in pages.values() if page.scope == scope]
            found = permitted(site, request, scope, keys, change=False)
            objects.update(((scope, key), obj) for key, obj in found.items())
    targets = _targets({url: e for url, e in entries.items() if e.state in _UNRULED})
    closed = refused(request, [pages[url] for url, t in targets.items() if t != pages[url]])
    targets = {url: target for url, target in targets.items() if pages[url] not in closed}
    allowed = changeable(site, request, targets.values())
    rows = {pk: FindingRow() for pk in urls}
    for pk, url in urls.items():
        if entry := entries.get(url):
            row = rows[pk]
            row.state = entry.state
            row.target = targets[url] if targets.get(url) in allowed else None
            if obj := objects.get((pages[url].scope, pages[url].target)):
                row.title = row_name(obj)
                row.edit_url = _own_form_url(request, entry, obj) or _form_url(site, obj)
    return rows


def _entries(urls: set[str]) -> dict[str, Entry]:
    sites = get_sites()
    owners = {url: site for url in urls if (site := sites.containing(url))}
    hashes = {site.hash(url.removeprefix(site.origin)): url for url, site in owners.items()}
    found = Entry.objects.filter(among("url_hash", hashes), state__in=OWNING, section__active=True)
    return {
        url: entry
        for entry in found.select_related("section")
        if (url := hashes[entry.url_hash]).endswith(entry.path)
        and registry.get(entry.section.provider)
    }


def _targets(entries: dict[str, Entry]) -> dict[str, Target]:
    """A page's rule would take all its languages and parts, so such a URL gets a path rule."""
    family = Entry.objects.filter(
        among("source_number", [entry.source_number for entry in entries.values()]),
        section__in={entry.section_id for entry in entries.values()},
        state__in=_UNRULED,
    )
    sizes = Counter(family.values_list("section_id", "source_key"))
    targets = {}
    for url, entry in entries.items():
        if sizes[entry.section_id, entry.source_key] == 1:
            targets[url] = target_of(entry)
        elif "*" not in url:
            targets[url] = target_for(Rule.Kind.PATH, url)
    return targets


def _own_form_url(request: HttpRequest, entry: Entry, obj: Model) -> str:
    provider = registry.get(entry.section.provider)
    if provider and issubclass(provider, ModelProvider) and isinstance(obj, provider.model):
        return provider.edit_url(obj, request.user)
    return ""


def _form_url(site: AdminSite, obj: Model) -> str:
    if not site.is_registered(type(obj)):
        return ""
    name = f"admin:{obj._meta.app_label}_{obj._meta.model_name}_change"
    return reverse(name, args=[quote(obj.pk)], current_app=site.name)
