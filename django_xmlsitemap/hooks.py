"""How a feature joins the core, which imports none of them.

A feature is a folder in `features/`, named in `features.NAMES`. Its `__init__.py` declares it:

    feature = Feature(
        __name__,
        is_on=lambda: bool(settings.EXPORT_STORAGE),
        jobs={"export": Job("exporter.export", minutes=1)},
        listeners={hooks.problems: "status.problems"},
    )

Every project imports that declaration, even from its settings, so it imports no models. It names
its functions by their paths within the folder. Each is imported when it is first called, and none
is called while the feature is off.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

from django.utils.module_loading import import_string

from django_xmlsitemap import features

if TYPE_CHECKING:
    from django_xmlsitemap.db.budget import Budget

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Job:
    """Background work: a step of `xmlsitemap_run`, and a task in `django_xmlsitemap.tasks`.

    The function takes a `Budget`, and may return a sentence for each thing that failed.
    """

    function: str
    _: KW_ONLY
    # The task's interval. A job without one is done only when a project sends its task.
    minutes: int | None = None
    # The seconds that a run, which has no limit of its own, gives it.
    longest: float = math.inf
    # Another job that this one begins with, and that a run therefore skips.
    includes: str = ""
    # The job is skipped until somebody calls `db.leases.mark()` with this name.
    waits_for: str = ""


@dataclass(frozen=True)
class Feature:
    """What a feature adds. `is_on` is asked each time, so it must be quick and make no query."""

    package: str
    _: KW_ONLY
    is_on: Callable[[], bool] = lambda: True
    jobs: Mapping[str, Job] = field(default_factory=dict)
    listeners: Mapping["Hook[..., Any]", str] = field(default_factory=dict)

    def load(self, path: str) -> Any:
        """Import something by its path within the feature's folder."""
        return import_string(f"{self.package}.{path}")


@cache
def all_features() -> list[Feature]:
    """Return the features' declarations, whether they are on or off."""
    return [import_string(f"{features.__name__}.{name}.feature") for name in features.NAMES]


def all_jobs() -> dict[str, tuple[Feature, Job]]:
    """Return the features' jobs by name, in the order of a run."""
    return {name: (each, job) for each in all_features() for name, job in each.jobs.items()}


class Hook(Generic[P, R]):
    """A point at which features are called. Calling it returns the results of those that are on."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> list[R]:
        return [each.load(each.listeners[self])(*args, **kwargs) for each in self._features()]

    def __bool__(self) -> bool:
        """Whether any feature that is on listens."""
        return any(self._features())

    def _features(self) -> Iterator[Feature]:
        return (each for each in all_features() if self in each.listeners and each.is_on())


# Background work

# Delete what has grown old. It is called hourly by Celery, and in every run.
tidy: "Hook[[Budget], None]" = Hook()
# Bring up to date any copy of the files from which crawlers are served.
# Return the names of the sites left behind, and the failures.
publish: "Hook[[Budget], tuple[set[str], Iterable[str]]]" = Hook()
