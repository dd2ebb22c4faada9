"""What django CMS shows to an anonymous visitor, as querysets."""

from typing import Any

from cms import models as cms
from cms.utils.conf import get_cms_setting
from cms.utils.i18n import get_default_language, get_public_languages
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Left, Length
from django.db.models.lookups import IsNull
from django.urls import reverse
from django.utils import translation


def is_versioned() -> bool:
    """Say whether djangocms-versioning manages pages. It can be installed and leave them alone."""
    return hasattr(cms.PageContent, "versions")


def crawlable_languages(site_id: int) -> list[str]:
    """Return a site's public languages that a visitor gets by the URL alone."""
    if not settings.USE_I18N:
        return [settings.LANGUAGE_CODE]
    public: list[str] = get_public_languages(site_id)
    roots = set()
    for language in public:
        with translation.override(language):
            roots.add(reverse("pages-root"))
    if len(roots) == len(public):
        return public
    # Without i18n_patterns, another language's path redirects to the default language's.
    default = get_default_language(site_id=site_id)
    return [default] if default in public else public[:1]


def contents(language: str) -> QuerySet[Any]:
    """Return the published contents in a language that do not redirect."""
    rows: QuerySet[Any] = cms.PageContent.objects.filter(language=language)
    return rows.filter(Q(redirect="") | Q(redirect=None))


def addresses(language: str) -> QuerySet[Any]:
    """Return the URLs in a language. A page below an unpublished one has none."""
    rows: QuerySet[Any] = cms.PageUrl.objects.filter(language=language, path__isnull=False)
    return rows


def is_path_shared(site_id: int) -> Exists:
    """The condition that another page has a content's `sitemap_path`, in whatever language."""
    same = cms.PageUrl.objects.filter(site=site_id, path=OuterRef("sitemap_path"))
    return Exists(same.exclude(page=OuterRef("page")))


def is_shadowed(page: Any, path: str) -> bool:
    """Say whether a path leads to another page.

    django CMS looks a path up in all languages, and takes whichever row the database gives first.
    So this is the very query of its `get_page_from_request()`.
    """
    urls = cms.PageUrl.objects.get_for_site(page.site_id).using(page._state.db).filter(path=path)
    return any(url.page_id != page.pk for url in [*urls.select_related("page", "page__site")][:1])


def pages(site_id: int, language: str) -> QuerySet[Any]:
    """Return a site's pages that anyone can open in a language."""
    rows: QuerySet[Any] = cms.Page.objects.filter(
        _has(contents(language)),
        _has(addresses(language)),
        site=site_id,
        login_required=False,
        is_page_type=False,
    )
    if get_cms_setting("PUBLIC_FOR") != "all":
        return rows.none()
    return rows.exclude(restricted()) if get_cms_setting("PERMISSION") else rows


def _has(parts: QuerySet[Any]) -> IsNull:
    """The condition that one of these rows is the page's.

    PostgreSQL turns EXISTS into a join, which takes minutes on tables that it has yet to analyse.
    """
    return IsNull(Subquery(parts.filter(page=OuterRef("pk")).order_by().values("pk")[:1]), False)


def restricted() -> Q:
    """The condition that a view restriction covers a page: its own, its parent's or one above."""
    # Not a join, for which an unanalysed database reads all pages for each page.
    path = Subquery(cms.Page.objects.filter(pk=OuterRef("page")).order_by().values("path"))
    restrictions = cms.PagePermission.objects.filter(can_view=True).alias(top=path)

    def granted(scopes: list[int], *conditions: Q, **where: Any) -> Q:
        return Q(Exists(restrictions.filter(*conditions, grant_on__in=scopes, **where)))

    with_children, with_descendants = cms.ACCESS_PAGE_AND_CHILDREN, cms.ACCESS_PAGE_AND_DESCENDANTS
    return (
        granted([cms.ACCESS_PAGE, with_children, with_descendants], page=OuterRef("pk"))
        | granted([cms.ACCESS_CHILDREN, with_children], page=OuterRef("parent"))
        | granted(
            [cms.ACCESS_DESCENDANTS, with_descendants],
            ~Q(page=OuterRef("pk")),
            top=Left(OuterRef("path"), Length("top")),
        )
    )
