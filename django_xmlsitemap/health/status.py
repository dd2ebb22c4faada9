"""Each site's counts and problems. A further subject adds a module that yields `Problem`s."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.conf import settings as django_settings
from django.db.models import Count, Q
from django.utils.translation import gettext as _

from django_xmlsitemap.catalog.jobs import sync_warnings
from django_xmlsitemap.catalog.jobs.configuration import maps
from django_xmlsitemap.conf import settings
from django_xmlsitemap.health.exports import export_problems, sites_with_failing_exports
from django_xmlsitemap.health.notifications import notifier_problems, sites_with_failing_notifiers
from django_xmlsitemap.health.problems import Problem
from django_xmlsitemap.health.removals import Missing, missing, removal_problems
from django_xmlsitemap.models import Entry, Lease, PendingChange, Section, SitemapFile, State
from django_xmlsitemap.models.base import now
from django_xmlsitemap.notifiers.queue import Waiting, waiting
from django_xmlsitemap.protocol import limits
from django_xmlsitemap.providers import registry
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.sites import Site, get_sites

_LAST_RUN = "last run"
_OVERDUE_AFTER = timedelta(hours=1)
_EXAMPLES = 10
_WARN_RATIO = 0.8


@dataclass
class ProviderStatus:
    """One provider on one site. `urls` counts its entries by state."""

    name: str
    whole: bool = False
    files: int = 0
    pending: int = 0
    synced_at: datetime | None = None
    urls: dict[str, int] = field(default_factory=dict)


@dataclass
class SiteStatus:
    """One site."""

    name: str
    url: str
    index_url: str
    ready: bool = False
    providers: list[ProviderStatus] = field(default_factory=list)
    notifiers: list[Waiting] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def healthy(self) -> bool:
        """Whether none of its own problems is an error."""
        return not any(problem.is_error for problem in self.problems)

    @property
    def urls(self) -> dict[str, int]:
        """Its entries, counted by state."""
        return {s: sum(p.urls.get(s, 0) for p in self.providers) for s in State.values}


@dataclass
class Status:
    """All sites. `problems` holds those that belong to no one site."""

    last_run: datetime | None
    sites: list[SiteStatus]
    problems: list[Problem]
    staging: bool = False

    @property
    def healthy(self) -> bool:
        """Whether no problem is an error."""
        problems = [*self.problems, *(p for site in self.sites for p in site.problems)]
        return not any(problem.is_error for problem in problems)


def note_run() -> None:
    """Remember that background work has just run."""
    if not Lease.objects.filter(name=_LAST_RUN).update(until=now()):
        Lease.objects.bulk_create([Lease(name=_LAST_RUN, until=now())], ignore_conflicts=True)


def status(sites: Iterable[Site] | None = None) -> Status:
    """Return the status of some sites, or of all."""
    last_run = Lease.objects.filter(name=_LAST_RUN).values_list("until", flat=True).first()
    problems = []
    if settings.STAGING:
        text = _(
            "This is a staging server (STAGING is on). Nothing is sent to search engines or "
            "exported, and robots.txt disallows everything."
        )
        problems.append(Problem(text))
    if last_run is None or last_run < now() - _OVERDUE_AFTER:
        needed = bool(settings.NOTIFIERS or settings.EXPORT_STORAGE) and not settings.STAGING
        text = _("No background work has run in the last hour: schedule xmlsitemap_run or Celery.")
        effect = (
            _("Notifications and exports wait for it.")
            if needed
            else _("Until then, requests keep the sitemap up to date.")
        )
        problems.append(Problem(f"{text} {effect}", is_error=needed))
    each = [_site(site) for site in (get_sites() if sites is None else sites)]
    return Status(last_run, each, problems, bool(settings.STAGING))


def failing_sites() -> set[str]:
    """Return the names of the sites with a failing provider, notifier or export, or lost pages."""
    failed = Section.objects.filter(active=True).exclude(error="")
    names = set(failed.values_list("site__name", flat=True))
    names |= {item.site for item in missing() if item.is_error}
    if settings.STAGING:
        return names
    return names | sites_with_failing_notifiers() | sites_with_failing_exports()


def _site(site: Site) -> SiteStatus:
    sitemap = maps().filter(name=site.name).first()
    result = SiteStatus(site.name, site.url, site.index_url, bool(sitemap and sitemap.ready))
    sections = {s.provider: s for s in Section.objects.filter(site__name=site.name, active=True)}
    for provider in registry.providers(site):
        result.providers.append(state := ProviderStatus(provider.name))
        if section := sections.get(provider.name):
            result.problems += _provider(site, section, state)
    result.providers = [p for p in result.providers if p.urls or p.name != registry.BUILT_IN]
    result.notifiers, result.missing = waiting(site), missing(site)
    result.problems += removal_problems(result.missing)
    result.problems += [*_site_problems(result), *notifier_problems(result.notifiers)]
    result.problems += export_problems(site)
    result.problems.sort(key=lambda problem: not problem.is_error)
    return result


def _site_problems(site: SiteStatus) -> Iterator[Problem]:
    if not site.ready:
        yield Problem(_("The first map is not whole yet. xmlsitemap_run builds it."))
    elif not site.urls[State.LISTED]:
        yield Problem(_("Nothing is listed, so sitemap.xml answers 404. Register a provider."))
    files = sum(provider.files for provider in site.providers)
    if files > limits.MAX_URLS * _WARN_RATIO:
        text = _("There are %(files)s files, and an index names at most %(most)s. Raise MAX_URLS.")
        yield Problem(text % {"files": files, "most": limits.MAX_URLS}, files > limits.MAX_URLS)
    if not django_settings.DEBUG and site.url.split("/")[2] == "example.com":
        yield Problem(_("The site's address, %s, looks like a placeholder.") % site.url)


def _provider(site: Site, section: Section, state: ProviderStatus) -> Iterator[Problem]:
    entries = Entry.objects.filter(section=section)
    pending = PendingChange.objects.filter(provider=section.provider, site__in=["", site.name])
    state.whole, state.synced_at = section.is_built, section.synced_at
    state.files = SitemapFile.objects.filter(section=section).count()
    state.pending = pending.count()
    # One scan of the entries, which also says whether to look for problems among them.
    faults = Count("pk", filter=~Q(problem="") & ~Q(state=State.ELSEWHERE))
    counts = entries.values_list("state").annotate(Count("pk"), faults=faults).order_by()
    state.urls = {name: count for name, count, _faults in counts}
    values = {"provider": section.provider, "error": section.error}
    if section.error:
        yield Problem(_("The provider %(provider)s failed: %(error)s") % values, is_error=True)
    slow = section.read_seconds >= settings.REQUEST_BUDGET.total_seconds()
    if slow and not issubclass(registry.require(section.provider), ModelProvider):
        text = _(
            "The provider %(provider)s is too slow for REQUEST_BUDGET. It needs xmlsitemap_run."
        )
        yield Problem(text % values, is_error=not section.is_built or section.needs_resync)
    for warning in sync_warnings.shown(section):
        yield Problem(f"{section.provider}: {warning}")
    if any(row[2] for row in counts):
        yield from page_problems(section)


def page_problems(section: Section) -> Iterator[Problem]:
    """Yield the first few pages of a section that have a problem, and how many more do."""
    faulty = Entry.objects.filter(section=section).exclude(problem="")
    faulty = faulty.exclude(state=State.ELSEWHERE)
    # Sorting by id would walk the whole table's index in search of ten rows.
    examples = sorted(faulty[: _EXAMPLES + 1], key=lambda entry: entry.pk)
    for entry in examples[:_EXAMPLES]:
        page = entry.path or _("row %s") % entry.source_key
        yield Problem(f"{section.provider}: {page:.200}: {entry.problem}")
    if len(examples) > _EXAMPLES:
        text = _("%(provider)s: %(count)s more pages have a problem.")
        yield Problem(text % {"provider": section.provider, "count": faulty.count() - _EXAMPLES})
