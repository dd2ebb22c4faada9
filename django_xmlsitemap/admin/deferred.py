"""Registers screens with the admin without importing them.

Django imports every app's `admin` module in every process, and most processes never show one of
our screens. So each model is registered with a stand-in, which knows the routes and hands each
request to the real `ModelAdmin`. The screen of a feature that is off has no entry and answers 404.
"""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from django.apps import apps
from django.contrib import admin
from django.db import transaction
from django.http import Http404
from django.urls import URLPattern, re_path

from django_xmlsitemap.db.connections import connection
from django_xmlsitemap.hooks import Feature, Screen


def _handed_on(method: str, screen: int = 0, *, if_off: object = None) -> Callable[..., Any]:
    def call(self: "DeferredAdmin", *args: Any, **kwargs: Any) -> Any:
        if self.screens[screen][0].is_on():
            return getattr(self.real(screen), method)(*args, **kwargs)
        if if_off is None:
            raise Http404
        return if_off

    return call


class DeferredAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Stands in for a model's screens. The first is the one in the admin's index."""

    screens: ClassVar[list[tuple[Feature, Screen]]]

    add_view = _handed_on("add_view")
    change_view = _handed_on("change_view")
    changelist_view = _handed_on("changelist_view")
    delete_view = _handed_on("delete_view")
    history_view = _handed_on("history_view")
    get_queryset = _handed_on("get_queryset")
    has_module_permission = _handed_on("has_module_permission", if_off=False)
    has_add_permission = _handed_on("has_add_permission", if_off=False)
    has_change_permission = _handed_on("has_change_permission", if_off=False)
    has_delete_permission = _handed_on("has_delete_permission", if_off=False)
    has_view_permission = _handed_on("has_view_permission", if_off=False)

    def real(self, screen: int = 0) -> Any:
        """Return the `ModelAdmin` of one of the screens."""
        feature, declared = self.screens[screen]
        return feature.load(declared.admin)(self.model, self.admin_site)

    def get_urls(self) -> list[URLPattern]:
        urls = []
        for number, (_, screen) in enumerate(self.screens):
            for route in screen.routes:
                view = self.admin_site.admin_view(_handed_on(route.method, number).__get__(self))
                if not route.is_atomic:
                    view = transaction.non_atomic_requests(using=connection().alias)(view)
                urls.append(re_path(f"^{route.regex}$", view, name=route.name))
        return [*urls, *super().get_urls()] if self.screens[0][1].has_usual_routes else urls


def register(features: Iterable[Feature]) -> None:
    """Register a stand-in for each model that these features have a screen for."""
    by_model: dict[str, list[tuple[Feature, Screen]]] = {}
    for feature in features:
        for screen in feature.screens:
            by_model.setdefault(screen.model, []).append((feature, screen))
    for name, screens in by_model.items():
        stand_in = type(f"Deferred{name}Admin", (DeferredAdmin,), {"screens": screens})
        admin.site.register(apps.get_model("xmlsitemap", name), stand_in)
