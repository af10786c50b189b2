"""Switches that change how lights are sampled, or what they shine on, against Cycles."""

import bpy
import pytest

from support import build
from support.blender import empty_scene, render_pair
from support.compare import Grid, assert_same, differing_cells
from support.nodes import emission, material, node, world
from support.scenes.booth import booth, in_cell, lamp, unseen
from support.variations import assign, check_steps


def assert_follows(path, value):
    """The setting changes Cycles' picture, and Warpath's alike."""
    __tracebackhide__ = True
    without = render_pair("CYCLES")
    assign(path, value)
    reference = render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(render_pair(), reference)


def lamps():
    booth()
    unseen(build.plane(material(node("BsdfDiffuse")), (0, 0, 0.45), 0.95))
    for number, energy in enumerate((0.02, 3, 0.02, 0)):
        lamp("AREA", 0.4, energy=energy, size=0.1).location.x = 0.2 * number - 0.3


def panel():
    """Cycles chooses triangles by their area, and so seldom the small one."""
    glossy, diffuse = node("BsdfAnisotropic", Roughness=0.5), node("BsdfDiffuse", Color=(0.02, 0.1, 0.6))
    booth().data.materials[0] = material(node("MixShader", 0.9, glossy, diffuse))
    unseen(build.plane(emission(4.0), (0, 0, 0.4), 0.4, name="Panel"))
    unseen(build.plane(emission((1, 0, 0), 1), (0, 0, -3), 1.5))  # dim, but bright enough in one channel


def test_clamps_and_visibility_act_as_in_cycles_without_its_light_tree():
    scene, grid = empty_scene(samples=256), Grid(["lamps", "panel"])
    scene.cycles.use_light_tree, scene.cycles.sample_clamp_indirect = False, 100
    build.chart_camera(grid, 12)
    for cell in (lamps, panel):
        with in_cell(grid, cell.__name__):
            cell()
    steps = [
        {"cycles.sample_clamp_indirect": (0.5, "lamps")},
        {"cycles.sample_clamp_direct": (2, "lamps")},
        {"cycles.sample_clamp_direct": (0, "lamps"), "Panel.visible_diffuse": (False, "panel")},
    ]
    check_steps(grid, steps)


def roofed_floor():
    scene = empty_scene(12, 12, samples=64)
    build.camera((0, 0, 0.4), type="ORTHO", ortho_scale=2)
    build.plane(size=4, name="Floor")
    build.plane(None, (0, 0, 0.5), 3)
    return scene


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="older versions of Cycles may lack the switch")
def test_world_without_shadows():
    roofed_floor()
    world(node("TexChecker", Color1=(0.2, 0.4, 0.9), Color2=0.8))
    assert_follows("world.cycles.use_shadows", False)


@pytest.mark.parametrize("scheduler", ["MEGAKERNEL", pytest.param("SPLIT", marks=pytest.mark.gpu)])
def test_object_with_its_own_ao_distance(scheduler):
    scene = roofed_floor()
    world(1.0)
    scene.cycles.use_fast_gi, scene.warpath.scheduler = True, scheduler
    assert_follows("Floor.cycles.ao_distance", 0.7)


def test_shadow_catcher_shows_the_light_of_a_lamp_that_is_none():
    scene = empty_scene(12, 12, samples=64)
    scene.render.film_transparent = True
    build.camera(type="ORTHO", ortho_scale=2)
    world(0.2)
    build.plane(size=4).is_shadow_catcher = True
    unseen(build.plane(emission(0.0), (0.3, 0, 0.3), 1))
    lamp("AREA", 1, size=1.5, energy=4).name = "Added"
    assert_follows("Added.is_shadow_catcher", False)
