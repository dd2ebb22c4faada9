"""django-mptt. It saves each node that it moves, so only the names of its columns are needed."""

from typing import Any

from mptt.models import MPTTModel

from django_xmlsitemap.providers import trees


def _tree(model: Any) -> trees.Tree | None:
    if not issubclass(model, MPTTModel):
        return None
    names = model._mptt_meta
    parent = model._meta.get_field(names.parent_attr)
    positions = (names.tree_id_attr, names.left_attr, names.right_attr, names.level_attr)
    return trees.Tree(parent.model, parent, positions)


trees.finders.append(_tree)
