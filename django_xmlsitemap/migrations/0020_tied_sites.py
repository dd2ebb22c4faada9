from hashlib import sha1
from typing import Any

from django.db import migrations


def tie(apps: Any, schema_editor: Any) -> None:
    """Release 0.1 had one lock, and did not note which sites its alternates lead to.

    So a site that has no lock of its own yet shares that of the tied sites. See `db.locks`.
    """
    maps, links, leases = (
        apps.get_model("xmlsitemap", name).objects.using(schema_editor.connection.alias)
        for name in ("SiteMap", "Link", "Lease")
    )
    sites = list(maps.values_list("name", flat=True))
    if len(sites) > 1 and links.exists():
        names = (sha1(f"site {s}".encode(), usedforsecurity=False).hexdigest() for s in sites)
        rows = [leases.model(name=name, holder="tied sites") for name in names]
        leases.bulk_create(rows, ignore_conflicts=True, batch_size=1000)


class Migration(migrations.Migration):
    dependencies = [
        ("xmlsitemap", "0019_digests"),
    ]

    operations = [
        migrations.RunPython(tie, migrations.RunPython.noop),
    ]
