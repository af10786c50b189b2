"""How finely hair is cut into the straight subsegments that the BVH holds."""

import numpy as np

from ...scene.geometry import Curves, Mesh, Shape
from ..monitor import Monitor
from ..structs.geometry import SHAPE_SHIFT

MAX_SUBSEGMENTS = (1 << SHAPE_SHIFT) - 1
SUBSEGMENT_BUDGET = 1 << 25  # of one mesh: about 2 GiB
SPARE_SUBSEGMENTS = 1 << 20  # up to which round hair gets the finest subsegments
FINEST_BITS = 4
# Round hair stands for a smooth tube. Linear hair is cut only to tighten its boxes.
BIT_RANGES = {Shape.ROUND: (2, FINEST_BITS), Shape.LINEAR: (0, 2), Shape.SPHERE: (0, 0)}
OVERSHOOT = 1 / 8  # of the range of its keys, for a Catmull-Rom spline


def is_hair(mesh: Mesh) -> bool:
    return mesh.curves is not None and mesh.curves.shape != Shape.SPHERE


def subsegment_bits(curves: Curves) -> int:
    """A segment has two to this power of subsegments."""
    return min(_wanted_bits(curves), _bits_within(curves, SUBSEGMENT_BUDGET))


def subsegment_count(curves: Curves) -> int:
    return len(curves.segment_points) << subsegment_bits(curves)


def curve_margin(curves: Curves, extent: float) -> float:
    """How far the surface may reach beyond the points, along an axis where they span `extent`."""
    radius = float(np.abs(curves.radii).max(initial=0)) * 1.001
    if curves.shape in (Shape.LINEAR, Shape.SPHERE):
        return radius
    return extent * OVERSHOOT + radius * (1 + OVERSHOOT) * 1.5


def warn_of_coarse_hair(mesh: Mesh, monitor: Monitor) -> None:
    if mesh.curves and subsegment_bits(mesh.curves) < _wanted_bits(mesh.curves):
        subsegments = 1 << subsegment_bits(mesh.curves)
        monitor.warn(
            f'"{mesh.name}" has so much hair that each segment is cut into only {subsegments} straight subsegments'
        )


def _wanted_bits(curves: Curves) -> int:
    if curves.shape == Shape.RIBBON:
        return min(curves.subdivisions, FINEST_BITS)
    fewest, most = BIT_RANGES[curves.shape]
    return max(fewest, min(most, _bits_within(curves, SPARE_SUBSEGMENTS)))


def _bits_within(curves: Curves, subsegments: int) -> int:
    return max((subsegments // max(len(curves.segment_points), 1)).bit_length() - 1, 0)
