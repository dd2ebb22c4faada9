"""The tldr pages, through the example's own commands and a live server."""

import csv
import gzip
import os
import socket
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote
from urllib.request import urlopen

import pytest
from lxml import etree
from usp.tree import sitemap_tree_for_homepage

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PAGES = SHARED / "data/tldr/pages.csv.gz"
MANAGE = [sys.executable, ROOT / "example_project/manage.py"]

pytestmark = pytest.mark.skipif(not PAGES.exists(), reason="needs ../shared")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {
        **os.environ,
        "PORT": str(port),
        "DATABASE_URL": f"sqlite:///{directory}/db.sqlite3",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    for command in [["migrate"], ["seed", "--csv", PAGES], ["xmlsitemap_sync"]]:
        subprocess.run([*MANAGE, *command], env=env, check=True)

    serve = [*MANAGE, "runserver", "--noreload", f"127.0.0.1:{port}"]
    with subprocess.Popen(serve, env=env) as server:
        try:
            wait_for(port)
            yield f"http://localhost:{port}"
        finally:
            server.terminate()


def wait_for(port):
    for _ in range(300):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("The server did not start.")


def fetch(url):
    with urlopen(url, timeout=60) as response:
        return response.read()


@pytest.fixture(scope="module")
def index(origin):
    return etree.fromstring(fetch(f"{origin}/sitemap.xml"))


@pytest.fixture(scope="module")
def files(index):
    return [etree.fromstring(fetch(loc.text)) for loc in index.iterfind("*/{*}loc")]


@pytest.fixture(scope="module")
def lastmods(files):
    urls = [(url.findtext("{*}loc"), url.findtext("{*}lastmod")) for file in files for url in file]
    assert len(dict(urls)) == len(urls)
    return dict(urls)


def test_every_row_is_listed_with_its_date(origin, lastmods):
    with gzip.open(PAGES, "rt", encoding="utf-8", newline="") as file:
        expected = {
            f"{origin}/{row['language']}/{row['platform']}/{row['name']}/".replace(
                "/./", "/(dot)/"
            ): datetime.fromisoformat(row["updated"])
            for row in csv.DictReader(file)
        }
    found = {unquote(url): datetime.fromisoformat(day) for url, day in lastmods.items() if day}

    assert len(expected) == 38_404
    assert [url for url, updated in expected.items() if found.get(url) != updated] == []


def test_every_file_passes_the_official_schemas(index, files):
    etree.XMLSchema(file=SHARED / "schemas/siteindex.xsd").assertValid(index)
    schema = etree.XMLSchema(file=SHARED / "schemas/all.xsd")
    assert len(files) >= 39
    for file in files:
        schema.assertValid(file)


def test_an_outside_client_reads_the_same_urls(origin, lastmods):
    tree = sitemap_tree_for_homepage(f"{origin}/")
    assert {page.url for page in tree.all_pages()} == set(lastmods)


def test_english_pages_with_awkward_names_open(origin, lastmods):
    english = [url for url in lastmods if url.startswith(f"{origin}/en/")]
    awkward = [url for url in english if set(url.split("/")[-2]) & set("%!$(,+~")]
    assert len(awkward) >= 20
    for url in awkward:
        assert b"Revision" in fetch(url)
