"""Changes a rule on an editor's behalf: with permission, and in the admin's history."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.text import capfirst

from django_xmlsitemap.catalog.rules import Target, store
from django_xmlsitemap.editors.permissions import may_change_rules
from django_xmlsitemap.editors.rule_names import name_rules
from django_xmlsitemap.models import Rule


def change_rule(request: HttpRequest, target: Target, **values: Any) -> Rule | None:
    """Store some of a rule's values, as `set_rule` does, and log what that altered."""
    if not may_change_rules(request):
        raise PermissionDenied
    before = target.rule()
    after = store(target, **values)
    altered = [name for name in values if getattr(before, name, None) != getattr(after, name, None)]
    if (rule := after or before) and altered:
        labels = [str(capfirst(getattr(Rule, name).field.verbose_name)) for name in altered]
        name_rules(admin.site, request, [rule])
        LogEntry.objects.log_actions(
            request.user.pk or 0,
            [rule],
            DELETION if after is None else CHANGE if before else ADDITION,
            change_message=[{"changed": {"fields": labels}} if before else {"added": {}}],
        )
    return after
