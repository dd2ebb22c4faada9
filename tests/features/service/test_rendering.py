"""No test here may use the database, which shows that rendering stores nothing."""

import asyncio
import io
import json
from urllib.parse import unquote

import pytest
from django.core.management import CommandError
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from django_xmlsitemap.features.service.templates import Template
from django_xmlsitemap.protocol import locations
from tests.features.service.documents import TOKEN, document, refusal
from tests.helpers import SITE, command, items

SAMPLE = document(
    {"url_part": "abbot", "lastmod": "2004-12-23", "changefreq": "weekly"},
    {"url_part": "baker", "priority": "0.7"},
)


def values(response):
    return [(url.path, url.lastmod, url.changefreq, url.priority) for url in items(response)]


@pytest.mark.parametrize("request_line", ["POST sitemap", "GET sitemap", "POST sitemap/"])
def test_a_document_becomes_a_urlset(send, request_line):
    response = send(*request_line.split(), SAMPLE)
    assert values(response) == [
        ("/s/abbot", "2004-12-23", "weekly", "0.5"),
        ("/s/baker", None, None, "0.7"),
    ]
    assert response["Content-Type"] == "application/xml; charset=utf-8"
    assert "no-store" in response["Cache-Control"]


def test_a_chunked_body_is_read_under_asgi(async_client):
    headers = {"Authorization": f"Bearer {TOKEN}", "Transfer-Encoding": "chunked"}
    call = async_client.post("/api/sitemap", SAMPLE, "application/json", headers=headers)
    assert len(items(asyncio.run(call))) == 2


def test_a_login_wall_does_not_apply(send, settings):
    wall = "django.contrib.auth.middleware.LoginRequiredMiddleware"
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, wall]
    assert len(items(send("POST", "sitemap", SAMPLE))) == 2


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ({"lastmod": None, "changefreq": None, "priority": None}, (None, None, "0.5")),
        ({"lastmod": "", "changefreq": " ", "priority": ""}, (None, None, "0.5")),
        ({"changefreq": " Weekly", "priority": 0}, (None, "weekly", "0.0")),
        ({"priority": 1}, (None, None, "1.0")),
        ({"lastmod": "2024-03-09T10:00:00.123Z"}, ("2024-03-09T10:00:00+00:00", None, "0.5")),
        ({"lastmod": "2024-03-09T12:00+02:00"}, ("2024-03-09T10:00:00+00:00", None, "0.5")),
        ({"lastmod": "2024-03-09 10:00:00"}, ("2024-03-09T10:00:00+00:00", None, "0.5")),
    ],
)
def test_values_as_callers_send_them(send, given, written):
    body = json.dumps(document({"url_part": "a", **given}), indent=2).replace("\n", "\r\n")
    assert values(send("POST", "sitemap", body.encode("utf-8-sig"))) == [("/s/a", *written)]


@pytest.mark.parametrize(
    ("template", "part", "path"),
    [
        ("/s/{any name}/", "AC/DC?#", "/s/AC%2FDC%3F%23/"),
        ("/s/{}", "%20 <é>", "/s/%2520%20%3C%C3%A9%3E"),
        ("/s/{id}.html", 42, "/s/42.html"),
        ("/bücher?a=1&q={q}#top", "a&b=c+d", "/b%C3%BCcher?a=1&q=a%26b%3Dc%2Bd"),
        ("/{page}", "", "/"),
        ("/s/{x}", "{x}", "/s/%7Bx%7D"),
        ("{+path}", "/a b/c%2Fd?e=1&f", "/a%20b/c%2Fd?e=1&f"),
        ("/docs/{+path}", "a/b", "/docs/a/b"),
    ],
)
def test_parts_are_encoded_once(send, template, part, path):
    (url,) = items(send("POST", "sitemap", document(part, template=SITE + template)))
    assert url.loc == SITE + path


@hypothesis_settings(derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]), max_size=50))
def test_any_text_survives_in_the_spelling_that_entries_have(part):
    url = Template(f"{SITE}/s/x{{part}}").expand(part)
    assert unquote(url) == f"{SITE}/s/x{part}"
    assert locations.resolve(url, SITE) == url


