"""Trees of rows. A node's address or visibility is apt to depend on all of its ancestors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import CASCADE, PROTECT, RESTRICT, Model, Q

from django_xmlsitemap.providers import keys

# SQLite limits the depth of a condition.
_NODES_PER_QUERY = 400


@dataclass(frozen=True)
class Tree:
    """`model` has all the nodes. `parent` is its foreign key to itself, if it is stored so."""

    model: type[Model]
    parent: Any = None
    # The columns that hold a node's place. They shift whenever a neighbour comes, goes or moves.
    positions: tuple[str, ...] = ()

    def below(self, nodes: Any) -> Q:
        """Select the children of a queryset's nodes, or all of their descendants."""
        return Q(**{f"{self.parent.name}__in": nodes})

    @property
    def leaves_orphans(self) -> bool:
        """Whether a deleted node's children live on, with nothing left to find them by."""
        return bool(self.parent) and outlives_target(self.parent)

    def branches(self, tops: Iterable[Any], using: str, limit: int) -> set[Any] | None:
        """Return the keys of these nodes and of all below them, or None if there are too many."""
        nodes = self.model._base_manager.using(using).order_by()
        found = set(tops)
        waiting = set(found)
        while some := list(islice(waiting, _NODES_PER_QUERY)):
            below = nodes.filter(self.below(nodes.filter(pk__in=some)))
            new = set(below.values_list("pk", flat=True)[:limit]) - found  # So a cycle ends.
            found |= new
            if len(found) >= limit:
                return None
            waiting.difference_update(some)
            if self.parent:
                waiting |= new
        return found


# Each is asked whether a concrete model is a tree of some library's. `contrib` adds to them.
finders: list[Callable[[Any], Tree | None]] = []


def tree_of(model: type[Model]) -> Tree | None:
    """Return the tree whose nodes are this model's rows, under the same primary keys."""
    model = model._meta.concrete_model or model
    found = (find(model) for find in [*finders, _by_parent_key])
    return next((t for t in found if t and keys.root_of(t.model) is keys.root_of(model)), None)


def _by_parent_key(model: Any) -> Tree | None:
    """Know a key to the same model by a name such as `parent` or `parent_category`."""
    for field in sorted(model._meta.concrete_fields, key=lambda field: field.name != "parent"):
        is_key = field.many_to_one and "parent" in field.name.split("_")
        if is_key and keys.root_of(field.related_model) is keys.root_of(field.model):
            return Tree(field.model, field)
    return None


def outlives_target(key: Any) -> bool:
    """Say whether a row may remain when the one that its foreign key points at is deleted."""
    return key.remote_field.on_delete not in (CASCADE, PROTECT, RESTRICT)
