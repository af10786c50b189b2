"""Settings, camera, lamps, world, instances and warnings."""

import bpy
import addon_utils
import numpy as np
import pytest

from support import build, nodes
from support.blender import render
from support.exporting import export, hidden_collection, instance_of
from support.nodes import emission, node
from warpath.engine.blender.export.scene import export_scene
from warpath.engine.render.monitor import Cancelled, Monitor, RenderError
from warpath.engine.scene.geometry import Visibility
from warpath.engine.scene.light import LampKind
from warpath.engine.scene.settings import Region

pytestmark = pytest.mark.usefixtures("scene")


def test_size_is_rounded_down(scene):
    scene.render.resolution_x, scene.render.resolution_y, scene.render.resolution_percentage = 199, 101, 50
    film = export().film
    assert (film.width, film.height) == (99, 50)


@pytest.mark.parametrize("edges", [(0.35, 0.7), (0.29, 0.58), (0.004, 0.996), (1 / 3, 2 / 3)])
def test_border_is_the_one_that_blender_fills(scene, edges):
    settings = {"resolution_x": 200, "resolution_y": 100, "use_border": True}
    settings |= {f"border_{end}_{axis}": edge for axis in "xy" for end, edge in zip(("min", "max"), edges, strict=True)}
    build.set_properties(scene.render, settings)
    nodes.world(1.0)
    border = export().film.border
    rows, columns = np.nonzero(render("CYCLES", samples=1)[..., 0])
    assert border == Region(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


@pytest.mark.parametrize(
    ("policy", "of_layer", "expected"), [("USE", 50, 50), ("USE", 0, 16), ("BOUNDED", 50, 16), ("IGNORE", 4, 16)]
)
def test_view_layer_overrides_samples(scene, policy, of_layer, expected):
    scene.cycles.use_layer_samples, scene.view_layers[0].samples = policy, of_layer
    assert export().sampling.samples == expected


def test_animated_seed_is_the_one_that_cycles_uses(scene):
    nodes.world(node("TexWhiteNoise", node("TexCoord")))
    scene.cycles.use_animated_seed = True
    seed = 2**31
    while seed >= 2**31:  # the setting cannot hold more
        scene.frame_set(scene.frame_current + 1)
        seed = export().sampling.seed
    animated = render("CYCLES", samples=2)
    scene.cycles.use_animated_seed = False
    assert not np.array_equal(render("CYCLES"), animated)
    assert np.array_equal(render("CYCLES", seed=seed), animated)


def test_settings_survive_without_the_cycles_addon(scene):
    build.set_properties(
        scene.cycles, {"pixel_filter_type": "GAUSSIAN", "max_bounces": 3, "caustics_reflective": False}
    )
    build.plane(emission(1.0)).active_material.cycles.emission_sampling = "BACK"
    nodes.world().cycles_visibility.glossy = False
    scene.world.cycles.sampling_method = "MANUAL"
    build.light("POINT").data.cycles.max_bounces = 2
    expected = export()
    addon_utils.disable("cycles")
    try:
        assert not hasattr(scene, "cycles")
        found = export()
    finally:
        addon_utils.enable("cycles")
    for part in ("film", "sampling", "light_paths", "world"):
        assert getattr(found, part) == getattr(expected, part)
    assert [it.emission_sampling for it in found.materials] == [it.emission_sampling for it in expected.materials]
    assert found.lamps.model(0).max_bounces == 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda scene: setattr(scene, "camera", None), "has no camera"),
        (lambda scene: setattr(scene.camera, "scale", (1, 0, 1)), "scale of zero"),
        (lambda scene: setattr(scene.render, "resolution_percentage", 1), "0 x 0 pixels"),
        (lambda scene: build.set_properties(scene.render, {"use_border": True, "border_max_x": 0.01}), "no pixels"),
    ],
)
def test_scene_that_cannot_be_rendered_says_why(scene, spoil, message):
    build.camera()
    spoil(scene)
    with pytest.raises(RenderError, match=message):
        export_scene(bpy.context.evaluated_depsgraph_get(), Monitor())


def test_focus_follows_a_bone():
    rig = build.add_object(bpy.data.armatures.new("Rig"), (1, 0, 1))
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    build.set_properties(rig.data.edit_bones.new("Nose"), {"head": (0, 2, 1.5), "tail": (0, 3, 1.5)})
    bpy.ops.object.mode_set(mode="OBJECT")
    build.set_properties(build.camera().data.dof, {"use_dof": True, "focus_object": rig, "focus_subtarget": "Nose"})
    assert export().camera.focus_distance == pytest.approx(2.5)


