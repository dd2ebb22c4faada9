"""Problems of a site's notifiers."""

from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _

from django_xmlsitemap.conf import settings
from django_xmlsitemap.health.problems import Problem
from django_xmlsitemap.models import NotifierState
from django_xmlsitemap.notifiers.queue import Waiting, reset_if_reconfigured


def notifier_problems(notifiers: Iterable[Waiting]) -> Iterator[Problem]:
    """Yield an error for each notifier that has stopped or whose last try failed."""
    for notifier in notifiers:
        values = {"name": notifier.notifier, "problem": notifier.problem}
        if notifier.stopped:
            text = _(
                "The notifier %(name)s has stopped: %(problem)s To start it again, "
                "change its options, press Send now or run xmlsitemap_notify --now."
            )
            yield Problem(text % values, is_error=True)
        elif notifier.failures:
            text = _("The notifier %(name)s failed, and will try again: %(problem)s")
            yield Problem(text % values, is_error=True)
        elif notifier.problem:
            yield Problem(_("The notifier %(name)s: %(problem)s") % values)


def sites_with_failing_notifiers() -> set[str]:
    """Return the names of the sites for which `notifier_problems` has an error."""
    states = NotifierState.objects.filter(notifier__in=list(settings.NOTIFIERS), failures__gt=0)
    states = states.select_related("site").defer("site__body", "site__configuration")
    return {state.site.name for state in states if reset_if_reconfigured(state).failures}
