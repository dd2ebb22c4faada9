import json

import pytest

from django_xmlsitemap.contrib.djangocms.provider import Pages
from django_xmlsitemap.features.notifications.models import UrlChange
from django_xmlsitemap.models import Entry, SiteMap
from tests.cms_site.editing import versioned


def title(visitor, path):
    visitor.crawl()
    return Entry.objects.get(path=path).title


def test_each_language_has_its_title(tree, editor, visitor):
    editor.change(tree["docs"], "de", title="Handbuch")
    assert (title(visitor, "/en/docs/"), title(visitor, "/de/doku/")) == ("docs", "Handbuch")


@versioned
def test_the_title_of_a_draft_is_not_shown(tree, editor, visitor):
    editor.change(tree["about"], title="Secret", publish=False)
    assert title(visitor, "/en/about/") == "about"


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_an_upgrade_leaves_titles_and_moves_no_date(clock, tree, visitor, configure, release):
    indexnow = {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "k" * 16}
    configure(NOTIFIERS={"indexnow": indexnow})
    before = visitor.crawl()
    for sitemap in SiteMap.objects.all():
        stored = json.loads(sitemap.configuration)
        del stored["code"]
        if release == "0.2":
            stored["providers"][Pages.name].append("titles")
        SiteMap.objects.filter(pk=sitemap.pk).update(configuration=json.dumps(stored))
    Entry.objects.update(digest=None, is_covered=False)
    if release == "0.1":
        Entry.objects.update(title=None)
    UrlChange.objects.all().delete()

    clock.advance(hours=1)
    assert visitor.crawl() == before
    assert title(visitor, "/en/about/") == "about"
    assert not UrlChange.objects.exists()
