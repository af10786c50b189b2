"""Each kind of advice is found where it is planted, and following it gives the gain that it promised."""

import bpy
import numpy as np
import pytest

from support import blender, planted
from warpath.engine.blender.last_reports import last_reports
from warpath.engine.blender.settings import addon_preferences
from warpath.engine.device.toolchain.nvrtc import installed_libraries

needs_nvrtc = pytest.mark.skipif(not installed_libraries(), reason="needs NVRTC")


@pytest.fixture(autouse=True)
def clean(scene, monkeypatch):
    monkeypatch.setenv("WARPATH_DEVICE", "cpu")
    planted.clean_scene(scene)
    yield
    addon_preferences().property_unset("card")


def advice(card=""):
    addon_preferences().card = card
    assert bpy.ops.warpath.estimate_memory() == {"FINISHED"}
    return last_reports[bpy.context.scene.name].check.advice


def used():
    return last_reports[bpy.context.scene.name].memory.used


def rendered_gain():
    """Of the first advice, with the pictures before and after."""
    before, size = blender.render(), used()
    assert bpy.ops.warpath.apply_advice(index=0) == {"FINISHED"}
    return before, blender.render(), size - used()


def light_the_world():
    bpy.context.scene.world = world = bpy.data.worlds.new("World")
    world.color = (1, 1, 1)


@needs_nvrtc
def test_a_clean_scene_gets_none(scene):
    planted.label(side=256)
    planted.rocks(3, 2)
    assert advice("H100") == ()


@pytest.mark.parametrize("persistent", [False, True])
def test_an_image_that_is_too_fine(scene, persistent):
    scene.render.use_persistent_data = persistent
    light_the_world()
    planted.label(side=4096)
    planted.rocks()
    first, second = advice()
    assert (first.kind, second.kind) == ("image size", "equal meshes") and "sidewall.jpg" in first.text
    before, after, gain = rendered_gain()
    assert gain == pytest.approx(first.gain, rel=0.2)
    np.testing.assert_allclose(after, before, atol=1e-3)
    assert bpy.data.images["sidewall.jpg"].size[:] == (4096, 4096)
    assert [each.kind for each in advice()] == ["equal meshes"]


def test_a_file_that_two_images_name_is_limited_in_both(tmp_path):
    light_the_world()
    _, first = planted.label(side=2048)
    first.image.save(filepath=str(tmp_path / "wall.png"))
    for node in (first, planted.label()[1]):
        node.image = bpy.data.images.load(str(tmp_path / "wall.png"))
    (found,) = advice()
    assert rendered_gain()[2] == pytest.approx(found.gain, rel=0.2)


def zoom_in(tree, node):
    coordinates, mapping = map(tree.nodes.new, ("ShaderNodeTexCoord", "ShaderNodeMapping"))
    mapping.inputs["Scale"].default_value = (0.001, 0.001, 1)
    tree.links.new(coordinates.outputs["UV"], mapping.inputs["Vector"])
    tree.links.new(mapping.outputs[0], node.inputs["Vector"])


def use_as_palette(tree, node):
    for corner in bpy.context.object.data.uv_layers[0].data:
        corner.uv = (0.3, 0.3)


def look_up_by_position(tree, node):
    tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Position"], node.inputs["Vector"])


def show_large_in_another_layer(tree, node):
    scene = bpy.context.scene
    planted.label(size=1000)
    scene.collection.children.link(near := bpy.data.collections.new("Near"))
    near.objects.link(large := bpy.context.object)
    scene.collection.objects.unlink(large)
    scene.view_layers.new("Other")
    scene.view_layers[0].layer_collection.children["Near"].exclude = True


@pytest.mark.parametrize("change", [zoom_in, use_as_palette, look_up_by_position, show_large_in_another_layer])
def test_an_image_whose_texels_may_show_is_left_alone(change):
    tree, node = planted.label()
    assert len(advice()) == 1
    change(tree, node)
    assert advice() == ()


@pytest.mark.parametrize("count", [40, 130])  # few enough to be copied into the scene's tree, and too many
def test_meshes_that_are_equal(count):
    light_the_world()
    planted.rocks(count)
    (first,) = advice()
    assert f"{count} meshes" in first.text and not first.changes_picture
    before, after, gain = rendered_gain()
    assert gain == pytest.approx(first.gain, rel=0.2)
    np.testing.assert_allclose(after, before, atol=1e-3)
    assert bpy.data.objects["Rock"].data.users == count and advice() == ()


def paint(rock):
    rock.data.attributes.new("wear", "FLOAT", "POINT")


def add_modifier(rock):
    rock.modifiers.new("Bevel", "BEVEL").show_render = False


def delete(rock):
    bpy.data.objects.remove(rock)


def move_a_point(rock):
    rock.data.vertices[0].co.x += 1e-4


@pytest.mark.parametrize("edit", [paint, add_modifier, move_a_point, delete])
def test_linking_loses_no_work(edit):
    planted.rocks()
    advice()
    edit(bpy.data.objects["Rock.020"])
    with pytest.raises(RuntimeError, match="Nothing was changed"):
        bpy.ops.warpath.apply_advice(index=0)
    assert max(mesh.users for mesh in bpy.data.meshes) == 1


@needs_nvrtc
def test_a_node_that_traces_rays():
    trees = [planted.occluded(name)[0] for name in ("Costly", "Dirty")]
    (first,), before = advice("H100"), used()
    assert all(word in first.text for word in ("Ambient Occlusion", "Costly", "Dirty")) and first.changes_picture
    bpy.ops.warpath.apply_advice(index=0)
    assert all(tree.nodes["Ambient Occlusion"].mute for tree in trees)
    assert advice("H100") == () and before - used() == pytest.approx(first.gain, rel=0.2)


@needs_nvrtc
def test_a_register_limit_that_spills(scene):
    scene.warpath.kernels.shade.registers = 24
    (first,), before = advice("H100"), used()
    assert "shade kernel spills" in first.text and not first.changes_picture
    bpy.ops.warpath.apply_advice(index=0)
    assert advice("H100") == () and before - used() == pytest.approx(first.gain, rel=0.2)
