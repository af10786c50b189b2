"""MikkTSpace tangents (Mikkelsen 2008, "Simulation of Wrinkled Surfaces Revisited") in NumPy.

Blender's own `calc_tangents` refuses n-gons and meshes without UVs, and it works on quads where
Cycles works on triangles. Vectors here are (3, n), which keeps each component contiguous.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scene.arrays import Floats
from ...scene.geometry import Domain, Mesh

_TINY = np.finfo(np.float32).tiny
_AGREEMENT = 0.99  # the length of a mean of unit tangents that lie about 8 degrees from it
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def corner_tangents(mesh: Mesh, uv_map: Floats | None) -> Floats:
    """(corners, 4): the unit tangent and the sign of the bitangent."""
    uvs = _spherical_uvs(mesh.positions)[mesh.corner_points] if uv_map is None else uv_map
    with np.errstate(all="ignore"):
        corners = np.ascontiguousarray(mesh.triangle_corners.T)
        positions = np.ascontiguousarray(mesh.positions.T).take(mesh.corner_points, axis=1)
        vertices = [positions.take(corner, axis=1) for corner in corners]
        edges = [vertices[(side + 1) % 3] - vertices[side] for side in range(3)]
        normals = _corner_normals(mesh, edges)
        uv_edges = [(uvs.take(corner, axis=0) - uvs.take(corners[0], axis=0)).T for corner in corners[1:]]
        if uv_map is None:
            for uv_edge in uv_edges:
                uv_edge[0] -= np.floor(uv_edge[0] + 0.5)  # the short way round, where longitude wraps
        along_u, uv_area = _triangle_tangents(edges, uv_edges)

        # Corners share a tangent if they agree in position, normal, UV and the handedness of the map.
        vertex_of_corner, vertex_count = _weld([*positions, *normals, *uvs.T])
        welded = vertex_of_corner[corners]
        groups = 2 * welded + (uv_area > 0)
        angles, weighted = np.empty(corners.shape, np.float32), np.empty((3, *corners.shape), np.float32)
        for side, corner in enumerate(corners):
            normal = normals.take(corner, axis=1)
            cosine = -_dot(_flatten(edges[side], normal), _flatten(edges[side - 1], normal))
            angles[side] = np.arccos(np.clip(cosine, -1, 1))
            weighted[:, side] = _flatten(along_u, normal) * angles[side]
        np.nan_to_num(weighted, copy=False)
        sums = _sum_groups(groups, weighted, 2 * vertex_count)

        # They must also be joined by edges. That is slow to find, and shows only where they disagree.
        # A triangle with no area in the map joins any fans that it touches.
        disagrees = _dot(sums, sums) < (_AGREEMENT * np.bincount(groups.ravel(), angles.ravel(), sums.shape[1])) ** 2
        disagrees.reshape(-1, 2)[welded[:, uv_area == 0]] = False
        sides, triangles = np.nonzero(disagrees[groups])
        fans = _fans(groups[sides, triangles], welded[sides - 2, triangles], welded[sides - 1, triangles])
        groups[sides, triangles] = sums.shape[1] + fans
        sums = np.hstack([sums, _sum_groups(fans, weighted[:, sides, triangles], len(fans))])

        # A corner with no area in the map takes whichever handedness has a tangent.
        has_tangent = sums.any(axis=0)
        right_handed = has_tangent[2 * vertex_of_corner + 1]
        group_of_corner = 2 * vertex_of_corner + right_handed
        mapped = np.flatnonzero(uv_area)
        for corner, group in zip(corners.take(mapped, axis=1), groups.take(mapped, axis=1), strict=True):
            right_handed[corner], group_of_corner[corner] = uv_area[mapped] > 0, group
        sums[0, ~has_tangent] = 1
        tangents = np.empty((len(uvs), 4), np.float32)
        tangents[:, :3] = _normalize(sums).take(group_of_corner, axis=1).T
        tangents[:, 3] = np.where(right_handed, 1, -1)
        return tangents


def _sum_groups(groups: NDArray[Any], vectors: Floats, count: int) -> Floats:
    return np.array([np.bincount(groups.ravel(), axis.ravel(), count) for axis in vectors], np.float32)


def _fans(groups: NDArray[Any], following: NDArray[Any], preceding: NDArray[Any]) -> NDArray[Any]:
    """Labels triangle corners, so that those of one group which are joined by edges share a label."""
    labels = np.arange(len(groups))
    leaving, arriving = (groups.astype(np.int64) << 32 | vertices for vertices in (following, preceding))
    order = np.argsort(arriving)
    neighbours = order[np.minimum(np.searchsorted(arriving[order], leaving), len(order) - 1)]
    neighbours = np.where(arriving[neighbours] == leaving, neighbours, labels)
    while (labels != labels[neighbours]).any():
        lowest = np.minimum(labels, labels[neighbours])
        np.minimum.at(lowest, neighbours, labels)
        labels = lowest[lowest]
    return labels


def _spherical_uvs(positions: Floats) -> Floats:
    """Longitude and latitude about the origin: Cycles' stand-in for a missing UV map."""
    x, y, z = positions.T
    with np.errstate(all="ignore"):
        radius = np.sqrt(x * x + y * y + z * z)
        u = np.where((x == 0) & (y == 0), 0, 0.5 - np.arctan2(x, y) / (2 * np.pi))
        v = np.where(radius > 0, 1 - np.arccos(np.clip(z / radius, -1, 1)) / np.pi, 0)
    return np.stack([u, v], axis=1).astype(np.float32)


def _corner_normals(mesh: Mesh, edges: list[Floats]) -> Floats:
    if mesh.normals is None:
        normals = np.zeros((3, len(mesh.corner_points)), np.float32)
    elif mesh.normals.domain == Domain.POINT:
        normals = np.ascontiguousarray(mesh.normals.values.T).take(mesh.corner_points, axis=1)
    else:
        normals = mesh.normals.values.T.copy()
    flat = np.flatnonzero(~mesh.face_smooth[mesh.triangle_faces])
    geometric = _normalize(np.cross(edges[0][:, flat], edges[1][:, flat], axis=0))
    for corner in mesh.triangle_corners[flat].T:
        normals[:, corner] = geometric
    return normals


def _triangle_tangents(edges: list[Floats], uv_edges: list[Floats]) -> tuple[Floats, Floats]:
    """The direction in which U grows, and twice the signed area in the UV map."""
    (u1, v1), (u2, v2) = uv_edges
    area = u1 * v2 - v1 * u2
    area[~(np.abs(area) > _TINY)] = 0
    return _normalize(edges[0] * v2 + edges[2] * v1) * np.sign(area), area


def _weld(columns: list[Floats]) -> tuple[NDArray[Any], int]:
    """Numbers the distinct rows by a 64-bit hash, which sorts far faster than the rows would."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes ^= (column + np.float32(0)).view(np.uint32)  # the sum turns -0 into 0
        hashes *= _HASH_MULTIPLIER
        hashes ^= hashes >> np.uint64(32)
    distinct, numbers = np.unique(hashes, return_inverse=True)
    return numbers, len(distinct)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


def _normalize(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.sqrt(_dot(vectors, vectors)), _TINY))


def _flatten(vectors: Floats, normals: Floats) -> Floats:
    """Unit vectors in the plane across the normals."""
    return _normalize(vectors - normals * _dot(vectors, normals))
