"""What the physical models share: rays through a spherical shell, and the map that they fill. Lengths are in km."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAP_SIZE = 256  # columns run from the sun's azimuth to the opposite one; rows crowd towards the horizon
# Apart from the phase functions, the sky changes slowly with azimuth, so only these are marched.
MARCHED_AZIMUTHS = np.linspace(0, np.pi, 25)


@dataclass(frozen=True)
class Atmosphere:
    """The densities of a sky's air, dust and ozone."""

    altitude: float  # of the viewer
    air: float  # these three scale the usual densities
    aerosols: float
    ozone: float


def row_elevations(offset: float) -> Array:
    """`offset` is where in its texel each row is computed."""
    signed = (np.arange(MAP_SIZE) + offset) * (2 / MAP_SIZE) - 1
    return np.asarray(signed * np.abs(signed) * (np.pi / 2))


def column_azimuths(offset: float) -> Array:
    return (np.arange(MAP_SIZE) + offset) * (np.pi / MAP_SIZE)


def cosines_to_sun(elevations: Array, azimuths: Array, sun_elevation: float) -> Array:
    """(elevations, azimuths)"""
    level = np.outer(np.cos(elevations), np.cos(azimuths))
    return np.asarray(level * np.cos(sun_elevation) + (np.sin(elevations) * np.sin(sun_elevation))[:, None])


def distance_out(radius: Array | float, cosine: Array, shell: float) -> Array:
    """From `radius` off the planet's centre, at an angle to the zenith, to where a ray leaves the shell."""
    return np.asarray(np.sqrt(np.maximum(shell**2 - radius**2 * (1 - cosine**2), 0)) - radius * cosine)


def radius_along(radius: Array | float, cosine: Array, distance: Array) -> Array:
    return np.asarray(np.sqrt(np.maximum(radius**2 + distance * (distance + 2 * radius * cosine), 0)))


def sun_heights(radius: float, elevations: Array, distances: Array, sun_elevation: float) -> Array:
    """(elevations, marched azimuths, steps): how far each step of each ray lies towards the sun from the centre."""
    cosines = cosines_to_sun(elevations, MARCHED_AZIMUTHS, sun_elevation)
    return np.asarray(radius * np.sin(sun_elevation) + cosines[..., None] * distances[:, None])


def interpolation_weights(places: Array, knots: Array) -> Array:
    """(places, knots): the matrix that interpolates linearly."""
    return np.stack([np.interp(places, knots, unit) for unit in np.eye(len(knots))], axis=1)


def rayleigh_phase(cosine: Array) -> Array:
    return np.asarray(3 / (16 * np.pi) * (1 + cosine**2))


def henyey_greenstein_phase(cosine: Array, anisotropy: float) -> Array:
    return np.asarray((1 - anisotropy**2) / (4 * np.pi * (1 + anisotropy**2 - 2 * anisotropy * cosine) ** 1.5))
