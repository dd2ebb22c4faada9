"""How a notifier says that a round failed."""

from datetime import timedelta

from django_xmlsitemap.exceptions import SitemapError


class TemporaryError(SitemapError):
    """Try again later, and no sooner than `retry_after`. `status` is the answer's, if one came."""

    def __init__(
        self, message: str, retry_after: timedelta | None = None, *, status: int | None = None
    ) -> None:
        super().__init__(message)
        self.retry_after, self.status = retry_after, status


class RefusedError(SitemapError):
    """The same request would fail again. The message says what to fix."""

    def __init__(self, *args: object, status: int | None = None) -> None:
        super().__init__(*args)
        self.status = status


class DebugError(TemporaryError):
    """The request was not made, because DEBUG is on and its address is off this machine."""
