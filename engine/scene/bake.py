"""A bake: the film's pixels are points on one object, and not what a camera sees."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag, auto

from .arrays import Floats, Ints
from .geometry import AttributeKey, AttributeKind

BAKED = AttributeKey(AttributeKind.ROLES, "baked")  # 1 for the one instance that is


class BakeOutput(IntEnum):
    """What goes into Combined."""

    LIGHT = 0
    ENVIRONMENT = auto()  # as seen from the origin, through the point
    NOTHING = auto()  # the path only fills in the passes of its first surface
    # These are read off the surface.
    POSITION = auto()
    NORMAL = auto()
    UV = auto()
    ROUGHNESS = auto()
    EMISSION = auto()


class BakeFilter(IntFlag):
    """What the baked surface keeps."""

    DIRECT = auto()
    INDIRECT = auto()
    COLOR = auto()
    DIFFUSE = auto()
    GLOSSY = auto()
    TRANSMISSION = auto()
    EMIT = auto()


@dataclass(frozen=True, eq=False)
class Bake:
    """The points of a bake. Each array has the film's height and width first.

    Blender leaves the weights and slopes of an empty pixel unset, so there they may be any bits.
    """

    triangles: Ints  # of the baked mesh, or -1
    weights: Floats  # (2,): of the triangle's first two corners, at the pixel's centre
    slopes: Floats  # (2, 2): of each weight, along x and y
    triangle_count: int  # that the mesh must have, for its numbers to hold
    output: BakeOutput = BakeOutput.LIGHT
    kept: BakeFilter = ~BakeFilter(0)
    from_camera: bool = False  # or else from above the surface
    seeds: Ints | None = None  # pixels with the same one get the same noise
