"""Motion blur, against Cycles."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, render_pair
from support.compare import Grid, assert_same, differing_cells
from support.exporting import geometry_nodes
from support.nodes import emission, material, node
from support.passes import layer_pairs
from support.scenes.animation import FRAME, animate, shaped
from support.sources import units_of
from warpath.engine.blender.export.motion import transforms as motion
from warpath.engine.blender.snapshot import snapshot
from warpath.engine.render.monitor import Cancelled, Monitor


def slide(owner, by=(0.25, 0.1, 0)):
    return animate(owner, "location", -np.array(by), np.array(by))


def blurring(scene):
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 2
    scene.frame_set(FRAME)
    return scene


def fill_chart():
    grey, glow = material(node("BsdfDiffuse")), emission((8, 4, 2))
    placed = material(node("Emission", node("TexCoord")["Object"], 4))

    def zigzag(at):
        cube = animate(build.cube(grey, at, 0.25), "location", *np.outer([0, 1, 0, -1, 0], (0.3, 0.2, 0)))
        cube.cycles.motion_steps = 2

    def instanced(at):
        points = build.mesh([(-0.2, 0, 0), (0.2, 0, 0)], [], None, at)
        build.cube(grey, size=0.2).parent, points.instance_type = points, "VERTS"
        animate(points, "rotation_euler", (0, 0, -1.2), (0, 0, 1.2))

    def with_velocity(at):
        layer = build.cube(grey, at, 0.3).data.attributes.new("velocity", "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", [6, 3, 0] * 8)

    def switched_off(at):
        slide(build.cube(grey, at, 0.3), (0, 0.25, 0))
        slide(build.cube(glow, np.add(at, (0.3, 0, 0)), 0.1), (0, 0.3, 0)).cycles.use_motion_blur = False

    def hair(at):
        curves = bpy.data.hair_curves.new("Hair")
        curves.add_curves([4])
        curves.points.foreach_set("position", np.outer([-3, -1, 1, 3], (0, 0.1, 0)).ravel())
        curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.06] * 4)
        velocities = curves.attributes.new("velocity", "FLOAT_VECTOR", "POINT")
        velocities.data.foreach_set("vector", np.outer([0, 1, 3, 6], (1, 0, 0)).ravel())
        curves.materials.append(glow)
        build.add_object(curves, at)

    def points(at):
        frame = node("GeometryNodeInputSceneTime")["Frame"]
        place = node("CombineXYZ", node("Math", frame, 0.25, -0.25 * FRAME, operation="MULTIPLY_ADD"))
        cloud = node("GeometryNodeSetMaterial", node("GeometryNodePoints", 1, place, 0.15), Material=grey)
        geometry_nodes(build.cube(grey, at), lambda _: cloud)

    def fur(at):
        skin = shaped(build.plane(glow, np.subtract(at, (0.15, 0.3, 0)), 0.3, rotation=(-np.pi / 2, 0, 0)), bent)
        skin.show_instancer_for_render = False
        style = {"type": "HAIR", "count": 3, "hair_length": 0.6, "radius_scale": 0.1, "tip_radius": 1}
        build.set_properties(skin.modifiers.new("Fur", "PARTICLE_SYSTEM").particle_system.settings, style)

    def particles(at):
        source = build.plane(None, np.add(at, (0, 0.3, 0)), 0.3)
        source.show_instancer_for_render = False
        settings = source.modifiers.new("Sparks", "PARTICLE_SYSTEM").particle_system.settings
        build.set_properties(settings, {"count": 8, "frame_end": 8, "lifetime": 4, "object_align_factor": (0, -3, 0)})
        settings.render_type, settings.instance_object = "OBJECT", build.cube(grey, (0, 0, -50), 3)
        settings.effector_weights.gravity = 0

    def rigged(at):
        rig = bpy.context.view_layer.objects.active = build.add_object(bpy.data.armatures.new("Rig"), at)
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
        bpy.ops.object.mode_set(mode="OBJECT")
        slide(rig.pose.bones[0])
        skin = build.set_properties(build.cube(grey, size=0.3), {"parent": rig, "parent_type": "ARMATURE"})
        skin.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")

    def bent(x, y, z):
        return x + 0.3, y * 0.5, z + x

    cases = {
        "slide": lambda at: slide(build.sphere(grey, at, 0.4)),
        "spin": lambda at: animate(
            build.cube(grey, at, scale=(0.8, 0.1, 0.1)), "rotation_euler", (0, 0.3, -2), (0.5, 0, 2)
        ),
        "mirrored growth": lambda at: animate(
            build.cube(grey, at, 0.3, scale=(-1, 1, 1), rotation=(0, 0, 1)), "scale", (0.9, -0.9, 0), (-1, 1, 0)
        ),
        "object coordinates": lambda at: slide(build.cube(placed, at, 0.4)),
        "emitter": lambda at: slide(build.cube(glow, at, 0.15), (0.35, 0, 0)),
        "steps": zigzag,
        "instances": instanced,
        "switched off": switched_off,
        "shape key": lambda at: shaped(build.sphere(grey, np.subtract(at, (0.15, 0, 0)), 0.4), bent),
        "deforming emitter": lambda at: slide(shaped(build.cube(glow, at, 0.15), bent), (0, 0.3, 0)),
        "velocity": with_velocity,
        "particles": particles,
        "hair": hair,
        "points": points,
        "particle hair": fur,
        "armature as parent": rigged,
    }
    grid = Grid(cases)
    for name, add in cases.items():
        add(grid.centre(name))
    build.chart_camera(grid, 20)
    build.plane(grey, (2, 2, -0.3), 6)
    build.light("SUN", rotation=(0.5, 0.3, 0), energy=2)
    slide(build.light("POINT", (2, 1, 0.5), energy=5), (1, 0, 0))  # which neither engine blurs
    for frame in range(1, 2 * FRAME):  # fills the particles' cache
        bpy.context.scene.frame_set(frame)
    return grid


def test_objects_blur_as_in_cycles():
    scene = empty_scene()
    grid = fill_chart()
    blurring(scene).render.use_motion_blur = False
    without = render_pair("CYCLES", samples=32)
    blurring(scene)
    reference = render_pair("CYCLES", samples=64)
    assert set(differing_cells(without, reference, grid)) == set(grid.names)
    assert_same(render_pair(), reference, grid)


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other vectors")
@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
def test_vector_pass_is_that_of_cycles(kind):
    scene = empty_scene(samples=32)
    grid = fill_chart()
    build.set_properties(scene.camera.data, {"type": kind, "lens": 40})
    animate(slide(scene.camera, (0.1, 0, 0.2)), "rotation_euler", (0.02, 0, 0), (0, 0, 0.05))
    animate(scene.camera.data, "lens", -1, 2)
    scene.view_layers[0].use_pass_vector = True
    scene.view_layers[0].material_override = emission(1)  # the least to compile
    for lamp in list(bpy.data.lights):
        bpy.data.lights.remove(lamp)
    scene.frame_set(FRAME)
    ours, reference = layer_pairs()["Vector"], layer_pairs("CYCLES")["Vector"]
    assert set(differing_cells(0 * reference, reference, grid)) == set(grid.names)
    assert_same(ours, reference, grid)


def test_vectors_do_not_fade_at_an_outline(scene):
    build.camera(type="ORTHO", ortho_scale=4)
    slide(build.sphere(emission(1)), (0.5, 0.25, 0))
    scene.view_layers[0].use_pass_vector = True
    scene.frame_set(FRAME)
    vectors = layer_pairs()["Vector"]
    assert not vectors[:, 0].any()
    np.testing.assert_allclose(np.unique(vectors[vectors.any(-1)].round(2), axis=0), [(-4, -2, -4, -2)])


def early_curve(scene):
    curve = scene.render.motion_blur_shutter_curve
    for point in curve.curves[0].points:
        point.location.y = 1 - point.location.x
    curve.update()


def cut_away(scene):
    first = scene.camera
    scene.timeline_markers.new("Before", frame=1).camera = build.camera((3, 0, 4))
    scene.timeline_markers.new("Cut", frame=FRAME).camera = scene.camera = first


CAMERA_CASES = {
    "slide": lambda scene: None,
    "roll": lambda scene: animate(scene.camera, "rotation_euler", (0, 0, -1), (0, 0, 1)),
    "zoom": lambda scene: animate(scene.camera.data, "lens", -25, 25),
    "start": lambda scene: setattr(scene.render, "motion_blur_position", "START"),
    "end": lambda scene: setattr(scene.render, "motion_blur_position", "END"),
    "curve": early_curve,
    "rolling": lambda scene: setattr(scene.cycles, "rolling_shutter_type", "TOP"),
    "cut": cut_away,
}


def camera_set():
    scene = empty_scene(32, 24, samples=48)
    slide(build.camera(), (0.6, 0.2, 0))
    for index, color in enumerate(np.eye(3) + 0.2):
        build.cube(emission(tuple(color)), (index - 1, 0.7 * (index - 1), 0), 0.5)
    return blurring(scene)


@pytest.mark.parametrize("case", CAMERA_CASES)
def test_camera_blurs_as_in_cycles(case):
    scene = camera_set()
    scene.render.use_motion_blur = case not in ("slide", "cut")
    without = render_pair("CYCLES")
    CAMERA_CASES[case](scene)
    camera = blurring(scene).camera
    reference = render_pair("CYCLES")
    assert differing_cells(without, reference)
    assert_same(render_pair(), reference)
    assert (scene.frame_current, scene.frame_subframe, scene.camera) == (FRAME, 0, camera)


def test_split_scheduler_takes_the_same_times():
    scene = camera_set()
    slide(build.cube(material(node("BsdfDiffuse")), (1, -1, 0.5), 0.6))
    build.plane(material(node("BsdfDiffuse")), (0, 0, -0.5), 6)
    build.light("SUN", rotation=(0.5, 0.3, 0))
    reference = render_pair("CYCLES")
    scene.warpath.scheduler = "SPLIT"
    assert_same(render_pair(), reference)


def test_frame_is_restored_when_cancelled(monkeypatch):
    def cancel(*_):
        seen.append(scene.frame_current_final)
        raise Cancelled

    scene, seen = camera_set(), []
    scene.frame_set(FRAME, subframe=0.25)
    monkeypatch.setattr(motion, "_find", cancel)
    bpy.ops.render.render()
    assert (seen, scene.frame_current_final) == ([FRAME - 0.75], FRAME + 0.25)


def exported(scene, monitor=None):
    return snapshot(scene, scene.view_layers[0].name, monitor or Monitor())


def test_scene_at_rest_compiles_as_without_blur():
    scene = camera_set()
    scene.frame_set(4 * FRAME)
    resting = exported(scene)
    scene.render.use_motion_blur = False
    assert resting.shutter is None
    assert units_of(resting) == units_of(exported(scene))


@pytest.mark.parametrize("domain", ["POINT", "EDGE", "FACE", "CORNER"])
@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_velocity_counts_on_any_domain_and_in_any_mode(domain, mode):
    scene = camera_set()
    sheet = bpy.context.view_layer.objects.active = build.plane(name="Sheet")
    layer = sheet.data.attributes.new("velocity", "FLOAT_VECTOR", domain)
    layer.data.foreach_set("vector", [scene.render.fps, 0, 0] * len(layer.data))
    bpy.ops.object.mode_set(mode=mode)
    (mesh,) = (mesh for mesh in exported(scene).meshes if mesh.name == "Sheet")
    reach = scene.render.motion_blur_shutter / 2
    np.testing.assert_allclose(mesh.deformation.positions, [np.outer([-reach, 0, reach], (1, 0, 0))] * 4, atol=1e-6)


def test_what_is_scaled_to_zero_blurs_like_what_is_very_thin():
    """Cycles loses an object that is flat throughout."""

    def fill(least):
        empty_scene(samples=64).cycles.pixel_filter_type = "BOX"
        grid, grey = Grid(["sheet", "turning box", "appearing", "passing through"]), material(node("BsdfDiffuse"))
        slide(build.plane(grey, grid.centre("sheet"), 0.3, scale=(1, 1, least)))
        box = build.cube(grey, grid.centre("turning box"), scale=(0.8, 0.2, least))
        animate(box, "rotation_euler", (0, 0.3, -0.7), (0, 0, 0.7))
        animate(build.plane(grey, grid.centre("appearing"), scale=(least,) * 3), "scale", 0, 0, 0.9)
        animate(
            build.plane(grey, grid.centre("passing through"), scale=(least, 0.8, 1)),
            "scale",
            (-0.9, 0, 0),
            0,
            (0.95, 0, 0),
        )
        build.chart_camera(grid, 12)
        build.light("SUN", rotation=(0.5, 0.3, 0), energy=3)
        blurring(bpy.context.scene)
        return grid

    fill(1e-3)
    reference = render_pair()
    grid = fill(0)
    assert all(grid.cell(reference, name)[..., :3].mean() > 0.02 for name in grid.names)
    assert_same(render_pair(), reference, grid)
