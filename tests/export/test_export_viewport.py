"""The viewport's export: after each edit it must equal a fresh one, without reading everything again."""

import bpy
import numpy as np
import pytest

from support import build
from support.nodes import emission, node, world
from warpath.engine.blender.export.viewport import ViewportExport
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.upload.sampler_tables import MAX_SAMPLES
from warpath.engine.scene.equality import same
from warpath.engine.scene.settings import Adaptive, Denoising


@pytest.fixture
def latest(scene):
    """Returns the scene that a 3D view would have now. Blender shows a depsgraph's updates only to handlers."""
    export, scenes = ViewportExport(), []

    def update(_scene, depsgraph):
        scenes.append(export.update(depsgraph, Monitor()))

    def latest():
        scene.update_tag()
        assert same(ViewportExport().update(bpy.context.evaluated_depsgraph_get(), Monitor()), scenes[-1])
        return scenes[-1]

    bpy.app.handlers.depsgraph_update_post.append(update)
    yield latest
    bpy.app.handlers.depsgraph_update_post.remove(update)


def save_red(path, value):
    source = bpy.data.images.new("Source", 2, 2)
    source.pixels = [value, 0, 0, 1] * 4
    source.save(filepath=str(path))


def image_in(scene):
    (image,) = {each.properties["image"] for each in scene.materials[-1].graph.nodes if each.kind == "TexImage"}
    return image


def test_selecting_and_the_camera_leave_the_scene_alone(scene, latest):
    cube = build.cube()
    before = latest()
    cube.select_set(True)
    build.camera()
    scene.render.resolution_x = 50
    assert latest() is before


def test_only_the_edited_mesh_is_read_again(latest):
    cube, plane = build.cube(), build.plane()
    first = latest()
    cube.location.x = 1
    moved = latest()
    assert moved is not first
    assert moved.meshes == first.meshes  # by identity
    plane.data.vertices[0].co.z = 1
    plane.data.update()
    assert sorted(new is old for new, old in zip(latest().meshes, first.meshes, strict=True)) == [False, True]


def test_modifiers_shared_meshes_and_hidden_objects_are_followed(latest):
    cube = build.cube()
    twin = build.add_object(cube.data, (3, 0, 0))
    latest()
    twin.modifiers.new("Smooth", "SUBSURF")
    assert len(latest().meshes) == 2
    twin.hide_set(True)
    assert len(latest().meshes) == 1
    cube.data.vertices[0].co.z = 5
    cube.data.update()
    latest()
    twin.hide_set(False)
    assert all(mesh.positions[:, 2].max() > 1 for mesh in latest().meshes)


def test_a_mesh_gains_the_attributes_that_an_edited_material_reads(latest):
    glow = emission((1, 0, 0))
    build.cube(glow)
    assert not latest().meshes[0].attributes
    tree = glow.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["Generated"], tree.nodes["Emission"].inputs["Color"])
    assert latest().meshes[0].attributes


def test_an_image_is_kept_until_it_is_reloaded_or_painted(latest, tmp_path):
    save_red(tmp_path / "image.png", 1)
    image = bpy.data.images.load(str(tmp_path / "image.png"))
    cube = build.cube(emission(node("TexImage", image=image)))
    first = image_in(latest())
    cube.location.x = 1
    assert image_in(latest()) is first
    save_red(tmp_path / "image.png", 0)
    image.reload()
    assert not image_in(latest()).pixels[..., 0].any()
    image.pixels = [0, 1, 0, 1] * 4
    assert np.all(image_in(latest()).pixels[..., 1] == 255)


def test_a_udim_tile_is_kept_until_its_file_changes(latest, tmp_path):
    path = tmp_path / "tile.1001.png"
    save_red(path, 1)
    image = bpy.data.images.load(str(path))
    image.source, image.filepath = "TILED", str(tmp_path / "tile.<UDIM>.png")
    build.cube(emission(node("TexImage", image=image)))
    first = latest()
    assert latest() is first
    save_red(path, 0)
    image.reload()
    assert latest() is not first


