"""Sites that alternates linked under a release share a lock after the upgrade."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from django_xmlsitemap.db.budget import Budget
from django_xmlsitemap.db.locks import locked, maps_locked_with

FILL = """
import json, sys, django
from django.conf import settings

settings.configure(
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth", "django_xmlsitemap"],
    DATABASES={"default": json.loads(sys.argv[1])},
    XMLSITEMAP={"SITES": [{"NAME": name, "URL": f"https://{name}.example"} for name in "abc"]},
)
django.setup()
from django.core.management import call_command
from django_xmlsitemap import Provider, Url, register

@register
class Pages(Provider):
    name = "pages"
    sites = "__all__"

    def urls(self):
        twins = {"en": "https://a.example/x/", "de": "https://b.example/x/"}
        is_linked = sys.argv[2] == "True" and self.site.name != "c"
        yield Url("/x/", alternates=twins if is_linked else {})

call_command("migrate", "xmlsitemap", verbosity=0)
call_command("xmlsitemap_sync")
"""


@pytest.mark.django_db(transaction=True)
@pytest.mark.skipif(connection.vendor != "postgresql", reason="Others have one lock.")
@pytest.mark.parametrize(
    ("release", "has_links", "tied"),
    [("9b4aa5a", True, "abc"), ("9b4aa5a", False, "a"), ("e979175", True, "ab")],
    ids=["format 1 does not say which", "format 1 without links", "format 2 does"],
)
def test_linked_sites_share_a_lock(tmp_path, release, has_links, tied):
    archive = ["git", "archive", release, "django_xmlsitemap"]
    packed = subprocess.run(
        archive, cwd=Path(__file__).parents[2], capture_output=True, check=False
    )
    if packed.returncode and not os.environ.get("CI"):
        pytest.skip("This needs a clone with its history.")
    subprocess.run(["tar", "x"], input=packed.stdout, cwd=tmp_path, check=True)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    call_command("migrate", "xmlsitemap", "zero", verbosity=0)
    try:
        fill = [sys.executable, "-c", FILL, json.dumps(connection.settings_dict), str(has_links)]
        subprocess.run(fill, env=environment, cwd=tmp_path, check=True)
    finally:
        call_command("migrate", "xmlsitemap", verbosity=0)
    with locked(Budget(), "a"):
        assert {sitemap.name for sitemap in maps_locked_with("a")} == set(tied)
