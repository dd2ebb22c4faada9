"""Why a request is refused."""

from http import HTTPStatus

from django_xmlsitemap.exceptions import SitemapError


class RefusalError(SitemapError):
    """A cause, its HTTP status, and its place in the document, such as `url_sets[0].template`."""

    def __init__(
        self, cause: str, place: str = "", status: HTTPStatus = HTTPStatus.BAD_REQUEST
    ) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.cause = cause
        self.place = place
        self.status = status
