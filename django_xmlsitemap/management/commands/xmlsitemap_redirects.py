from typing import Any

from django.core.management.base import CommandError

from django_xmlsitemap.features.redirects import feature, moves
from django_xmlsitemap.features.redirects.listing import redirects_of
from django_xmlsitemap.management.base import SitemapCommand
from django_xmlsitemap.protocol.spreadsheets import csv_text
from django_xmlsitemap.sites import get_sites


class Command(SitemapCommand):
    help = "Writes the former and present URLs of the pages that have moved, as CSV."

    def handle(self, *args: Any, **options: Any) -> None:
        if not feature.is_on():
            raise CommandError(f"No moves are recorded. Add {moves.MIDDLEWARE} to MIDDLEWARE.")
        self.stdout.write(csv_text([["source", "target", "status"]]))
        for site in get_sites():
            for urls in redirects_of(site):
                self.stdout.write(csv_text([[*urls, 301]]))
