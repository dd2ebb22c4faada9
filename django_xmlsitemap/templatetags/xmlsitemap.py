"""`{% load xmlsitemap %}`."""

from django.template import Context, Library
from django.utils.safestring import SafeString

from django_xmlsitemap.conf import settings
from django_xmlsitemap.publishing import robots

register = Library()


@register.simple_tag(takes_context=True)
def sitemap_lines(context: Context) -> SafeString:
    """Write the `Sitemap:` lines of robots.txt for the request's host, or STAGING's rule."""
    if settings.STAGING:
        return SafeString(robots.DISALLOW_ALL)
    request = getattr(context, "request", None) or context.get("request")
    # robots.txt is not HTML: escaping would break a URL with an ampersand.
    return SafeString(robots.lines(robots.sites_for(request)))
