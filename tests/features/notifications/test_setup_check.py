"""`xmlsitemap_notify --check`, and how an unchecked key is shown."""

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from django_xmlsitemap.notifiers import Notifier
from tests.features.notifications.engines import KEY, TOKEN, options
from tests.features.notifications.standin import Reply
from tests.features.notifications.test_backends import history, use  # noqa: F401
from tests.features.search_console.google import method_of, validate
from tests.helpers import SITE, command, post

pytestmark = pytest.mark.django_db
HOST = SITE.removeprefix("https://")


def failed_check():
    output = StringIO()
    with pytest.raises(CommandError, match="The check failed for engine"):
        call_command("xmlsitemap_notify", "--check", stdout=output)
    assert KEY not in output.getvalue()
    assert TOKEN not in output.getvalue()
    return output.getvalue()


@pytest.fixture
def console(engine, use):  # noqa: F811
    """`console({property: level}, **options)` gives the account these properties."""

    def start(levels, **more):
        def sites(request):
            method, _ = method_of(request)
            assert method["id"] == "webmasters.sites.list"
            assert request.headers["Authorization"] == f"Bearer {TOKEN}"
            entries = [{"siteUrl": url, "permissionLevel": each} for url, each in levels.items()]
            body = {"siteEntry": entries} if entries else {}
            validate(body, method["response"])
            return Reply(200, json.dumps(body))

        use("SearchConsole", **more)
        engine.handler = sites

    return start


@pytest.mark.parametrize("name", [f"{SITE}/", f"sc-domain:{HOST}"])
def test_a_sound_property_passes_and_nothing_is_submitted(console, name):
    console({name: "SITE_FULL_USER"}, PROPERTY=name)
    post("a")
    assert f"robot@project.example may submit the sitemap to {name}" in command("notify", "--check")
    assert not history()
    assert "1 URL waiting" in command("notify")


@pytest.mark.parametrize(
    ("levels", "words"),
    [
        ({}, "No access: robot@project.example has no properties"),
        ({f"{SITE}/": "SITE_RESTRICTED_USER"}, "make it a full user"),
        ({f"{SITE}/": "SITE_UNVERIFIED_USER"}, "make it a full user"),
        ({f"http://{HOST}/": "SITE_OWNER"}, f"It has http://{HOST}/. Correct PROPERTY"),
        ({f"sc-domain:{HOST}": "SITE_OWNER"}, f"Set PROPERTY to sc-domain:{HOST}"),
        ({f"sc-domain:{HOST[1:]}": "SITE_OWNER"}, "Correct PROPERTY"),
        ({f"https://{n}.example/": "SITE_OWNER" for n in range(2_000)}, "and 1,980 more"),
    ],
)
def test_a_wrong_property_is_named(console, levels, words):
    console(levels)
    assert words in failed_check()


def test_a_level_is_understood_as_the_manual_spells_it(console, engine):
    console({})
    entry = {"siteUrl": f"{SITE}/", "permissionLevel": "siteRestrictedUser"}
    engine.script = [Reply(200, json.dumps({"siteEntry": [entry]}))]
    assert "make it a full user" in failed_check()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(401, f"Bad token {TOKEN}"), "401 Bad token [hidden]"),
        (Reply(403, '{"reason": "SERVICE_DISABLED"}'), "Enable the Search Console API"),
        (Reply(403, "requires a quota project SERVICE_DISABLED"), "set-quota-project"),
        (Reply(403, '{"reason": "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}'), "lack the scope"),
        (Reply(403, "rateLimitExceeded"), "quota is spent"),
        (Reply(200, "Welcome"), "Check ENDPOINT"),
        (503, "503"),
    ],
)
def test_googles_refusal_is_named(console, engine, reply, words):
    console({})
    engine.script = [reply]
    assert words in failed_check()


def test_the_sitemap_and_the_inspected_pages_must_be_in_the_property(console, configure):
    files = "https://files.example/"
    levels = {f"{SITE}/": "SITE_OWNER", files: "SITE_OWNER"}
    configure(SITES=[{"NAME": "default", "URL": SITE, "SITEMAP_URL": files}])
    console(levels)
    assert f"{files}sitemap.xml is outside the property {SITE}/" in failed_check()
    console(levels, PROPERTY=files)
    assert "engine: OK" in command("notify", "--check")
    console(levels, PROPERTY=files, READ_BACK=True)
    assert "READ_BACK cannot inspect" in failed_check()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (404, "is not served: the answer was 404"),
        (Reply(301, headers={"Location": "/en/"}), "without a redirect"),
        (Reply(200, f"key={KEY}"), "must hold only the key"),
    ],
)
def test_the_key_file_is_fetched_from_the_site(engine, standin, configure, reply, words):
    site = standin(lambda request: Reply(200, f"\ufeff{KEY}\r\n"))
    configure(SITES=[f"{site.url}/shop/"])
    site.script = [reply]
    assert words in failed_check()
    assert "/shop/<KEY>.txt is served" in command("notify", "--check")
    assert {request.target for request in site.requests} == {f"/shop/{KEY}.txt"}
    assert not engine.requests


class Plain(Notifier):
    def send(self, round):
        pytest.fail("A round was sent.")


class Faulty(Plain):
    def check_setup(self, site):
        raise ValueError(self.options["TOKEN"])


def test_each_notifier_is_tried_whatever_the_others_do(engine, configure):
    faulty, typo = {"BACKEND": Faulty, "TOKEN": TOKEN}, options(engine, KEY="a")
    configure(NOTIFIERS={"engine": faulty, "typo": typo, "own": {"BACKEND": Plain}})
    output = failed_check()
    assert "engine: FAILED. The notifier raised ValueError('[hidden]')" in output
    assert "typo: FAILED. KEY is not" in output
    assert "own: OK. Its options are valid. Nothing more can be tried" in output


def test_a_check_never_sends(engine):
    with pytest.raises(CommandError, match="changes nothing"):
        command("notify", "--check", "--now")


@pytest.mark.parametrize("backend", ["IndexNow", "Ping"])
def test_only_indexnows_202_is_an_unchecked_key(engine, use, admin_client, backend):  # noqa: F811
    use(backend)
    engine.script = [202]
    post("a")
    shown = [
        command("notify", "--now").splitlines()[0],
        command("notify"),
        admin_client.get(reverse("admin:xmlsitemap_dashboard_changelist")).content.decode(),
    ]
    assert {"key not yet checked" in text.lower() for text in shown} == {backend == "IndexNow"}
    assert (">Accepted<" in shown[2]) == (backend == "Ping")
    post("b")
    assert "not yet checked" not in command("notify", "--now")


def test_send_now_says_that_the_key_is_unchecked(engine, admin_client):
    engine.script = [202]
    post("a")
    page = admin_client.post(
        reverse("admin:xmlsitemap_dashboard_changelist"), {"send_now": "1"}, follow=True
    )
    assert [str(message) for message in page.context["messages"]] == [
        "engine has received the changes, but has not yet checked this site's key."
    ]
