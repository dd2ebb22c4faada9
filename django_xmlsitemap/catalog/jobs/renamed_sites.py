"""Hands editors' choices to a site that has been given another NAME.

They are copied, not moved: during a deploy, or after a rollback, the old name is still in use.
"""

from django_xmlsitemap import site_names
from django_xmlsitemap.models import Rule, StoredUrl
from django_xmlsitemap.models.rules import rule_identity
from django_xmlsitemap.models.sets import url_identity
from django_xmlsitemap.sites import get_sites


def inherit(name: str, url: str) -> None:
    """Give a new map the rules and Extra URLs of the one that was at its URL, if that has gone."""
    gone = (s.name for s in site_names.stored() if s.url == url and not get_sites().get(s.name))
    if (former := next(gone, None)) is None:
        return
    rules = [*Rule.objects.filter(site=former)]
    for rule in rules:
        rule.pk, rule.site = None, name
        rule.identity = rule_identity(*rule.natural_key())
    Rule.objects.bulk_create(rules, ignore_conflicts=True)
    extra = [*StoredUrl.objects.filter(site=former, set_name=StoredUrl.EXTRA)]
    for row in extra:
        row.pk, row.site = None, name
        row.identity = url_identity(row.set_name, name, row.path)
    StoredUrl.objects.bulk_create(extra, ignore_conflicts=True)
