"""What Wagtail's own permissions allow. Settings apply at once, so they count as publishing."""

from typing import Any

from wagtail.locks import BasicLock, ScheduledForPublishLock
from wagtail.permissions import page_permission_policy

from django_xmlsitemap.contrib.wagtail import tree


def may_open(user: Any, page: Any) -> bool:
    """Say whether a user may see a page's settings."""
    return not page.is_root() and bool(page.permissions_for_user(user).can_edit())


def is_locked(user: Any, page: Any) -> bool:
    """Say whether another person or a workflow holds a page. A schedule holds only its content."""
    lock = page.get_lock()
    if isinstance(lock, ScheduledForPublishLock):
        lock = BasicLock(page) if page.locked else None
    return bool(lock and lock.for_user(user))


def may_change(user: Any, page: Any) -> bool:
    """Say whether Wagtail lets a user change a page's settings. It takes `change_rule` too."""
    may_publish = may_open(user, page) and page.permissions_for_user(user).can_publish()
    return bool(may_publish) and not is_locked(user, page)


def may_publish_type(user: Any, model: Any) -> bool:
    """Say whether a user may publish every page of a type."""
    own = page_permission_policy.instances_user_has_permission_for(user, "publish")
    return not tree.Page.objects.type(model).exclude(pk__in=own.values("pk")).exists()
