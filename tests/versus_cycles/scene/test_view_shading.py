"""The options of rendered shading, beside a render of the same thing by Cycles."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support import blender, build, nodes
from support.compare import assert_same, differing_cells
from support.nodes import node
from support.passes import layer_pairs, still_life
from warpath.engine.blender.export.settings.camera import export_camera
from warpath.engine.blender.export.settings.render import export_film
from warpath.engine.blender.export.settings.shading import StudioLight, ViewShading
from warpath.engine.blender.export.viewport import ViewportExport
from warpath.engine.device.select import open_device
from warpath.engine.render.final.session import sample_frame
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.viewport.display import displayed
from warpath.engine.render.viewport.progressive import View


def viewed_pair(export, shading):
    """What a view through the camera shows, with two seeds."""
    scene, pictures = bpy.context.scene, []
    scene.cycles.preview_samples, scene.cycles.use_preview_adaptive_sampling = scene.cycles.samples, False
    scene.update_tag()
    film = export_film(scene, bpy.context.view_layer)
    view = View(export_camera(scene, film), film.width, film.height)
    framed = view.of(export.update(bpy.context.evaluated_depsgraph_get(), Monitor(), shading))
    for seed in (3, 4):
        seeded = replace(framed, sampling=replace(framed.sampling, seed=seed))
        with (
            open_device("cpu") as device,
            sample_frame(seeded, device, Monitor(), Options()).pictures(Monitor()) as (picture, _),
        ):
            pictures.append(np.array(displayed(picture)))
    return np.stack(pictures)


def test_a_pass_is_shown_as_colours_with_the_alpha_that_cycles_gives_it():
    scene, export = still_life(), ViewportExport()
    scene.render.film_transparent = True
    build.set_properties(scene.view_layers[0], {f"use_pass_{name}": True for name in ("mist", "uv", "diffuse_direct")})
    expected = layer_pairs("CYCLES")
    alpha = expected["Combined"][..., 3:]
    assert alpha.min() == 0
    # The UV maps are wanted only after the meshes were read.
    for name, title, opacity in (("MIST", "Mist", 1), ("UV", "UV", 1), ("DIFFUSE_DIRECT", "Diffuse Direct", alpha)):
        colors = np.empty_like(expected["Combined"])
        colors[..., :3], colors[..., 3:] = expected[title], opacity
        assert_same(viewed_pair(export, ViewShading(name)), colors)


def test_each_of_cycles_passes_is_exported_or_warned_of(scene):
    class Listener(Monitor):
        def warn(self, message):
            warned.add(name)

    from cycles.properties import enum_view3d_shading_render_pass

    names, warned, kinds = {item[0] for item in enum_view3d_shading_render_pass} - {"", "COMBINED"}, set(), set()
    for name in names:
        film = ViewportExport().update(bpy.context.evaluated_depsgraph_get(), Listener(), ViewShading(name)).film
        kinds |= {each.kind for each in film.passes}
    assert warned == {name for name in names if "MOTION" in name}
    assert len(kinds) == len(names - warned)


@pytest.mark.parametrize("has_world", [True, False])
def test_a_studio_light_replaces_the_world_and_the_lamps_go_out(scene, tmp_path, has_world):
    image = bpy.data.images.new("Studio", 8, 4, float_buffer=True)
    image.pixels = np.dstack([np.random.default_rng(1).uniform(0, 2, (4, 8, 3)), np.ones((4, 8))]).ravel()
    image.file_format = "OPEN_EXR"
    image.save(filepath=str(tmp_path / "studio.exr"))
    scene.cycles.samples, backdrop = 64, (0.1, 0.5, 0.2) if has_world else (0, 0, 0)
    build.camera((0, -3, 1), look_at=(0, 0, 0))
    build.sphere(nodes.material(node("BsdfDiffuse")))
    lamp = build.light("SUN", energy=3)
    if has_world:
        nodes.world((1, 0, 0)).color = backdrop
    export, light = ViewportExport(), StudioLight(str(tmp_path / "studio.exr"), 1, 0.7, 0.6)
    lit, ours = (viewed_pair(export, ViewShading("COMBINED", lights, light)) for lights in (True, False))

    image = bpy.data.images.load(light.path)
    turned = node("Mapping", Vector=node("TexCoord"), Rotation=(0, 0, 1))
    color = node("VectorMath", node("TexEnvironment", image=image, Vector=turned), (0.7,) * 3, operation="MULTIPLY")
    hidden = node("Math", node("LightPath")["Is Camera Ray"], 0.4, operation="MULTIPLY")
    nodes.world(node("MixRGB", hidden, color, backdrop))
    lamp.hide_render = True
    expected = blender.render_pair("CYCLES")
    assert_same(ours, expected)
    assert differing_cells(lit, expected)
