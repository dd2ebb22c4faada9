"""Requests a site's pages as an anonymous visitor, and reports what a search engine would mind."""

from django_xmlsitemap.hooks import Feature, Job

# The audit has no setting to turn it on. It stays out of a run until an editor asks for one.
ASKED = "audit queue"

feature = Feature(
    __name__,
    jobs={
        "audit": Job("jobs.audit"),
        "run_queued_audits": Job("jobs.run_queued", minutes=1, waits_for=ASKED),
    },
)
