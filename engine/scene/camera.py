"""The camera."""

import math
from dataclasses import dataclass
from enum import IntEnum

from .arrays import Floats


class Projection(IntEnum):
    """The kinds of camera. Beside each is the unit of its window."""

    FLAT = 0
    EQUIRECTANGULAR = 1  # longitude and latitude
    CENTRAL_CYLINDRICAL = 2  # longitude, and height over radius
    EQUIANGULAR_CUBEMAP_FACE = 3  # the angles to the right and up
    MIRRORBALL = 4  # the ball's radius
    FISHEYE_EQUIDISTANT = 5  # the angle from the axis
    FISHEYE_EQUISOLID = 6  # twice the focal length
    FISHEYE_LENS_POLYNOMIAL = 7  # millimetres


@dataclass(frozen=True)
class Eye:
    """One eye of spherical stereo, which circles the camera's position."""

    offset: float  # to the right
    convergence: float = math.inf
    pole_merge: tuple[float, float] = (math.pi, math.pi)  # the altitudes between which the eyes close in


@dataclass(frozen=True, eq=False)
class Camera:
    """A camera, which looks along its local -Z, with +Y up.

    `window` is the (left, bottom, right, top) of the whole frame in camera space: on the plane one unit ahead, or in
    scene units if orthographic. Shift and pixel aspect are part of it.
    """

    transform: Floats  # (3, 4), camera to world, without scale
    window: tuple[float, float, float, float]
    orthographic: bool = False
    clip_start: float = 0.1
    clip_end: float = 1000.0
    aperture_radius: float = 0.0
    focus_distance: float = 10.0
    aperture_blades: int = 0  # under 3 is a circle
    aperture_rotation: float = 0.0
    aperture_ratio: float = 1.0
    projection: Projection = Projection.FLAT
    fisheye_view: float = math.pi  # the full angle
    fisheye_polynomial: tuple[float, ...] = (0.0,) * 5  # minus the angle from the axis, in powers of the radius
    panorama_shift: tuple[float, float] = (0.0, 0.0)  # the share of the frame by which `window` is shifted
    eye: Eye | None = None
