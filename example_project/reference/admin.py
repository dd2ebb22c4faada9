from django.contrib import admin

from django_xmlsitemap.admin import SitemapAdminMixin
from reference.models import Command, Platform


@admin.register(Command)
class CommandAdmin(SitemapAdminMixin, admin.ModelAdmin):
    list_display = ["name", "platform", "language", "updated"]
    list_filter = ["platform", "language"]
    search_fields = ["name"]


@admin.register(Platform)
class PlatformAdmin(SitemapAdminMixin, admin.ModelAdmin):
    search_fields = ["name"]
