"""The recipes that the example starts with. The last has no translation."""

from django.utils.text import slugify

from recipes.models import Recipe

RECIPES = [
    (
        "soup",
        ("Squash soup", "Roast a squash with two onions. Simmer in a litre of stock, then blend."),
        (
            "Kürbissuppe",
            "Einen Kürbis mit zwei Zwiebeln rösten. In einem Liter Brühe garen und pürieren.",
        ),
    ),
    (
        "tart",
        ("Plum tart", "Line a tin with pastry, fill it with halved plums and bake for 40 minutes."),
        (
            "Pflaumenkuchen",
            "Eine Form mit Teig auslegen, mit halbierten Pflaumen füllen und 40 Minuten backen.",
        ),
    ),
    (
        "jam",
        ("Blackcurrant jam", "Soften the fruit, add its weight in sugar and boil until it sets."),
        ("", ""),
    ),
]


def write_recipes() -> None:
    for picture, english, german in RECIPES:
        Recipe.objects.create(
            slug=slugify(english[0]),
            picture=picture,
            published=True,
            title_en=english[0],
            method_en=english[1],
            title_de=german[0],
            method_de=german[1],
        )
