"""Sets an entry's frequency and priority, and the time at which to look at it again."""

from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from typing import Any

from django.utils.module_loading import import_string

from django_xmlsitemap.catalog import extensions
from django_xmlsitemap.catalog.pages import describe
from django_xmlsitemap.catalog.rules import decided
from django_xmlsitemap.conf import settings
from django_xmlsitemap.exceptions import ProviderError
from django_xmlsitemap.hints import Hints
from django_xmlsitemap.models import Entry, Section, State
from django_xmlsitemap.protocol import fields

# How long an unpublished page's counter is kept.
KEEP_GONE = timedelta(days=400)
_ZERO = timedelta(0)


@lru_cache(maxsize=256, typed=True)
def _checked(changefreq: object, priority: object, until: timedelta | None) -> Hints:
    return Hints(fields.parse_changefreq(changefreq), fields.parse_priority(priority), until)


class Hinter:
    """Applies HINT_POLICY at one instant."""

    def __init__(self, section: Section, now: datetime) -> None:
        self.latest = set(section.latest)
        self.now = now

    @cached_property
    def policy(self) -> Any:
        """The function that HINT_POLICY names. A failure to import it is one of `automatic`."""
        return import_string(settings.HINT_POLICY)

    def automatic(self, entry: Entry) -> Hints:
        """Return the adaptive hints, whether or not something overrides them."""
        age = max(self.now - entry.changed_at, _ZERO)
        try:
            changefreq, priority, until = self.policy(
                age, entry.change_count, entry.source_number in self.latest
            )
            return _checked(changefreq, priority, until if until and until > age else None)
        except Exception as error:
            raise ProviderError(f"HINT_POLICY failed: {describe(error)}") from error

    def apply(self, entry: Entry) -> None:
        """Set the hints: a rule's, else the provider's, else the adaptive ones."""
        if entry.state not in (State.LISTED, State.EXCLUDED):
            entry.review_at = self.now + KEEP_GONE if entry.state == State.GONE else None
            return
        changefreq, priority = entry.own_changefreq, entry.own_priority
        if entry.ruling:
            rules = decided(entry.ruling)
            changefreq = rules["changefreq"][1] if "changefreq" in rules else changefreq
            priority = rules["priority"][1] if "priority" in rules else priority
        due = []
        if not changefreq or priority is None:
            hints = self.automatic(entry)
            changefreq = changefreq or hints.changefreq
            priority = hints.priority if priority is None else priority
            if hints.until:
                due.append(entry.changed_at + hints.until)
        if entry.extensions:
            due += [at for at in extensions.news_period(entry.extensions) or () if at > self.now]
        entry.changefreq, entry.priority = changefreq, priority
        entry.review_at = min(due) if due else None

    def is_news(self, entry: Entry) -> bool:
        """Say whether an entry belongs in a news file."""
        period = extensions.news_period(entry.extensions) if entry.extensions else None
        return period is not None and period[0] <= self.now < period[1]
