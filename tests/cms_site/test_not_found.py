"""The CMS's catch-all pattern matches `/en/sitemap.xml/`, but our 404s must not lead there."""

import pytest


@pytest.mark.parametrize(
    "name", ["sitemap.xml", "sitemap.xml.gz", "sitemap.txt", "sitemap.html", "sitemap.atom"]
)
def test_an_empty_map_says_so(client, name):
    response = client.get(f"/{name}", HTTP_HOST="site.example")
    assert response.status_code == 404
    assert "no pages to list" in response.text


def test_a_file_that_has_gone_is_not_redirected(tree, client):
    path = client.get("/sitemap.xml", HTTP_HOST="site.example").text.split("site.example")[1]
    response = client.get(path.rpartition(".xml")[0] + "99.xml", HTTP_HOST="site.example")
    assert response.status_code == 404
    assert "no such file" in response.text


def test_the_pages_of_the_cms_are_still_redirected(tree, client):
    assert client.get("/about", HTTP_HOST="site.example").url == "/en/about/"
