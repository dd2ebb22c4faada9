from django.db import connection
from django.urls import reverse
from wagtail.users.models import UserProfile

from django_xmlsitemap.models import Rule


def test_a_german_editor_gets_german(press, admin_client, admin_user):
    UserProfile.objects.update_or_create(user=admin_user, defaults={"preferred_language": "de"})
    assert "Nicht gelistet" in admin_client.get(reverse("xmlsitemap_wagtail:report")).text


def test_the_report_says_so_when_a_table_is_missing(press, admin_client):
    with connection.cursor() as cursor:
        cursor.execute(f"ALTER TABLE {Rule._meta.db_table} RENAME TO absent")
    response = admin_client.get(reverse("xmlsitemap_wagtail:report"), follow=True)
    assert "cannot be consulted" in response.text
