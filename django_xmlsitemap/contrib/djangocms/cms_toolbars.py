"""Puts "Sitemap settings" in the toolbar's Page menu."""

from contextlib import suppress

from cms.cms_toolbars import PAGE_MENU_IDENTIFIER
from cms.models import PageContent
from cms.toolbar.items import ModalItem
from cms.toolbar_base import CMSToolbar
from cms.toolbar_pool import toolbar_pool
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _


class SitemapToolbar(CMSToolbar):
    def post_template_populate(self) -> None:
        """By now the Page menu is filled, whatever the order of INSTALLED_APPS."""
        shown = self.toolbar.get_object()
        page = shown.page if isinstance(shown, PageContent) else self.request.current_page
        menu = self.toolbar.get_menu(PAGE_MENU_IDENTIFIER)
        if not (page and menu):
            return
        advanced = reverse("admin:cms_page_advanced", args=[page.pk])
        before = [f for f in menu.find_items(ModalItem) if f.item.url.startswith(advanced)]
        # A project may have replaced the rules' admin, which serves the dialog.
        with suppress(NoReverseMatch):
            menu.add_modal_item(
                _("Sitemap settings"),
                url=reverse("admin:xmlsitemap_cms_page", args=[page.pk]),
                disabled=not page.has_change_permission(self.request.user),
                position=before[0].index + 1 if before else None,
            )


toolbar_pool.register(SitemapToolbar)
