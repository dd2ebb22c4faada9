"""xmlsitemap_export."""

import pytest
from django.core.management import CommandError

from tests.features.export.storages import in_directory
from tests.helpers import blog, bulk_posts, command, post
from tests.testapp.models import Post
from tests.testapp.providers import Pages, Posts

pytestmark = pytest.mark.django_db


def test_a_hundred_urls_then_three_replace_the_file_in_one_step(provide, tmp_path):
    provide(Posts)
    bulk_posts(100)
    assert "2 written, 0 removed" in command("export", tmp_path)
    assert "0 written, 0 removed" in command("export", tmp_path)
    file = tmp_path / "sitemap-posts-1.xml"
    old = file.read_bytes()
    with file.open("rb") as reader:
        Post.objects.exclude(slug__in=["p0", "p1", "p2"]).delete()
        command("export", tmp_path)
        assert reader.read() == old
    assert in_directory(tmp_path) == blog("p0", "p1", "p2")
    assert file.stat().st_mode & 0o777 == 0o644


def test_only_our_own_files_are_removed(provide, tmp_path):
    provide(Posts)
    post("a")
    pages = provide(Pages, pages=["/about/"])
    theirs = {"robots.txt", "sitemap-shop-1.xml"}
    for name in theirs:
        (tmp_path / name).write_text("theirs")
    command("export", tmp_path)
    provide.remove(pages)
    (tmp_path / f".xmlsitemap-{'0' * 32}.tmp").write_text("<urlset")
    assert "1 removed" in command("export", tmp_path)
    ours = {"sitemap.xml", "sitemap-posts-1.xml", ".xmlsitemap", ".xmlsitemap.json"}
    assert {file.name for file in tmp_path.iterdir()} == ours | theirs | {"sitemap.xml.css"}


@pytest.mark.parametrize("name", ["sitemap.xml", "sitemap-posts-1.xml", ".xmlsitemap.json"])
def test_a_damaged_file_is_repaired(provide, tmp_path, name):
    provide(Posts)
    post("a")
    command("export", tmp_path)
    good = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(b"\xff<")
    command("export", tmp_path)
    assert sorted((tmp_path / name).read_bytes()) == sorted(good)


def test_several_hosts_get_a_directory_each_and_a_removed_site_loses_its_files(
    provide, configure, tmp_path
):
    sites = ["https://a.example", "https://b.example:8443/café/", "https://c.example"]
    configure(SITES=sites)
    provide(Pages, sites="__all__", pages=["about/"])
    command("export", tmp_path)
    configure(SITES=sites[:2])
    command("export", tmp_path)
    indexes = {str(file.parent.relative_to(tmp_path)) for file in tmp_path.rglob("*.xml")}
    assert indexes == {"a.example", "b.example_8443/café"}


@pytest.mark.parametrize("given", ["", "s3://bucket"])
def test_what_is_not_a_directory_is_refused(given):
    with pytest.raises(CommandError, match="is not a directory"):
        command("export", given)


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandError, match="file cannot be written to"):
        command("export", tmp_path / "file")
