import pytest
from django.test import Client
from press.models import Event
from wagtail.models import Locale, Page, Site

from django_xmlsitemap import set_rule
from tests.helpers import fetch

SITE = "https://site.example"
FROM_WAGTAIL = "django_xmlsitemap.contrib.wagtail.sites.from_database"


@pytest.fixture
def french(press):
    press.accueil = press.translate(press.home, press.fr, "accueil")
    press.nous = press.translate(press.about, press.fr, "nous")
    assert {"/fr/", "/fr/nous/"} < press.check()
    return press


def test_translations_name_each_other(french, alternates):
    expected = {"en": f"{SITE}/en/about/", "fr": f"{SITE}/fr/nous/"}
    expected["x-default"] = expected["en"]
    listed = french.crawl()
    assert alternates(listed["/en/about/"]) == alternates(listed["/fr/nous/"]) == expected
    assert alternates(listed["/en/news/"]) == {}
    # The German home page is made as an alias, with no signal of Wagtail's.
    french.publish(french.about.copy_for_translation(french.de, copy_parents=True), slug="wir")
    french.publish(french.nous, slug="equipe")
    assert {"/de/", "/de/wir/"} < french.check()
    expected |= {"de": f"{SITE}/de/wir/", "fr": f"{SITE}/fr/equipe/"}
    listed = french.crawl()
    for path in ("/en/about/", "/fr/equipe/", "/de/wir/"):
        assert alternates(listed[path]) == expected


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda press: press.nous.unpublish(),
        lambda press: press.nous.delete(),
        lambda press: press.restrict(press.accueil),
        lambda press: set_rule(page=press.nous, include=False),
    ],
)
def test_a_withdrawn_translation_is_no_alternate(french, withdraw):
    file = french.crawl().file_of("/en/about/")
    withdraw(french)
    assert b"/fr/nous/" not in Client().get(file.path).getvalue()


def test_a_locale_is_served_only_while_its_home_page_is_live(french, alternates):
    Page.objects.get(pk=french.accueil.pk).specific.unpublish()
    assert not [path for path in french.check() if path.startswith("/fr/")]
    french.publish(french.accueil)
    assert "/fr/nous/" in french.check()
    assert "fr" in alternates(french.crawl()["/en/about/"])


def test_a_locale_that_is_no_longer_in_languages(french):
    french.fr.language_code = "it"
    Locale.save(french.fr)
    assert {path[:4] for path in french.crawl().paths} == {"/en/"}


def test_the_crawlers_language_changes_nothing(french):
    file = french.crawl().files[0]
    french.publish(french.about, slug="us")
    french.crawl()
    served = [Client().get(file.path, HTTP_ACCEPT_LANGUAGE=code).getvalue() for code in ("fr", "")]
    assert served[0] == served[1]


@pytest.mark.parametrize(
    ("urlconf", "i18n", "expected"),
    [
        ("press.plain_urls", False, {"/", "/about/"}),
        ("press.plain_urls", True, {"/", "/about/"}),
        ("press.urls", False, {"/en/", "/en/about/"}),
        ("press.unprefixed_urls", True, {"/", "/about/", "/fr/", "/fr/nous/"}),
    ],
)
def test_other_url_schemes(press, settings, urlconf, i18n, expected):
    press.translate(press.home, press.fr, "accueil")
    press.translate(press.about, press.fr, "nous")
    press.news.delete()
    settings.ROOT_URLCONF, settings.WAGTAIL_I18N_ENABLED = urlconf, i18n
    listed = press.crawl()
    assert listed.paths == expected
    assert all(press.opens(url) for url in listed.locs)


def test_the_address_comes_from_sites_not_from_wagtail(press):
    press.site.hostname, press.site.port = "localhost", 80
    press.site.save()
    press.add(press.home, "gig", Event)
    listed = press.crawl()
    assert len(listed.locs) == 7
    assert all(url.startswith(f"{SITE}/en/") and press.opens(url) for url in listed.locs)


def test_each_site_lists_its_own_tree(press, configure):
    configure(SITES=FROM_WAGTAIL)
    shop = press.add(press.root, "shop")
    press.add(shop, "hats")
    other = Site.objects.create(hostname="shop.example", port=443, root_page=shop)
    assert press.crawl("shop.example").paths == {"/en/", "/en/hats/"}
    assert len(press.crawl().paths) == 5
    assert press.crawl("unknown.example").files == []
    Page.objects.get(pk=press.about.pk).move(Page.objects.get(pk=shop.pk), "last-child")
    assert "/en/about/" not in press.crawl().paths
    assert "https://shop.example/en/about/" in press.crawl("shop.example").locs
    other.root_page = press.news  # A site inside another's tree.
    other.save()
    listed = press.crawl("shop.example")
    assert listed.paths == {"/en/", "/en/story/", "/en/story/photo/"}
    assert all(press.opens(url) for url in listed.locs | press.crawl().locs)


def test_a_domain_for_each_language(press, configure, alternates):
    configure(SITES=[SITE, "https://site.example.fr"])
    accueil = press.translate(press.home, press.fr, "accueil")
    nous = press.translate(press.about, press.fr, "nous")
    Site.objects.create(hostname="site.example.fr", port=80, root_page=accueil)
    theirs = press.crawl("site.example.fr")
    assert theirs.paths == {"/fr/", "/fr/nous/"}
    ours = press.crawl()
    assert "/fr/" not in ours.paths
    assert alternates(ours["/en/about/"])["fr"] == "https://site.example.fr/fr/nous/"
    nous.unpublish()
    assert alternates(press.crawl()["/en/about/"]) == {}


def test_a_deleted_site_lists_nothing(press):
    (file,) = press.crawl().files
    press.site.delete()
    assert fetch(Client(), file) == set()
