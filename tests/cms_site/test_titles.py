from django_xmlsitemap.models import Entry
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
