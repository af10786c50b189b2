"""Holds two renders to the same paths, where only rounding may send one elsewhere."""

from dataclasses import replace

import numpy as np

from support.plain import render
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options

MAX_SHARE_OF_NOISE = 1 / 4
MEAN_TOLERANCE = 2e-3


def assert_same_paths(picture, expected, reseeded, rounding=1e-4, tile=8, name=""):
    """In every tile the two are far closer than two seeds are, and their means agree.

    `reseeded` is `expected` with another seed. `rounding` is relative, and serves where there is no noise.
    """

    def tile_means(values):
        bands = np.array_split(values, max(len(values) // tile, 1))
        return np.array(
            [each.mean() for band in bands for each in np.array_split(band, max(band.shape[1] // tile, 1), 1)]
        )

    assert np.isfinite(picture).all() and np.isfinite(expected).all(), f"{name} is not finite"
    assert expected.any(), f"{name} is empty"
    noise, level = tile_means(np.abs(reseeded - expected)), tile_means(np.abs(expected))
    excess = tile_means(np.abs(picture - expected)) - (MAX_SHARE_OF_NOISE * noise + rounding * level)
    assert excess.max() <= 0, f"{name} differs in {np.count_nonzero(excess > 0)} tiles, by {excess.max():.2g} too much"
    shift = np.abs((picture - expected).mean((0, 1), dtype=np.float64)).max() / level.mean()
    assert shift <= MEAN_TOLERANCE, f"{name} has a mean that is {shift:.2%} off"


def with_another_seed(scene):
    return replace(scene, sampling=replace(scene.sampling, seed=scene.sampling.seed + 1))


def assert_as_specialised(picture, scene, device, options=None):
    pair = (render(each, device, Monitor(), options or Options()) for each in (scene, with_another_seed(scene)))
    assert_same_paths(picture, *pair)
