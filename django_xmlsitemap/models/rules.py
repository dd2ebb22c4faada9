"""What editors decided."""

import json
from hashlib import sha1
from typing import ClassVar, Final, Literal
from zlib import crc32

from django.apps import apps
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.encoding import uri_to_iri
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from django_xmlsitemap.models.base import PrimaryManager, Table
from django_xmlsitemap.providers import registry

# What a rule says of its pages: listed, not listed, hidden from search engines too, or nothing.
Choice = bool | Literal["noindex"] | None
HIDDEN: Final = "noindex"

CHANGEFREQ_CHOICES = [
    ("always", _("always")),
    ("hourly", _("hourly")),
    ("daily", _("daily")),
    ("weekly", _("weekly")),
    ("monthly", _("monthly")),
    ("yearly", _("yearly")),
    ("never", _("never")),
]


def rule_identity(kind: str, scope: str, target: str, site: str) -> str:
    """Return the hash under which a rule's natural key is indexed."""
    text = json.dumps([kind, scope, target, site])
    return sha1(text.encode(), usedforsecurity=False).hexdigest()


def anchor_number(text: str) -> int:
    """Return the number under which an anchor is indexed. That of the empty text is 0."""
    return crc32(text.encode("utf-8", "replace"))


def rule_anchor(kind: str, target: str) -> tuple[int, int | None]:
    """Return a rule's `anchor` and `anchor_length`.

    An anchor is text that every page of the rule has, so a page finds its rules by an index. It is
    the whole target, except for a pattern, which is anchored by its longer fixed end: `/docs/*` by
    the first 6 characters of a path, and `*.pdf` by the last 4, written as a length of -4. A rule
    with an empty anchor, such as `*/print/*` or one on a provider, is tried on every page.
    """
    if kind != "path" or "*" not in target:
        return anchor_number(target), None
    first, *_, last = target.split("*")
    if len(last) > len(first):
        return anchor_number(last), -len(last)
    return anchor_number(first), len(first)


def choice_values(choice: Choice) -> dict[str, bool | None]:
    """Return the `include` and `noindex` that store a choice."""
    return {"include": False if choice == HIDDEN else choice, "noindex": choice == HIDDEN}


class RuleManager(PrimaryManager["Rule"]):
    def get_by_natural_key(self, kind: str, scope: str, target: str, site: str) -> "Rule":
        return self.get(identity=rule_identity(kind, scope, target, site))


class Rule(Table):
    """Sets inclusion, frequency or priority for some pages. An empty value decides nothing.

    | kind     | scope                                  | target          |
    | -------- | -------------------------------------- | --------------- |
    | page     | a model's label, or "provider:" + name | the page's key  |
    | path     |                                        | a path pattern  |
    | term     | a model's label                        | the term's key  |
    | model    | a model's label                        |                 |
    | provider | "provider:" + name                     |                 |

    Models are named by label, not by content type, so a rule means the same in any database.
    """

    PROVIDER_SCOPE = "provider:"

    class Kind(models.TextChoices):
        """In order of precedence."""

        PAGE = "page", _("Page")
        PATH = "path", pgettext_lazy("sitemap", "Path")
        TERM = "term", _("Tag or category")
        MODEL = "model", _("Page type")
        PROVIDER = "provider", _("Part of the sitemap")

    kind = models.CharField(_("applies to"), max_length=8, choices=Kind, db_index=True)
    scope = models.CharField(max_length=255, blank=True, default="")
    target = models.TextField(blank=True, default="")
    site = models.CharField(
        pgettext_lazy("sitemap", "site"), max_length=255, blank=True, default=""
    )
    include = models.BooleanField(_("include"), null=True, blank=True)
    # A rule that hides its pages excludes them too: see `choice_values`.
    noindex = models.BooleanField(
        _("hidden from search engines"), default=False, db_default=False, db_index=True
    )
    changefreq = models.CharField(
        _("frequency"), max_length=7, choices=CHANGEFREQ_CHOICES, blank=True, default=""
    )
    priority = models.FloatField(
        _("priority"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
    )
    # Filled by a pre_save receiver, which loaddata runs too.
    identity = models.CharField(max_length=40, unique=True, editable=False, serialize=False)
    anchor = models.BigIntegerField(db_default=0, db_index=True, editable=False, serialize=False)
    anchor_length = models.IntegerField(null=True, db_index=True, editable=False, serialize=False)

    # What editors call the target. The admin looks it up, for many rules at once.
    title = ""

    objects: ClassVar[RuleManager] = RuleManager()

    class Meta(Table.Meta):
        verbose_name = _("sitemap rule")
        verbose_name_plural = _("sitemap rules")
        default_permissions = ("add", "change", "delete", "view")

    def __str__(self) -> str:
        name = self.title or self.plain_title()
        return f"{name} ({self.site})" if self.site else name

    @property
    def choice(self) -> Choice:
        """`include` and `noindex` as the one choice that they are."""
        return HIDDEN if self.noindex else self.include

    def plain_title(self) -> str:
        """Name the target without a query, so a row goes by its type and key: "Post 13"."""
        if self.kind == self.Kind.PATH:
            return uri_to_iri(self.target)
        if self.scope.startswith(self.PROVIDER_SCOPE):
            name = self.scope.removeprefix(self.PROVIDER_SCOPE)
            provider = registry.get(name)
            return uri_to_iri(self.target) or str(provider.verbose_name if provider else name)
        try:
            meta = apps.get_model(self.scope)._meta
            name = str(meta.verbose_name if self.target else meta.verbose_name_plural)
        except (LookupError, ValueError):
            name = self.scope.rpartition(".")[2]
        return f"{capfirst(name)} {self.target}".strip()

    def natural_key(self) -> tuple[str, str, str, str]:
        return self.kind, self.scope, self.target, self.site
