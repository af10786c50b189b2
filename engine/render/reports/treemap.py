"""Lays amounts out as rectangles whose areas are in proportion."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Rectangle:
    """From the top left."""

    x: float
    y: float
    width: float
    height: float


def treemap(amounts: Sequence[float], within: Rectangle) -> list[Rectangle]:
    """Halves the amounts, and cuts across the longer side (Shneiderman and Wattenberg 2001). All must be above 0."""
    if len(amounts) < 2:
        return [within] * len(amounts)
    shares = [each / sum(amounts) for each in itertools.accumulate(amounts)]
    cut = min(range(1, len(amounts)), key=lambda count: abs(shares[count - 1] - 0.5))
    x, y, width, height, share = within.x, within.y, within.width, within.height, shares[cut - 1]
    if width >= height:
        parts = Rectangle(x, y, width * share, height), Rectangle(x + width * share, y, width * (1 - share), height)
    else:
        parts = Rectangle(x, y, width, height * share), Rectangle(x, y + height * share, width, height * (1 - share))
    return treemap(amounts[:cut], parts[0]) + treemap(amounts[cut:], parts[1])
