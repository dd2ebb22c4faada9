import pytest
from django.core.checks import run_checks

from tests.features.service.documents import TOKEN, counts, document, refusal
from tests.helpers import SITE, crawl

SHOP = f"{SITE}/shop"


@pytest.mark.parametrize("path", ["sitemap", "sets/a", "openapi.json"])
@pytest.mark.parametrize("token", [None, "", "é", TOKEN[:-1], TOKEN.upper()])
def test_an_unknown_token_is_refused(send, path, token):
    response = send("GET", path, document("a"), token)
    assert "token" in refusal(response, 401)[1]
    assert response["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    "table", [{}, None, {"a": TOKEN}, {"a": {"TOKEN": "", "SITES": "__all__"}}, {"a": {}}]
)
@pytest.mark.parametrize("token", ["", "None", TOKEN])
def test_without_a_usable_token_everything_is_refused(send, configure, table, token):
    configure(API_TOKENS=table)
    assert send("POST", "sitemap", document("a"), token).status_code == 401


@pytest.mark.parametrize(
    ("sites", "status"),
    [("__all__", 200), ([SITE], 200), (["shop"], 403), ([], 403), (None, 403), ("default", 403)],
)
def test_a_token_reaches_only_the_sites_that_it_names(db, send, configure, sites, status):
    configure(
        SITES=[SITE, {"URL": SHOP, "NAME": "shop"}],
        API_TOKENS={"a": {"TOKEN": TOKEN, "SITES": sites}},
    )
    assert send("POST", "sitemap", document("a")).status_code == status


@pytest.mark.django_db
def test_two_tokens_share_a_name_but_not_its_urls(send, configure, client):
    configure(
        SITES=[SITE, {"URL": SHOP, "NAME": "shop"}],
        API_TOKENS={
            "main": {"TOKEN": TOKEN, "SITES": ["default"]},
            "shop": {"TOKEN": "shop", "SITES": ["shop"]},
        },
    )
    goods = document("hat", template=f"{SHOP}/{{item}}")
    place, cause = refusal(send("PUT", "sets/a", goods), 403)
    assert place == "url_sets[0].pages[0]"
    assert "not in one of this token's sites" in cause
    assert counts(send("PUT", "sets/a", goods, "shop")) == {"added": 1}
    assert send("GET", "sets/a").status_code == 404
    assert counts(send("PUT", "sets/a", document("a"))) == {"added": 1}
    assert crawl(client, HTTP_HOST="site.example").paths == {"/s/a"}
    assert counts(send("DELETE", "sets/a")) == {"removed": 1}
    assert crawl(client, "/shop/sitemap.xml", HTTP_HOST="site.example").paths == {"/shop/hat"}


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"SITE": []}, "E601", "Did you mean 'SITES'?"),
        ({"TOKEN": None}, "E602", "needs a TOKEN"),
        ({"TOKEN": f"{TOKEN}\n"}, "E602", "no space or line break"),
        ({"TOKEN": TOKEN}, "E602", "same TOKEN as API_TOKENS['a']"),
        ({"TOKEN": "secret1"}, "W601", "fewer than 20"),
        ({"SITES": "default"}, "E603", "no list of SITES"),
        ({"SITES": ["defualt"]}, "E603", "Did you mean 'default'?"),
    ],
)
def test_a_mistake_is_a_system_check(configure, options, code, words):
    sound = {"TOKEN": TOKEN, "SITES": [SITE]}
    configure(API_TOKENS={"a": sound, "b": {"TOKEN": TOKEN * 2, "SITES": "__all__", **options}})
    (message,) = run_checks(tags=["xmlsitemap"])
    assert message.id == f"xmlsitemap.{code}"
    assert words in str(message)
    assert TOKEN not in str(message)
    assert "secret1" not in str(message)
