"""Persistent Data and stereo views: what is kept between renders, and when it is given back."""

import gc
import weakref

import bpy
import numpy as np
import pytest

from support import blender, build
from support.nodes import emission, node
from support.scenes.poster import GREEN, assert_poster, build_poster, expected_poster
from warpath.engine.blender import layer
from warpath.engine.blender.export.geometry import library as geometries
from warpath.engine.render.upload import mesh_store


@pytest.fixture
def poster(scene):
    scene.render.use_persistent_data = True
    return build_poster()


@pytest.fixture
def work(monkeypatch):
    """Returns the meshes that were read and those that were stored since it was last called."""
    read, stored, export, upload = [], [], geometries.export_mesh, mesh_store.upload_triangles
    monkeypatch.setattr(geometries, "export_mesh", lambda name, *rest: read.append(name) or export(name, *rest))
    monkeypatch.setattr(
        mesh_store, "upload_triangles", lambda *all: stored.extend(m.name for m in all[2].meshes) or upload(*all)
    )

    def work():
        done = sorted(read), sorted(stored)
        del read[:], stored[:]
        return done

    return work


@pytest.fixture
def devices(monkeypatch):
    opened, real = [], layer.open_device
    monkeypatch.setattr(layer, "open_device", lambda choice: opened.append(real(choice)) or opened[-1])
    return opened


def test_a_render_reads_and_uploads_only_what_changed(scene, poster, work, devices):
    red, green = poster
    assert_poster(blender.render(), expected_poster(32))
    assert work() == (["Green", "Red"], ["Green", "Red"])
    red.location, green.location = green.location.copy(), red.location.copy()
    assert_poster(blender.render(), expected_poster(32)[::-1, ::-1])
    assert work() == ([], [])
    red.active_material.node_tree.nodes["Emission"].inputs["Color"].default_value = GREEN
    assert_poster(blender.render(), expected_poster(32, red=GREEN))
    assert work()[1] == []
    green.data.transform(np.diag([0.5, 0.5, 1, 1]).tolist())
    green.data.update()
    picture = blender.render()
    assert work()[0] == ["Green"] and len(devices) == 1
    scene.render.use_persistent_data = False
    assert_poster(picture, blender.render())
    assert work() == (["Green", "Red"], ["Green", "Red"])


@pytest.mark.parametrize("shutter", [None, "START"])
def test_an_animation_has_the_frames_that_it_has_without(scene, poster, work, tmp_path, shutter):
    red, green = poster
    wave = red.modifiers.new("Slide", "DISPLACE")
    wave.direction = "X"
    tint = green.active_material.node_tree.nodes["Emission"].inputs["Strength"]
    for frame in (1, 3):
        wave.strength = tint.default_value = frame / 2
        wave.keyframe_insert("strength", frame=frame)
        tint.keyframe_insert("default_value", frame=frame)
    scene.frame_end, scene.render.use_motion_blur = 3, bool(shutter)
    scene.render.motion_blur_position = shutter or "CENTER"
    frames = []
    for persistent in (True, False):
        scene.render.use_persistent_data, scene.render.filepath = persistent, f"{tmp_path}/#"
        bpy.ops.render.render(animation=True)
        frames.append([blender.read_picture(tmp_path / f"{frame}.exr") for frame in (1, 2, 3)])
        assert work()[1].count("Red") == 3
    assert np.abs(np.diff(frames[0], axis=0)).max((1, 2, 3)).min() > 0.4
    np.testing.assert_allclose(*frames, atol=1e-5)


def switch_off(scene):
    scene.render.use_persistent_data = False


def switch_engine(scene):
    blender.render("CYCLES")


def load_another_file(_scene):
    blender.empty_scene()


@pytest.mark.parametrize("ending", [switch_off, switch_engine, load_another_file])
def test_the_device_is_freed_at_once_when_blender_drops_the_data(scene, poster, devices, ending):
    gc.disable()
    try:
        blender.render()
        assert devices[0].ledger.used > 0
        ending(scene)
        assert devices[0].ledger.used == 0
    finally:
        gc.enable()


def test_stereo_views_share_one_upload_which_ends_with_the_render(scene, poster, work, devices):
    scene.render.use_persistent_data, scene.render.use_multiview = False, True
    bpy.ops.render.render()
    assert work() == (["Green", "Red"], ["Green", "Red"])
    assert [device.ledger.used for device in devices] == [0]


@pytest.mark.parametrize("persistent", [False, True])
def test_no_cycle_keeps_an_old_frames_meshes_or_images(scene, poster, monkeypatch, persistent):
    """The garbage collector counts objects, not bytes, so it could leave many frames in memory."""

    def watch(exported, *_):
        images = [each.properties.get("image") for material in exported.materials for each in material.graph.nodes]
        watched.extend(weakref.ref(each) for each in (*exported.meshes, *filter(None, images)))
        return blender.painted_frame(exported)

    watched, scene.render.use_persistent_data = [], persistent
    monkeypatch.setattr(layer, "sample_frame", watch)
    textured = build.cube(emission(node("TexImage", image=bpy.data.images.new("Image", 1, 1))))
    gc.disable()
    try:
        bpy.ops.render.render()
        textured.hide_render = True
        bpy.ops.render.render()
        assert [each() is not None for each in watched] == [
            persistent,
            persistent,
            False,
            False,
            persistent,
            persistent,
        ]
    finally:
        gc.enable()
