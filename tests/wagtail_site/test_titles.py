from django_xmlsitemap.models import Entry


def title(press, path):
    press.crawl()
    return Entry.objects.get(path=path).title


def test_a_page_has_its_live_title(press):
    press.publish(press.translate(press.home, press.fr, "accueil"), title="Accueil")
    assert (title(press, "/en/"), title(press, "/fr/")) == ("Home", "Accueil")
    draft = press.draft(press.about, title="Secret")
    assert title(press, "/en/about/") == "About"
    draft.publish()
    assert title(press, "/en/about/") == "Secret"
