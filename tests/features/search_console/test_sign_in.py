"""Application Default Credentials. Every token comes from a stand-in on loopback."""

import json
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError

from tests.checks.test_checks import messages
from tests.features.notifications import engines
from tests.features.notifications.engines import TOKEN
from tests.features.notifications.standin import Reply
from tests.features.notifications.test_backends import history, key_pair
from tests.helpers import command, post

pytest.importorskip("google.auth")
pytestmark = pytest.mark.django_db
SCOPE = "https://www.googleapis.com/auth/webmasters"


@pytest.fixture
def default(engine, configure, monkeypatch, tmp_path):
    """A notifier without CREDENTIALS, with a change to send. `default(info)` writes the file."""
    engine.handler = engines.search_console
    backend = "django_xmlsitemap.notifiers.SearchConsole"
    configure(NOTIFIERS={"google": {"BACKEND": backend, "ENDPOINT": engine.url}})
    post("a")
    file = tmp_path / "credentials.json"
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(file))
    return lambda info: file.write_text(json.dumps(info))


@pytest.fixture
def key(standin):
    private, public = key_pair()
    tokens = standin(engines.google_tokens(public))
    return {
        "type": "service_account",
        "client_email": "robot@project.example",
        "private_key": private,
        "token_uri": f"{tokens.url}/token",
    }


@pytest.fixture
def federation(standin, default, tmp_path):
    def exchange(request):
        assert (request.form["subject_token"], request.form["scope"]) == ("from-the-host", SCOPE)
        return Reply(200, json.dumps({"access_token": TOKEN, "expires_in": 3600}))

    server = standin(exchange)
    server.subject = tmp_path / "subject"
    server.subject.write_text("from-the-host")
    default(
        {
            "type": "external_account",
            "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{server.url}/token",
            "credential_source": {"file": str(server.subject)},
            "quota_project_id": "billed",
        }
    )
    return server


def failure():
    with pytest.raises(CommandError):
        command("notify", "--now")
    return command("notify")


def test_a_key_in_the_environment_signs_in(default, key):
    default(key)
    command("notify", "--now")
    assert history() == [(204, True, 1)]


def test_a_federated_account_signs_in_with_no_key(engine, federation):
    command("notify", "--now")
    assert (len(federation.requests), history()) == (1, [(204, True, 1)])
    assert engine.requests[0].headers["X-Goog-User-Project"] == "billed"


@pytest.mark.parametrize(
    ("reply", "words"),
    [(Reply(400, '{"error": "invalid_grant"}'), "expired or been revoked"), (503, "503")],
)
def test_a_failed_exchange_is_named(engine, federation, reply, words):
    federation.script = [reply]
    assert words in failure()
    assert not engine.requests


def test_a_missing_token_file_is_named(federation):
    federation.subject.unlink()
    assert f"Signing in failed: File '{federation.subject}' was not found." in failure()


def test_system_checks_do_not_look_for_credentials(default, monkeypatch):
    monkeypatch.setattr("google.auth.default", lambda **kwargs: pytest.fail("They were sought."))
    assert not messages()


@pytest.mark.parametrize("content", [None, [], {"type": "other"}, {"type": "service_account"}])
def test_sending_goes_on_once_the_credentials_are_mended(default, key, later, content):
    if content is not None:
        default(content)
    assert "No Application Default Credentials" in failure()
    default(key)
    later(hours=1)
    assert history()[-1] == (204, True, 1)


ON_A_CLOUD_MACHINE = """
import sys, django
django.setup()
from django_xmlsitemap.notifiers import SearchConsole
from tests.conftest import require_loopback
sys.addaudithook(lambda event, args: event == "socket.getaddrinfo" and require_loopback(args[0]))
import os
del os.environ["NO_GCE_CHECK"]
assert "google.auth" not in sys.modules
print(SearchConsole("google", {"ENDPOINT": sys.argv[1]}).call("GET", "sites").status)
"""


def test_an_attached_account_signs_in_past_the_proxy(standin):
    """In a process of its own, since google-auth reads the server's address as it is imported."""

    def metadata(request):
        assert request.headers["Metadata-Flavor"] == "Google"
        found = {"email": "robot@project.example"}
        if request.path.endswith("/token"):
            assert request.query["scopes"] == SCOPE
            found = {"access_token": TOKEN, "expires_in": 3600}
        headers = {"Metadata-Flavor": "Google", "Content-Type": "application/json"}
        return Reply(200, json.dumps(found), headers)

    server, api, proxy = standin(metadata), standin(), standin()
    address = server.url.removeprefix("http://")
    environment = {
        **os.environ,
        "GCE_METADATA_HOST": address,
        "GCE_METADATA_IP": address,
        "GCE_METADATA_MTLS_MODE": "none",
        "HTTP_PROXY": proxy.url,
        "NO_PROXY": api.url.removeprefix("http://"),
    }
    arguments = [sys.executable, "-c", ON_A_CLOUD_MACHINE, api.url]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout == "200\n", done.stderr
    assert api.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert not proxy.requests
