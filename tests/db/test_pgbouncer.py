"""Nothing needs a session, so all works behind PgBouncer in transaction mode."""

import ast
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
from django.db import DatabaseError, connection
from django.utils import timezone

import django_xmlsitemap
from django_xmlsitemap import set_rule
from django_xmlsitemap.sites import get_sites
from tests.helpers import blog, bulk_posts, command, crawl, edit, sync
from tests.ports import free_port
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
# A session is wiped after each transaction, so what would fail now and then fails every time.
CONFIGURATION = """
[databases]
{NAME} = host={HOST} port={PORT} user={USER} {password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_reset_query = DISCARD ALL
server_reset_query_always = 1
"""
# Django's model choice fields call iterator() too.
OPENS_A_CURSOR = {"iterator", "aiterator", "chunked_cursor"}
OPENS_A_CURSOR |= {"ModelChoiceField", "ModelMultipleChoiceField"}
NEEDS_A_SESSION = re.compile(
    r"^(SET (?!LOCAL|STATEMENT)|PREPARE |LISTEN |DECLARE |CREATE TEMP)|pg_(try_)?advisory_lock"
)


def test_no_module_opens_a_server_side_cursor_or_changes_the_session():
    found = []
    for file in Path(django_xmlsitemap.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            name = getattr(node, "attr", None) or getattr(node, "id", None)
            text = str(node.value) if isinstance(node, ast.Constant) else ""
            if name in OPENS_A_CURSOR or NEEDS_A_SESSION.search(text):
                found.append(f"{file}:{node.lineno}")
    assert found == [], "Read many rows with db.bulk.stream(), and use SET LOCAL."


@pytest.fixture
def pgbouncer(transactional_db, tmp_path):
    """Put a PgBouncer between Django and its database."""
    if connection.vendor != "postgresql":
        pytest.skip("Needs PostgreSQL.")
    if not PGBOUNCER and not os.environ.get("XMLSITEMAP_REQUIRE_PGBOUNCER"):
        pytest.skip("Needs pgbouncer.")
    port = free_port()
    direct = dict(connection.settings_dict)
    server = direct | {"HOST": direct["HOST"] or "127.0.0.1", "PORT": direct["PORT"] or 5432}
    password = direct["PASSWORD"] and f"password={direct['PASSWORD']}"
    file = tmp_path / "pgbouncer.ini"
    file.write_text(CONFIGURATION.format(**server, password=password, port=port))
    # It refuses to stay root.
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    process = subprocess.Popen([PGBOUNCER, *user, file])
    connection.close()
    connection.settings_dict.update(HOST="127.0.0.1", PORT=port)
    try:
        for _ in range(200):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.05)
        yield
    finally:
        connection.close()
        connection.settings_dict.update(direct)
        process.kill()
        process.wait()


def test_behind_pgbouncer(pgbouncer, provide, client, admin_client, tmp_path):
    posts, pages = provide(Posts), provide(Pages, pages=["/about/", "/old/"])
    first, *_ = bulk_posts(3, updated_at=timezone.now())
    with pytest.raises(
        (DatabaseError, connection.Database.Error), match=r"(cursor|portal) .* does not exist"
    ):
        list(Post.objects.iterator())

    assert crawl(client, HTTP_USER_AGENT="Googlebot/2.1").paths == {
        *pages.pages,
        *blog("p0", "p1", "p2"),
    }
    pages.pages = ["/about/"]
    assert sync() == (0, 0, 1)
    edit(first, slug="new")
    set_rule(path="/blog/p1/", include=False)
    assert "Would add 0, move 1 and remove 1." in command("sync", "--dry-run")
    command("run")
    assert crawl(client).paths == {"/about/", *blog("new", "p2")}

    provider = posts()
    (provider.site,) = get_sites()
    assert {url.loc for url in provider.urls()} == blog("new", "p1", "p2")
    command("export", tmp_path / "maps")
    assert "sitemap-posts-" in command("status", "--json")
    for name in ("sitemap.atom", "sitemap.txt"):
        assert b"/blog/new/" in client.get(f"/{name}").getvalue()
    for screen in ("dashboard/", "entry/", "rule/", "rule/add/"):
        assert admin_client.get(f"/admin/xmlsitemap/{screen}").status_code == 200
