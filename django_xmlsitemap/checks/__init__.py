"""System checks. None touches a database or the network. docs/checks.md lists them."""

from django.core import checks

from django_xmlsitemap.checks import project, providers, settings
from django_xmlsitemap.features.export import checks as exports
from django_xmlsitemap.features.notifications import checks as notifiers
from django_xmlsitemap.features.service import checks as tokens


def connect() -> None:
    """Register the checks."""
    checks.register(settings.check_settings, "xmlsitemap")
    checks.register(settings.check_tracking, "xmlsitemap", deploy=True)
    checks.register(providers.check_providers, "xmlsitemap")
    checks.register(notifiers.check_notifiers, "xmlsitemap")
    checks.register(tokens.check_tokens, "xmlsitemap")
    checks.register(exports.check_export, "xmlsitemap")
    checks.register(exports.check_django_sites, "xmlsitemap")
    checks.register(project.check_routes, "xmlsitemap", checks.Tags.urls)
    checks.register(project.check_any_provider, "xmlsitemap")
    checks.register(project.check_sqlite, "xmlsitemap")
