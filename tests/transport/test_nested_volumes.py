"""Volumes within one another and within the spheres of a point cloud, against Beer's law."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import Output, Thing, ball, camera_at, emission, material, picture_of, placed, scene_of, soup
from warpath.engine.render.geometry.overlap import max_overlap
from warpath.engine.scene.geometry import Curves, Shape

INK = material(None, Output("VolumeAbsorption", "Volume", {"Color": (0.0, 0.0, 0.0), "Density": 0.1}))


def depth_along_axis(device, things, height=9, points=None, **tuning):
    """The length of ink below a camera, from the light that gets through it."""
    camera = camera_at((0.001, 0.002, height), (0.001, 0.002, -1), half_width=1e-4)
    scene = scene_of(things, world=material(emission()), camera=camera, size=(4, 4))
    if points:
        rows, count = np.arange(len(points), dtype=np.int32), len(points)
        cloud = replace(
            scene.meshes[0],
            positions=np.array([(0, 0, z) for z in points], np.float32),
            corner_points=rows[:0],
            triangle_corners=np.zeros((0, 3), np.int32),
            triangle_faces=rows[:0],
            face_materials=0 * rows,
            face_smooth=np.zeros(count, bool),
            attributes={},
            curves=Curves(Shape.SPHERE, np.ones(count, np.float32), rows, rows),
        )
        scene = replace(scene, meshes=(cloud,))
    return -np.log(picture_of(scene, device, **tuning)[..., 0].mean()) / 0.1


def test_thirty_volumes_overlap(device):
    radii = np.linspace(0.3, 1, 30)
    things = [Thing(ball(3), INK, placed(scale=radius)) for radius in radii]
    assert depth_along_axis(device, things) == pytest.approx(2 * radii.sum(), rel=0.005)


@pytest.mark.parametrize(
    ("centres", "height", "depth"),
    [([0], 9, 2), ([0, 3], 9, 4), ([0, 0.5, 1.5], 9, 3.5), ([0, 0], 9, 2), ([0, 1.5], 0.2, 1.2)],
    ids=["one", "apart", "overlapping", "doubled", "around the camera"],
)
def test_the_spheres_of_a_cloud_hold_one_volume(device, centres, height, depth):
    depth -= camera_at((0, 0, 1)).clip_start * (height < 1)
    holder = Thing(soup(np.eye(3)), INK, placed(scale=(1, 2, 1)))
    assert depth_along_axis(device, [holder], height, centres) == pytest.approx(depth, rel=0.005)


@pytest.mark.parametrize("count", [0, 1, 40, 120])
def test_overlap_is_exact_for_few_boxes_and_never_too_low(count):
    random = np.random.default_rng(count)
    lows = random.random((count, 3), np.float32)
    bounds = np.stack([lows, lows + random.random((count, 3), np.float32) * 0.4], 1)
    # For each axis, whether the low side of one box lies within another.
    x, y, z = (((lows[:, None] >= bounds[:, 0]) & (lows[:, None] <= bounds[:, 1])) * 1.0).transpose(2, 0, 1)
    most = max(((y * row) @ z.T).max() for row in x) if count else 0
    assert most <= max_overlap(bounds) <= (most if count <= 40 else 1.5 * most)


def test_puffs_in_a_room_of_fog_need_room_for_two():
    lows = np.array([(x, y, 0) for x in range(60) for y in range(60)], np.float32)
    assert max_overlap(np.concatenate([np.stack([lows, lows + 0.5], 1), [[(-1, -1, -1), (99, 99, 99)]]])) == 2
