import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from press.models import Feature, Slide
from wagtail.images.models import Image, Rendition
from wagtail.images.tests.utils import get_test_image_file

from django_xmlsitemap.models import PendingChange
from tests.helpers import command, sync


@pytest.fixture
def upload(press, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda name: Image.objects.create(title=name, file=png(name))


def png(name):
    return get_test_image_file(f"{name}.png", size=(2, 2))


def embed(pk):
    return f'<p>Look</p><embed alt="" embedtype="image" format="left" id="{pk}"/>'


def stream(**blocks):
    return json.dumps([{"type": name, "value": value} for name, value in blocks.items()])


def shown(press, path="/en/feature/"):
    found = press.crawl()[path].element.iterfind("{*}image/{*}loc")
    start = "https://site.example/media/original_images/"
    return [loc.text.removeprefix(start).removesuffix(".png") for loc in found]


def test_every_way_of_using_an_image(press, upload):
    a, b, c, d, e, f, g, h, i, j = map(upload, "abcdefghij")
    unused = upload("unused")
    body = stream(
        image={"image": c.pk, "alt_text": "C", "decorative": False},
        text=embed(d.pk) + embed(a.pk),
        link=unused.pk,
        cards=[{"type": "item", "id": "1", "value": {"photo": e.pk}}],
        section=[{"type": "photo", "value": f.pk}],
        table={"columns": [{"type": "photo", "heading": "P"}], "rows": [{"values": [g.pk]}]},
    )
    page = press.add(press.home, "feature", Feature, hero=a, intro=embed(b.pk), body=body)
    slides = [Slide(image=j, sort_order=1), Slide(image=i, sort_order=0)]
    page = press.publish(page, slides=slides, extras=[h])
    page.create_alias(update_slug="alias")
    assert shown(press) == shown(press, "/en/alias/") == list("abcdefghij")
    assert shown(press, "/en/about/") == []
    assert not Rendition.objects.exists()
    assert "[" not in command("sync")


def test_content_that_is_older_than_its_blocks(press, upload):
    a, b = map(upload, "ab")
    page = press.add(press.home, "feature", Feature)
    body = stream(image=a.pk, cards=[{"photo": b.pk}, {"photo": None}, 7], gone=1, section="text")
    intro = embed("x") + embed(999) + embed(10**30) + '<embed embedtype="image"/>'
    Feature.objects.filter(pk=page.pk).update(body=body, intro=intro)
    assert shown(press) == ["a", "b"]


def test_a_drafts_images_wait_until_it_is_published(press, upload):
    a, b, c, d = map(upload, "abcd")
    page = press.add(press.home, "feature", Feature, hero=a)
    draft = press.draft(page, hero=b, body=stream(text=embed(c.pk)), slides=[Slide(image=d)])
    sync()
    assert shown(press) == ["a"]
    draft.publish()
    assert shown(press) == ["b", "c", "d"]


def test_images_that_change_without_their_page(press, upload):
    a, b, c = map(upload, "abc")
    page = press.add(press.home, "feature", Feature, hero=a, intro=embed(b.pk))
    date = press.crawl()["/en/feature/"].lastmod
    upload("unused")
    a.title = "Renamed"
    a.save()
    assert not PendingChange.objects.exists()

    b.file = png("new")
    b.save()
    assert shown(press) == ["a", "new"]
    a.delete()
    assert shown(press) == ["new"]
    slide = Slide.objects.create(page=page, image=c)
    assert shown(press) == ["new", "c"]
    slide.delete()
    assert shown(press) == ["new"]
    assert press.crawl()["/en/feature/"].lastmod == date


def test_deleting_images_or_child_objects_costs_no_query(press, upload):
    slides = [Slide(image=upload(name)) for name in "abc"]
    press.add(press.home, "feature", Feature, hero=upload("d"), slides=slides)
    for model, left in [(Slide, ["d"]), (Image, [])]:
        assert shown(press) != left
        with CaptureQueriesContext(connection) as queries:
            model.objects.all().delete()
        assert sum("xmlsitemap_" in query["sql"] for query in queries) == 0
        assert shown(press) == left


def test_the_switch_moves_no_date(press, upload, configure, clock):
    configure(WAGTAIL_IMAGES=False)
    press.add(press.home, "feature", Feature, hero=upload("a"))
    dates = {url.loc: url.lastmod for url in press.crawl().urls}
    assert shown(press) == []
    clock.advance(hours=2)
    configure(WAGTAIL_IMAGES=True)
    assert shown(press) == ["a"]
    assert {url.loc: url.lastmod for url in press.crawl().urls} == dates


def test_more_pages_take_no_more_queries(press, upload):
    counts = []
    for names in ("a", "bcde"):
        for name in names:
            image = upload(name)
            fields = {"body": stream(image={"image": image.pk}), "slides": [Slide(image=image)]}
            press.add(press.home, name, Feature, hero=image, **fields)
        sync()
        with CaptureQueriesContext(connection) as queries:
            sync()
        counts.append(sum("xmlsitemap_" not in q["sql"] and "SELECT" in q["sql"] for q in queries))
    assert counts[0] == counts[1]
