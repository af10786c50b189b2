"""Triangles and instances that are hard on a tracer."""

from dataclasses import replace

import numpy as np

from support.plain import GREY, Thing, ball, bsdf, material, placed, soup
from warpath.engine.scene.geometry import Visibility

OTHER = material(bsdf("Diffuse"))
FAR = np.array([1e5, -3e4, 2e5])
TRIANGLE = np.array([[1.0, 0, 0.2], [-0.5, 0.9, -0.1], [-0.5, -0.9, 0.3]])


def scattered(count=300, size=0.3, seed=0):
    random = np.random.default_rng(seed)
    return random.uniform(-1, 1, (count, 1, 3)) + random.normal(0, size, (count, 3, 3))


def slivers():
    corners = scattered()
    corners[:, 2] = corners[:, :2].mean(1) + 1e-3 * corners[:, 2]
    return corners


def degenerate():
    """Points, segments and collinear corners among ordinary triangles."""
    corners = scattered(400).round(2)
    corners[:50], corners[50:100, 1] = corners[:50, :1], corners[50:100, 0]
    corners[100:150, :, 1:] = corners[100:150, :1, 1:]
    return corners


def walls():
    """Each lies in a plane of the axes, so its box has no thickness."""
    corners = scattered()
    for axis in range(3):
        corners[axis::3, :, axis] = corners[axis::3, :1, axis].round(1)
    return corners


def not_finite():
    corners = scattered()
    corners[::7, 0, 0], corners[1::7, 1, 1], corners[2::7, 2] = np.nan, np.inf, -np.inf
    return corners


SOUPS = {
    "one": TRIANGLE[None],
    "two": scattered(2),
    "nine": scattered(9),
    "scattered": scattered(1500, 0.08),
    "overlapping": scattered(size=2),
    "slivers": slivers(),
    "degenerate": degenerate(),
    "walls": walls(),
    "one plane": scattered() * (1, 1, 0),
    "coincident": np.tile(scattered(20), (15, 1, 1)),
    "huge": scattered() * 1e8,
    "tiny": scattered() * 1e-8,
    "tiny beside huge": np.concatenate([scattered(100) * 1e-5, scattered(100, seed=1), scattered(100, seed=2) * 1e6]),
    "far away": scattered() + FAR,
    "walls far away": walls() + FAR,
    "not finite": not_finite(),
}


def crowd(count=24, seed=0):
    """Instances of three meshes, stretched and mirrored, with one mesh that is used once."""
    random = np.random.default_rng(seed)
    kinds = [(ball(1), GREY), (soup(scattered(20)), OTHER), (soup(TRIANGLE), OTHER)]
    things = [Thing(soup(scattered(30, seed=1)))]
    for index in range(count):
        scale = random.uniform(0.4, 1, 3) * random.choice([-1, 1], 3)
        things.append(Thing(*kinds[index % 3], placed(random.uniform(-2, 2, 3), scale, random.normal(size=3))))
    return things


def changed(things, change):
    return [replace(thing, **change(index, thing.transform)) for index, thing in enumerate(things)]


def spoiled(index, transform):
    factors = [1, (1, 1, 0, 1), (0, 0, 0, 1), 1, (1, 0, 0, 1), (np.nan, 1, 1, 1), (1, 1, 1, np.inf)]
    return {"transform": transform * factors[index % 7]}


CROWDS = {
    "mirrored": crowd(),
    "two of one triangle": [Thing(shape, GREY, placed((0, 0, z))) for shape in [soup(TRIANGLE)] for z in (0, 1)],
    "coincident": crowd(4) * 10,
    "singular or not finite": changed(crowd(), spoiled),
    "masked": changed(crowd(32), lambda index, _: {"visibility": (5 * index + 31) & Visibility.ALL}),
    "far away": changed(crowd(), lambda _, transform: {"transform": transform + np.outer(FAR / 100, (0, 0, 0, 1))}),
    "tiny": changed(crowd(), lambda _, transform: {"transform": transform * 1e-6}),
    "huge": changed(crowd(), lambda _, transform: {"transform": transform * 1e7}),
}
