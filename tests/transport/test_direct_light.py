"""A white floor under one light has the radiance that geometry says, with and without MIS."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    SQUARE,
    UNBIASED,
    Shape,
    Thing,
    bsdf,
    camera_at,
    emission,
    lamp,
    material,
    picture_of,
    placed,
    scene_of,
)
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.light import LampKind
from warpath.engine.scene.material import EmissionSampling

POWER = 10
FLOOR = Thing(SQUARE, material(bsdf("Diffuse")), placed(scale=50))
UNSEEN = Visibility.ALL & ~Visibility.CAMERA
PLACES = np.array([(0, 0, 0), (0.6, -0.3, 0), (-1.5, 1, 0)])
# Every scene has these, so that all share one kernel.
DARK_LAMPS = [lamp(kind.name, strength=0) for kind in LampKind]
DARK = material(emission(strength=0))
VEIL = material(bsdf("Transparent", (0.6, 0.6, 0.6)))
BURIED = [Thing(SQUARE, surface, placed((x, 0, -5))) for x, surface in ((0, DARK), (3, DARK), (6, VEIL))]


def assert_irradiance(device, expected, lamps=(), things=(), samples=4096, rtol=0.005):
    scene = scene_of([FLOOR, *things, *BURIED], [*lamps, *DARK_LAMPS], None, None, (1, 1), samples, UNBIASED)
    cameras = [camera_at(place + np.array([0, 0, 9]), place, 1e-4, orthographic=True) for place in PLACES]
    pixels = [
        picture_of(replace(scene, camera=camera), device, flatten_triangles=0, batch_samples=samples)[0, 0, 0]
        for camera in cameras
    ]
    np.testing.assert_allclose(np.pi * np.array(pixels), expected, rtol=rtol, atol=1e-7)


def from_point(at, radius=0):
    """With a radius, from a disk that faces each place."""
    distance = np.linalg.norm(at - PLACES, axis=1)
    return POWER / (4 * np.pi) * at[2] / distance / (distance**2 + radius**2)


def from_outline(transform, outline):
    """Lambert's formula, for a polygon of unit radiance."""
    corners = outline @ transform[:, :2].T + transform[:, 3] - PLACES[:, None]
    following = np.roll(corners, 1, axis=1)
    normals = np.cross(corners, following)
    sines = np.linalg.norm(normals, axis=2)
    return np.abs((np.arctan2(sines, (corners * following).sum(2)) * normals[..., 2] / sines).sum(1)) / 2


with_and_without_mis = pytest.mark.parametrize("mis", [True, False], ids=["MIS", "no MIS"])


@with_and_without_mis
@pytest.mark.parametrize(("radius", "soft"), [(0, True), (1e-3, False), (0.8, True), (0.8, False)])
def test_point_lamp(device, radius, soft, mis):
    at = (0.2, 0.1, 1.5)
    light = lamp("POINT", at, POWER, radius=radius, soft_falloff=soft, multiple_importance=mis)
    assert_irradiance(device, from_point(at, radius * soft), [light])


@with_and_without_mis
def test_inside_a_sphere_lamp(device, mis):
    light = lamp("POINT", (0, 0, 1), POWER, radius=3, soft_falloff=False, multiple_importance=mis)
    assert_irradiance(device, POWER / (4 * np.pi * 3**2), [light])


@with_and_without_mis
@pytest.mark.parametrize(("radius", "soft"), [(0, True), (0.2, True), (0.2, False)])
def test_spot_lamp_is_a_point_lamp_within_its_cone(device, radius, soft, mis):
    at = (0, 0, 2)
    light = lamp("SPOT", at, POWER, angle=1.1, radius=radius, soft_falloff=soft, multiple_importance=mis)
    assert_irradiance(device, from_point(at, radius * soft) * (1, 1, 0), [light])


def test_spot_blend_and_scale(device):
    at, scale, edge = (0, 0, 2), np.array([2, 1, 1]), np.cos(0.7)
    local = (at - PLACES) / scale
    x = ((local[:, 2] / np.linalg.norm(local, axis=1) - edge) / (0.9 * (1 - edge))).clip(0, 1)
    light = lamp("SPOT", at, POWER, scale=scale, angle=1.4, blend=0.9)
    assert_irradiance(device, from_point(at) * x * x * (3 - 2 * x), [light])


@with_and_without_mis
@pytest.mark.parametrize("angle", [0, 1e-4, 0.01, 1.5])
def test_sun(device, angle, mis):
    assert_irradiance(
        device, 0.8 * POWER, [lamp("SUN", (0, 0, 0), POWER, (0, 3, 4), angle=angle, multiple_importance=mis)]
    )


@with_and_without_mis
@pytest.mark.parametrize("ellipse", [False, True])
@pytest.mark.parametrize("height", [1, 40])
def test_area_lamp(device, height, ellipse, mis):
    light = lamp("AREA", (0, 0, height), POWER, (1, -1, 5), (2, 1, 1), size=(1, 0.7), ellipse=ellipse)
    turns = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    outline = np.column_stack([np.cos(turns), np.sin(turns)]) if ellipse else SQUARE.points[:, :2]
    radiance = POWER / (np.pi * 1.4 * (np.pi / 4 if ellipse else 1))
    expected = radiance * from_outline(light.transform, outline * (0.5, 0.35))
    assert_irradiance(device, expected, [replace(light, multiple_importance=mis)])


