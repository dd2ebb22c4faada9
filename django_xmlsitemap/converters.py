"""Path converters that match only what is ours, so that a project's later routes still work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.conf import settings as django_settings
from django.db import Error as DatabaseError
from django.db import connections
from django.urls.converters import IntConverter, StringConverter

from django_xmlsitemap import hooks
from django_xmlsitemap.exceptions import ConfigurationError
from django_xmlsitemap.models import Section
from django_xmlsitemap.models.maps import FILE_LABEL, file_label, file_number
from django_xmlsitemap.providers import registry
from django_xmlsitemap.sites import configured_sites


class ProviderName(StringConverter):
    """The name of a provider: of this code, or during a deploy of the other version's."""

    regex = registry.NAME_PATTERN

    def to_python(self, value: str) -> str:
        if not (registry.get(value) or _ask(lambda: _has_files(value))):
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
    """A number that fits the database's column, or a news file's label, in its one spelling."""

    regex = FILE_LABEL

    def to_python(self, value: str) -> int:
        return file_number(value)

    def to_url(self, value: int | str) -> str:
        return file_label(value) if isinstance(value, int) else value


class Directory(StringConverter):
    """The sub-path of a site or of a SITEMAP_URL."""

    regex = ".+/"

    def to_python(self, value: str) -> str:
        prefix = (django_settings.FORCE_SCRIPT_NAME or "").rstrip("/")
        if not _ask(lambda: f"{prefix}/{value}" in configured_sites().directories):
            raise ValueError(value)
        return value


def of_feature(feature: hooks.Feature, route: hooks.Route) -> type[StringConverter]:
    """Return a converter for the names that a feature's route accepts while the feature is on."""

    class Name(StringConverter):
        regex = route.regex

        def to_python(self, value: str) -> str:
            if not (feature.is_on() and feature.load(route.accepts)(value)):
                raise ValueError(value)
            return value

    return Name


def _has_files(provider: str) -> bool:
    return Section.objects.filter(provider=provider, is_built=True).exists()


def _ask(question: Callable[[], bool]) -> bool:
    """Answer a question that may need the database. If that fails, the route is not ours."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        with suppress(ConfigurationError, DatabaseError):
            return question()
        return False
    # Under ASGI, URLs are resolved in the event loop, where nothing may query.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(_ask, question).result()
        finally:
            thread.submit(connections.close_all)
