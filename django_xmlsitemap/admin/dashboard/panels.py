"""What a feature puts on a site's dashboard."""

from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Panel:
    """A template from `Feature.template()`, shown with this context on top of the page's.

    A tile holds one figure. A card takes half the width, and a wide panel all of it. Both are a
    `<section class="card">`. Within a place, a lower `order` comes first.
    """

    template: Any
    context: dict[str, Any]
    place: Literal["heading", "notice", "tile", "card", "wide"] = "card"
    order: int = 0


def percent(part: float, whole: float) -> str:
    """Return a length for SVG, which takes no decimal comma."""
    return f"{100 * part / (whole or 1):.3f}%"
