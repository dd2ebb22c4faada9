"""Editorial actions in random order, with the site as the judge after each."""

import random
from itertools import count

import pytest
from wagtail.actions.convert_alias import ConvertAliasPageAction
from wagtail.models import Page

pytestmark = pytest.mark.slow


def choices(press, page, other, slug):
    """Return what an editor can do to a page now."""
    actions = {"add": lambda: press.add(page, slug), "unpublish": page.unpublish}
    if page.alias_of_id:
        convert = ConvertAliasPageAction(page)
        actions["convert"] = lambda: convert.execute(skip_permission_checks=True)
    else:
        actions["draft"] = lambda: press.draft(page, slug=slug)
        actions["publish"] = lambda: press.publish(page)
        actions["rename"] = lambda: press.publish(page, slug=slug)
    if page.view_restrictions.exists():
        actions["open"] = page.view_restrictions.all().delete
    if page.depth == 2:
        return actions
    actions["restrict"] = lambda: press.restrict(page)
    actions["delete"] = page.delete
    if other.locale == page.locale and not other.path.startswith(page.path):
        actions["alias"] = lambda: page.create_alias(parent=other, update_slug=slug)
        if not other.get_children().filter(slug=page.slug).exclude(pk=page.pk).exists():
            actions["move"] = lambda: page.move(other, "first-child")
    return actions


@pytest.mark.parametrize("seed", range(2))
def test_the_sitemap_follows(press, seed):
    for page in (press.home, press.news, press.story, press.photo, press.about):
        press.translate(page, press.fr, f"{page.slug}-fr")
    press.check()
    dice, slugs = random.Random(seed), (f"p{n}" for n in count())
    for _ in range(20):
        pages = list(Page.objects.filter(depth__gt=1).order_by("pk").specific())
        page = dice.choice(pages)
        actions = choices(press, page, dice.choice(pages), next(slugs))
        name = dice.choice(sorted(actions))
        print(name, page.url_path)
        actions[name]()
        press.check()
