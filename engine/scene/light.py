"""Lamps and the world."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .arrays import Bools, Color, Floats, Ints
from .geometry import AttributeKey, AttributeKind, Visibility

# Of instances and lamps, in scenes with light or shadow linking. First the masks of the receiver and the blocker
# collections to which the object is an exception, then its own rules for those two (see kernels/light/linking.cuh).
# With many collections, further pairs of masks follow. Bit 0 of the blockers' mask marks an object that a collection
# lists to no effect.
LINKS = AttributeKey(AttributeKind.LINKS)
LINK_MASK_BITS = 24  # a float holds as many exactly
MIN_SHEAR = 1e-4  # the cosine between two axes, from which it is more than rounding


class LampKind(IntEnum):
    """The kinds of lamp."""

    POINT = 0
    SPOT = 1
    AREA = 2
    SUN = 3
    PORTAL = 4  # an area that gives no light, but shows where the world's comes in


@dataclass(frozen=True, eq=False)
class Lamp:
    """A lamp without its place. It shines along its local -Z. Angles are full angles in radians."""

    name: str
    kind: LampKind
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
    shadow_catcher: bool = True  # whether it is of the footage, and so shines on catchers with or without the rest
    caustic: bool = False  # whether it makes shadow caustics


@dataclass(frozen=True, eq=False)
class Lamps:
    """Placed lamps, one row each. Every model has a row."""

    models: tuple[Lamp, ...] = ()
    numbers: Ints = field(default_factory=lambda: np.zeros(0, np.int32))  # into `models`
    transforms: Floats = field(default_factory=lambda: np.zeros((0, 3, 4), np.float32))  # object to world
    attributes: Mapping[AttributeKey, Floats] = field(default_factory=dict)  # of their objects

    def __len__(self) -> int:
        return len(self.numbers)

    def model(self, row: int) -> Lamp:
        return self.models[int(self.numbers[row])]

    def column(self, name: str, dtype: DTypeLike = np.float64, width: int = 0) -> NDArray[Any]:
        """A field of each row's model. None becomes NaN."""
        values = np.array([getattr(model, name) for model in self.models], dtype)
        return (values.reshape(-1, width) if width else values)[self.numbers]

    def only(self, rows: NDArray[Any]) -> "Lamps":
        """`rows` are indices, or a mask."""
        used, numbers = np.unique(self.numbers[rows], return_inverse=True)
        attributes = {key: values[rows] for key, values in self.attributes.items()}
        models = tuple(self.models[number] for number in used.tolist())
        return Lamps(models, numbers.astype(np.int32), self.transforms[rows], attributes)

    def are(self, *kinds: LampKind) -> Bools:
        return np.array([model.kind in kinds for model in self.models], bool)[self.numbers]

    def skewed(self) -> Bools:
        """The parallelograms, which area lamps become when they are turned under an unevenly scaled parent."""
        return self.are(LampKind.AREA, LampKind.PORTAL) & self.sheared(0, 1)

    def sheared(self, first_axis: int, second_axis: int) -> Bools:
        a, b = (self.transforms[:, :, axis].astype(np.float64) for axis in (first_axis, second_axis))
        return np.asarray(np.abs((a * b).sum(1)) > MIN_SHEAR * np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1))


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
    caustic: bool = False  # whether it makes shadow caustics
