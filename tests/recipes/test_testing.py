import pytest
from django.core import checks
from django.db import connection
from django.db.models.signals import m2m_changed, post_delete, pre_delete
from django.test import override_settings
from django.test.utils import CaptureQueriesContext

from django_xmlsitemap import invalidate, set_rule
from django_xmlsitemap.exceptions import InvalidValueError, ProviderError
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import PendingChange
from django_xmlsitemap.testing import listed_urls
from tests.helpers import SITE, bulk_posts, crawl, edit, post
from tests.testapp.models import Comment, Post, Tag
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def urls(*slugs):
    return [f"{SITE}/blog/{slug}/" for slug in slugs]


@pytest.mark.parametrize("tracked", [True, False])
def test_the_list_follows_loud_and_silent_changes(provide, configure, client, tracked):
    configure(TRACK_CHANGES=tracked)
    provide(Posts)
    assert listed_urls() == []
    posts = bulk_posts(4)
    assert listed_urls() == urls("p0", "p1", "p2", "p3")
    Post.objects.filter(slug="p0").update(published=False)
    Post.objects.filter(slug="p1").update(slug="renamed")
    posts[2].delete()
    set_rule(page=posts[3], include=False)
    post("new")
    assert listed_urls() == urls("new", "renamed")
    assert crawl(client).locs == set(urls("new", "renamed"))


def test_several_sites(provide, configure):
    configure(SITES=[SITE, {"NAME": "de", "URL": "https://de.example"}])
    provide(Pages, pages=["/a/"], sites=["default", "de"])
    assert listed_urls("de") == ["https://de.example/a/"]
    assert listed_urls() == ["https://de.example/a/", f"{SITE}/a/"]
    with pytest.raises(InvalidValueError, match="'default', 'de'"):
        listed_urls("fr")


@pytest.mark.parametrize("method", ["get_queryset", "location"])
@pytest.mark.parametrize("was_listed", [True, False])
def test_a_failure_raises_until_it_is_mended(provide, monkeypatch, method, was_listed):
    provider = provide(Posts, location=lambda self, obj: obj.get_absolute_url())
    post("a")
    if was_listed:
        listed_urls()
    with monkeypatch.context() as patch:
        patch.setattr(provider, method, lambda *args: 1 / 0)
        with pytest.raises(ProviderError, match=r"posts.*division by zero"):
            listed_urls()
    assert listed_urls() == urls("a")


def test_nothing_is_queued_or_exported(provide, configure, settings, tmp_path):
    storage = {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": tmp_path},
    }
    settings.STORAGES = {**settings.STORAGES, "maps": storage}
    ping = {"BACKEND": "django_xmlsitemap.notifiers.Ping", "URL": "http://127.0.0.1/"}
    configure(EXPORT_STORAGE="maps", NOTIFIERS={"ping": ping})
    provide(Posts)
    listed_urls()
    post("a")
    assert listed_urls() == urls("a")
    assert not UrlChange.objects.exists()
    assert not list(tmp_path.iterdir())


def queries_of_editing():
    with CaptureQueriesContext(connection) as queries:
        page = post("a")
        edit(page, title="A")
        page.tags.add(Tag.objects.create(slug="t"))
        Comment.objects.create(post=page)
        Comment.objects.all().delete()
        page.delete()
    return len(queries)


def test_untracked_saves_cost_what_they_do_without_a_provider(provide, settings):
    bare = queries_of_editing()
    provide(Posts, related=["comments", "tags"])
    with override_settings(XMLSITEMAP={**settings.XMLSITEMAP, "TRACK_CHANGES": False}):
        assert queries_of_editing() == bare
        assert not any(s.has_listeners(Comment) for s in (pre_delete, post_delete, m2m_changed))
        invalidate(Post)
        assert not PendingChange.objects.exists()
    assert queries_of_editing() > bare


def test_only_the_deploy_check_warns(configure):
    def ids(**options):
        return {found.id for found in checks.run_checks(tags=["xmlsitemap"], **options)}

    assert "xmlsitemap.W006" not in ids(include_deployment_checks=True)
    configure(TRACK_CHANGES=False)
    assert "xmlsitemap.W006" in ids(include_deployment_checks=True)
    assert "xmlsitemap.W006" not in ids()
