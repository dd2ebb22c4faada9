from django.urls import reverse
from django.utils import translation

from django_xmlsitemap import explain


def test_a_german_editor_gets_german(admin_client):
    with translation.override("en"):
        url = reverse("admin:xmlsitemap_entry_changelist")
        response = admin_client.get(url, headers={"accept-language": "de"})
    assert "Sitemap-Einträge" in response.content.decode()


def test_the_reason_in_code_stays_english(db):
    with translation.override("de"):
        assert "outside the site" in explain("https://elsewhere.invalid/").reason
