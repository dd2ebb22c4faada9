from django.contrib import admin

from django_xmlsitemap.admin import SitemapAdminMixin
from taxonomy.models import Category, Tag


@admin.register(Tag)
class TermAdmin(SitemapAdminMixin, admin.ModelAdmin):
    list_display = ["name", "slug"]
    search_fields = ["name"]
    prepopulated_fields = {"slug": ["name"]}


@admin.register(Category)
class CategoryAdmin(TermAdmin):
    list_display = ["name", "slug", "public"]
