from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from django_xmlsitemap.catalog.entries import removals
from django_xmlsitemap.conf import settings
from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.health.removals import missing, removal_problems
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.models.base import now
from django_xmlsitemap.notifiers import queue, sender
from django_xmlsitemap.notifiers.manual import send_now
from django_xmlsitemap.sites import get_sites


class Command(SitemapCommand):
    help = "Shows what each notifier has waiting, and when it will go."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--now", action="store_true", help="Send it now, even by a notifier that has stopped."
        )
        parser.add_argument(
            "--confirm-removals",
            action="store_true",
            help="Confirm that pages which vanished at once are meant to go.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        sites = get_sites()
        if options["confirm_removals"]:
            sender.apply_changes(sites, Budget())
            count = sum(removals.confirm(site, Budget()) for site in sites)
            self.stdout.write(f"Confirmed the removal of {_urls(count)}.")
        if settings.STAGING:
            self.stdout.write("Nothing is sent: XMLSITEMAP['STAGING'] is on.")
            return
        if not settings.NOTIFIERS:
            self.stdout.write("Nothing is sent: XMLSITEMAP has no NOTIFIERS.")
            return
        if options["now"]:
            for made in send_now(sites, Budget()):
                self.stdout.write(
                    f"{made.notifier} on {made.site.name}: "
                    f"{'sent' if made.succeeded else 'failed to send'} {_urls(made.url_count)} "
                    f"({made.status or 'no answer'})"
                )
        else:
            sender.apply_changes(sites, Budget())
        troubled = False
        for site in sites:
            self.stdout.write(site.index_url, self.style.MIGRATE_HEADING)
            for problem in removal_problems(missing(site)):
                self.stdout.write(f"  {problem.message}", self.style.WARNING)
            for item in queue.waiting(site):
                self.stdout.write(f"  {item.notifier}: {_describe(item)}")
                if item.problem:
                    troubled = True
                    self.stdout.write(f"    {item.problem}", self.style.ERROR)
        if troubled and options["now"]:
            raise CommandError("Not everything was sent. What is left is kept.")


def _urls(count: int) -> str:
    return f"{count:,} URL{'' if count == 1 else 's'}"


def _describe(item: queue.Waiting) -> str:
    parts = [f"{_urls(item.url_count)} waiting" if item.url_count else "nothing waiting"]
    if item.stopped:
        parts.append("stopped until its options change, or --now")
    elif item.due_at:
        parts.append("due now" if item.due_at <= now() else f"due {item.due_at:%Y-%m-%d %H:%M} UTC")
    if item.last_sent_at:
        parts.append(f"last sent {item.last_sent_at:%Y-%m-%d %H:%M} UTC")
    return "; ".join(parts)
