"""Lists a few pages that belong to no model."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from django.core import checks
from django.urls import NoReverseMatch, reverse_lazy
from django.utils.translation import gettext_lazy as _

from django_xmlsitemap import Provider, Url, register

__all__ = ["register_pages"]


class _FixedPages(Provider):
    pages: Sequence[Url] = ()
    # No signal announces a deploy that changes the list or the URLconf.
    sync_every = timedelta(minutes=10)

    @classmethod
    def _check(cls) -> Iterator[checks.CheckMessage]:
        for url in cls.pages:
            try:
                str(url.loc)
            except NoReverseMatch as error:
                yield checks.Error(
                    f"The provider {cls.name!r}: {error}",
                    hint='Give a pattern\'s name, a path that starts with "/", or '
                    "reverse_lazy(name, args=...).",
                    id="xmlsitemap.E112",
                )

    def urls(self) -> Sequence[Url]:
        return self.pages


def register_pages(*pages: Any, name: str = "fixed", **options: Any) -> type[Provider]:
    """Register a provider of URL pattern names, paths or `Url`s, with `options` as attributes."""
    listed = [p for page in pages for p in (page if isinstance(page, list | tuple) else [page])]
    attributes = {"name": name, "pages": [*map(_url, listed)], **options}
    if name == "fixed":
        attributes.setdefault("verbose_name", _("Standalone pages"))
    return register(type("FixedPages", (_FixedPages,), attributes))


def _url(page: Any) -> Url:
    if isinstance(page, str) and not page.startswith(("/", "http://", "https://")):
        return Url(reverse_lazy(page), key=page)
    return page if isinstance(page, Url) else Url(page)
