"""Traces rays through a scene's BVH in every way that the renderer does, and holds the results to brute force."""

import numpy as np

from support.probes.brute_force import BruteForce, WorldTriangles, rays_of
from support.probes.probe import EVERY_FEATURE, Probe
from warpath.engine.render.codegen.features import Feature

SHARED, FLATTENED = 0, 1 << 30  # values of flatten_triangles


def aimed_rays(triangles, count, seed=0):
    """Rays at and just past the triangles, from near and far, so that every scale gets some. A third run along an
    axis, with zeros of either sign; a third have ends; none has unit length."""
    random = np.random.default_rng(seed)
    corners = triangles.corners[random.integers(len(triangles.corners), size=count)]
    targets = (corners * (1.2 * random.dirichlet((1, 1, 1), count) - 0.2 / 3)[..., None]).sum(1)
    directions = random.normal(size=(count, 3))
    directions[::3] *= np.eye(3)[random.integers(3, size=count)][::3]
    sizes = np.ptp(corners, axis=1).max(1, keepdims=True)
    directions *= np.where(sizes > 0, sizes, 1) / np.linalg.norm(directions, axis=1, keepdims=True)
    distances = 10 ** random.uniform(-1, 1.5, count)
    t_min, t_max = np.zeros(count), np.full(count, 3e38)
    t_min[1::3], t_max[1::3] = (distances * random.uniform([[0], [0.8]], [[1.2], [2]], (2, count)))[:, 1::3]
    kinds = 1 << random.integers(5, size=count)
    return rays_of(targets - directions * distances[:, None], directions, t_min, np.maximum(t_min, t_max), kinds)


def tracer(device, scene, flatten=SHARED, monitor=None, cuts=False):
    """Instancing is compiled in only where the renderer would."""
    features = EVERY_FEATURE - {Feature.INSTANCING} if flatten == FLATTENED else EVERY_FEATURE
    return Probe(device, "rays", scene, flatten, features, monitor, cuts)


def check(probe, scene, count=400, seed=0):
    """Return the share of rays with a certain hit: were it low, the bounds on rounding would excuse anything."""
    triangles = WorldTriangles(scene)
    rays = aimed_rays(triangles, count, seed)
    truth = BruteForce(triangles, rays)
    for loop in ("run", "queue"):
        truth.check_hits(probe(f"{loop}_nearest", rays, 8), nearest=True)
        truth.check_hits(probe(f"{loop}_any", rays, 8), nearest=False)
        truth.check_counts(probe(f"{loop}_all", rays, 8))
    return truth.certain.any(1).mean()
