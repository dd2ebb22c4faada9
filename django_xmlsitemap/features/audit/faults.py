"""What can be wrong with a URL."""

from dataclasses import dataclass
from http.client import responses

from django_xmlsitemap.features.audit.client import Response
from django_xmlsitemap.features.audit.models import Finding

Kind = Finding.Kind
# The crawlers whose own robots.txt groups and noindex rules are looked at.
ENGINES = ("Googlebot", "Bingbot")
_ADVICE = {400: " Is the site's host in ALLOWED_HOSTS?", 429: " Try a lower --rate."}


@dataclass(frozen=True)
class Fault:
    """One thing that is wrong with a URL.

    `is_definite` means that no engine will index the URL, and that waiting will not help: a 404 is
    definite, and a 503 is not. `--withdraw` acts on definite faults only.
    """

    kind: str
    detail: str
    target: str = ""
    is_definite: bool = False


def describe(response: Response) -> str:
    """Say in a sentence what came back."""
    if response.status is None:
        return response.error
    words = f"{response.status} {responses.get(response.status, '')}".strip()
    return f"It answers {words}.{_ADVICE.get(response.status, '')}"
