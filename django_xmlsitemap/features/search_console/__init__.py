"""Submits the sitemap to Google, and reads back what Google made of it and its pages."""

from django_xmlsitemap.conf import settings
from django_xmlsitemap.hooks import Feature, Job

feature = Feature(
    __name__,
    # Submitting is a notifier's work. This says whether to read back.
    is_on=lambda: any(options.get("READ_BACK") for options in settings.NOTIFIERS.values()),
    # Google is slow to inspect a URL, and the next run goes on.
    jobs={"read_search_console": Job("job.read_back", minutes=1, longest=240)},
)
