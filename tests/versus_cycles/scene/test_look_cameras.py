"""Cameras and the frame, against Cycles. One set serves every case."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, render, render_pair
from support.compare import assert_same, differing_cells
from support.nodes import emission

ORTHO = {"data.type": "ORTHO", "data.ortho_scale": 4}
BLUR = {"data.dof.use_dof": True, "data.dof.aperture_fstop": 0.03, "data.dof.focus_distance": 2.5}
# What a case starts from, and the change that it tests. Paths start at the camera object or at the scene.
CASES = {
    "lens": ({}, {"data.lens": 30}),
    "vertical fit": ({}, {"data.sensor_fit": "VERTICAL", "data.sensor_height": 30}),
    "portrait": ({"render.resolution_x": 24, "data.sensor_fit": "HORIZONTAL"}, {"data.sensor_fit": "AUTO"}),
    "shift": ({}, {"data.shift_x": 0.1, "data.shift_y": -0.15}),
    "pixel aspect": ({"data.shift_x": 0.1}, {"render.pixel_aspect_y": 2}),
    "clipping": ({}, {"data.clip_start": 4.6, "data.clip_end": 5.4}),
    "mirrored and scaled": ({}, {"scale": (-2, 3, 0.5)}),
    "orthographic": ({}, ORTHO),
    "orthographic shift": (ORTHO, {"data.shift_x": -0.2, "data.shift_y": 0.1}),
    "orthographic clipping": (ORTHO, {"data.clip_start": 4.6, "data.clip_end": 5.4}),
    "depth of field": ({}, BLUR),
    "blades": (BLUR, {"data.dof.aperture_blades": 3}),
    "blade rotation": (BLUR | {"data.dof.aperture_blades": 3}, {"data.dof.aperture_rotation": 1.0}),
    "anamorphic": (BLUR, {"data.dof.aperture_ratio": 2}),
    "focus object": (BLUR, {"data.dof.focus_object": lambda: bpy.data.objects["Cube.004"]}),
    "orthographic depth of field": (ORTHO, BLUR | {"data.dof.aperture_fstop": 1}),
    "from a spot": ({}, {"scene.camera": lambda: build.light("SPOT", (0.5, -1, 5), spot_size=1.0, energy=0)}),
    "from an empty": ({}, {"scene.camera": lambda: build.add_object(None, (0.5, -1, 5))}),
    "border": ({"render.border_min_x": 0.35, "render.border_max_y": 0.7}, {"render.use_border": True}),
}


def build_set():
    scene = empty_scene(48, 32, samples=256)
    build.camera((0.5, -1, 5), look_at=(0, 0, 0))
    for index, color in enumerate(np.random.default_rng(3).uniform(0, 3, (9, 3))):
        row, column = divmod(index, 3)
        build.cube(emission(tuple(color)), (column * 1.2 - 1.2, row * 0.9 - 0.9, index % 4 * 0.4 - 0.8), 0.4)
    return scene


def change(scene, settings):
    for path, value in settings.items():
        owner_path, _, name = path.removeprefix("scene.").rpartition(".")
        root = scene if path.startswith(("render.", "scene.")) else scene.camera
        setattr(root.path_resolve(owner_path) if owner_path else root, name, value() if callable(value) else value)


@pytest.mark.parametrize("case", CASES)
def test_camera_looks_as_in_cycles(case):
    if case == "from an empty" and bpy.app.version < (5, 3):
        pytest.skip("an older Cycles has another lens for it")
    scene, (start, tested) = build_set(), CASES[case]
    change(scene, start)
    without = render_pair("CYCLES")
    change(scene, tested)
    reference = render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(render_pair(), reference)


def test_marker_chooses_the_camera():
    scene = build_set()
    first, second = scene.camera, build.camera((2, 0, 4), look_at=(0, 0, 0))
    without = render_pair("CYCLES")
    scene.timeline_markers.new("Cut", frame=1).camera = first
    scene.camera = second
    ours, reference = render_pair(), render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(ours, reference)


@pytest.mark.parametrize("transparent", [False, True])
def test_empty_scene_is_black(scene, transparent):
    build.camera()
    scene.render.film_transparent = transparent
    assert (render() == (0, 0, 0, not transparent)).all()


def test_an_object_that_is_no_camera_gives_both_eyes_one_view():
    scene = build_set()
    scene.camera, scene.render.use_multiview = build.add_object(None, (0.5, -1, 5)), True
    assert bpy.ops.render.render() == {"FINISHED"}
