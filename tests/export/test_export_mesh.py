"""Meshes and their tangents."""

import math
from dataclasses import replace
from types import SimpleNamespace

import bpy
import numpy as np
import pytest

from support import blender, build
from support.exporting import export, geometry_nodes, on_device
from support.nodes import emission, material, node
from warpath.engine.blender.export.util.arrays import read_array
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.modules import builder_unit
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.tessellation import tangents
from warpath.engine.render.tessellation.tangents import with_tangents
from warpath.engine.scene.equality import same
from warpath.engine.scene.geometry import AttributeKey, AttributeKind

pytestmark = pytest.mark.usefixtures("scene")
TANGENT = AttributeKey(AttributeKind.TANGENT)


def shows_tangent(**settings):
    return emission(node("Tangent", direction_type="UV_MAP", **settings))


def tangents_of_meshes(device):
    (binary,) = device.compiler.compile([builder_unit()])
    scene = export()
    placed = Analysis.of(replace(scene, meshes=on_device(device, scene.meshes)), 0, Monitor()).placed
    placed = with_tangents(device, device.load(binary), placed, Monitor())
    assert not device.ledger.used
    return [unpacked(mesh.attributes[TANGENT].values[:, 0]) for mesh in placed.meshes]


def unpacked(words):
    """The octahedral direction, and the sign in the lowest bit."""
    x, y = (words & 0xFFFF) / 32767 - 1, (words >> 16) / 32767 - 1
    z = 1 - abs(x) - abs(y)
    directions = np.column_stack([x - np.copysign(np.maximum(-z, 0), x), y - np.copysign(np.maximum(-z, 0), y), z])
    return np.column_stack([directions / np.linalg.norm(directions, axis=1, keepdims=True), np.where(words & 1, -1, 1)])


def tangents_of_first_mesh(device):
    return tangents_of_meshes(device)[0]


def test_only_the_attributes_in_use_are_read():
    build.cube(emission(1.0), name="Plain")
    build.cube(emission(node("TexCoord")["UV"]), name="Mapped")
    build.cube(emission(node("Attribute", attribute_name="absent")), name="Lacking")
    found = {mesh.name: set(mesh.attributes) for mesh in export().meshes}
    assert found == {"Plain": set(), "Mapped": {AttributeKey(AttributeKind.UV)}, "Lacking": set()}


def test_the_normals_of_points_are_blenders(device):
    """On triangles, warped quads, a concave n-gon and a face without area, in one batch."""
    rng = np.random.default_rng(1)
    sphere = build.sphere(segments=8)
    for point in sphere.data.vertices:
        point.co = np.add(point.co, rng.normal(0, 0.05, 3))
    star = [(np.cos(turn) * (1 + turn % 2), np.sin(turn) * (1 + turn % 2), rng.normal(0, 0.2)) for turn in range(6)]
    concave = build.mesh([*star, (3, 0, 2)], [range(6), (1, 0, 6)], smooth=True)
    line = build.mesh([(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 0, 1)], [(0, 1, 2), (1, 0, 3)], smooth=True)
    exported = export().meshes
    assert not any(mesh.normals for mesh in exported)
    found = {mesh.name: mesh.normals.values for mesh in on_device(device, exported)}
    for each in (sphere, concave, line):
        expected = read_array(each.data.vertex_normals, "vector", np.float32, 3)
        np.testing.assert_allclose(found[each.name][expected.any(1)], expected[expected.any(1)], atol=2e-4)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("mirrored_half", [False, True])
def test_tangents_are_those_of_mikktspace(device, smooth, mirrored_half):
    sphere = build.sphere(shows_tangent(), smooth=smooth, segments=12)
    layer = sphere.data.attributes["UVMap"].data
    uvs = read_array(layer, "vector", np.float32, 2)
    uvs[:, 0] = np.abs(uvs[:, 0] - 0.5) if mirrored_half else uvs[:, 0] + 0.2 * np.sin(9 * uvs[:, 1])
    layer.foreach_set("vector", uvs.ravel())
    sphere.modifiers.new("Triangles", "TRIANGULATE")
    found = tangents_of_first_mesh(device)

    reference = sphere.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    reference.calc_tangents()
    np.testing.assert_allclose(found[:, :3], read_array(reference.loops, "tangent", np.float32, 3), atol=1e-3)
    np.testing.assert_array_equal(found[:, 3], read_array(reference.loops, "bitangent_sign", np.float32))


