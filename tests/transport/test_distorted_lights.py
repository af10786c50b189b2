"""Lights under a shear or a scale of zero give what the same shape gives when it is modelled."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import SQUARE, Thing, ball, bsdf, camera_at, emission, lamp, material, picture_of, placed, scene_of
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.settings import LightPaths

SHEARS = {
    "tilted": [[3 * 0.88, 0, 3 * 0.48], [0, 1, 0], [-0.48, 0, 0.88]],
    "turned": [[3 * 0.7, -3 * 0.7, 0], [0.7, 0.7, 0], [0, 0, 1]],
    "mirrored": [[-2, 1, 0.5], [0.3, 1, 0], [0.4, 0.2, 1]],
}


def floor_under(things=(), lamps=()):
    """A white patch at the origin, so small that its light is the same all over."""
    floor = Thing(SQUARE, material(bsdf("Diffuse")), placed(scale=0.01))
    camera = camera_at((0, -0.001, 0.01), half_width=0.001, clip_start=1e-4)
    return scene_of([floor, *things], lamps, camera=camera, size=(8, 8), samples=256, light_paths=LightPaths(0))


def reflected_share(outline):
    """Of a polygon's radiance, by a white floor at the origin (Lambert 1760)."""
    corners = outline / np.linalg.norm(outline, axis=1, keepdims=True)
    following = np.roll(corners, 1, 0)
    across = np.cross(corners, following)
    sines = np.linalg.norm(across, axis=1)
    return abs((np.arctan2(sines, (corners * following).sum(1)) * across[:, 2] / sines).sum()) / (2 * np.pi)


def circle(radius):
    angles = np.linspace(0, 2 * np.pi, 256, endpoint=False)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("ellipse", [False, True])
@pytest.mark.parametrize("shear", SHEARS)
def test_sheared_area_lamp_spreads_its_power_over_its_true_shape(device, shear, ellipse):
    axes, place = np.array(SHEARS[shear]), np.array([0.3, 0.2, 0.9])
    light = replace(lamp("AREA", strength=5, ellipse=ellipse), transform=np.float32(np.column_stack([axes, place])))
    outline = circle(0.5) if ellipse else np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    area = np.linalg.norm(np.cross(*axes.T[:2])) * (np.pi / 4 if ellipse else 1)
    expected = 5 / (np.pi * area) * reflected_share(outline @ axes.T[:2] + place)
    assert picture_of(floor_under(lamps=[light]), device)[..., 0].mean() == pytest.approx(expected, rel=0.01)


def test_flattened_emissive_ball_shines_as_one_disk(device):
    transform = placed((0, 0, 0.6), (0.4, 0.4, 0))
    disk = Thing(ball(4), material(emission(strength=3)), transform, visibility=Visibility.ALL & ~Visibility.CAMERA)
    expected = 3 * 0.4**2 / (0.4**2 + 0.6**2)
    assert picture_of(floor_under([disk]), device)[..., 0].mean() == pytest.approx(expected, rel=0.02)


def test_parallel_beam_keeps_a_sharp_edge_far_away(device):
    """The patch is 10 m away, and 2 mm within the edge."""
    beam = lamp("AREA", (0.498, 0, 10), 5, spread=0)
    assert picture_of(floor_under(lamps=[beam]), device)[..., 0].mean() == pytest.approx(5 / np.pi, rel=0.01)
