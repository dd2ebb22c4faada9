"""Path converters that match only what is ours, so that a project's later routes still work."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings as django_settings
from django.db import Error as DatabaseError
from django.db import connections
from django.urls.converters import IntConverter, StringConverter

from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import get_sites


class ProviderName(StringConverter):
    """The name of a registered provider."""

    regex = registry.NAME_PATTERN

    def to_python(self, value: str) -> str:
        if registry.get(value) is None:
            raise ValueError(value)
        return value


class OldSection(StringConverter):
    """The name of a section of django.contrib.sitemaps that a provider replaces."""

    regex = ".+"

    def to_python(self, value: str) -> str:
        if not registry.is_replaced(value):
            raise ValueError(value)
        return value


class FileNumber(IntConverter):
    """A number that fits the database's column, in its one spelling."""

    regex = "[1-9][0-9]{0,17}"


class Directory(StringConverter):
    """The sub-path of a site or of a SITEMAP_URL."""

    regex = ".+/"

    def to_python(self, value: str) -> str:
        prefix = (django_settings.FORCE_SCRIPT_NAME or "").rstrip("/")
        try:
            if f"{prefix}/{value}" in _directories():
                return value
        except (ConfigurationError, DatabaseError) as error:
            raise ValueError(value) from error
        raise ValueError(value)


def _directories() -> frozenset[str]:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return get_sites().directories
    # Under ASGI, URLs are resolved in the event loop, where a SITES function may not query.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(_directories).result()
        finally:
            thread.submit(connections.close_all)
