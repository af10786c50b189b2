"""Where Cycles' picture rests on rounding or on its choice of samples, a warning says so; and nowhere else."""

from dataclasses import replace

import pytest

from support.plain import SQUARE, Thing, ball, bsdf, camera_at, fog, lamp, material, picture_of, placed, scene_of
from support.reports import Reporter
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.settings import LightPaths

FLOOR = Thing(SQUARE, material(bsdf("Diffuse")), placed(scale=3))


def area(name, at=(0, 0, 2), side=3, strength=30, **settings):
    return replace(lamp("AREA", at, strength, size=(side, side), **settings), name=name)


def warnings_of(device, lamps, things=(), **light_paths):
    camera, monitor = camera_at((0, -0.1, 1.5)), Reporter()
    scene = scene_of([FLOOR, *things], lamps, camera=camera, samples=32, light_paths=LightPaths(**light_paths))
    picture_of(scene, device, monitor=monitor)
    return "\n".join(monitor.warnings)


@pytest.mark.parametrize(
    ("second", "side", "warns"),
    [
        ((0, 0, 2), 3, True),
        ((0.5, 0.3, 2), 3, True),
        ((0, 0, 2), 0.1, False),
        ((0, 0, 1.999), 3, False),
        ((3, 0, 2), 3, False),
    ],
    ids=["doubled", "overlapping", "too small for bounces", "apart", "side by side"],
)
def test_lamps_in_one_place(device, second, side, warns):
    warnings = warnings_of(device, [area("Key", side=side), area("Copy", second, side)])
    assert all(part in warnings for part in ('"Key"', '"Copy"', "darker")) if warns else not warnings


@pytest.mark.parametrize(
    ("at", "ceiling", "warns"),
    [
        ((0.5, 1, 3.3), {}, True),
        ((0.5, 1, 3.299), {}, False),
        ((5.2, 1, 3.3), {}, False),
        ((0.5, 1, 3.3), {"visibility": Visibility.CAMERA}, False),
    ],
    ids=["flush", "below", "beside", "no shadows"],
)
@pytest.mark.parametrize("kind", ["AREA", "POINT"])
def test_lamp_in_a_ceiling(device, kind, at, ceiling, warns):
    things = [Thing(SQUARE, FLOOR.material, placed((0, 0, 3.3), 5), **ceiling)]
    warnings = warnings_of(device, [replace(lamp(kind, at, 30, size=(0.2, 0.2)), name="Key")], things)
    assert '"Key" lies exactly in a face' in warnings if warns else not warnings


@pytest.mark.parametrize(("clamp", "warns"), [(0.5, True), (1e4, False)])
def test_clamp_of_a_glow_in_fog(device, clamp, warns):
    haze = Thing(ball(1), material(None, fog(density=0.3, anisotropy=0.9)), placed(scale=3))
    light = area("Key", (0, 0, 0.2), 0.02, facing=(0, 0, -1))
    warnings = warnings_of(device, [light], [haze], clamp_direct=clamp)
    assert "Clamp Direct Light dims the glow" in warnings if warns else not warnings


@pytest.mark.parametrize(
    ("settings", "warns"),
    [
        ({"clamp_direct": 0.7}, True),
        ({"clamp_direct": 100}, False),
        ({"clamp_direct": 0.7, "light_tree": False}, False),
    ],
    ids=["low", "never reached", "no light tree"],
)
def test_clamp_among_several_lights(device, settings, warns):
    shade = Thing(SQUARE, FLOOR.material, placed((1, 0, 1.9), 0.3))
    lamps = [area("Key", (-1, 0, 2), 0.1), area("Hidden", (1, 0, 2), 0.1), area("Fill", (0, 2, 2), 0.1)]
    warnings = warnings_of(device, lamps, [shade], **settings)
    assert "Clamp Direct Light takes a share" in warnings if warns else not warnings
