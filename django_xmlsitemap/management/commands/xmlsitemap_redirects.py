import csv
from typing import Any

from django.core.management.base import CommandError

from django_xmlsitemap.features.redirects import moves
from django_xmlsitemap.features.redirects.listing import redirects_of
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.sites import get_sites


class Command(SitemapCommand):
    help = "Writes the former and present URLs of the pages that have moved, as CSV."

    def handle(self, *args: Any, **options: Any) -> None:
        if not moves.is_on():
            raise CommandError(f"No moves are recorded. Add {moves.MIDDLEWARE} to MIDDLEWARE.")
        writer = csv.writer(self.stdout, lineterminator="\n")
        writer.writerow(["source", "target", "status"])
        for site in get_sites():
            writer.writerows((*urls, 301) for urls in redirects_of(site))
