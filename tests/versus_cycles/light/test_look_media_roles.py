"""Volumes among light groups, shadow catchers, holdouts and ray visibility, and in motion, against Cycles."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, render_pair
from support.compare import Grid, assert_same, differing_cells
from support.nodes import emission, node, world
from support.passes import layer_pairs
from support.scenes.animation import FRAME, animate
from support.scenes.booth import booth, in_cell, lamp, unseen
from support.scenes.grids import glow, grid, openvdb, volume
from support.scenes.media import filled

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other volumes")


def fog(density=3):
    return filled(node("VolumeScatter", Density=density))


def two_fires(on):
    for name, color, height in (("warm", (2, 1, 0), 0.2), ("cold", (0, 1, 2), 0.7)):
        filled(node("Emission", color), (0, 0, height), 0.4).lightgroup = name if on else ""


def caught_shadow(on):
    booth().is_shadow_catcher = True
    lamp("POINT", 1.2, energy=12)
    unseen(fog(3 * on))


def holdout_has_no_effect(on):
    booth()
    lamp("POINT", 1.2, energy=12)
    fog(1 + 2 * on).is_holdout = True


def panel():
    return unseen(build.plane(emission(1.0, 6), (0, 0, 0.9), 0.6))


def lighting(make, diffuse):
    """The light reaches the floor or the fog, but not both."""

    def case(on):
        booth()
        fog()
        build.set_properties(make(), {"visible_diffuse": diffuse, "visible_volume_scatter": diffuse != on})

    return case


ROLES = {case.__name__: case for case in (two_fires, caught_shadow, holdout_has_no_effect)}
ROLES |= {
    f"{name}, {diffuse=}": lighting(make, diffuse)
    for name, make in {"lamp": lambda: lamp("AREA", 0.9, size=0.6), "mesh light": panel}.items()
    for diffuse in (True, False)
}
ROLES["world"] = lambda on: filled(node("VolumeScatter", Density=3), (0, 0, 3))


def roles_chart(on):
    scene, cells = empty_scene(samples=96), Grid(ROLES)
    scene.cycles.pixel_filter_type, scene.render.film_transparent = "BOX", True
    build.chart_camera(cells, 8)
    world(0.3).cycles_visibility.scatter = not on
    for name in ("warm", "cold"):
        scene.view_layers[0].lightgroups.add(name=name)
    for name, case in ROLES.items():
        with in_cell(cells, name):
            case(on)
    return cells


def test_roles_of_volumes_are_those_in_cycles():
    roles_chart(False)
    wrong = layer_pairs("CYCLES")
    cells = roles_chart(True)
    reference, ours = layer_pairs("CYCLES"), layer_pairs()
    assert {cell for name in reference for cell in differing_cells(wrong[name], reference[name], cells)} == set(ROLES)
    for name in reference:
        assert_same(ours[name], reference[name], cells)


def wind(name, speed):
    """It fills the cell, and blows the harder the higher up."""
    values = np.multiply.outer(np.broadcast_to(np.linspace(0, 1, 8)[:, None], (8, 8, 8)), speed).astype(np.float32)
    made = openvdb.Vec3SGrid() if np.ndim(speed) else openvdb.FloatGrid()
    made.copyFromArray(values, ijk=(-4, -4, -4))
    made.name, made.transform = name, openvdb.createLinearTransform(0.1)
    return made


def carried(thing, blurs):
    animate(thing, "delta_location", (-0.35, 0, 0), (0.35, 0, 0))
    thing.cycles.use_motion_blur = blurs


def velocity(on):
    volume([grid(matrix=0.1), wind("velocity", (6 * on, 2 * on, 0))], glow(strength=8), rotation=(0, 0, 0.5))


def velocity_by_axes(on):
    winds = [wind(f"vel.{axis}", speed) for axis, speed in zip("xyz", (0.1, -0.05, 0.01), strict=True)]
    data = volume([grid(matrix=0.1), *winds], glow(strength=8)).data
    data.grids.load()
    build.set_properties(data, {"velocity_grid": "vel", "velocity_unit": "FRAME", "velocity_scale": 2.5 * on})


def moving_grid(on):
    carried(volume([grid(matrix=0.1)], glow(strength=8)), on)


def pattern_stays_behind(on):
    checks = node("TexChecker", node("NewGeometry")["Position"], 1, 0, 5)
    carried(build.cube(glow(checks, 6), (0, 0, 0.1), scale=(0.4, 0.4, 0.1)), on)


def blur_chart(on):
    cases = {case.__name__: case for case in (velocity, velocity_by_axes, moving_grid, pattern_stays_behind)}
    scene, cells = empty_scene(samples=64), Grid(cases)
    build.set_properties(scene.cycles, {"pixel_filter_type": "BOX", "volume_biased": True, "volume_step_rate": 0.25})
    build.set_properties(scene.render, {"use_motion_blur": True, "motion_blur_shutter": 1.2})
    build.chart_camera(cells, 12)
    for name, case in cases.items():
        with in_cell(cells, name):
            case(on)
    scene.frame_set(FRAME)
    return cells


def test_volumes_blur_as_in_cycles():
    blur_chart(False)
    reference = render_pair("CYCLES")
    cells = blur_chart(True)
    for position, changing in (("CENTER", set(cells.names)), ("END", {"velocity"})):
        bpy.context.scene.render.motion_blur_position = position
        before, reference = reference, render_pair("CYCLES")
        assert changing <= set(differing_cells(before, reference, cells))
        assert_same(render_pair(), reference, cells)
