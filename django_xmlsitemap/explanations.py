"""Says in English why a URL is in the sitemap, or out of it."""

from dataclasses import dataclass

from django.utils import translation

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.standing import of_url
from django_xmlsitemap.db.budget import Budget


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Whether a URL is listed, and why. `provider`, `file` and `google` may be empty."""

    listed: bool = False
    reason: str
    url: str = ""
    provider: str = ""
    file: str = ""
    google: str = ""

    def __str__(self) -> str:
        return self.reason


def explain(url: str) -> Explanation:
    """Say whether a path or URL is listed, and why. Changes that are waiting count."""
    with translation.override(None):
        standing = of_url(url, Budget.for_request())
        return Explanation(
            listed=standing.listed,
            reason=f"{standing.reason} {standing.detail}".strip(),
            url=standing.url,
            provider=standing.provider,
            file=standing.file,
            google="".join(hooks.verdict(standing)),
        )
