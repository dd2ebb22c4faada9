"""Reports django CMS's changes, each as one page or one subtree.

django CMS rewrites paths by bulk updates, and sends no signal for a new home page or for a move
made from code. So the three methods of `Page` that do the rewriting are wrapped.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from cms.models import Page, PageContent, PagePermission, PageUrl
from cms.signals import post_placeholder_operation
from django.db import router
from django.db.models.signals import post_delete, post_save

from django_xmlsitemap import invalidate
from django_xmlsitemap.changes import tracking
from django_xmlsitemap.contrib.djangocms.provider import Pages
from django_xmlsitemap.contrib.djangocms.visibility import is_versioned
from django_xmlsitemap.providers import registry


def connect() -> None:
    """Listen to django CMS. The core hears saves and deletions of `Page` itself."""
    for signal in (post_save, post_delete):
        tracking.listen(signal, _part_changed, sender=PageContent)
        tracking.listen(signal, _part_changed, sender=PageUrl)
        tracking.listen(signal, _permission_changed, sender=PagePermission)
    tracking.listen(post_placeholder_operation, _plugins_changed)
    _wrap("update_urls_from_content", _publish)
    _wrap("move_page", _move)
    _wrap("set_as_homepage", _set_home)


def _report(*keys: Any, **scope: Any) -> None:
    """Call `invalidate` for each provider of pages. A project may have replaced or removed ours."""
    for provider in registry.providers():
        if issubclass(provider, Pages):
            invalidate(provider, *keys, **scope)


def _part_changed(instance: Any, **kwargs: Any) -> None:
    _report([instance.page_id])


def _permission_changed(instance: Any, **kwargs: Any) -> None:
    if kwargs.get("created") is False:
        # An edited permission may have covered another page, and nothing says which.
        _report()
    elif instance.page_id and instance.can_view:
        _report(scope=str(instance.page_id))


def _plugins_changed(**kwargs: Any) -> None:
    if is_versioned():
        return  # Only drafts can be edited.
    for name in ("placeholder", "source_placeholder", "target_placeholder"):
        if isinstance(source := getattr(kwargs.get(name), "source", None), PageContent):
            _report([source.page_id])


def _wrap(name: str, around: Callable[..., Any]) -> None:
    method = getattr(Page, name)
    # Tests that change INSTALLED_APPS start the app again.
    if hasattr(method, "reports_to_sitemap"):
        return

    @wraps(method)
    def wrapper(page: Any, *args: Any, **kwargs: Any) -> Any:
        if not tracking.is_on():
            return method(page, *args, **kwargs)
        return around(page, lambda: method(page, *args, **kwargs))

    wrapper.reports_to_sitemap = True  # type: ignore[attr-defined]
    setattr(Page, name, wrapper)


def _publish(page: Any, run: Callable[[], Any]) -> Any:
    """Publishing, unpublishing and unversioned edits. Only a new path reaches the descendants."""
    urls = PageUrl.objects.using(router.db_for_write(PageUrl)).filter(page=page)
    before = set(urls.values_list("language", "path"))
    result = run()
    if before == set(urls.values_list("language", "path")):
        _report([page.pk])
    else:
        _report(scope=str(page.pk))
    return result


def _move(page: Any, run: Callable[[], Any]) -> Any:
    result = run()
    _report(scope=str(page.pk))
    return result


def _set_home(page: Any, run: Callable[[], Any]) -> Any:
    homes = Page.objects.using(router.db_for_write(Page)).filter(site=page.site_id, is_home=True)
    former = list(homes.values_list("pk", flat=True))
    result = run()
    for pk in {page.pk, *former}:
        _report(scope=str(pk))
    return result
