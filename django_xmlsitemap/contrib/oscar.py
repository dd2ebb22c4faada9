"""django-oscar. It caches each category's full slug, and does not clear that when a slug changes.

So our instances work their slugs out afresh. Oscar's view redirects to the cached address, so we
also drop a cached slug that we find to be outdated, before the new address is listed.
"""

from functools import partial
from itertools import accumulate
from typing import Any

from django.core.cache import cache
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
    separator = line[-1]._slug_separator
    slugs = list(accumulate((node.slug for node in line), lambda a, b: f"{a}{separator}{b}"))
    # The ancestors' too, since Oscar makes a missing slug from its parent's cached one.
    right = dict(zip((node.get_url_cache_key() for node in line), slugs, strict=True))
    if outdated := [key for key, slug in cache.get_many(right).items() if slug != right[key]]:
        cache.delete_many(outdated)
    return str(slugs[-1])


relations.loaders.append(_load_ancestors)
