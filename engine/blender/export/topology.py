"""Attributes that follow from how a mesh's points are joined."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Floats, Ints
from ...scene.geometry import Mesh
from .hashing import single_randoms


def pointiness(mesh: Mesh, edges: Ints, point_normals: Floats) -> Floats:
    """The angle from each point's normal to the mean of its edges, over pi, blurred once. Coincident points are one."""
    rows = np.ascontiguousarray(mesh.positions + np.float32(0)).view("V12").ravel()
    _, firsts, welded = np.unique(rows, return_index=True, return_inverse=True)
    count, positions = len(firsts), mesh.positions[firsts]
    ends = np.sort(welded[edges], axis=1).astype(np.int64)
    low, high = np.divmod(np.unique(ends[:, 0] * count + ends[:, 1]), count)
    own, other = np.concatenate([low, high]), np.concatenate([high, low])
    neighbours = np.bincount(own, minlength=count)
    with np.errstate(all="ignore"):
        normals = _unit(_sums(welded, point_normals, count))
        towards = _sums(own, _unit(positions[other] - positions[own]), count) / np.maximum(neighbours, 1)[:, None]
        angles = np.arccos((normals * towards).sum(1).clip(-1, 1)) / np.pi * (neighbours > 0)
    blurred = (angles + np.bincount(own, angles[other], count)) / (neighbours + 1)
    return np.asarray(blurred[welded, None], np.float32)


def island_randoms(mesh: Mesh, edges: Ints) -> Floats:
    """For each face, the hash of one point of its island.

    Cycles takes the root of a union by rank. That depends on the order of the edges, so they are joined in turn.
    """
    parents, ranks = list(range(len(mesh.positions))), bytearray(len(mesh.positions))
    for kept, joined in zip(*edges.T.tolist(), strict=True):
        first, second = kept, joined
        while parents[first] != first:
            first = parents[first]
        while parents[second] != second:
            second = parents[second]
        if first != second:
            if ranks[first] < ranks[second]:
                first, second = second, first
            parents[second] = first
            ranks[first] += ranks[first] == ranks[second]
    roots = np.array(parents)
    for _ in range(max(ranks, default=0).bit_length()):
        roots = roots[roots]
    face_roots = np.zeros(len(mesh.face_materials), np.int64)
    face_roots[mesh.triangle_faces] = roots[mesh.corner_points[mesh.triangle_corners[:, 0]]]
    return single_randoms(face_roots)[:, None]


def _sums(bins: NDArray[Any], vectors: NDArray[Any], count: int) -> NDArray[Any]:
    return np.stack([np.bincount(bins, column, count) for column in vectors.T], axis=1)


def _unit(vectors: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30))
