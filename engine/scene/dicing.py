"""What all of a scene's adaptive subdivision depends on."""

from collections.abc import Mapping
from dataclasses import dataclass

from .arrays import Floats
from .camera import Camera


@dataclass(frozen=True, eq=False)
class Dicing:
    """Cycles' Subdivision panel, and where the cages are."""

    rate: float  # scales each cage's own edge length
    max_level: int
    offscreen_scale: float
    camera: Camera | None  # None for the one that is rendered, with its film
    size: tuple[int, int]  # of the scene's frame, in pixels
    transforms: Mapping[int, Floats]  # (3, 4) for each cage, by its mesh: of its object, wherever its instances are
