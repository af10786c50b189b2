"""`warpath.render`."""

import subprocess
import sys

import bpy
import numpy as np
import pytest

import warpath
from support.scenes.poster import GREEN, RED, SKY, assert_poster, build_poster, expected_poster
from warpath.engine.blender import layer


def test_passes_come_as_arrays_and_the_scene_stays_as_it_was(scene):
    red, _ = build_poster()
    red.pass_index, scene.render.engine, scene.render.use_compositing = 5, "CYCLES", True
    scene.view_layers[0].use_pass_z = scene.view_layers[0].use_pass_object_index = True
    passes = warpath.render()
    index = passes.pop("Object Index" if bpy.app.version >= (5, 0) else "IndexOB")
    assert passes.keys() == {"Combined", "Depth"}
    assert_poster(passes["Combined"], expected_poster(32)[::-1])
    assert (index.shape, index[-1, 0, 0], index[0, 0, 0]) == ((32, 32, 1), 5, 0)
    assert passes["Depth"][-1, 0, 0] == pytest.approx(scene.camera.location.z)
    assert all(each.dtype == np.float32 and each.flags.c_contiguous for each in passes.values())
    assert (scene.render.engine, scene.render.use_compositing) == ("CYCLES", True)


def test_a_view_layer_and_an_eye_can_be_chosen(scene):
    red, _ = build_poster()
    reds = bpy.data.collections.new("Reds")
    scene.collection.children.link(reds)
    scene.collection.objects.unlink(red)
    reds.objects.link(red)
    other = scene.view_layers.new("No red")
    other.layer_collection.children["Reds"].exclude, other.use = True, False
    assert_poster(warpath.render(view_layer="No red")["Combined"], expected_poster(32, red=SKY)[::-1])
    assert [each.use for each in scene.view_layers] == [True, False]

    scene.render.use_multiview, scene.camera.data.stereo.interocular_distance = True, 0.5
    left, right = (warpath.render(view=view)["Combined"] for view in ("left", "right"))
    assert np.abs(left - right).max() > 0.5
    np.testing.assert_array_equal(warpath.render()["Combined"], left)


def test_persistent_data_lasts_from_call_to_call(scene, monkeypatch):
    red, green = build_poster()
    scene.render.use_persistent_data = scene.render.use_compositing = True
    opened, open_device = [], layer.open_device
    monkeypatch.setattr(layer, "open_device", lambda choice: opened.append(choice) or open_device(choice))
    warpath.render()
    red.location, green.location = green.location.copy(), red.location.copy()
    assert_poster(warpath.render()["Combined"], expected_poster(32, red=GREEN, green=RED)[::-1])
    assert len(opened) == 1


def test_failures_raise(scene):
    build_poster()
    with pytest.raises(ValueError, match='no view layer "Other"'):
        warpath.render(view_layer="Other")
    with pytest.raises(ValueError, match='no view "right"'):
        warpath.render(view="right")
    bpy.data.objects.remove(scene.camera)
    with pytest.raises(RuntimeError, match="camera"):
        warpath.render()


def test_it_needs_no_enabled_addon(scene, tmp_path):
    build_poster()
    scene.render.engine = "CYCLES"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    script = (
        "import os, bpy, numpy, warpath; bpy.ops.wm.open_mainfile(filepath=os.path.abspath('scene.blend'));"
        "numpy.save('out.npy', [warpath.render()['Combined'] for _ in range(2)][1])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, timeout=120)  # it must also exit
    assert_poster(np.load(tmp_path / "out.npy"), expected_poster(32)[::-1])


@pytest.mark.gpu
def test_cupy_arrays(scene):
    import cupy

    build_poster()
    picture = warpath.render(xp=cupy)["Combined"]
    assert isinstance(picture, cupy.ndarray)
    assert_poster(picture.get(), expected_poster(32)[::-1])
