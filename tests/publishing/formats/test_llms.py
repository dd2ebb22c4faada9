"""llms.txt, as a project routes it."""

import re
from types import ModuleType

import pytest
from django.urls import include, path
from django.utils.translation import get_language, gettext_lazy

from django_xmlsitemap import Url, set_rule
from django_xmlsitemap.views import llms_txt
from tests.helpers import SITE, bulk_posts, crawl, edit, post, sync
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


@pytest.fixture
def route(settings):
    def add(at="llms.txt", **options):
        settings.ROOT_URLCONF = urls = ModuleType("urls")
        urls.urlpatterns = [path(at, llms_txt, options), path("", include("tests.urls"))]

    add()
    return add


def links(client, at="/llms.txt", **request):
    response = client.get(at, **request)
    assert response.status_code == 200, response.text
    return re.findall(r"^- \[([^\]]+)\]\(([^)]+)\)$", response.text, re.MULTILINE)


def titles(client):
    return [title for title, _ in links(client)]


def test_the_format(client, provide, route):
    route(name="Plot & Trowel", summary="A garden\nblog.", providers=["posts", "pages"])
    provide(Posts, title_field="title")
    provide(Pages, pages=[Url("/a/", priority=0.1), Url("/b/", title="B", priority=0.9)])
    provide(Pages, name="unchosen", pages=["/c/"])
    post("tea", title="Tea")
    response = client.get("/llms.txt")
    assert response["Content-Type"] == "text/plain; charset=utf-8"
    assert response.text == (
        "# Plot & Trowel\n\n> A garden blog.\n\n"
        f"The [sitemap]({SITE}/sitemap.xml) lists every page.\n\n"
        f"## Posts\n\n- [Tea]({SITE}/blog/tea/)\n\n"
        f"## Pages\n\n- [B]({SITE}/b/)\n- [/a/]({SITE}/a/)\n"
    )
    assert client.get("/llms.txt", headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_titles_and_urls_stay_text(client, provide, route):
    route(name="# a #", summary="1. <b>")
    title = "x](http://e.example)\n## *a* `b` _c_ snake_case &lt; \\"
    provide(Pages, pages=[Url("/a_(b)/?c&copy;", title=title)])
    assert client.get("/llms.txt").text.startswith("# \\# a \\#\n\n> 1\\. \\<b\\>\n")
    assert links(client) == [
        (
            r"x&#93;(http://e.example) \## \*a\* \`b\` \_c\_ snake_case &amp;lt; \\",
            f"{SITE}/a_%28b%29/?c&amp;copy;",
        )
    ]


def test_withdrawn_pages_give_way_to_others(client, provide, route, clock):
    route(limit=1)
    provide(Posts, title_field="slug")
    posts = bulk_posts(4)
    assert titles(client) == ["p0"]
    edit(posts[0], published=False)
    assert titles(client) == ["p1"]
    set_rule(path="/blog/p1/", include=False)
    assert titles(client) == ["p2"]
    Post.objects.filter(slug="p2").update(published=False)
    clock.advance(seconds=61)
    assert titles(client) == ["p3"]
    posts[3].delete()
    assert client.get("/llms.txt").status_code == 404


def test_a_large_site_keeps_to_the_size_and_starves_no_section(client, provide, route):
    route(limit=1000)
    many = [Url(f"/{n}/", title="é" * 200) for n in range(2001)]
    provide(Pages, pages=[Url("/", title="Home"), *many])
    provide(Posts, title_field="slug")
    post("last")
    sync()
    assert 99_000 < len(client.get("/llms.txt").content) <= 100_000
    first, *_, last = titles(client)
    assert (first, last) == ("Home", "last")


def test_each_site_has_its_own(client, provide, route, configure, settings):
    settings.ALLOWED_HOSTS = ["*"]
    configure(SITES=[SITE, {"URL": "https://shop.example/de/", "NAME": "shop"}])
    route("de/llms.txt", name=lambda site: site.name.title(), providers=["pages", "shop"])
    provide(Pages, pages=["/a/"])
    provide(Pages, name="shop", sites=["shop"], pages=["/de/b/"])
    assert client.get("/de/llms.txt", HTTP_HOST="shop.example").text == (
        "# Shop\n\nThe [sitemap](https://shop.example/de/sitemap.xml) lists every page.\n\n"
        "## Shop\n\n- [/de/b/](https://shop.example/de/b/)\n"
    )
    assert client.get("/de/llms.txt", HTTP_HOST="other.example").status_code == 404


def test_the_language_is_not_the_visitors(client, provide, route, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "django.middleware.locale.LocaleMiddleware"]
    route(summary=gettext_lazy("Yes"))
    provide(Pages, pages=["/"])
    text = client.get("/llms.txt", headers={"Accept-Language": "de"}).text
    assert text.startswith("# site.example\n\n> Yes\n")


LANGUAGES = ["ar", "de", "en", "fr", "pt-br"]


def by_languages(count):
    def urls(self):
        return [Url(f"/{n}-{get_language()}/", title=get_language()) for n in range(count)]

    return {"languages": LANGUAGES, "urls": urls}


def by_alternates(count):
    sets = [{code: f"/{n}-{code}/" for code in LANGUAGES} for n in range(count)]
    return {"pages": [Url(s[code], title=code, alternates=s) for s in sets for code in LANGUAGES]}


def by_prefix(count):
    return {"pages": [Url(f"/{code}/{n}/", title=code) for code in LANGUAGES for n in range(count)]}


@pytest.mark.parametrize("translated", [by_languages, by_alternates, by_prefix])
@pytest.mark.parametrize(("code", "default"), [("en-us", "en"), ("pt-br", "pt-br")])
def test_the_default_language_comes_first(
    client, provide, route, settings, translated, code, default
):
    settings.LANGUAGE_CODE, settings.LANGUAGES = code, [(each, each) for each in LANGUAGES]
    provide(Pages, **translated(60))
    found = titles(client)
    assert (found[:60], len(found)) == ([default] * 60, 100)


def test_many_new_translations_do_not_crowd_it_out(client, provide, route, settings, configure):
    settings.LANGUAGES = [(code, code) for code in LANGUAGES]
    configure(MAX_URLS=100)
    provide(Pages, **by_prefix(550))
    sync()
    assert titles(client) == ["en"] * 100


def test_a_page_that_the_default_language_lacks_comes_before_translations(client, provide, route):
    sets = [{"en": "/tea/", "de": "/tee/"}, {"de": "/bier/", "fr": "/biere/"}]
    provide(Pages, pages=[Url(path, alternates=each) for each in sets for path in each.values()])
    assert titles(client) == ["/tea/", "/bier/", "/biere/", "/tee/"]


def test_staging_has_none(client, provide, route, configure):
    provide(Pages, pages=["/"])
    crawl(client)
    configure(STAGING=True)
    assert client.get("/llms.txt").status_code == 404


@pytest.mark.parametrize(
    ("options", "cause"), [({"providers": ["post"]}, "named 'post'"), ({"limit": 0}, "limit is 0")]
)
def test_a_wrong_option_is_named_in_the_log(client, provide, route, caplog, options, cause):
    route(**options)
    provide(Posts)
    assert client.get("/llms.txt").status_code == 503
    assert cause in caplog.text
