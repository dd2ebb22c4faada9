"""A staging server, with production's settings and a copy of its database."""

import json

import pytest
from django.core.management import CommandError
from django.template import Context, Template
from django.urls import reverse

from django_xmlsitemap import tasks
from django_xmlsitemap.views import robots_txt
from tests.features.hub.test_hub import BACKEND, Subscriber
from tests.features.notifications.engines import rounds
from tests.helpers import blog, command, crawl, post

pytestmark = pytest.mark.django_db
NOBODY = "User-agent: *\nDisallow: /\n"


@pytest.fixture
def owed(engine, standin, configure):
    """A subscriber of the built-in hub, whose delivery of the post "live" has failed."""
    subscriber = Subscriber(standin)
    configure(NOTIFIERS={"hub": {"BACKEND": BACKEND, "ALLOWED_HOSTS": [subscriber.host]}})
    subscriber.ask()
    post("live")
    subscriber.server.script = [503]
    with pytest.raises(CommandError):
        command("notify", "--now")
    subscriber.server.requests.clear()
    return subscriber


def test_nothing_is_sent_by_any_route(engine, later, configure, admin_client, client):
    post("live")
    later()
    configure(STAGING=True)
    post("test")
    later(days=1)
    tasks.notify()
    assert "STAGING" in command("notify", "--now")
    page = admin_client.post(
        reverse("admin:xmlsitemap_dashboard_changelist"), {"send_now": "1"}, follow=True
    )
    assert b"This is a staging server" in page.content
    assert b"Send now" not in page.content
    assert not engine.requests
    assert crawl(client).paths == blog("old", "live", "test")
    configure(STAGING=False)
    later(days=1)
    assert rounds(engine) == [blog("live")]


def test_the_hub_neither_delivers_nor_verifies(owed, later, configure):
    configure(STAGING=True)
    later(days=1)
    assert owed.ask().status_code == owed.ask("unsubscribe").status_code == 403
    assert not owed.server.requests
    configure(STAGING=False)
    later()
    assert owed.take() == [blog("live")]


def test_nothing_is_exported_or_reported_as_failing(engine, configure, settings, tmp_path, later):
    engine.script = [403]
    post("refused")
    later(hours=1)
    storage = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": tmp_path},
    }
    settings.STORAGES = {**settings.STORAGES, "maps": storage}
    configure(STAGING=True, EXPORT_STORAGE="maps")
    later()
    with pytest.raises(CommandError, match="STAGING"):
        command("export", str(tmp_path))
    assert not list(tmp_path.iterdir())
    assert "Warning: This is a staging server" in command("status")
    assert json.loads(command("status", "--json"))["staging"] is True


def test_robots_txt_disallows_everything(configure, rf):
    configure(STAGING=True)
    assert robots_txt(rf.get("/robots.txt")).getvalue().decode() == NOBODY
    assert Template("{% load xmlsitemap %}{% sitemap_lines %}").render(Context()) == NOBODY


def test_a_queue_is_not_sent_under_another_host_but_later_changes_are(engine, later, configure):
    post("live")
    later()
    configure(SITES=["https://new.example"])
    assert "nothing waiting" in command("notify", "--now")
    later(days=1)
    assert not engine.requests
    post("moved")
    later(hours=1)
    assert [r.json["urlList"] for r in engine.requests] == [["https://new.example/blog/moved/"]]


def test_a_queue_survives_a_change_of_scheme(engine, later, configure):
    post("live")
    later()
    configure(SITES=["http://site.example"])
    later(hours=1)
    assert [r.json["urlList"] for r in engine.requests] == [["http://site.example/blog/live/"]]


def test_subscribers_hear_nothing_from_another_host(owed, later, configure):
    configure(SITES=["https://new.example"])
    post("test")
    later(days=1)
    assert not owed.server.requests
    assert owed.ask(topic="https://new.example/sitemap.xml").status_code == 202
    post("moved")
    command("notify", "--now")
    assert owed.take() == [{"https://new.example/blog/moved/"}]