def test_a_repeated_url_is_listed_once(send):
    assert len(items(send("POST", "sitemap", document("a", "b", "a")))) == 2
    place, cause = refusal(send("POST", "sitemap", document("a", {"url_part": "a", "priority": 1})))
    assert place == "url_sets[0].pages[1]"
    assert "also at url_sets[0].pages[0]" in cause


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("lastmod", "01/02/2024", "not an ISO 8601 date"),
        ("lastmod", "2024-02-30", "not an ISO 8601 date"),
        ("lastmod", "0001-01-01T00:00:00Z", "implausible"),
        ("lastmod", "2204-01-01", "in the future"),
        ("lastmod", 1700000000, "got `int`"),
        ("changefreq", "often", "not one of always"),
        ("priority", "0,7", "not a number from"),
        ("priority", "NaN", "not a number from"),
        ("priority", 7, "not a number from"),
        ("priority", True, "got `bool`"),
        ("url_part", None, "got `null`"),
        ("url_part", "..", "dot segment"),
        ("url_part", "a\n", "control character"),
        ("url_part", "é" * 400, "a sitemap takes 12 to 2,047"),
        ("url_part", "a" * 3000, "up to 2,047"),
        ("last_mod", "2024-01-01", "no such field"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_value_is_named_by_its_place(send, field, value, words):
    second = document(*"abcdefg", {"url_part": "h", field: value})
    body = {"url_sets": SAMPLE["url_sets"] + second["url_sets"]}
    place, cause = refusal(send("POST", "sitemap", body))
    assert place == f"url_sets[1].pages[7].{field}"
    assert words in cause


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (f"{SITE}/s/", "exactly one placeholder"),
        (f"{SITE}/{{a}}/{{b}}", "exactly one placeholder"),
        (f"{SITE}/{{{{a}}}}", "exactly one placeholder"),
        ("/s/{a}", "'/s/{…}' does not start with https://"),
        ("site.example{+a}", "does not start with https://"),
        ("https://{a}.example/", "in the path or the query"),
        (f"{SITE}/#/{{a}}", "after a #"),
        ("https://me:secret@site.example/{a}", "user name or a password"),
    ],
)
def test_a_bad_template_is_named(send, template, words):
    place, cause = refusal(send("POST", "sitemap", document("a", template=template)))
    assert place == "url_sets[0].template"
    assert words in cause


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        (b"", "", "empty"),
        (b"[]", "", "Expected `object`"),
        (b"{}", "url_sets", "required"),
        (b'{"url_sets": []}', "url_sets", "no pages"),
        (b'{"url_sets": [{"pages": []}]}', "url_sets[0].template", "required"),
        (b'{"url_sets": [', "", "incomplete"),
        (b'{"url_sets":\n[],\n}', "", "line 3"),
        (b'{\n  // The shop\n  "url_sets": []}', "", "at '// The shop' (line 2"),
        (b'{"url_sets": [{"pages": [{"priority": NaN}]}]}', "", "at 'NaN}]}]}' (line 1"),
        (b'{"url_sets": [{"pages": [{"priority": nan}]}]}', "", "nan}]}]}' (line 1"),
        ("{“url_sets”: []}".encode(), "", "at '“url_sets”: []}'"),
        (b'{"url_sets": [{"template": "caf\xe9"}]}', "", "Line 1 is not UTF-8"),
        ('{"url_sets": []}'.encode("utf-16"), "", "Line 1 is not UTF-8"),
        (b'{\n"\xe9": 1}', "", "Line 2 is not UTF-8"),
        (b'{"url_sets": [{"template": "\\ud800 and more"}]}', "", "malformed"),
        (b'{"url_sets":' + b"[" * 10**6, "url_sets[0]", "got `array`"),
        (b'{"a":' * 10**6, "a", "no such field"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_document_is_refused(send, body, place, words):
    found, cause = refusal(send("POST", "sitemap", body))
    assert found == place
    assert words in cause


def test_fifty_thousand_pages_fit_and_one_more_points_to_sets(send):
    pages = [{"url_part": f"p{n}", "lastmod": "2024-03-09T10:00:00Z"} for n in range(50_001)]
    assert send("POST", "sitemap", document(*pages[1:])).content.count(b"<url>") == 50_000
    assert "sets/<name>" in refusal(send("POST", "sitemap", document(*pages)), 413)[1]


def test_too_much_xml_points_to_sets(send):
    body = document(*range(30_000), template=f"{SITE}/{'a' * 1900}/{{n}}")
    assert "52,428,800 bytes here. A stored set" in refusal(send("POST", "sitemap", body), 413)[1]


def test_too_large_a_body_is_refused_unread(send):
    def post(size):
        stream = io.BytesIO(json.dumps(SAMPLE).encode().ljust(size))
        response = send("POST", "sitemap", CONTENT_LENGTH=str(size), **{"wsgi.input": stream})
        return response, stream.tell()

    response, bytes_read = post(2**25)
    assert (response.status_code, bytes_read) == (200, 2**25)
    response, bytes_read = post(2**25 + 1)
    assert "over 33,554,432 bytes" in refusal(response, 413)[1]
    assert bytes_read == 0


def test_the_command_prints_what_the_view_answers(send, tmp_path, monkeypatch):
    file = tmp_path / "pages.json"
    file.write_text(json.dumps(SAMPLE), "utf-8-sig")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(file.read_bytes())))
    assert command("render", file) == command("render", "-") == send("POST", "sitemap", SAMPLE).text


def test_the_command_takes_any_one_host(tmp_path):
    file = tmp_path / "pages.json"
    other = document("a", template="https://Bücher.example:443/{x}")
    file.write_text(json.dumps(other))
    assert "<loc>https://xn--bcher-kva.example/a</loc>" in command("render", file)
    file.write_text(json.dumps({"url_sets": SAMPLE["url_sets"] + other["url_sets"]}))
    with pytest.raises(CommandError, match=r"url_sets\[1\].pages\[0\]: .* one scheme, host"):
        command("render", file)


def test_the_command_refuses_a_missing_or_huge_file(tmp_path):
    file = tmp_path / "pages.json"
    with pytest.raises(CommandError, match="cannot be read: No such file"):
        command("render", file)
    file.write_bytes(b" " * (2**25 + 1))
    with pytest.raises(CommandError, match="over 33,554,432 bytes"):
        command("render", file)
