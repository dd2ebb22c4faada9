"""django CMS's own admin decides how a rule on one of its pages is named."""

from cms.models import Page

from django_xmlsitemap import set_rule


def test_a_rule_is_named_after_its_page(editor, admin_client):
    editor.add("about")
    page = Page.objects.get()
    set_rule(page=page, include=False)
    (rule,) = admin_client.get("/en/admin/xmlsitemap/rule/").context["cl"].result_list
    assert str(rule).startswith("Page: ")
