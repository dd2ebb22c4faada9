"""django-oscar. It caches each category's full slug, and does not clear that when a slug changes.

Its own pages are right again when the cache expires. We read a category just after the change, and
would keep the old address until the next sync. So our instances work their slugs out afresh.
"""

from functools import partial
from typing import Any

from oscar.apps.catalogue.abstract_models import AbstractCategory

from django_xmlsitemap.providers import relations


def _load_ancestors(rows: list[Any]) -> None:
    model: Any = type(rows[0])
    if getattr(model, "get_full_slug", None) is not AbstractCategory.get_full_slug:
        return
    nodes = {row.path: row for row in rows}
    missing = {path for row in rows for path in _paths_to(row)} - nodes.keys()
    ancestors = model._base_manager.using(rows[0]._state.db).filter(path__in=missing)
    nodes.update({node.path: node for node in ancestors})
    for row in rows:
        # An ancestor may have been moved since the row was loaded. That move is reported too.
        line = [nodes[path] for path in _paths_to(row) if path in nodes]
        row.get_full_slug = partial(_full_slug, line)


def _paths_to(node: Any) -> list[str]:
    return [node.path[:end] for end in range(node.steplen, len(node.path) + 1, node.steplen)]


def _full_slug(line: list[Any], parent_slug: str | None = None) -> str:
    """The slugs are read only now, since they may depend on the active language."""
    return str(line[-1]._slug_separator.join(node.slug for node in line))


relations.loaders.append(_load_ancestors)
