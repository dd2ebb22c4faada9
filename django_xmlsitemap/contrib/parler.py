"""django-parler. A row's translations are in a table of their own, and count as part of it."""

from typing import Any

from django_xmlsitemap.providers import relations


def _translations(model: Any) -> list[str]:
    tables = getattr(model, "_parler_meta", None) or ()
    return [table.model._meta.get_field("master").related_query_name() for table in tables]


relations.part_finders.append(_translations)
