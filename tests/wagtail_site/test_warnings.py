"""The adapter gives a sync nothing to warn of."""

from tests.helpers import command


def test_a_sync_warns_of_nothing(press):
    press.translate(press.home, press.fr, "accueil")
    for number in range(20):
        press.add(press.news, f"n{number}")
    press.restrict(press.about)
    assert "[" not in command("sync")
    press.publish(press.news, slug="latest")
    assert "[" not in command("sync")
    listed = press.crawl()
    assert {url.path for url in listed.urls if url.priority == "1.0"} == {"/en/", "/fr/"}


def test_the_home_page_says_why_it_has_top_priority(press, admin_client):
    press.crawl()
    shown = admin_client.get(f"/cms/xmlsitemap/pages/{press.home.pk}/").content.decode()
    assert "Automatic: 1.0, because this is the home page." in shown
