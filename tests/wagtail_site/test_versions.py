import wagtail
from django.core.checks import run_checks


def test_an_old_wagtail_gets_a_warning(monkeypatch):
    assert run_checks(tags=["xmlsitemap"]) == []
    monkeypatch.setattr(wagtail, "VERSION", (6, 3, 0, "final", 1))
    (warning,) = run_checks(tags=["xmlsitemap"])
    assert warning.id == "xmlsitemap.W302"