def test_empty_scene_exports_empty_tables():
    exported = export()
    assert (exported.meshes, len(exported.lamps), exported.world) == ((), 0, None)
    assert exported.instances.transforms.shape == (0, 3, 4)
    assert exported.instances.terminator_offsets.shape == (0, 2)


def test_lamps_keep_their_shapes():
    build.light("SPOT", spot_size=1.0, spot_blend=0.5, shadow_soft_size=0.25, use_soft_falloff=False)
    build.light("SUN", angle=0.25, use_shadow=False)
    build.light("AREA", (1, 2, 3), shape="ELLIPSE", size=2, size_y=3, spread=1.0, energy=4, color=(1, 0.5, 0))
    build.light("AREA").data.cycles.is_portal = True
    lamps = export().lamps
    spot, area, sun, portal = sorted(lamps.models, key=lambda lamp: lamp.kind)
    assert portal.kind is LampKind.PORTAL
    assert (spot.kind, spot.angle, spot.blend, spot.radius, spot.soft_falloff) == (LampKind.SPOT, 1, 0.5, 0.25, False)
    assert (sun.angle, sun.casts_shadow, sun.material) == (0.25, False, None)
    assert (area.size, area.ellipse, area.spread, area.strength) == ((2, 3), True, 1, (4, 2, 0))
    assert lamps.transforms[lamps.are(LampKind.AREA), :, 3].tolist() == [[1, 2, 3]]


def test_lamp_with_a_tree_has_a_material():
    nodes.set_tree(build.light("POINT").data, "OutputLight", Surface=node("Emission", (1, 0, 0)))
    exported = export()
    assert exported.materials[exported.lamps.model(0).material].graph.nodes[0].inputs["Color"] == (1, 0, 0)


def test_view_layer_overrides_world_and_materials(scene):
    layer = scene.view_layers[0]
    layer.world_override, layer.material_override = nodes.world(0.5), emission(1.0, name="Clay")
    layer.world_override.name, layer.world_override.cycles_visibility.camera = "Studio", False
    nodes.world(1.0)
    build.plane(emission(1.0))
    build.cube()
    exported = export()
    assert [material.name for material in exported.materials] == ["Studio", "Clay"]
    assert exported.world.visibility == Visibility.ALL & ~Visibility.CAMERA


def test_many_instances_store_one_mesh():
    points = np.random.default_rng(0).uniform(-9, 9, (100_000, 3)).astype(np.float32)
    parent = build.mesh(points, [])
    parent.instance_type = "VERTS"
    build.cube().parent = parent
    exported = export()
    assert len(exported.meshes) == 1
    expected = np.vstack([points, (0, 0, 0)])  # outside a render, the cube itself shows too
    np.testing.assert_allclose(np.sort(exported.instances.transforms[:, :, 3], 0), np.sort(expected, 0), atol=1e-5)


def test_instancers_of_one_collection_differ_in_visibility_alone():
    collection = hidden_collection(build.cube())
    instance_of(collection)
    instance_of(collection).visible_shadow = False
    exported = export()
    assert len(exported.meshes) == 1
    assert sorted(exported.instances.visibility) == [Visibility.ALL & ~Visibility.SHADOW, Visibility.ALL]


def test_text_is_exported_once():
    build.add_object(build.set_properties(bpy.data.curves.new("Text", "FONT"), {"body": "W"}))
    assert len(export().instances.meshes) == 1


def test_cancelling_stops_the_export():
    class Impatient(Monitor):
        def cancelled(self):
            return True

    build.cube()
    with pytest.raises(Cancelled):
        export(Impatient())


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 0),
        ({"use_guiding": True}, 128),
        ({"use_guiding": True, "guiding_training_samples": 0, "samples": 500}, 500),
        ({"use_guiding": True, "use_surface_guiding": False}, 0),
    ],
)
def test_guiding_follows_cycles_switches(scene, settings, expected):
    build.set_properties(scene.cycles, settings)
    assert export().sampling.guiding_samples == expected


def test_noise_is_held_where_things_move_before_a_still_camera_with_one_seed(scene):
    assert not export().sampling.holds_noise
    mover = bpy.data.objects.new("mover", None)
    scene.collection.objects.link(mover)
    mover.keyframe_insert("location")
    assert export().sampling.holds_noise
    scene.cycles.use_animated_seed = True
    assert not export().sampling.holds_noise
    scene.cycles.use_animated_seed = False
    scene.camera.keyframe_insert("location")
    assert not export().sampling.holds_noise
