"""The topology of a mesh as half-edges, each named by the corner that it leaves."""

import numpy as np

from ....scene.arrays import Bools, Ints
from ....scene.subdivision import next_corners


def find_twins(face_starts: Ints, corner_points: Ints, corner_edges: Ints) -> tuple[Ints, Bools]:
    """Each corner's edge in the other face, or -1; and the points at which the mesh is not an oriented manifold."""
    corners, following = np.arange(len(corner_points), dtype=np.int32), next_corners(face_starts)
    uses = np.bincount(corner_edges)[corner_edges]
    twins = np.where(uses == 2, np.bincount(corner_edges, corners)[corner_edges] - corners, -1).astype(np.int32)
    opposed = (twins < 0) | (corner_points[twins] == corner_points[following])
    broken = (uses > 2) | ~opposed | (corner_points == corner_points[following])
    twins[broken] = -1
    # Pointer jumping names each fan by its lowest corner if it is closed, and by its last if it is open.
    names, ahead = corners, np.where(twins < 0, corners, following[twins])
    for _ in range(int(np.bincount(corner_points).max()).bit_length()):
        names, ahead = np.minimum(names, names[ahead]), ahead[ahead]
    fans, of_points = names[ahead], np.empty(corner_points.max() + 1, np.int32)
    of_points[corner_points] = fans
    at_fault = broken | (of_points[corner_points] != fans)
    at_fault[following[broken]] = True
    return twins, np.bincount(corner_points, at_fault) > 0


def on_spines(face_starts: Ints, corner_points: Ints, corner_edges: Ints, twins: Ints) -> Bools:
    """The points at which just two edges are without twins, however many sheets meet along those."""
    opens = np.flatnonzero(twins < 0)
    opens = opens[np.unique(corner_edges[opens], return_index=True)[1]]
    ends = corner_points[np.append(opens, next_corners(face_starts)[opens])]
    return np.asarray(np.bincount(ends, minlength=corner_points.max() + 1) == 2)


def without_gaps(numbers: Ints) -> Ints:
    return np.asarray(np.cumsum(np.bincount(numbers) > 0, dtype=np.int32)[numbers] - 1)
