"""Generated content for the example: the same on every run, dated back from today."""

import itertools
import random
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from blog.models import Post
from pages.models import Page
from recipes.content import write_recipes
from taxonomy.models import Category, Tag

CROPS = {
    "Vegetables": "beetroot carrots chard garlic kale leeks onions parsnips peas potatoes squash",
    "Fruit": "apples blackcurrants figs gooseberries pears plums raspberries strawberries",
    "Herbs": "basil chives coriander dill mint parsley thyme",
}
STAGES = {
    "Planting": "When to start {crop}, and how much room to leave.",
    "Care": "Water, food and shelter for {crop} through the season.",
    "Harvest": "How to tell when to pick {crop}, and what to do next.",
}
# Title, summary and category.
STORIES = [
    ("A first year with {crop}", "What worked, what failed and what we would repeat.", "Diary"),
    ("Growing {crop} in pots", "A balcony is enough, given the right compost.", "Techniques"),
    ("Five varieties of {crop} compared", "One bed, one summer and a clear winner.", "Trials"),
    ("How much water for {crop}?", "Less often and more deeply than you might think.", "Trials"),
    ("Cooking with a glut of {crop}", "Three suppers and a jar for the winter.", "Kitchen"),
    ("Keeping pests off {crop}", "Nets, neighbours and a little patience.", "Techniques"),
    ("Storing {crop} for winter", "Cool, dark and checked once a week.", "Kitchen"),
    ("What the frost did to our {crop}", "Notes from the coldest week of the year.", "Diary"),
]
TAGS = ["Beginners", "Compost", "Frost", "No dig", "Small spaces", "Soil", "Watering", "Wildlife"]
SENTENCES = [
    "Good soil does most of the work, so spread compost before anything else.",
    "Water in the early morning, when the ground is cool and little is lost to the sun.",
    "A notebook by the shed door will teach you more than any calendar.",
    "Choose the brightest corner you have, out of the worst of the wind.",
    "Ten minutes with a hoe each week saves a whole weekend in July.",
    "Leave a rough patch for beetles and frogs, and they will repay you.",
    "Label every row, because in three weeks all seedlings look alike.",
    "A layer of mulch keeps roots damp and makes weeds easy to pull.",
    "Keep some fleece to hand until the last cold night has passed.",
    "Pick little and often, and share whatever you cannot eat.",
]
# Spread over the steps by which a page's change frequency slows down.
AGES_IN_DAYS = [(0, 7), (7, 30), (30, 90), (90, 180), (180, 365), (365, 1200)]


@transaction.atomic
def write_content() -> None:
    rng = random.Random(0)
    _write_tree(rng)
    _write_blog(rng)
    write_recipes()


def _write_tree(rng: random.Random) -> None:
    def add(title: str, summary: str, parent: Page | None = None, **flags: bool) -> Page:
        page = Page.objects.create(
            parent=parent,
            title=title,
            slug=slugify(title),
            summary=summary,
            body=_text(rng),
            **{"published": True, **flags},
        )
        # save() always stamps the present.
        Page.objects.filter(pk=page.pk).update(updated_at=timezone.now() - _age(rng))
        return page

    guides = add("Guides", "Every crop we grow, from planting to harvest.")
    for group, crops in CROPS.items():
        section = add(group, f"The {group.lower()} that earn their place on a small plot.", guides)
        for crop in crops.split():
            page = add(crop.title(), f"A season with {crop}, step by step.", section)
            for stage, summary in STAGES.items():
                add(stage, summary.format(crop=crop), page)

    about = add("About", "A community garden, and the notes we keep on it.")
    add("Visiting", "The gate is open on weekends.", about)
    add("Volunteering", "No experience is needed, only boots.", about)
    add("Annual report", "Still being written.", about, published=False)

    members = add("Members", "The seed swap, the tool shed and the rota.", members_only=True)
    for title in ["Seed swap", "Tool shed", "Watering rota"]:
        add(title, "For members of the garden.", members)

    courses = add("Courses", "Planned for next spring.", published=False)
    for title in ["Pruning", "Composting"]:
        add(title, "A morning's class.", courses)


def _write_blog(rng: random.Random) -> None:
    def term(model: type[Category | Tag], name: str) -> Category | Tag:
        return model.objects.get_or_create(slug=slugify(name), defaults={"name": name})[0]

    crops = [(group, crop) for group, names in CROPS.items() for crop in names.split()]
    for number, ((group, crop), story) in enumerate(itertools.product(crops, STORIES)):
        title, summary, category = story[0].format(crop=crop), story[1], story[2]
        written = timezone.now() - _age(rng)
        scheduled, draft = number % 30 == 10, number % 30 == 20
        post = Post.objects.create(
            title=title,
            slug=slugify(title),
            summary=summary,
            body=_text(rng),
            category=term(Category, category),
            published=not draft,
            publish_at=timezone.now() + timedelta(days=number / 10) if scheduled else written,
        )
        post.tags.set(term(Tag, name) for name in [group, crop.title(), *rng.sample(TAGS, 2)])
        Post.objects.filter(pk=post.pk).update(updated_at=written)


def _age(rng: random.Random) -> timedelta:
    return timedelta(days=rng.uniform(*rng.choice(AGES_IN_DAYS)))


def _text(rng: random.Random) -> str:
    sentences = rng.sample(SENTENCES, 9)
    return "\n\n".join(" ".join(sentences[start : start + 3]) for start in (0, 3, 6))
