"""django-treebeard's materialised paths, nested sets and adjacency lists.

It moves nodes by SQL, and then sends the place where they went. A later move may shift that place,
so we look up the node that is there now. Deletions need nothing: they send Django's signals.
"""

from typing import Any

from django.db.models import Q
from treebeard import al_tree, mp_tree, ns_tree

from django_xmlsitemap.changes import tracking
from django_xmlsitemap.changes.signal_handlers import moved
from django_xmlsitemap.providers import trees


class _Paths(trees.Tree):
    def below(self, nodes: Any) -> Q:
        paths = nodes.values_list("path", flat=True)
        return Q(Q(pk__in=[]), *(Q(path__startswith=path) for path in paths), _connector=Q.OR)


class _NestedSets(trees.Tree):
    def below(self, nodes: Any) -> Q:
        spans = nodes.values_list("tree_id", "lft", "rgt")
        inside = (Q(tree_id=tree, lft__range=(left, right)) for tree, left, right in spans)
        return Q(Q(pk__in=[]), *inside, _connector=Q.OR)


def _tree(model: Any) -> trees.Tree | None:
    if issubclass(model, mp_tree.MP_Node):
        return _Paths(model._meta.get_field("path").model, positions=("path", "depth", "numchild"))
    if issubclass(model, ns_tree.NS_Node):
        positions = ("tree_id", "lft", "rgt", "depth")
        return _NestedSets(model._meta.get_field("lft").model, positions=positions)
    if issubclass(model, al_tree.AL_Node):
        parent = model._meta.get_field("parent")
        return trees.Tree(parent.model, parent, ("sib_order",))
    return None


def _path_updated(sender: Any, old_path: str, new_path: str, using: str, **kwargs: Any) -> None:
    # Siblings that only make room for another keep their ancestors.
    if old_path[: -sender.steplen] != new_path[: -sender.steplen]:
        moved(sender, Q(path=new_path), using)


def _subtree_moved(
    sender: Any, target_tree_id: int, lft: int, index_offset: int, using: str, **kwargs: Any
) -> None:
    moved(sender, Q(tree_id=target_tree_id, lft=lft + index_offset), using)


trees.finders.append(_tree)
# Wagtail and django CMS may bring a release that has no signals.
if hasattr(mp_tree, "path_updated"):
    tracking.listen(mp_tree.path_updated, _path_updated)
if hasattr(ns_tree, "subtree_moved"):
    tracking.listen(ns_tree.subtree_moved, _subtree_moved)
