"""Asks a ModelProvider which rows it has, without making their pages."""

from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import Count, Q, QuerySet

from django_xmlsitemap.catalog.readers.base import Reader, isolated
from django_xmlsitemap.catalog.readers.pages import (
    Row,
)
from django_xmlsitemap.db.bulk import BATCH, among
from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import PendingChange, Rule
from django_xmlsitemap.providers import keys, relations, trees
from django_xmlsitemap.providers.base import ModelProvider
from django_xmlsitemap.providers.querysets import COMPARES_ROWS, USE_A_SUBQUERY, compares_rows
from django_xmlsitemap.sites import Site


class KeyReader(Reader):
    """A ModelProvider's keys on one site. They go in and out as text."""

    provider: ModelProvider

    def __init__(
        self, provider: type[ModelProvider], site: Site, *, in_request: bool = False
    ) -> None:
        super().__init__(provider, site, in_request=in_request)
        self.model = provider.model
        self.has_integer_keys = keys.is_integer(self.model)

    @isolated
    def keys_after(
        self, after: str | None, until: str | None, skip: int = 0
    ) -> tuple[list[str], str | None]:
        """Like `read_after`, for keys alone. With several languages, some may not be visible."""
        with self.running(self.languages[0]):
            rows = self._visible()
            if len(self.languages) > 1:
                rows = self.model._base_manager.using(rows.db)
            found = _keys(self._between(rows, after, until)[skip : skip + BATCH])
        return found, found[-1] if len(found) == BATCH else None

    @isolated
    def visible(self, wanted: Collection[str]) -> set[tuple[str, str]]:
        """Return the (key, language) pairs that are in the queryset now."""
        having = self._having(wanted)
        found: set[tuple[str, str]] = set()
        for language in self.languages:
            with self.running(language):
                rows = self._visible().filter(having).order_by()
                found.update((key, language) for key in _keys(rows))
        return found

    @isolated
    def count(self, language: str, having: Q) -> int:
        """Count the selected rows that are in the queryset now. A join may repeat them."""
        with self.running(language):
            rows = self._visible().filter(having).order_by().values("pk")
            if rows.query.distinct_fields:  # Django cannot aggregate after distinct("pk").
                rows = rows.distinct()
            return int(rows.aggregate(rows=Count("pk", distinct=True))["rows"])

    @isolated
    def reached_by(self, via: str, far_keys: Sequence[str], limit: int) -> list[str]:
        """Return up to `limit` keys of the rows, visible or not, that some wide changes reach."""
        with self.queries.paused(), self.running(""):
            rows: QuerySet[Any] = self.model._base_manager.all()
            if via == PendingChange.SCOPE:
                found: dict[str, None] = {}
                for scope in far_keys:
                    rows = self._primary(self.provider.rows_in(scope))
                    found.update(dict.fromkeys(_keys(rows.order_by()[:limit])))
                    if len(found) >= limit:
                        break
                return list(found)
            far = [
                self.model,
                *(hop.field.related_model for hop in relations.hops(self.model, via)),
            ]
            if len(far) > len(via.split("__")):
                rows = rows.filter(**{f"{via}__pk__in": keys.to_values(far[-1], far_keys)})
            else:
                rows = rows.filter(**{f"{via}__in": far_keys})  # The key of a parent model.
            return _keys(rows.using(self._visible().db).order_by()[:limit])

    @isolated
    def in_branches(self, path: str, tops: Sequence[str], limit: int) -> list[str] | None:
        """Like `reached_by`, for nodes of a tree and all below them. None if they are too many."""
        far = [self.model, *(hop.field.related_model for hop in relations.hops(self.model, path))]
        with self.running(""):
            tree, using = trees.tree_of(far[-1]), self._visible().db
            nodes = tree.branches(keys.to_values(tree.model, tops), using, limit) if tree else None
            if nodes is None:
                return None
            rows = self.model._base_manager.using(using).order_by()
            return _keys(rows.filter(**{f"{path}__pk__in" if path else "pk__in": nodes})[:limit])

    def classified(self, rows: list[Row]) -> list[Row]:
        """Fill in the rows' terms and subtypes, as far as some rule is about them."""
        known = self.classify([row.key for row in rows if row.pages or row.error])
        for row in rows if known else ():
            if found := known.get(row.key):
                row.terms += found.terms
                row.subtypes += found.subtypes
        return rows

    @isolated
    def classify(self, wanted: Collection[str]) -> dict[str, Row]:
        """Return a row with no pages for each key that has such a term or subtype."""
        known: dict[str, Row] = {}
        ruled = self.ruled_models(Rule.Kind.TERM) if wanted and self.provider.terms else []
        for path in self.provider.terms if ruled else ():
            with self.running(""):
                *_, last = relations.hops(self.model, path)
                if (label := keys.root_of(last.field.related_model)._meta.label_lower) in ruled:
                    found = self._stored(self.model, wanted).values_list("pk", f"{path}__pk")
                    for pk, term in found:
                        if term is not None:
                            row = known.setdefault(key := keys.to_text(pk), Row(key, []))
                            row.terms += ((label, keys.to_text(term)),)
        # A row is of a subclass's type even if the provider loads it as its parent.
        subclasses = relations.subclasses(self.model._meta.concrete_model or self.model)
        for label in self.ruled_models(Rule.Kind.MODEL) if wanted and subclasses else ():
            if label in subclasses:
                with self.running(""):
                    for key in _keys(self._stored(subclasses[label], wanted)):
                        known.setdefault(key, Row(key, [])).subtypes += (label,)
        return known

    def _stored(self, model: Any, wanted: Collection[str]) -> QuerySet[Any, Any]:
        rows: QuerySet[Any] = model._base_manager.using(self._visible().db)
        return rows.filter(self._having(wanted)).order_by()

    def _visible(self) -> QuerySet[Any]:
        rows = self.provider.get_queryset().all()
        if compares_rows(rows):
            raise InvalidValueError(f"get_queryset() {COMPARES_ROWS} {USE_A_SUBQUERY}")
        return self._primary(rows)

    def _having(self, wanted: Collection[str]) -> Q:
        """Select the rows that have these keys."""
        if self.has_integer_keys and (digits := "".join(wanted)).isascii() and digits.isdigit():
            return among("pk", [int(key) for key in wanted if key])
        return Q(pk__in=keys.to_values(self.model, wanted))

    def _primary(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.using(rows._db or self.alias)  # type: ignore[attr-defined]

    def _between(self, rows: QuerySet[Any], after: str | None, until: str | None) -> QuerySet[Any]:
        for lookup, bound in (("pk__gt", after), ("pk__lte", until)):
            for value in keys.to_values(self.model, [] if bound is None else [bound]):
                rows = rows.filter(**{lookup: value})
        # order_by() does not undo reverse().
        return (rows if rows.query.standard_ordering else rows.reverse()).order_by("pk")


def _keys(rows: QuerySet[Any]) -> list[str]:
    found = rows.prefetch_related(None).values_list("pk", flat=True)
    return list(map(str if keys.is_integer(rows.model) else keys.to_text, found))
