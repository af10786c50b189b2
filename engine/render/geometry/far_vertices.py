"""Finds triangles so large that single precision blurs their planes, as a modifier's spikes and tilted horizons are."""

import numpy as np

from ...scene.arrays import Bools, Floats
from ...scene.geometry import Mesh

MAX_RAY_OFFSET = 2.0**-11  # scene units: half a millimetre
ROUNDING, STRAY_ROUNDING = 2.0**-21, 2.0**-30  # as in triangle_ray_offset()
MIN_EXTENT = MAX_RAY_OFFSET / ROUNDING / np.sqrt(3)  # below which no triangle needs that offset
MAX_TRIANGLES, MAX_INSTANCES = 256, 64  # of each mesh, the largest are examined
ASKEW = np.array([0.4713, 0.5779, 0.6663], np.float32)  # a direction that no modelled edges are square to


def longest_triangles(mesh: Mesh) -> Floats:
    """(triangles, corners, 3). They are measured along one direction, which is several times quicker."""
    corners = mesh.triangle_corners
    if len(corners) > MAX_TRIANGLES:
        first, second, third = (mesh.positions @ ASKEW)[mesh.corner_points][corners].T
        spans = np.abs(second - first) + np.abs(third - first)
        corners = corners[np.argpartition(spans, -MAX_TRIANGLES)[-MAX_TRIANGLES:]]
    return np.asarray(mesh.positions[mesh.corner_points[corners]])


def needs_double_precision(triangles: Floats, transforms: Floats, instanced: Bools) -> bool:
    """Whether rays would leave any of the triangles, under any of the transforms, from too far away."""
    corners = np.einsum("iwo,tco->itcw", transforms[:, :, :3].astype(np.float64), triangles)
    spans = np.ptp(corners, axis=2)
    longest = spans.max(2, keepdims=True)
    normals = np.abs(np.cross(corners[:, :, 1] - corners[:, :, 0], corners[:, :, 2] - corners[:, :, 0]))
    errors = ROUNDING * np.where(instanced[:, None, None], longest, spans) + STRAY_ROUNDING * longest
    return bool(((normals * errors).sum(2) > MAX_RAY_OFFSET * np.linalg.norm(normals, axis=2)).any())
