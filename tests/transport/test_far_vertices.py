"""What is seen of a triangle does not depend on how far beyond the picture it reaches."""

import numpy as np
import pytest

from support.plain import SQUARE, Thing, camera_at, lamp, picture_of, placed, scene_of, soup
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.geometry.instancing import geometry_features
from warpath.engine.render.monitor import Monitor

SLANT = (0.3, 0.2, 1)


def spikes(far):
    """A pleated sheet, each pleat drawn out to a far point. It is mirrored, and has a twin out of sight."""
    x = np.arange(21) / 4 - 2.5
    near = np.column_stack([x, np.full(21, -3), 0.5 * (np.arange(21) % 2)])
    tips = np.column_stack([0.3 + 0.02 * np.sin(np.arange(20)), np.ones(20), np.full(20, 0.2)]) * far
    sheet = soup(np.stack([tips, near[:-1], near[1:]], 1))
    return [Thing(sheet, transform=placed((0, 0, height), (-1, 1, 1))) for height in (0, -9)]


def slope(far):
    """A tilted ground, which shows the shadow of a card just above it."""
    ground = soup(np.array([[[-1, -1, -0.5], [1, -1, 0], [0, 1, 0.25]]]) * far)
    return [Thing(ground), Thing(SQUARE, transform=placed((0, 0, 0.3), 0.5, (-0.25, -0.25, 1)))]


@pytest.mark.parametrize(("things", "flatten_triangles"), [(spikes, 0), (spikes, 1000), (slope, 1000)])
def test_far_vertices_leave_the_light_nearby_alone(device, things, flatten_triangles):
    def picture(far):
        sun = lamp("SUN", strength=3, facing=(0.8, -0.3, 1))
        scene = scene_of(things(far), [sun], camera=camera_at((0, 0, 4), half_width=0.3), size=(24, 24), samples=128)
        pixels = picture_of(scene, device, flatten_triangles=flatten_triangles)[..., 0]
        return pixels.reshape(6, 4, 6, 4).mean((1, 3))

    near = picture(2.0**13)
    assert near.min() < 0.8 * near.max()
    np.testing.assert_allclose(picture(2.0**20), near, atol=0.015)


@pytest.mark.parametrize(
    ("size", "facing", "needed"),
    [(100, SLANT, False), (1e4, (0, 0, 1), False), (1e4, SLANT, True), (1e7, (0, 0, 1), True)],
)
def test_double_precision_is_compiled_only_where_it_is_needed(size, facing, needed):
    scene = scene_of([Thing(SQUARE, transform=placed(scale=size, facing=facing))])
    assert ("FAR_VERTICES" in geometry_features(Analysis.of(scene, 1000, Monitor()).placed)) == needed
