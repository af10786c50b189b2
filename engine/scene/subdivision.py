"""What makes a mesh the control cage of a Catmull-Clark surface."""

from dataclasses import dataclass
from enum import IntFlag
from functools import cached_property

import numpy as np

from .arrays import Bools, Floats, Ints

INFINITELY_SHARP = 10  # any lower sharpness wears off by one with each level
ISOLATION_LEVELS = 3  # to which Cycles refines around the irregular points of an adaptive cage


class Interpolation(IntFlag):
    """Where values are not smoothed. The seams of a UV map count as its boundaries."""

    SMOOTH = 0
    KEEP_CORNERS = 1  # the points that have only one face
    KEEP_BOUNDARIES = 2
    LINEAR = 4
    # Only for the UVs of an adaptive cage.
    KEEP_JUNCTIONS = 8  # where more than two islands meet
    KEEP_CONCAVE = 16  # where a seam ends, or an island lies around another's corner


@dataclass(frozen=True)
class Adaptive:
    """How finely a cage is diced."""

    edge_length: float
    in_pixels: bool  # or else in the object's own space
    triangles: int = 0  # that it will have, if they have been counted
    corners: int = 0


@dataclass(frozen=True, eq=False)
class Subdivision:
    """The topology of a cage, and the rules for it. A corner also stands for the edge that leaves it."""

    levels: int
    limit_level: int | None  # from which points are moved onto the limit surface, if they are. At least `levels`
    face_starts: Ints  # (faces + 1,)
    twins: Ints  # (corners,): the same edge in the other face, or -1 unless there is just one
    numbers: Ints  # (corners, 2): of the point and of the edge, among those that faces have
    sharpness: Floats  # (corners, 2): of the point and of the edge
    shaded_sharp: Bools | None  # (corners,): the edges at which normals part. None if points have the normals
    surface: Interpolation
    uvs: Interpolation
    adaptive: Adaptive | None = None  # which takes the place of the levels, and may be of a LINEAR surface

    @cached_property
    def depth(self) -> int:
        """The levels that it takes to find the points. Without creases or open corners, all give the same limit."""
        open_edges = self.twins < 0
        has_features = self.sharpness.any() or (open_edges & open_edges[next_corners(self.face_starts)]).any()
        return self.limit_level if self.limit_level and has_features else self.levels

    @property
    def quads(self) -> int:
        if self.adaptive:
            return self.adaptive.triangles // 2 or len(self.twins)
        return len(self.twins) << 2 * (self.levels - 1)

    @property
    def corners(self) -> int:
        return (self.adaptive and self.adaptive.corners) or 4 * self.quads


def next_corners(face_starts: Ints) -> Ints:
    following = np.arange(1, face_starts[-1] + 1, dtype=np.int32)
    following[face_starts[1:] - 1] = face_starts[:-1]
    return following
