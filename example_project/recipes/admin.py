from django.contrib import admin

from django_xmlsitemap.admin import SitemapAdminMixin
from recipes.models import Recipe


@admin.register(Recipe)
class RecipeAdmin(SitemapAdminMixin, admin.ModelAdmin):
    list_display = ["title_en", "title_de", "published"]
    search_fields = ["title_en", "title_de"]
    prepopulated_fields = {"slug": ["title_en"]}
