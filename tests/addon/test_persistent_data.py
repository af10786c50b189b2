"""Persistent Data and stereo views: what is kept between renders, and when it is given back."""

import gc
import weakref

import bpy
import numpy as np
import pytest

from support import blender, build
from support.exporting import hidden_collection, instance_of
from support.nodes import emission, material, node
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


def move_the_camera(scene, _red):
    scene.camera.location.x += 0.3


def move_an_object(_scene, red):
    red.location.x += 0.4


def move_an_instancer(scene, _red):
    scene.objects["Instancer 3"].location.y -= 0.5


def move_a_member(_scene, _red):
    bpy.data.objects["Member"].location.y += 0.1


def move_a_lamp(scene, _red):
    scene.objects["Point"].location.x -= 1


def dim_a_lamp(scene, _red):
    scene.objects["Point"].data.energy /= 4


def hide_an_instancer(scene, _red):
    scene.objects["Instancer 5"].hide_render = True


def hide_from_the_camera(_scene, red):
    red.visible_camera = False


def recolour_an_instancer(scene, _red):
    scene.objects["Instancer 7"].color = (0, 0, 1, 1)


def assign_a_material(scene, _red):
    slot = scene.objects["Green"].material_slots[0]
    slot.link = "OBJECT"
    slot.material = bpy.data.materials.new("Plain")


def test_each_edit_gives_the_picture_of_a_fresh_render(scene, poster, work, tmp_path):
    member = build.cube(material(node("BsdfDiffuse", node("ObjectInfo")["Color"])), size=0.15, name="Member")
    collection = hidden_collection(member)
    for index in range(80):
        instance_of(collection, (index % 10 * 0.2 - 0.9, 0.9 - index // 10 * 0.2, 0.5), name=f"Instancer {index}")
    build.light("POINT", (0, 0, 2), energy=50)
    edits = [move_the_camera, move_an_object, move_an_instancer, move_a_member, move_a_lamp]
    edits += [hide_an_instancer, hide_from_the_camera, recolour_an_instancer, dim_a_lamp, assign_a_material]
    kept = [blender.render()]
    work()
    for edit in edits:
        edit(scene, poster[0])
        kept.append(blender.render())
        assert work() == ([], []) or edit in (hide_from_the_camera, assign_a_material), edit.__name__
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"{edit.__name__}.blend"), copy=True)
    for edit, before, after in zip(edits, kept, kept[1:], strict=False):
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / f"{edit.__name__}.blend"))
        assert np.abs(after - before).max() > 0.05, edit.__name__
        np.testing.assert_allclose(after, blender.render(), atol=1e-4, err_msg=edit.__name__)


def test_keyed_switches_give_the_frames_that_they_give_without(scene, poster, tmp_path):
    """Blender flags these objects as it does for a change of colour."""
    red, green = poster
    green.instance_type, build.plane(emission(1.0), size=0.3).parent = "VERTS", green
    for owner, switch, frame in (
        (red, "hide_render", 2),
        (green, "show_instancer_for_render", 3),
        (red, "is_holdout", 4),
    ):
        owner.keyframe_insert(switch, frame=frame)
        setattr(owner, switch, not getattr(owner, switch))
        owner.keyframe_insert(switch, frame=frame - 1)
    scene.frame_end, frames = 4, []
    for persistent in (True, False):
        scene.render.use_persistent_data, scene.render.filepath = persistent, f"{tmp_path}/#"
        bpy.ops.render.render(animation=True)
        frames.append([blender.read_picture(tmp_path / f"{frame}.exr") for frame in (1, 2, 3, 4)])
    assert np.abs(np.diff(frames[1], axis=0)).max((1, 2, 3)).min() > 0.4
    np.testing.assert_allclose(*frames, atol=1e-5)
