"""Problems of the crawlers' address lists."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from django_xmlsitemap.conf import settings
from django_xmlsitemap.features.statistics.crawlers import ENGINES
from django_xmlsitemap.features.statistics.models import AddressList
from django_xmlsitemap.health.problems import Problem


def address_list_problems() -> Iterator[Problem]:
    """Yield a warning for each list that is missing, or whose last fetch failed."""
    if not settings.VERIFY_CRAWLERS:
        return
    stored = AddressList.objects.defer("networks").in_bulk(field_name="crawler")
    for crawler in ENGINES:
        row = stored.get(crawler, AddressList())
        cause = "xmlsitemap_run or the tidy task fetches it."
        if row.error:
            cause = f"{row.error} If it has moved, set XMLSITEMAP['CRAWLER_LISTS']."
        if row.fetched_at is None:
            summary = _(
                "Visits by %(crawler)s cannot be verified yet, because the list of its "
                "addresses has not been fetched."
            )
            message = f"There is no address list of {crawler} yet, so no fetch is verified. {cause}"
        elif row.error:
            summary = _(
                "The list of addresses of %(crawler)s could not be renewed. The last one is "
                "still used."
            )
            message = (
                f"The address list of {crawler} could not be renewed, so that of "
                f"{row.fetched_at:%Y-%m-%d} is used. {cause}"
            )
        else:
            continue
        yield Problem(message, summary=summary % {"crawler": crawler})
