"""Puts "Sitemap settings" in the toolbar's Page menu, and the list of URLs in its site menu."""

from contextlib import suppress

from cms.cms_toolbars import ADMIN_MENU_IDENTIFIER, ADMINISTRATION_BREAK, PAGE_MENU_IDENTIFIER
from cms.models import PageContent
from cms.toolbar.items import Break, ModalItem
from cms.toolbar_base import CMSToolbar
from cms.toolbar_pool import toolbar_pool
from django.urls import NoReverseMatch, reverse
from django.utils.translation import gettext as _


class SitemapToolbar(CMSToolbar):
    def post_template_populate(self) -> None:
        """By now the menus are filled, whatever the order of INSTALLED_APPS."""
        # A project may have replaced or removed the admin that serves either.
        for add in (self._add_report, self._add_settings):
            with suppress(NoReverseMatch):
                add()

    def _add_report(self) -> None:
        menu = self.toolbar.get_menu(ADMIN_MENU_IDENTIFIER)
        if menu and self.request.user.has_perm("xmlsitemap.view_entry"):
            menu.add_sideframe_item(
                _("Sitemap"),
                url=reverse("admin:xmlsitemap_entry_changelist"),
                position=menu.find_first(Break, identifier=ADMINISTRATION_BREAK),
            )

    def _add_settings(self) -> None:
        shown = self.toolbar.get_object()
        page = shown.page if isinstance(shown, PageContent) else self.request.current_page
        menu = self.toolbar.get_menu(PAGE_MENU_IDENTIFIER)
        if not (page and menu):
            return
        advanced = reverse("admin:cms_page_advanced", args=[page.pk])
        before = [f for f in menu.find_items(ModalItem) if f.item.url.startswith(advanced)]
        menu.add_modal_item(
            _("Sitemap settings"),
            url=reverse("admin:xmlsitemap_cms_page", args=[page.pk]),
            disabled=not page.has_change_permission(self.request.user),
            position=before[0].index + 1 if before else None,
        )


toolbar_pool.register(SitemapToolbar)
