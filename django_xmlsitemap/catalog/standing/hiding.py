"""Whether the project carries out the rules that hide pages from search engines."""

from django_xmlsitemap import hooks
from django_xmlsitemap.catalog.entries.rulebook import rule_decisions


def can_hide() -> bool:
    """Say whether `NoIndexMiddleware` or a subclass is installed, or the tag is declared in use."""
    return bool(hooks.is_hidden)


def hides(applied_rules: str) -> bool:
    """Say whether an entry with these `applied_rules` is hidden from search engines."""
    return "noindex" in rule_decisions(applied_rules) and can_hide()
