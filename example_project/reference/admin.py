from django.contrib import admin

from reference.models import Command, Platform


@admin.register(Command)
class CommandAdmin(admin.ModelAdmin):
    list_display = ["name", "platform", "language", "updated"]
    list_filter = ["platform", "language"]
    search_fields = ["name"]


@admin.register(Platform)
class PlatformAdmin(admin.ModelAdmin):
    search_fields = ["name"]
