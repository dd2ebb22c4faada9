"""django-mptt. It saves each node that it moves, so only the name of its parent key is needed."""

from typing import Any

from mptt.models import MPTTModel

from django_xmlsitemap.providers import trees


def _tree(model: Any) -> trees.Tree | None:
    if not issubclass(model, MPTTModel):
        return None
    parent = model._meta.get_field(model._mptt_meta.parent_attr)
    return trees.Tree(parent.model, parent)


trees.finders.append(_tree)
