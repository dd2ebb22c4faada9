"""A SITES function that reads django.contrib.sites."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from django.apps import apps
from django.core.signals import setting_changed
from django.db import router, transaction
from django.db.models import Model, QuerySet
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from django_xmlsitemap.exceptions import ConfigurationError, InvalidValueError
from django_xmlsitemap.models.base import now
from django_xmlsitemap.protocol import locations

__all__ = ["from_database"]

logger = logging.getLogger("django_xmlsitemap")

_CACHE_FOR = timedelta(seconds=10)
_Items = tuple[dict[str, str], ...]
_cache: dict[tuple[type[Model], str, str], tuple[datetime, _Items]] = {}


def from_database(*, scheme: str = "https", sitemap_url: str = "") -> _Items:
    """Return a site for each `Site` row, named by its id.

    `sitemap_url` is a pattern for SITEMAP_URL, with `{id}` or `{domain}` in it.
    """
    if not apps.is_installed("django.contrib.sites"):
        raise ConfigurationError("SITES reads django.contrib.sites, which is not installed.")
    model = apps.get_app_config("sites").get_model("Site")
    return from_rows(
        model, lambda rows: rows.order_by("pk").values_list("pk", "domain"), scheme, sitemap_url
    )


def from_rows(
    model: type[Model],
    domains: Callable[[QuerySet[Any]], Iterable[tuple[int, str]]],
    scheme: str,
    sitemap_url: str,
) -> _Items:
    """Return a site for each id and domain that `domains` finds among a model's rows."""
    last, at = _cache.get((model, scheme, sitemap_url)), now()
    if last and last[0] <= at < last[0] + _CACHE_FOR:
        return last[1]
    for signal in (post_save, post_delete):
        signal.connect(_clear_cache, sender=model)
    rows = model._default_manager.using(router.db_for_write(model))
    items = _items(tuple(domains(rows)), scheme, sitemap_url)
    _cache[model, scheme, sitemap_url] = (at, items)
    return items


@lru_cache(maxsize=4)
def _items(rows: tuple[tuple[int, str], ...], scheme: str, sitemap_url: str) -> _Items:
    """The same rows give the same tuple, so `get_sites` need not parse it again."""
    items: dict[str, dict[str, str]] = {}
    for pk, domain in rows:
        # One mistyped row must not take the other sites down.
        try:
            url = locations.directory(domain if "://" in domain else f"{scheme}://{domain.strip()}")
        except InvalidValueError as error:
            logger.warning("The site with the id %s has no sitemap: %s", pk, error)
            continue
        address = url.partition("://")[2].rstrip("/")
        if address in items:
            logger.warning("The site with the id %s has no sitemap: %s is taken.", pk, address)
            continue
        hosted = sitemap_url.replace("{id}", str(pk)).replace("{domain}", address)
        items[address] = {"NAME": str(pk), "URL": url, "SITEMAP_URL": hosted}
    return tuple(items.values())


@receiver(setting_changed)
def _clear_cache_in_tests(**kwargs: Any) -> None:
    """An earlier test's rows may have been rolled back. `listed_urls()` comes here too."""
    _cache.clear()


def _clear_cache(using: str, **kwargs: Any) -> None:
    _cache.clear()
    # Another thread may read the old rows before this change commits.
    transaction.on_commit(_cache.clear, using=using)
