from datetime import timedelta

import pytest

from tests.checks.test_checks import assert_reported, messages

INDEXNOW = {"BACKEND": "django_xmlsitemap.notifiers.IndexNow", "KEY": "a-good-key"}
PING = {"BACKEND": "django_xmlsitemap.notifiers.Ping"}
CONSOLE = {"BACKEND": "django_xmlsitemap.notifiers.SearchConsole"}


def test_sound_notifiers_have_no_messages(configure):
    ping = {**PING, "ENDPOINT": "https://engine.example/ping?sitemap={sitemap}"}
    configure(NOTIFIERS={"a": {**INDEXNOW, "QUIET": timedelta(0)}, "b": ping})
    assert not messages()


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({}, "E201", "IndexNow"),
        ({"BACKEND": "django_xmlsitemap.notifiers.Indexnow"}, "E201", "notifiers.IndexNow'?"),
        ({"BACKEND": "django_xmlsitemap.Url"}, "E201", "not a subclass"),
        ({**INDEXNOW, "interval": timedelta(1)}, "E202", "'INTERVAL'?"),
        ({**INDEXNOW, "QUIET": 30}, "E203", "timedelta"),
        ({**INDEXNOW, "TIMEOUT": timedelta(0)}, "E203", "zero"),
        ({**INDEXNOW, "KEY": "a"}, "E203", "KEY is not 8 to 128 letters, digits and hyphens"),
        ({**INDEXNOW, "KEY": None}, "E203", "token_hex"),
        ({**INDEXNOW, "ENDPOINT": "engine.example/indexnow"}, "E203", "http or https"),
        (PING, "E203", "{sitemap}"),
        ({**PING, "ENDPOINT": "https://engine.example/?s=%s"}, "E203", "placeholder"),
        ({**PING, "ENDPOINT": "https://www.google.com/ping?sitemap="}, "W201", "SearchConsole"),
    ],
)
def test_mistakes_are_reported(configure, options, code, words):
    configure(NOTIFIERS={"engine": options})
    assert_reported(code, words)


@pytest.mark.parametrize(
    ("key", "words"),
    [("absent.json", "cannot be read"), ('{"private_key": 1', "not a"), (None, "not a")],
)
def test_unusable_credentials_are_reported(configure, key, words):
    pytest.importorskip("google.auth")
    configure(NOTIFIERS={"google": {**CONSOLE, "CREDENTIALS": key}})
    assert_reported("E203", words)
