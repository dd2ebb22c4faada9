"""What a site without a NAME is called.

Rules, entries and statistics are stored under a site's name. In a new database the first site is
called "default", and any other by its URL. If that held for good, putting the second site first
would hand it the rules of the other. So a site keeps the name that its URL is stored under. Only a
first site whose URL is new is known by its place: it is the former first site at a new domain.
"""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.apps import apps
from django.db import connections
from django.db.models import F, Max

FIRST = "default"


class Stored(NamedTuple):
    """A site as its map last knew it."""

    name: str
    url: str
    is_first: bool


def stored() -> list[Stored]:
    """Return the sites that have a map, those that were read last before the others."""
    maps: Any = apps.get_model("xmlsitemap", "SiteMap").objects.all()
    # Before `migrate`, a failed query would end the project's transaction.
    if maps.model._meta.db_table not in connections[maps.db].introspection.table_names():
        return []
    rows = maps.exclude(configuration="").values_list("name", "configuration")
    rows = rows.annotate(read=Max("sections__synced_at")).order_by(F("read").desc(nulls_last=True))
    # `catalog.jobs.configuration` writes these.
    known = {name: json.loads(configuration) for name, configuration, _ in rows}
    return [Stored(n, c["read"][0], c.get("first", n == FIRST)) for n, c in known.items()]


def choose(
    unnamed: Mapping[str, str], first_url: str, given: set[str], known: list[Stored]
) -> dict[str, str]:
    """Return a name for each URL of `unnamed`, which holds their names in a new database."""
    names: dict[str, str] = {}
    free = [site for site in known if site.name not in given]
    for site in free:
        if site.url in unnamed:
            names.setdefault(site.url, site.name)
    moved = [site.name for site in free if site.is_first and site.name not in names.values()]
    if moved and first_url in unnamed:
        names.setdefault(first_url, moved[0])
    taken = {*given, *(site.name for site in known)}
    for url in [url for url in unnamed if url not in names]:
        name = unnamed[url]
        while name in taken:  # It is another site's, with that site's rules.
            name = url if name == FIRST else f"{name}#"
        names[url] = name
        taken.add(name)
    return names
