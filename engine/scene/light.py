"""Lamps and the world."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from .arrays import Color, Floats
from .geometry import AttributeKey, AttributeKind, Visibility

# Of instances and lamps, in scenes with light or shadow linking. First the masks of the receiver and the blocker
# collections to which the object is an exception, then its own rules for those two (see kernels/light/linking.cuh).
# With many collections, further pairs of masks follow. Bit 0 of the blockers' mask marks an object that a collection
# lists to no effect.
LINKS = AttributeKey(AttributeKind.LINKS)
LINK_MASK_BITS = 24  # a float holds as many exactly
LEAST_SHEAR = 1e-4  # the cosine between two axes, from which it is more than rounding


class LampKind(IntEnum):
    """The kinds of lamp."""

    POINT = 0
    SPOT = 1
    AREA = 2
    SUN = 3
    PORTAL = 4  # an area that gives no light, but shows where the world's comes in


@dataclass(frozen=True, eq=False)
class Lamp:
    """A lamp, which shines along its local -Z. Angles are full angles in radians."""

    name: str
    kind: LampKind
    transform: Floats  # (3, 4), object to world
    strength: Color  # W, or W/m² for a sun; colour, temperature and exposure included
    material: int | None = None  # into Scene.materials; its emission multiplies the strength
    normalize: bool = True  # whether the strength is divided by the lamp's area
    radius: float = 0.0  # point and spot
    soft_falloff: bool = True  # point and spot: a disk that faces the receiver, not a sphere
    angle: float = 0.0  # a spot's cone, or a sun's disk
    blend: float = 0.0  # spot
    size: tuple[float, float] = (1.0, 1.0)  # area
    ellipse: bool = False  # area
    spread: float = math.pi  # area
    visibility: Visibility = Visibility.ALL & ~Visibility.CAMERA
    casts_shadow: bool = True
    multiple_importance: bool = True
    max_bounces: int = 1024
    samples: int = 1  # when a branched path samples all lights
    light_group: int = 0  # counted from one
    attributes: Mapping[AttributeKey, Floats] = field(default_factory=dict)  # of its object
    shadow_catcher: bool = (
        True  # whether it is a light of the footage, which shines on catchers with or without the rest
    )

    @property
    def is_skewed(self) -> bool:
        """Whether it is a parallelogram, as an area lamp becomes when it is turned under an unevenly scaled parent."""
        return self.kind in (LampKind.AREA, LampKind.PORTAL) and self.is_sheared(0, 1)

    def is_sheared(self, first_axis: int, second_axis: int) -> bool:
        a, b = self.transform[:, first_axis].tolist(), self.transform[:, second_axis].tolist()
        return bool(abs(sum(map(operator.mul, a, b))) > LEAST_SHEAR * math.hypot(*a) * math.hypot(*b))


@dataclass(frozen=True)
class World:
    """The background, as a shader and as a light."""

    material: int  # into Scene.materials
    visibility: Visibility = Visibility.ALL
    sampled: bool = True  # as a light, if it varies with direction
    map_resolution: int | None = None  # of the importance map; None follows the images in use
    max_bounces: int = 1024
    samples: int = 1
    light_group: int = 0
    casts_shadow: bool = True  # only light samples can do without, as in Cycles