@with_and_without_mis
@pytest.mark.parametrize("spread", [0, 0.05, 1])
def test_spread_keeps_the_power_under_a_wide_area_lamp(device, spread, mis):
    light = lamp("AREA", (0, 0, 1), POWER, size=(5, 4), spread=spread, multiple_importance=mis)
    assert_irradiance(device, POWER / 20, [light])


def test_spread_fades_with_the_tangent(device):
    at, half = (0, 0, 3), 0.5
    tangent = np.linalg.norm(PLACES, axis=1) / at[2]
    fade = (np.tan(half) - tangent).clip(0) / (np.tan(half) - half)
    light = lamp("AREA", at, POWER, size=(1e-3, 1e-3), spread=2 * half)
    assert_irradiance(device, 4 * from_point(at) * fade / np.hypot(1, tangent), [light])


def test_an_area_lamp_is_dark_from_behind(device):
    assert_irradiance(device, 0, [lamp("AREA", (0, 0, 1), POWER, (0, 0, -1))])


@pytest.mark.parametrize("sampling", EmissionSampling, ids=lambda each: each.name)
@pytest.mark.parametrize("mirrored", [1, -1], ids=["back", "front of a mirrored instance"])
def test_mesh_light(device, mirrored, sampling):
    glow = material(emission(strength=2), emission_sampling=sampling)
    panel = Thing(SQUARE, glow, placed((-0.3, 0.2, 1), (1.5, 0.8, mirrored), (1, -1, 9)), UNSEEN)
    twin = replace(panel, transform=placed((0, 0, -9)))
    expected = 2 * from_outline(panel.transform, SQUARE.points[:, :2])
    assert_irradiance(device, expected, things=[panel, twin], samples=1 << 16)


@pytest.mark.parametrize("height", [2, 300])
def test_many_lights_add_up(device, height):
    """A strip of 80 emitters and a row of lamps, so that the tree has several levels."""
    points = np.array([(x, y, 0) for x in np.linspace(-1, 1, 41) for y in (-1, 1)])
    strip = Shape(points, np.arange(80)[:, None] + (0, 1, 2))
    panel = Thing(strip, material(emission(strength=2)), placed((0, 0, height), (3, 1, 1)), UNSEEN)
    bulbs = [(x, 0.5, height - 0.5) for x in np.linspace(-2, 2, 20)]
    expected = 2 * from_outline(panel.transform, SQUARE.points[:, :2]) + sum(from_point(at) for at in bulbs) / 4
    lamps = [lamp("POINT", at, POWER / 4, radius=0.3, soft_falloff=False) for at in bulbs]
    assert_irradiance(device, expected, lamps, [panel], samples=1 << 15)


@pytest.mark.parametrize("emitter", [False, True], ids=["lamp", "mesh light"])
def test_each_transparent_sheet_passes_its_share(device, emitter):
    transform = placed((0, 0, 1), 2)
    sheets = [Thing(SQUARE, VEIL, placed((0, 0, z), 9), UNSEEN) for z in (0.3, 0.6)]
    panels = [Thing(SQUARE, material(emission()), transform, UNSEEN)] * emitter
    lamps = [lamp("AREA", (0, 0, 1), 16 * np.pi, size=(4, 4))] * (not emitter)
    expected = 0.6**2 * from_outline(transform, SQUARE.points[:, :2])
    assert_irradiance(device, expected, lamps, sheets + panels, samples=1 << 16)


@pytest.mark.parametrize("users", [1, 2], ids=["flattened", "shared"])
@pytest.mark.parametrize(("size", "distance"), [(1, 0), (1e-4, 0), (1e5, 0), (10, 1e4), (1e4, 1e6)])
def test_a_tilted_floor_never_shadows_itself(device, size, distance, users):
    """A grazing sun is the hardest case for the offset of shadow rays."""
    centre, floor = distance * np.array([0.6, -0.5, 0.7]), Shape(SQUARE.points * (1, 3, 1) + 0.1, SQUARE.triangles)
    transform = placed(centre, size * np.array([1, 0.4, 1]), (1, 2, 3))
    across, _, normal = (transform[:, :3] / np.linalg.norm(transform[:, :3], axis=0)).T
    things = [Thing(floor, FLOOR.material, transform), Thing(floor, FLOOR.material, visibility=Visibility.GLOSSY)]
    hidden = [replace(each, visibility=Visibility.GLOSSY) for each in BURIED]
    camera = camera_at(centre + normal * size, centre, size / 2, orthographic=True, clip_start=0, clip_end=2 * size)
    sun = lamp("SUN", facing=0.02 * normal + np.sqrt(1 - 0.02**2) * across)
    scene = scene_of(things[:users] + hidden, [sun, *DARK_LAMPS], None, camera, (32, 32), 16, UNBIASED)
    np.testing.assert_allclose(picture_of(scene, device, flatten_triangles=0)[..., 0], 0.02 / np.pi, rtol=0.01)
