"""What the data passes see through, and the denoising passes' options and motion, against Cycles."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene
from support.compare import assert_same, differing_cells
from support.nodes import material, node, world
from support.passes import layer_pairs

needs_cycles_5_3 = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older versions of Cycles have other passes")


def assert_passes_match(ours, reference, names):
    __tracebackhide__ = True
    assert ours.keys() == reference.keys()
    for name in names:
        assert differing_cells(np.zeros_like(reference[name]), reference[name]), name
        assert not differing_cells(ours[name], reference[name]), name


def test_data_passes_see_through_ray_portals():
    scene = empty_scene(8, 8, samples=64)
    build.camera(type="ORTHO", ortho_scale=1)
    world(0.5).mist_settings.start = 0
    scene.world.mist_settings.depth = 8
    build.plane(size=4, rotation=(0.4, 0, 0)).pass_index = 1
    build.plane(material(node("BsdfRayPortal")), (1.2, 0, 3), 4).pass_index = 2
    switches = ("z", "mist", "normal", "object_index")
    build.set_properties(scene.view_layers[0], {f"use_pass_{name}": True for name in switches})
    ours, reference = layer_pairs(), layer_pairs("CYCLES")
    assert_passes_match(ours, reference, set(reference) - {"Combined"})


def moving(placed, path, step):
    start = np.array(getattr(placed, path))
    for frame in (0, 1, 2):
        setattr(placed, path, start + np.multiply(step, frame - 1))
        placed.keyframe_insert(path, frame=frame)


@needs_cycles_5_3
@pytest.mark.parametrize("options", [True, False])
def test_denoising_passes_follow_their_options_and_show_motion(options):
    scene = empty_scene(32, 24, samples=32)
    world(0.5)
    camera = build.camera((0, -4, 1.2), look_at=(0, 0, 0.3), lens=30, clip_end=20)
    moving(camera, "rotation_euler", (0.02, 0, 0.05))
    moving(camera, "location", (0.1, 0.2, 0))
    build.plane(material(node("BsdfAnisotropic", Color=(0.9, 0.6, 0.3), Roughness=0)), size=5)
    moving(build.cube(material(node("BsdfDiffuse", Color=(0.2, 0.7, 0.3))), (-1, 0, 0.8)), "location", (0.3, -0.2, 0.1))
    build.cube(material(node("BsdfAnisotropic", Color=(0.3, 0.4, 0.9), Roughness=0.6)), (1, 0, 0.8))
    scene.frame_set(1)
    settings = scene.view_layers[0].cycles
    settings.denoising_store_passes = settings.denoising_store_motion_passes = True
    settings.denoising_pass_follow_reflections = settings.denoising_pass_use_albedo_roughness_weighting = options
    ours, reference = layer_pairs(), layer_pairs("CYCLES")
    backward = "Denoising Backward Motion"
    assert_passes_match(ours, reference, set(reference) - {backward})
    # Cycles leaves the division by depth out of the world's motion. That of a far dome is what it should be.
    camera.data.clip_end = 1e5
    build.sphere(size=2e4)
    domed = layer_pairs("CYCLES")[backward]
    assert_same(ours[backward][..., :2], domed[..., :2])
    assert_same(ours[backward][:, :8], reference[backward][:, :8])
