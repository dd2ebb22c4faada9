from lxml import html


def test_the_seed_fills_the_dashboard_and_says_that_it_is_a_sample(seeded, admin_client):
    page = html.fromstring(admin_client.get("/admin/xmlsitemap/dashboard/").text)
    (dashboard,) = page.find_class("xmlsitemap-dashboard")
    assert "Sample data" in dashboard.text_content()
    assert len(dashboard.xpath(".//svg[@role='img']/g")) == 2 * 30
    assert dashboard.text_content().count("(sample)") == 10
    assert not dashboard.xpath(".//*[@style] | .//script | .//style")
