"""Images and videos, alone and mixed with everything else."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import product

import pytest
from django.urls import reverse_lazy
from django.utils.translation import gettext_lazy

from django_xmlsitemap import Image, News, Url, Video, explain
from tests.catalog.extensions.reading import images, links, news, videos
from tests.helpers import SITE, command, crawl, edit, post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db(transaction=True)
VIDEO = Video(thumbnail_loc="/t.jpg", title="Title", description="Text", content_loc="/v.mp4")


def test_any_mix_on_one_url(client, provide, clock):
    given = {
        "alternates": {"de": "https://other.example/"},
        "images": [Image("/a.jpg")],
        "videos": [VIDEO],
        "news": News(publication_name="Times", title="T", publication_date=clock.ago(hours=1)),
    }
    mixes = list(product([False, True], repeat=4))
    options = [{k: v for (k, v), on in zip(given.items(), m, strict=True) if on} for m in mixes]
    provide(Pages, pages=[Url(f"/{n}/", **values) for n, values in enumerate(options)])
    crawled = crawl(client)
    for n, mix in enumerate(mixes):
        assert tuple(bool(f(crawled[f"/{n}/"])) for f in (links, images, videos, news)) == mix


def test_a_video_with_every_field(client, provide):
    video = replace(
        VIDEO,
        player_loc="https://player.example/?v=1&auto=0",
        duration=timedelta(minutes=2),
        expiration_date=date(2040, 1, 1),
        rating=Decimal("4.5"),
        view_count=0,
        publication_date=datetime(2020, 1, 1, 8, 30, 0, 5, UTC),
        tags=gettext_lazy("Beetroot"),
        family_friendly="no",
        denied_countries={"us", "CA"},
        requires_subscription=False,
        uploader="Ann",
        platforms="web, TV",
        live=True,
    )
    provide(Pages, pages=[Url("/a/", videos=video)])
    url = crawl(client)["/a/"]
    assert url.element.find(".//{*}restriction").get("relationship") == "deny"
    assert videos(url) == [
        {
            "thumbnail_loc": f"{SITE}/t.jpg",
            "title": "Title",
            "description": "Text",
            "content_loc": f"{SITE}/v.mp4",
            "player_loc": "https://player.example/?v=1&auto=0",
            "duration": "120",
            "expiration_date": "2040-01-01",
            "rating": "4.5",
            "view_count": "0",
            "publication_date": "2020-01-01T08:30:00+00:00",
            "tag": "Beetroot",
            "family_friendly": "no",
            "restriction": "CA US",
            "requires_subscription": "no",
            "uploader": "Ann",
            "platform": "web tv",
            "live": "yes",
        }
    ]


def test_text_stays_text_and_is_cut_to_the_limits(client, provide, clock):
    typed, kept = '<b>\x00\x0b\ud800\uffff&amp; "news":]]> 🌱', '<b>&amp; "news":]]> 🌱'
    video = replace(VIDEO, title=typed, description="&" * 3000, uploader="u" * 300, tags=range(40))
    item = News(publication_name=typed, title=typed, publication_date=clock.ago(hours=1))
    provide(Pages, pages=[Url("/a/", videos=[video, replace(VIDEO, title="é" * 101)], news=item)])
    url = crawl(client)["/a/"]
    first, second = videos(url)
    assert first["title"] == news(url)["title"] == news(url)["name"] == kept
    assert (len(first["description"]), len(first["uploader"]), first["tag"]) == (2048, 255, "31")
    assert second["title"] == "é" * 99 + "…"


def test_a_bad_video_is_dropped_with_its_reason(client, provide):
    cases = [
        ({"content_loc": None}, "content_loc or player_loc"),
        ({"player_loc": "/1/"}, "differ from the page"),
        ({"thumbnail_loc": ""}, "thumbnail_loc"),
        ({"title": " \x00"}, "needs a title"),
        ({"description": None}, "needs a description"),
        ({"duration": 0}, "duration"),
        ({"duration": timedelta(hours=9)}, "duration"),
        ({"rating": float("nan")}, "rating"),
        ({"publication_date": "1/2/2020"}, "ISO 8601"),
        ({"allowed_countries": ["UK"]}, "not a country"),
        ({"allowed_countries": ["GB"], "denied_countries": ["FR"]}, "both"),
        ({"platforms": ["radio"]}, "not a platform"),
        ({"live": "perhaps"}, "neither True nor False"),
        ({"tags": post("a").tags}, "Add .all()"),
        ({"content_loc": reverse_lazy("none")}, "NoReverseMatch"),
    ]
    bad = [replace(VIDEO, **values) for values, _ in cases]
    provide(Pages, pages=[Url(f"/{n}/", videos=[video, VIDEO]) for n, video in enumerate(bad)])
    crawled = crawl(client)
    for n, (_, cause) in enumerate(cases):
        assert len(videos(crawled[f"/{n}/"])) == 1
        assert cause in explain(f"/{n}/").reason
    assert "/: A video is left out." in command("status")


def test_images_are_encoded_once_and_bad_ones_dropped(client, provide):
    good = ["/ä b.jpg", Image("/%C3%A4%20b.jpg"), "//cdn.example/a.jpg?w=1&h=2"]
    bad = ["data:image/png;base64,AAAA", "", None, "/a\x00.jpg", reverse_lazy("none")]
    provide(Pages, pages=[Url("/a/", images=[*bad, *good]), Url("/b/", images=7)])
    crawled = crawl(client)
    assert images(crawled["/a/"]) == [f"{SITE}/%C3%A4%20b.jpg", "https://cdn.example/a.jpg?w=1&h=2"]
    assert explain("/a/").reason.count("An image is left out.") == len(bad)
    assert explain("/b/").listed
    assert "/b/: An image is left out. The location 7 is not text." in command("status")


def test_a_page_has_at_most_a_thousand_images(client, provide):
    provide(Pages, urls=lambda self: [Url("/a/", images=(f"/{n}.jpg" for n in range(1001)))])
    assert len(images(crawl(client)["/a/"])) == 1000
    assert "first 1,000 images" in explain("/a/").reason


def test_a_mended_image_clears_the_problem_and_announces_the_file(client, provide):
    provide(Posts, content_fields=["title"], urls_for=lambda _, p: Url("/a/", images=[p.body]))
    page = post("a", body="ftp://host/a.jpg")
    (before,) = crawl(client).files
    edit(page, body="/a.jpg")
    (after,) = crawl(client).files
    assert images(after.urls[0]) == [f"{SITE}/a.jpg"]
    assert after.modified > before.modified
    assert "left out" not in command("status")


def test_extensions_count_towards_max_bytes(client, provide, configure, clock):
    configure(MAX_BYTES=10_000)
    alternates = {f"en-{c}": f"https://other.example/?{c}&'&'" for c in ("GB", "US", "AU", "IE")}
    item = News(publication_name="新聞", title="新" * 200, publication_date=clock.ago(hours=1))
    mixed = {
        "alternates": alternates,
        "videos": replace(VIDEO, description="<🌱" * 99),
        "news": item,
    }
    huge = Url("/huge/", alternates=alternates, images=[f"/{n}.jpg" for n in range(500)])
    provide(Pages, pages=[huge, *(Url(f"/{n}/", **mixed) for n in range(40))])
    crawled = crawl(client)
    assert len(crawled.urls) == 41
    assert max(len(file.content) for file in crawled.files) <= 10_000
    assert all(len(links(url)) == 5 for url in crawled.urls)
    assert "images and videos would not fit" in explain("/huge/").reason
