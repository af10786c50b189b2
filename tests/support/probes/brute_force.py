"""Every ray against every triangle in float64, with bounds on what float32 may make of each pair."""

import numpy as np

from warpath.engine.scene.geometry import Visibility

ROUNDING = 8 * 2.0**-24  # a few operations' worth


def rays_of(origins, directions, t_min=0, t_max=3e38, kind=Visibility.CAMERA):
    """Rows for tests/kernels/rays.cu."""
    origins, directions = np.broadcast_arrays(origins, directions)
    columns = [np.broadcast_to(each, len(origins)) for each in (t_min, t_max, np.asarray(kind, int))]
    return np.column_stack([origins, directions, *columns]).astype(np.float32)


class WorldTriangles:
    """The scene's finite triangles. `slack` is how far rounding may have moved each on its way to world space."""

    def __init__(self, scene):
        parts = [(np.zeros((0, 3, 3)), *np.zeros((3, 0), int))]
        instances = scene.instances
        for index, transform, visibility in zip(
            instances.meshes, instances.transforms, instances.visibility, strict=True
        ):
            mesh, axes = scene.meshes[index], transform[:, :3].astype(float)
            local = mesh.positions[mesh.corner_points[mesh.triangle_corners]].astype(float)
            with np.errstate(invalid="ignore"):
                corners = local @ axes.T + transform[:, 3]
                slack = ROUNDING * (np.abs(local) @ np.abs(axes.T) + np.abs(transform[:, 3])).max((1, 2))
            slack *= not np.array_equal(transform, np.eye(3, 4))
            part = (corners, slack, mesh.face_materials, np.full(len(local), visibility))
            parts.append([each[np.isfinite(corners).all((1, 2))] for each in part])
        self.corners, self.slack, self.materials, self.visibility = map(np.concatenate, zip(*parts, strict=True))


class BruteForce:
    """Arrays are (rays, triangles). A tracer must find what is `certain`, and nothing that is not `possible`."""

    def __init__(self, triangles, rays):
        self.triangles = triangles
        origin, direction = rays[:, :3].astype(float), rays[:, 3:6].astype(float)
        speed = np.linalg.norm(direction, axis=1, keepdims=True)
        right = np.cross(direction, np.eye(3)[np.abs(direction).argmin(1)])
        right /= np.linalg.norm(right, axis=1, keepdims=True)
        frames = np.stack([right, np.cross(direction / speed, right), direction / speed])
        offsets = triangles.corners.transpose(1, 2, 0)[:, None] - origin[:, :, None]
        x, y, z = (frames[:, None, :, None] @ offsets)[:, :, :, 0]  # each (corner, ray, triangle)

        aside = np.abs(x) + np.abs(y)
        moved = triangles.slack + ROUNDING * (aside + np.abs(z)).max(0)
        following, last = [1, 2, 0], [2, 0, 1]
        weights = x[following] * y[last] - y[following] * x[last]
        errors = moved * (aside[following] + aside[last] + moved)
        total = weights.sum(0)
        edges = triangles.corners[:, 1:] - triangles.corners[:, :1]
        area, longest = np.linalg.norm(np.cross(*edges.transpose(1, 0, 2)), axis=1), np.abs(edges).max((1, 2))
        with np.errstate(all="ignore"):
            self.t = np.nan_to_num((weights * z).sum(0) / total / speed, posinf=0, neginf=0)
            self.t_error = (moved * area + ROUNDING * longest**3) / np.abs(total) / speed
            self.uv, self.uv_error = weights[1:] / total, 2 * errors.sum(0) / np.abs(total)
        seen = triangles.visibility & rays[:, 8:].astype(int) > 0
        margin = np.minimum(self.t - rays[:, 6:7], rays[:, 7:8] - self.t)
        inside = (weights > errors).all(0) | (weights < -errors).all(0)
        outside = (weights > errors).any(0) & (weights < -errors).any(0)
        self.certain = seen & inside & (margin > self.t_error)
        self.possible = seen & ~outside & ~(margin < -self.t_error)

    def check_counts(self, results):
        assert np.flatnonzero(results[:, 0] < self.certain.sum(1)).tolist() == [], "these rays skip a triangle"
        assert np.flatnonzero(results[:, 0] > self.possible.sum(1)).tolist() == [], "these rays meet too many"

    def check_hits(self, results, nearest):
        _, t, u, v, material = results.T[:5, :, None]
        hit = ~np.isnan(t[:, 0])
        assert np.flatnonzero(~hit & self.certain.any(1)).tolist() == [], "these rays miss"
        wrong = (np.abs(t - self.t) > self.t_error) | (np.abs([u, v] - self.uv) > self.uv_error).any(0)
        ray, triangle = np.nonzero(self.possible & ~wrong & (material == self.triangles.materials))
        in_place = (
            np.abs(results[ray, 5:] - self.triangles.corners[triangle, 0]).max(1) <= self.triangles.slack[triangle]
        )
        assert np.setdiff1d(np.flatnonzero(hit), ray[in_place]).tolist() == [], "these rays hit what is not there"
        if nearest:
            passed = self.certain & (self.t + self.t_error < t)
            assert np.flatnonzero(passed.any(1)).tolist() == [], "these rays pass through a nearer triangle"
