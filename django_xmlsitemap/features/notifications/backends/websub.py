"""WebSub's publisher: tells a hub which of a site's documents have changed."""

from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef, Q

from django_xmlsitemap.catalog.entries.files import next_lastmod
from django_xmlsitemap.features.notifications import hubs
from django_xmlsitemap.features.notifications.base import Notifier
from django_xmlsitemap.features.notifications.models import NotifierState, PublishedFile
from django_xmlsitemap.features.notifications.rounds import Round
from django_xmlsitemap.models import SitemapFile
from django_xmlsitemap.models.maps import file_stem
from django_xmlsitemap.publishing import feeds
from django_xmlsitemap.publishing.renderer import indexed_files


class WebSub(Notifier):
    """Publishes the files whose date in the index has moved, then the index and the feeds."""

    option_names = ("HUB", "EMBED")

    def check(self) -> Iterator[tuple[str, str]]:
        yield from check_links(self.options.get("HUB"), self.options.get("EMBED", False))

    def send(self, round: Round) -> None:
        site = round.site
        state = NotifierState.objects.get(site__name=site.name, notifier=self.name)
        published = PublishedFile.objects.filter(state=state)
        published.exclude(Exists(SitemapFile.objects.filter(pk=OuterRef("file_id")))).delete()
        for pk, provider, number, lastmod in _changed_files(state):
            self._publish(round, f"{site.sitemap_url}{file_stem(provider, number)}.xml")
            published.update_or_create(state=state, file_id=pk, defaults={"lastmod": lastmod})
            round.stop_if_late()
        # A site with no files has no index to fetch.
        if indexed_files(state.site_id).exists():
            self._publish(round, site.index_url)
            for name in feeds.CONTENT_TYPES:
                self._publish(round, feeds.address(site, name))

    def _publish(self, round: Round, topic: str) -> None:
        answer = round.request(
            "POST",
            hubs.absolute(self.options["HUB"]),
            headers={"Content-Type": "application/x-www-form-urlencoded"},
            body=urlencode({"hub.mode": "publish", "hub.url": topic}).encode(),
            url_count=1,
        )
        answer.raise_for_status(f"Check that HUB is a WebSub hub, and that it can fetch {topic}.")


def _changed_files(state: NotifierState) -> list[tuple[int, str, int, datetime]]:
    """Return the files whose date the hub has not been told, other than the first import's."""
    since = min(filter(None, [state.waiting_since, state.last_sent_at]))
    published = PublishedFile.objects.filter(state=state, file_id=OuterRef("pk"))
    changed = indexed_files(state.site_id).filter(
        Q(lastmod__gte=next_lastmod(None, since)) | Exists(published),
        ~Exists(published.filter(lastmod=OuterRef("lastmod"))),
    )
    return list(changed.order_by("pk").values_list("pk", "section__provider", "number", "lastmod"))


def check_links(hub: object, embed: object) -> Iterator[tuple[str, str]]:
    """Yield the mistakes in the options that say what is advertised."""
    if not hubs.absolute(hub):
        yield (
            "HUB is not an http or https URL without a user name or a password.",
            'Give the hub\'s public address, such as "https://hub.example/".',
        )
    if not isinstance(embed, bool):
        yield f"EMBED is {embed!r}.", "Use True or False."
