"""Cuts a film into bands of rows that are sampled apart."""

from dataclasses import dataclass, replace

from ...scene.settings import Film, Region
from ..structs.film import STRIP_ROWS

ADAPTIVE_MARGIN = 2  # rows. Whether a pixel goes on sampling depends on its neighbours, and so on theirs
BANDS_PER_DEVICE = 3  # more balance the load better, and each costs its margins


@dataclass(frozen=True)
class Tile:
    """A band of a film's rows."""

    film: Film  # with the rows to render as its border
    kept: Region  # those without the margins


def cut_into_tiles(film: Film, rows: int) -> list[Tile]:
    """No tile has more than `rows` rows, or more than the first."""
    region = film.region
    if rows >= region.height:
        return [Tile(film, region)]
    margin = ADAPTIVE_MARGIN if film.adaptive else 0
    step = rows - 2 * margin

    def band(start: int, height: int) -> Region:
        return replace(region, y=region.y + start, height=min(height, region.height - start))

    firsts = range(0, region.height, step)
    return [Tile(replace(film, border=band(max(first - margin, 0), rows)), band(first, step)) for first in firsts]


def rows_to_share(film: Film, devices: int) -> int:
    """Adaptive sampling must see all of a pixel's samples, so devices then share the rows instead."""
    if devices == 1 or not film.adaptive:
        return film.region.height
    return max(-(-film.region.height // (BANDS_PER_DEVICE * devices)) + 2 * ADAPTIVE_MARGIN, STRIP_ROWS)
