"""Ready-made ties to other apps. Each module needs its app only when it is used."""

import sys
from importlib import import_module

# Our modules that take effect unasked, and what a project's models import if they need one.
_AUTOMATIC = {
    "mptt": "mptt.models",
    "oscar": "oscar.apps.catalogue.abstract_models",
    "parler": "parler.models",
    "treebeard": "treebeard.models",
}


def autodiscover() -> None:
    """Import the ties to the libraries in use, which need not be in INSTALLED_APPS."""
    for ours, theirs in _AUTOMATIC.items():
        if theirs in sys.modules:
            import_module(f"{__name__}.{ours}")
