"""What a token's requests do to a stored set. A document is checked whole before any write."""

from http import HTTPStatus

from django_xmlsitemap.features.service import pages, schemas
from django_xmlsitemap.features.service.errors import RefusalError
from django_xmlsitemap.features.service.tokens import Grant
from django_xmlsitemap.models import StoredUrl
from django_xmlsitemap.sets import store

PART = 10_000
_ADVICE = "Send them in several PATCH requests."


def put(grant: Grant, name: str, document: schemas.Document) -> store.Counts:
    """Replace what the set holds on the token's sites."""
    if name == StoredUrl.EXTRA:
        raise RefusalError(
            f"The set {name!r} holds the URLs that editors typed, so it is never replaced or "
            "deleted whole. Use another name, or PATCH single URLs."
        )
    pages.require_count(document.url_sets, schemas.MAX_PAGES, _ADVICE)
    members = [grant.member(parsed) for parsed in pages.expand(document.url_sets)]
    return store.replace(name, members, grant.sites)


def patch(grant: Grant, name: str, changes: schemas.Patch) -> store.Counts:
    """Add, change and remove URLs."""
    url_sets, remove = changes.url_sets or [], changes.remove or []
    pages.require_count([*url_sets, *remove], schemas.MAX_PAGES, _ADVICE)
    members = {parsed.url: grant.member(parsed) for parsed in pages.expand(url_sets)}
    to_remove = []
    for parsed in pages.expand(remove, "remove"):
        if parsed.url in members:
            raise RefusalError(f"{parsed.url} is in both url_sets and remove.", parsed.place)
        to_remove.append(grant.member(parsed))
    return store.update(name, members.values(), to_remove)


def get(grant: Grant, name: str, after: int, address: str) -> schemas.Listing:
    """Return one part of the set, in the form that `put` and `patch` take."""
    found = store.read(name, grant.sites, after, PART + 1)
    if not found and not after:
        cause = f"The set {name!r} has no URLs on this token's sites."
        raise RefusalError(cause, status=HTTPStatus.NOT_FOUND)
    keys = list(found)[:PART]
    by_site: dict[str, list[schemas.Page]] = {}
    for site, path, lastmod, changefreq, priority in map(found.__getitem__, keys):
        page = schemas.Page(path, lastmod or None, changefreq or None, priority)
        by_site.setdefault(site, []).append(page)
    return schemas.Listing(
        [
            schemas.UrlSet(grant.sites[site].origin + "{+path}", own)
            for site, own in by_site.items()
        ],
        f"{address}?after={keys[-1]}" if len(found) > PART else "",
    )
