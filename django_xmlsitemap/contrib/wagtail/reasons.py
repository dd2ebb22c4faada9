"""Why an anonymous visitor cannot open a page, in an editor's words."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from django_xmlsitemap.contrib.wagtail.site_roots import Routes


def why_not_public(page: Any, routes: Routes) -> Any:
    """Return one sentence. A cause that publishing would not remove comes first."""
    return _unrouted(page, routes) or _private(page, routes) or _not_live(page)


def _unrouted(page: Any, routes: Routes) -> Any:
    if routes.root_of(page):
        return ""
    home = next((h for h in routes.translated_homes if page.path.startswith(h.path)), None)
    if home is None:
        return _("It is not under the home page of any site in the sitemap.")
    if home.live:
        return _("The site has no addresses for pages in its language.")
    return "" if home.pk == page.pk else _("The home page of its language is not published.")


def _private(page: Any, routes: Routes) -> Any:
    if page.path in routes.private_paths:
        if page.alias_of_id:
            return _("It is an alias of a private page.")
        return _("It is private: visitors need a password or an account.")
    if page.path.startswith(tuple(routes.private_paths)):
        return _("A page above it is private.")
    return ""


def _not_live(page: Any) -> Any:
    if page.live:
        return ""
    if page.go_live_at and page.approved_schedule:
        return _("It is scheduled to be published.")
    if page.expired:
        return _("It has expired.")
    if page.alias_of_id:
        return _("It is an alias, and goes live when its original is published.")
    return _("It has been unpublished.") if page.first_published_at else _("It is a draft.")
