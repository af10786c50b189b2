"""The sky of Hošek and Wilkie 2012, "An Analytic Model for Full Spectral Sky-Dome Radiance".

hosek_wilkie.npz holds the CIE XYZ coefficients of their release 1.4a, under the licence in hosek_wilkie.LICENSE.
tools/hosek_wilkie_table.py packs it.
"""

import functools
import math
from pathlib import Path

import numpy as np

from .atmosphere import Array

EXPOSURE = 2 * math.pi / 683  # Cycles' factor
TURBIDITIES = np.arange(1, 11)


@functools.cache
def _control_points() -> Array:
    """(X, Y and Z; albedo 0 and 1; turbidity; control point; A to I and the mean radiance)"""
    with np.load(Path(__file__).with_suffix(".npz")) as stored:
        return np.array(stored["control_points"], np.float64)


def coefficients(sun_angle: float, turbidity: float, ground_albedo: float) -> Array:
    """(X, Y and Z; A to I and a scale), for a sun at that angle from the zenith, and no lower than the horizon."""
    height = np.cbrt(1 - sun_angle / (math.pi / 2))
    by_height = [math.comb(5, point) * height**point * (1 - height) ** (5 - point) for point in range(6)]
    by_turbidity = np.maximum(1 - np.abs(TURBIDITIES - np.clip(turbidity, 1, 10)), 0)
    by_albedo = [1 - ground_albedo, ground_albedo]
    blended: Array = np.einsum("catpk,a,t,p->ck", _control_points(), by_albedo, by_turbidity, by_height)
    blended[:, -1] *= EXPOSURE
    return blended
