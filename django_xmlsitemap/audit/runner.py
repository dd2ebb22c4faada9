"""The audit, as the command and the task run it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from django.db.models import Max

from django_xmlsitemap.audit.client import Client
from django_xmlsitemap.audit.crawler import Crawl, Summary
from django_xmlsitemap.audit.options import Options
from django_xmlsitemap.audit.results import CrawlResults
from django_xmlsitemap.audit.robots import Robots
from django_xmlsitemap.audit.selection import Selection
from django_xmlsitemap.audit.stored_reports import save_report
from django_xmlsitemap.audit.visits import Visitor
from django_xmlsitemap.catalog.jobs.scheduler import JobKind, catch_up, check_files
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import Entry, Finding, Section
from django_xmlsitemap.models.base import now
from django_xmlsitemap.sets.store import add_urls
from django_xmlsitemap.sites import Site, get_sites

_BATCH = 1000
# Is told how many of a site's URLs have been checked, and how many there are known to be.
Progress = Callable[[int, int], object]


class Report(NamedTuple):
    """One site's result. `findings` can be read until the next site's is asked for."""

    summary: Summary
    findings: Iterator[Finding]


def audit(options: Options, progress: Progress = lambda done, total: None) -> Iterator[Report]:
    """Check the options, and return an iterator that audits the sites one by one."""
    sites = [site for site in get_sites() if options.site in (None, site.name, site.url)]
    if options.site is not None and not sites:
        names = ", ".join(site.name for site in get_sites())
        raise InvalidValueError(f"No site is named {options.site!r}. There are: {names:.500}")
    if options.add_to is not None:
        add_urls(options.add_to, [])  # A bad name is refused before the crawl, not after it.
    return (report for site in sites for report in _audit(site, options, progress))


def _audit(site: Site, options: Options, progress: Progress) -> Iterator[Report]:
    catch_up(site, Budget())
    began = now()
    # Changes are dated when they were made, so none from before `began` may be left waiting.
    sitemap = catch_up(site, Budget(), JobKind.CHANGES)
    check_files(get_sites(), Budget(), sitemap)
    last_entry = Entry.objects.aggregate(last=Max("pk"))["last"] or 0
    selection = Selection(site, sitemap, options)
    total = selection.estimate()
    with closing(Client(site, options)) as client, closing(CrawlResults()) as results:
        budget = Budget(options.max_time)
        robots = Robots(client)
        if robots.fault:
            results.add_finding(robots.url, robots.status, robots.fault)
        crawl = Crawl(selection, Visitor(client, robots), results, budget)
        summary = crawl.summary
        crawl.run(lambda: progress(summary.checked, max(total, summary.checked)))
        results.add_cross_page_findings()
        summary.findings = results.count()
        while options.add_to is not None and (urls := results.missing_urls(_BATCH)):
            add_urls(options.add_to, urls)
            results.set_action(urls, "added")
            summary.added += len(urls)
        if summary.added or summary.restored:
            catch_up(site, Budget(), JobKind.CHANGES)
        unread = Section.objects.filter(site=sitemap, active=True, is_built=False)
        summary.notes += [f"The provider {section} has not been read yet." for section in unread]
        save_report(crawl, sitemap, began, last_entry)
        yield Report(summary, results.findings())
