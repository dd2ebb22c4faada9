import pytest

from django_xmlsitemap.exceptions import InvalidValueError
from django_xmlsitemap.models import StoredUrl
from django_xmlsitemap.sets.store import add_urls
from tests.helpers import SITE, crawl

pytestmark = pytest.mark.django_db


def test_new_urls_are_listed_and_stored_ones_keep_their_values(client):
    StoredUrl.objects.create(site="default", path="/a", priority=0.9)
    crawl(client)
    assert add_urls("extra", [f"{SITE}/a", f"{SITE}/é", f"{SITE}/%C3%A9"]) == 1
    crawled = crawl(client)
    assert crawled.paths == {"/a", "/%C3%A9"}
    assert crawled["/a"].priority == "0.9"


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        ("a b", f"{SITE}/b", "cannot name a set"),
        ("found", "/b", "does not start with https://"),
        ("found", "https://other.example/b", "outside every site"),
    ],
)
def test_one_mistake_adds_nothing(client, name, url, cause):
    with pytest.raises(InvalidValueError, match=cause):
        add_urls(name, [*(f"{SITE}/{n}" for n in range(1001)), url])
    assert not crawl(client).urls
