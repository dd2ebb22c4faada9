"""The notifier that switches the hub on, and hands it each round of changes."""

from collections.abc import Iterator

from django_xmlsitemap.features.hub import callbacks, delivery
from django_xmlsitemap.features.notifications import hubs
from django_xmlsitemap.features.notifications.backends.websub import check_links
from django_xmlsitemap.features.notifications.base import Notifier
from django_xmlsitemap.features.notifications.rounds import Round

_BATCH = 1_000
_HINT = 'List the subscribers\' hosts, like ["indexer.example", "10.0.0.5:8000"].'


class Hub(Notifier):
    """Queues a round for each subscriber, so that each succeeds or fails alone."""

    option_names = ("ALLOWED_HOSTS", "HUB", "EMBED")
    is_hub = True

    def check(self) -> Iterator[tuple[str, str]]:
        hosts = self.options.get("ALLOWED_HOSTS")
        if not hosts or not isinstance(hosts, list | tuple):
            yield "ALLOWED_HOSTS is not a list of hosts.", _HINT
        else:
            for position, host in enumerate(hosts):
                if not callbacks.origins(host):
                    yield (
                        f"ALLOWED_HOSTS[{position}] is not a host.",
                        f"{_HINT} Wildcards, paths and user names are not taken.",
                    )
        yield from check_links(
            self.options.get("HUB") or "https://default.invalid/", self.options.get("EMBED", False)
        )
        if (first := hubs.built_in()) not in (None, self.name):
            yield f"The notifier {first!r} is already the hub.", "Merge their ALLOWED_HOSTS."

    def send(self, round: Round) -> None:
        for batch in round.batches(_BATCH):
            delivery.enqueue(round.site, batch)
        round.submissions += delivery.deliver(round.site, self.name, round.budget)
