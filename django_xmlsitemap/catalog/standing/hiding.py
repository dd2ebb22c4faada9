"""Whether the project carries out the rules that hide pages from search engines."""

from django_xmlsitemap.catalog.entries.rulebook import rule_decisions
from django_xmlsitemap.catalog.installed import has_middleware
from django_xmlsitemap.conf import settings


def can_hide() -> bool:
    """Say whether `NoIndexMiddleware` or a subclass is installed, or the tag is declared in use."""
    return settings.NOINDEX_TAG or has_middleware("sends_noindex")


def hides(applied_rules: str) -> bool:
    """Say whether an entry with these `applied_rules` is hidden from search engines."""
    return "noindex" in rule_decisions(applied_rules) and can_hide()
