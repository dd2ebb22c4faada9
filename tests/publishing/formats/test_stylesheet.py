from lxml import etree

from django_xmlsitemap.protocol import xml
from tests.helpers import crawl, post
from tests.testapp.providers import Posts


def test_the_index_and_the_files_name_a_stylesheet_that_is_served(db, client, provide):
    provide(Posts)
    post("a")
    for body in (client.get("/sitemap.xml").content, crawl(client).files[0].content):
        instruction = etree.fromstring(body).getprevious()
        response = client.get("/" + instruction.get("href"))
        assert response["Content-Type"] == "text/css; charset=utf-8"
        assert "attr(hreflang)" in response.text


def test_a_full_file_goes_without():
    body = xml.urlset([xml.url_element("https://site.example/", "", "", None)])
    size = len(xml.styled(body, 1000))
    assert len(xml.styled(body, size)) == size > len(body)
    assert xml.styled(body, size - 1) == body
