"""A rule is about one page. Its aliases, copies and translations are others, which editors miss."""

from typing import Any

from django.db.models import Q
from django.urls import reverse
from django.utils.encoding import uri_to_iri
from django.utils.translation import gettext as _
from wagtail import VERSION
from wagtail.models import PageLogEntry

from django_xmlsitemap.catalog.standing import Standing
from django_xmlsitemap.contrib.wagtail import tree
from django_xmlsitemap.contrib.wagtail.permissions import may_open
from django_xmlsitemap.editors.subjects import Subjects

_MOST_READ = 50


def notes(user: Any, page: Any, standings: list[Standing]) -> list[tuple[str, str]]:
    """Return a sentence and a link for each relative whose inclusion differs from the page's."""
    is_out = _is_out(standings)
    if not (is_out or any(standing.will_be_listed for standing in standings)):
        return []
    # Only Wagtail's history remembers where a copy came from.
    copied = PageLogEntry.objects.filter(action="wagtail.copy")
    if VERSION < (8, 1):
        copies = []  # It gives the original's parent as the source.
    elif is_out:
        copies = [*copied.filter(data__source__id=page.pk).values_list("page_id", flat=True)]
    else:
        copies = [entry.data.get("source", {}).get("id") for entry in copied.filter(page=page.pk)]
    aliases = Q(alias_of=page.pk) | Q(pk=page.alias_of_id)
    related = aliases | Q(translation_key=page.translation_key) | Q(pk__in=copies)
    others = list(tree.pages().filter(related).exclude(pk=page.pk)[:_MOST_READ])
    subjects = Subjects(tree.Page)
    theirs, found = subjects.standings(others), []
    for other in others:
        urls = theirs[subjects.target(other)]
        if is_out and urls and urls[0].listed:
            text = _listed(page, other) % {"url": uri_to_iri(urls[0].url)}
        elif not is_out and _is_out(urls):
            text = _excluded(page, other)
        else:
            continue
        link = reverse("xmlsitemap_wagtail:settings", args=[other.pk])
        found.append((text, link if may_open(user, other) else ""))
    return found


def _is_out(standings: list[Standing]) -> bool:
    return bool(standings) and all(standing.excluded for standing in standings)


def _listed(page: Any, other: Any) -> str:
    if other.translation_key == page.translation_key:
        return _("A translation of this page is still listed: %(url)s")
    if other.alias_of_id == page.pk:
        return _("An alias of this page is still listed: %(url)s")
    if other.pk == page.alias_of_id:
        return _("The original of this alias is still listed: %(url)s")
    return _("A copy of this page is still listed: %(url)s")


def _excluded(page: Any, other: Any) -> str:
    if other.translation_key == page.translation_key:
        return _("A translation of this page is excluded. That does not exclude this one.")
    if other.alias_of_id == page.pk:
        return _("An alias of this page is excluded. That does not exclude this one.")
    if other.pk == page.alias_of_id:
        return _("The original of this alias is excluded. That does not exclude the alias.")
    return _("This is a copy of an excluded page. That does not exclude the copy.")