@pytest.mark.parametrize("spoilt", [math.nan, math.inf, 1e30, 0.0])
def test_tangents_of_a_broken_mesh_are_unit_vectors(device, spoilt):
    data = build.sphere(shows_tangent(), segments=6).data
    data.attributes["position"].data[3].vector = (spoilt,) * 3
    for corner in data.attributes["UVMap"].data[:12]:
        corner.vector = (spoilt,) * 2
    found = tangents_of_first_mesh(device)
    lengths = np.linalg.norm(found[:, :3], axis=1)
    kept = read_array(data.loops, "vertex_index", np.uint32) != 3
    faces = np.repeat(np.arange(len(data.polygons)), read_array(data.polygons, "loop_total", np.int32))
    np.testing.assert_allclose(lengths[~np.isin(faces, faces[~kept]) | (spoilt == 0)], 1, atol=1e-5)
    assert np.isfinite(found).all()


def test_meshes_that_coincide_have_the_tangents_that_each_has_alone(device, monkeypatch):
    for stretch in (1, 3, -2):
        layer = build.sphere(shows_tangent(), segments=8).data.attributes["UVMap"].data
        uvs = read_array(layer, "vector", np.float32, 2)
        layer.foreach_set("vector", np.where(uvs[:, :1] > 0.5, uvs + stretch * uvs[:, ::-1] ** 2, uvs).ravel())
    build.mesh([(0, 0, 1), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)], shows_tangent())
    together = tangents_of_meshes(device)
    monkeypatch.setattr(tangents, "BATCH_TRIANGLES", 1)
    assert len(together) == 4 and all(map(np.array_equal, together, tangents_of_meshes(device)))


def test_mesh_in_edit_mode_is_exported_with_its_edits():
    bpy.context.view_layer.objects.active = build.cube(emission(node("TexCoord")["UV"]))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    (mesh,) = export().meshes
    assert len(mesh.triangle_faces) == 48
    assert len(mesh.attributes[AttributeKey(AttributeKind.UV)].values) == 96


@pytest.mark.parametrize("keeps_itself", [False, True])
def test_edit_mode_changes_nothing_in_a_mesh_that_nodes_instance(keeps_itself):
    def instanced(given):
        copy = node("GeometryNodeGeometryToInstance", node("GeometryNodeTransform", given, Translation=(2, 0, 0)))
        return node("GeometryNodeJoinGeometry", copy, configure=link_input if keeps_itself else None)

    def link_input(join):
        join.id_data.links.new(join.id_data.nodes.new("NodeGroupInput").outputs[0], join.inputs[0])

    bpy.context.view_layer.objects.active = geometry_nodes(build.plane(emission(node("TexCoord")["UV"])), instanced)
    expected = export().meshes
    assert len(expected) == 1 + keeps_itself
    bpy.ops.object.mode_set(mode="EDIT")
    assert same(tuple(mesh for mesh in export().meshes if len(mesh.positions)), expected)


def test_mesh_without_faces_is_left_out():
    build.mesh([(0, 0, 0), (1, 0, 0)], [])
    assert export().meshes == ()


def test_default_surface_has_every_input_of_a_principled_node():
    build.cube()
    build.cube(material(node("BsdfPrincipled"), "New"))
    graphs = {exported.name: exported.graph for exported in export().materials}
    assert set(graphs["default_surface"].nodes[0].inputs) >= set(graphs["New"].nodes[0].inputs) - {"Weight"}


def test_faces_that_only_touch_keep_their_own_tangents(device):
    outline = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)]
    data = build.mesh(outline, [(0, 1, 2), (0, 3, 4)], shows_tangent()).data
    data.uv_layers.new().data.foreach_set("uv", [0, 0, 1, 0, 0, 1] * 2)
    assert tangents_of_first_mesh(device).tolist() == [[1, 0, 0, 1]] * 3 + [[-1, 0, 0, 1]] * 3


def test_attributes_that_never_meet_share_a_slot_and_each_mesh_shows_its_own(scene):
    def named(name):
        return node("Attribute", attribute_name=name)["Fac"]

    def painted(index, shader, **values):
        plane = build.plane(emission(shader), (index + 0.5, 0.5, 0))
        for name, value in values.items():
            plane.data.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", [value] * 4)

    for index in range(6):
        painted(index, named(f"own{index}"), **{f"own{index}": index + 1, "unread": 50})
    painted(6, node("Math", named("own0"), named("own1"), operation="SUBTRACT"), own0=9, own1=2)
    painted(7, named("own2"), own3=20)
    slots = Analysis.of(export(), 0, Monitor()).materials.attributes
    assert len(slots) == 6 and set(slots.values()) == {0, 1}
    build.chart_camera(SimpleNamespace(columns=8, rows=1), 8)
    np.testing.assert_allclose(blender.render()[4, 4::8, 0], [1, 2, 3, 4, 5, 6, 7, 0], rtol=1e-5)
