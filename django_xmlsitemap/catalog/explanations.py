"""Says why a URL is in the sitemap, or out of it."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.context import SectionContext
from django_xmlsitemap.catalog.entries.files import files_without_bodies
from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
from django_xmlsitemap.catalog.jobs import verification
from django_xmlsitemap.catalog.jobs.scheduler import catch_up, recording_failures
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import Entry, Rule, Section, SiteMap, State
from django_xmlsitemap.protocol import limits, locations, xml
from django_xmlsitemap.sites import Site, Sites, get_sites

# A bare path may be on any site. So many of them are looked at.
_MOST_SITES = 20


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Whether a URL is listed, and why. `provider` and `file` are empty when there is none."""

    listed: bool = False
    reason: str
    url: str = ""
    provider: str = ""
    file: str = ""
    # Private, for the admin.
    _entry: Entry | None = None
    _rule: Rule | None = None

    def __str__(self) -> str:
        return self.reason


def explain(url: str) -> Explanation:
    """Say whether a path or URL is listed, and why. Waiting changes are applied first."""
    return explain_within(url, Budget.for_request())


def explain_within(url: str, budget: Budget) -> Explanation:
    """Do what `explain` does, within this budget."""
    text = str(url).strip()
    sites = get_sites()
    if not len(sites):
        return Explanation(reason=_("No site is configured."))
    found: list[Explanation] = []
    for site, typed in _candidates(text, sites):
        location = typed
        sitemap = catch_up(site, budget)
        try:
            location = locations.resolve(location, site.url)
            inside = sites.containing(location) == site
            problem = "" if inside else _("%s is outside the site.") % location
        except InvalidValueError as error:
            problem = str(error)
        path = (
            xml.legal(location)[: limits.MAX_LOCATION] if problem else location[len(site.origin) :]
        )
        if entry := _current_entry(site, path, budget):
            found.append(describe(entry, site, sitemap))
        else:
            found.append(Explanation(reason=problem or _unknown(site, sitemap, path), url=location))
        if found[-1].listed:
            break
    return max(found, key=lambda answer: (answer.listed, answer._entry is not None))


def _candidates(text: str, sites: Sites) -> list[tuple[Site, str]]:
    """Return the sites that some typed text may mean. It may lack its scheme."""
    first = next(iter(sites))
    for spelling in (text, f"https://{text}", f"http://{text}"):
        with suppress(ValueError):
            if urlsplit(spelling).netloc and (
                site := sites.containing(locations.resolve(spelling, first.url))
            ):
                return [(site, spelling)]
    if "//" in text[: len("https://")]:
        return [(first, text)]
    return [(site, text) for site in list(sites)[:_MOST_SITES]]


def _entry(site: Site, path: str) -> Entry | None:
    entries = Entry.objects.filter(url_hash=site.hash(path)).select_related("section")
    order = State.values.index
    return min((e for e in entries if e.path == path), key=lambda e: order(e.state), default=None)


def _current_entry(site: Site, path: str, budget: Budget) -> Entry | None:
    entry = _entry(site, path)
    if (
        entry
        and entry.section.active
        and (file := files_without_bodies().filter(entries=entry).first())
    ):
        with recording_failures(context := SectionContext(site, entry.section, budget), set()):
            verification.verify_file(context, file)
        return _entry(site, path)
    return entry


def _unknown(site: Site, sitemap: SiteMap, path: str) -> str:
    reason = _(
        "No provider gives this URL. If it is a model's page, "
        "its row is not in the provider's get_queryset()."
    )
    other = path[:-1] if path.endswith("/") else f"{path}/"
    if (near := _entry(site, other)) and near.included:
        return f"{reason} " + _("%s is listed.") % (site.origin + other)
    notes = [reason]
    for section in Section.objects.filter(site=sitemap, active=True):
        values = {"provider": section.provider, "error": section.error}
        if section.error:
            notes.append(_("The provider %(provider)s failed: %(error)s") % values)
        elif not section.is_built:
            notes.append(_("The provider %(provider)s is still being read.") % values)
    failed = Entry.objects.filter(section__site=sitemap, url_hash=site.hash(""), state=State.FAILED)
    for entry in failed.select_related("section")[:3]:
        notes.append(
            _("It may be row %(key)s of %(provider)s, whose URL is unknown. %(problem)s")
            % {
                "key": entry.source_key,
                "provider": entry.section.provider,
                "problem": entry.problem,
            }
        )
    return " ".join(notes)


def describe(entry: Entry, site: Site, sitemap: SiteMap) -> Explanation:
    """Explain an entry as it is stored."""
    section = entry.section
    rule_id = rule_decisions(entry.applied_rules).get("include", (None, None))[0]
    rule = Rule.objects.filter(pk=rule_id).first() if rule_id else None
    file = files_without_bodies().filter(pk=entry.file_id).first() if entry.file_id else None
    reasons: dict[str, str] = {
        State.LISTED: _("The provider %(provider)s lists it."),
        State.EXCLUDED: _("The rule “%(rule)s” excludes it."),
        State.HELD: _(
            "The audit withdrew it: %(held)s It returns when it changes or passes the audit."
        ),
        State.DUPLICATE: _("It is a duplicate: another page of the site has this URL."),
        State.GONE: _("It is no longer public: the provider %(provider)s has stopped giving it."),
    }
    if rule:
        reasons[State.LISTED] = _(
            "The provider %(provider)s lists it, and the rule “%(rule)s” includes it."
        )
    listed = entry.included and section.active and section.is_built and sitemap.ready
    reason = reasons.get(entry.state, "")
    if not section.active:
        reason = _("The provider %(provider)s is no longer registered for this site.")
    elif entry.included and not listed:
        reason = _("The provider %(provider)s gives it, but the map is still being built.")
    reason %= {"provider": section.provider, "rule": rule, "held": entry.audit_reason}
    absolute = entry.state in (State.INVALID, State.ELSEWHERE)
    return Explanation(
        listed=listed,
        reason=f"{reason} {entry.problem}".strip(),
        url=entry.path if absolute else site.origin + entry.path,
        provider=section.provider,
        file=f"{site.sitemap_url}{file}" if file and listed else "",
        _entry=entry,
        _rule=rule,
    )
