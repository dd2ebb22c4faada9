"""What is stored never depends on who asked."""

import gc
import threading
from contextlib import contextmanager
from contextvars import ContextVar

import pytest
from asgiref.local import Local
from asgiref.sync import async_to_sync
from django.db import connection
from django.db.models import Manager
from django.urls import get_script_prefix, get_urlconf, reverse_lazy, set_script_prefix, set_urlconf
from django.utils import timezone, translation
from django.utils.functional import lazy
from django_scopes import ScopedManager, scope

from django_xmlsitemap import ModelProvider, Url, explain
from tests.helpers import blog, command, crawl, edit, post, sync, unhealthy_status
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db
A, B = {"HTTP_HOST": "a.example"}, {"HTTP_HOST": "b.example"}


class Variable:
    value = ContextVar("tenant", default=None)
    tenant = property(lambda self: self.value.get(), lambda self, name: self.value.set(name))


current = threading.local()


def middleware(get_response):
    def respond(request):
        current.tenant = request.get_host()[0]
        try:
            return get_response(request)
        finally:
            current.tenant = None

    return respond


class TenantManager(Manager):
    def get_queryset(self):
        tenant = getattr(current, "tenant", None)
        return super().get_queryset().filter(**{"title": tenant} if tenant else {})


class Translated(ModelProvider):
    name = "posts"
    model = Post
    sites = "__all__"

    def get_queryset(self):
        return super().get_queryset().filter(title=self.site.name, published=True)

    def urls_for(self, obj):
        links = {"en": "https://a.example/blog/a/", "de": "https://b.example/blog/b/"}
        yield Url(obj.get_absolute_url(), alternates=links)


@pytest.fixture
def manage(monkeypatch, configure, settings):
    configure(SITES=[{"NAME": name, "URL": f"https://{name}.example"} for name in "ab"])
    settings.MIDDLEWARE = [f"{__name__}.middleware", *settings.MIDDLEWARE]

    def by(manager):
        manager.model = Post
        monkeypatch.setattr(Post._meta, "default_manager", manager)

    return by


@pytest.mark.parametrize("kind", [threading.local, Local, Variable])
def test_a_request_to_one_site_does_not_withdraw_anothers_page(
    client, provide, manage, monkeypatch, clock, kind
):
    monkeypatch.setitem(globals(), "current", kind())
    manage(TenantManager())
    provide(Translated)
    _, b = post("a", title="a"), post("b", title="b")
    sync()
    (file,) = crawl(client, **A).files
    assert b"b.example/blog/b/" in file.content

    edit(b, views=1)
    assert client.get(file.path, **A).content == file.content
    clock.advance(minutes=2)
    assert client.get(file.path, **A).content == file.content
    assert crawl(client, **B).paths == blog("b")
    assert sync() == (0, 0, 0)


def test_nor_does_it_under_asgi(async_client, provide, manage, configure):
    configure(SITES=["https://a.example"])
    manage(TenantManager())
    provide(Posts, get_queryset=ModelProvider.get_queryset)
    post("a", title="a")
    assert async_to_sync(async_client.get)("/sitemap.xml").status_code == 200
    assert sync() == (0, 0, 0)


def test_the_hook_sets_each_sites_scope(client, provide, manage):
    manage(ScopedManager(tenant="title"))
    provide(
        Posts,
        sites="__all__",
        get_queryset=ModelProvider.get_queryset,
        site_context=lambda self: scope(tenant=self.site.name),
    )
    post("a", title="a"), post("b", title="b")
    assert crawl(client, **A).paths == blog("a")
    assert crawl(client, **B).paths == blog("b")
    assert sync() == (0, 0, 0)


@pytest.mark.parametrize("languages", [[], ["en", "de"]])
@pytest.mark.parametrize("base", [Posts, Pages])
def test_the_hook_wraps_all_code_and_queries_and_is_not_nested(client, provide, base, languages):
    inside, seen = [], []

    @contextmanager
    def site_context(self):
        inside.append(self.site.name)
        try:
            yield
        finally:
            inside.pop()

    def note(*args):
        seen.append(list(inside))
        return "/a/"

    def watch(execute, sql, *args):
        if "testapp_post" in sql:
            note()
        return execute(sql, *args)

    post("a")
    provide(
        base,
        languages=languages,
        site_context=site_context,
        __init__=lambda self: note() and None,
        location=lambda self, obj: lazy(note, str)(),
        pages=[lazy(note, str)()],
    )
    with connection.execute_wrapper(watch):
        assert crawl(client).paths == {"/a/"}
        assert sync() == (0, 0, 0)
    assert {tuple(names) for names in seen} == {("default",)}


def test_the_hook_may_choose_a_language_and_time_zone(client, provide):
    @contextmanager
    def site_context(self):
        with translation.override("de"), timezone.override("Asia/Tokyo"):
            yield

    def urls(self):
        yield f"/{translation.get_language()}/{timezone.get_current_timezone_name()}/"

    provide(Pages, site_context=site_context, urls=urls)
    assert crawl(client).paths == {"/de/Asia/Tokyo/"}


def test_a_hook_that_raises_withdraws_nothing(client, provide):
    provider = provide(Posts)
    post("a")
    sync()
    provider.site_context = lambda self: {}["no such tenant"]
    with pytest.raises(Exception, match="providers failed"):
        command("sync")
    assert "no such tenant" in unhealthy_status()
    del provider.site_context
    assert sync() == (0, 0, 0)


@pytest.mark.parametrize("read", [sync, lambda: explain("/blog/a/")])
def test_the_callers_settings_are_hidden_and_kept(client, provide, read):
    def urls(self):
        yield reverse_lazy("post", args=["a"])
        yield f"/{translation.get_language()}/{timezone.get_current_timezone_name()}/"

    provide(Pages, urls=urls)
    set_script_prefix("/mounted/"), set_urlconf("django_xmlsitemap.urls")
    try:
        with translation.override("de"), timezone.override("Asia/Tokyo"):
            read()
            assert (translation.get_language(), get_script_prefix()) == ("de", "/mounted/")
            assert get_urlconf() == "django_xmlsitemap.urls"
    finally:
        set_script_prefix("/"), set_urlconf(None)
    assert crawl(client).paths == {"/blog/a/", "/en/UTC/"}


def test_a_request_leaves_no_thread_and_opens_no_connection(client, provide):
    used = set()

    def location(self, obj):
        used.add((threading.current_thread(), connection.connection))
        return obj.get_absolute_url()

    provide(Posts, location=location)
    post("a")
    gc.disable()
    try:
        assert crawl(client).paths == blog("a")
        for thread, _ in used:
            thread.join(5)
    finally:
        gc.enable()
    assert {(thread.is_alive(), raw) for thread, raw in used} == {(False, connection.connection)}
    assert not connection.allow_thread_sharing
