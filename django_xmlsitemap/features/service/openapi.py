"""The OpenAPI description. Its schemas come from the types that the views use."""

from typing import Any

import msgspec

from django_xmlsitemap.features.service import schemas, sets
from django_xmlsitemap.protocol import limits
from django_xmlsitemap.sets import store

_TYPES = (schemas.Document, schemas.Patch, schemas.Listing, schemas.Error, store.Counts)
_REFERENCE = "#/components/schemas/{name}"
_ALWAYS = {
    "400": "A value is wrong. The answer names the cause, and the place if there is one.",
    "401": "The token is missing or unknown.",
    "503": "The database or the settings failed. The request can be sent again.",
}
_WITH_BODY = {
    "403": "A URL is outside the token's sites.",
    "411": "The body is chunked, and the server cannot read that.",
    "413": f"The body is over {schemas.MAX_BYTES:,} bytes, or has too many pages.",
    "415": "The body is compressed, or is a multipart form.",
}
_NAME = {
    "name": "name",
    "in": "path",
    "required": True,
    "description": "The set's name. Case does not matter.",
    "schema": {"type": "string", "pattern": f"^{store.NAME_PATTERN}$"},
}
_AFTER = {
    "name": "after",
    "in": "query",
    "description": "Where to go on, as the previous part's next gives it.",
    "schema": {"type": "integer", "format": "int64", "minimum": 0},
}


def describe(prefix: str) -> dict[str, Any]:
    """Return the description of the service that is routed under this path."""
    _, components = msgspec.json.schema_components(_TYPES, ref_template=_REFERENCE)
    return {
        "openapi": "3.1.0",
        "info": {"title": "django-xmlsitemap", "version": "1"},
        "servers": [{"url": prefix}],
        "security": [{"token": []}],
        "paths": {"/sitemap": _sitemap(), "/sets/{name}": _stored_set()},
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _sitemap() -> dict[str, Any]:
    urlset = {"application/xml": {"schema": {"type": "string"}}}
    summary = f"Render up to {limits.MAX_URLS:,} pages as one sitemap, and store nothing."
    return {
        "post": _operation("renderSitemap", summary, urlset, schemas.Document),
        "get": _operation("renderSitemapByGet", "The same as POST.", urlset, schemas.Document),
    }


def _stored_set() -> dict[str, Any]:
    counts, most = _json(store.Counts), f"{schemas.MAX_PAGES:,}"
    get = _operation("getSet", f"List {sets.PART:,} URLs at a time.", _json(schemas.Listing))
    get["responses"]["404"] = _refusal("The set has no URLs on the token's sites.")
    return {
        "description": "A token sees and changes only the URLs of its own sites.",
        "parameters": [_NAME],
        "get": {**get, "parameters": [_AFTER]},
        "put": _operation(
            "replaceSet", f"Replace the set with up to {most} pages.", counts, schemas.Document
        ),
        "patch": _operation(
            "updateSet", f"Add, change and remove up to {most} pages.", counts, schemas.Patch
        ),
        "delete": _operation("deleteSet", "Remove all of the set's URLs.", counts),
    }


def _operation(
    name: str, summary: str, answer: dict[str, Any], body: type | None = None
) -> dict[str, Any]:
    refusals = sorted((_ALWAYS | _WITH_BODY if body else _ALWAYS).items())
    return {
        "operationId": name,
        "summary": summary,
        **({"requestBody": {"required": True, "content": _json(body)}} if body else {}),
        "responses": {
            "200": {"description": "Done.", "content": answer},
            **{status: _refusal(text) for status, text in refusals},
        },
    }


def _refusal(text: str) -> dict[str, Any]:
    return {"description": text, "content": _json(schemas.Error)}


def _json(kind: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": _REFERENCE.format(name=kind.__name__)}}}
