"""The admin of rules."""

from django_xmlsitemap.admin.rules.model_admin import RuleAdmin

__all__ = ["RuleAdmin"]
