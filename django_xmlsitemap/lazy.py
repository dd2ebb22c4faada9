"""Lets a documented module offer names without importing them until they are asked for."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(**modules: str) -> Callable[[str], Any]:
    """Return a module's `__getattr__`, given the module of the package that has each name."""

    def get(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"{name!r} is not one of {', '.join(modules)}.")
        return getattr(import_module(f"django_xmlsitemap.{modules[name]}"), name)

    return get
