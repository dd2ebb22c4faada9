"""Tells an editor what a finding means.

The sentence is made from the finding's kind, status and target when it is shown, so it is in the
viewer's language. `Finding.detail` is the technical account, and is always English.
"""

from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext as _

from django_xmlsitemap.features.audit.models import Finding

Kind = Finding.Kind


def sentence(finding: Finding) -> str:
    """Return what is wrong, in plain words."""
    return _template(finding) % {"address": uri_to_iri(finding.target)}


def _template(finding: Finding) -> str:
    kind, status = finding.kind, finding.status
    if kind == Kind.ERROR:
        return _error(status)
    if kind == Kind.ROBOTS and (status is None or not _has_rules(status)):
        return _("The file robots.txt could not be read, so search engines may stay away.")
    if kind == Kind.LOGIN and status == 403:
        return _("The site refused to show this page to an anonymous visitor.")
    if kind == Kind.REDIRECT and status in (302, 303, 307):
        return _("For now, it sends visitors on to “%(address)s”.")
    if kind == Kind.BROKEN_LINK and status not in (404, 410):
        return _("Links lead to this address, but it does not open a page.")
    sentences: dict[str, str] = {
        Kind.ROBOTS: _("The file robots.txt does not tell search engines where the sitemap is."),
        Kind.NOT_FOUND: _("There is no page at this address."),
        Kind.LOGIN: _("Visitors must log in to see this page, and search engines cannot."),
        Kind.REDIRECT: _("It has moved to “%(address)s”."),
        Kind.NOINDEX: _("The page asks search engines to leave it out of their results."),
        Kind.CANONICAL: _("The page tells search engines to show “%(address)s” instead."),
        Kind.BLOCKED: _("The file robots.txt tells search engines not to visit this page."),
        Kind.DUPLICATE: _("It shows the same as “%(address)s”."),
        Kind.BROKEN_LINK: _("Links lead to this address, but there is no page at it."),
        Kind.MISSING: _("Search engines could show this page, but the sitemap does not list it."),
    }
    return sentences[kind]


def _has_rules(status: int) -> bool:
    return status < 300 or (400 <= status < 500 and status != 429)


def _error(status: int | None) -> str:
    if status is None:
        return _("The site did not answer, or took too long.")
    if status == 429:
        return _("The site turned the audit away for asking too often. The page may be fine.")
    if status >= 500:
        return _("The site showed an error instead of the page.")
    if status >= 400:
        return _("The site refused the request for this page.")
    return _("The address does not lead to a page.")