def test_the_viewport_has_sampling_settings_of_its_own(scene, latest):
    scene.cycles.samples, scene.cycles.preview_samples, scene.cycles.use_denoising = 5, 7, True
    bpy.context.view_layer.use_pass_z = True
    plain = latest()
    assert (plain.sampling.samples, plain.film.denoising, plain.film.passes) == (7, None, ())
    scene.cycles.preview_samples, scene.cycles.use_preview_denoising = 0, True
    endless = latest()
    assert (endless.sampling.samples, len(endless.film.passes)) == (MAX_SAMPLES, 1)
    assert (endless.film.denoising, endless.film.adaptive) == (
        Denoising("RGB_ALBEDO", "FAST", "BALANCED"),
        Adaptive(pytest.approx(0.1)),
    )
    scene.cycles.preview_denoising_input_passes, scene.cycles.preview_denoising_prefilter = "RGB", "NONE"
    scene.cycles.preview_denoising_quality, scene.cycles.preview_denoising_use_gpu = "FAST", False
    scene.cycles.preview_adaptive_threshold, scene.cycles.preview_adaptive_min_samples = 0.5, 3
    film = latest().film
    assert (film.denoising, film.adaptive) == (Denoising("RGB", "NONE", "FAST", use_gpu=False), Adaptive(0.5, 3))
    scene.cycles.use_preview_adaptive_sampling = False
    assert latest().film.adaptive is None


def test_only_the_edited_graph_is_read_again(scene, latest):
    group = bpy.data.node_groups.new("Tint", "ShaderNodeTree")
    group.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    tint = group.nodes.new("ShaderNodeRGB").outputs[0]
    group.links.new(tint, group.nodes.new("NodeGroupOutput").inputs[0])
    plain, cube = (
        emission((1, 0, 0), name="Plain"),
        build.cube(emission(node("Group", node_tree=group), name="Grouped")),
    )
    build.plane(plain)
    sky, last = world((0, 0, 1)), [latest()]

    def read_again():
        before = last.pop()
        last.append(latest())
        assert last[0].meshes == before.meshes  # though Blender flags a material's users
        return {new.name for new, old in zip(last[0].materials, before.materials, strict=True) if new is not old}

    cube.location.x = 1
    assert read_again() == set()
    plain.node_tree.nodes["Emission"].inputs["Strength"].default_value = 3
    assert read_again() == {"Plain"}
    tint.default_value = (0, 1, 0, 1)
    assert read_again() == {"Grouped"}
    sky.node_tree.nodes["Background"].inputs["Strength"].default_value = 2
    assert read_again() == {sky.name}


def test_a_graph_follows_what_it_reads_outside_its_tree(scene, latest):
    scene["glow"], anchor = 1.0, build.add_object(None)
    build.cube(emission(node("Attribute", attribute_type="VIEW_LAYER", attribute_name="glow")))
    build.cube(emission(node("TexCoord", object=anchor)["Object"]))
    first = latest()
    scene["glow"] = 2.0
    second = latest()
    anchor.location.x = 1
    assert first is not second is not latest()


def test_hair_is_kept_until_it_or_its_style_changes(scene, latest):
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([3])
    hair = build.add_object(curves)
    first = latest()
    hair.location.x = 1
    assert latest().meshes == first.meshes
    scene.cycles_curves.shape = "THICK"
    assert latest().meshes[0].curves.shape != first.meshes[0].curves.shape
    curves.points[0].position.z = 1
    curves.update_tag()
    assert latest().meshes[0].positions.any()


def test_what_is_kept_warns_again(scene):
    class Listener(Monitor):
        def warn(self, message):
            heard.append(message)

    image = bpy.data.images.new("Lost", 1, 1)
    image.source, image.filepath = "FILE", "//lost.png"
    build.cube(emission(node("TexImage", image=image), node("Squeeze")))
    export, heard = ViewportExport(), []
    first = export.update(bpy.context.evaluated_depsgraph_get(), Listener())
    warnings = set(heard)
    heard.clear()
    assert export.update(bpy.context.evaluated_depsgraph_get(), Listener()) is first
    assert set(heard) == warnings and len(warnings) == 2
