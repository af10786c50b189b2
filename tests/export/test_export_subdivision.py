"""The device subdivides a cage to the mesh that Blender's modifier gives, or else Blender is left to do it."""

import bpy
import bmesh
import numpy as np
import pytest
from mathutils.kdtree import KDTree

from support import build
from support.exporting import hidden_collection, instance_of, on_device
from support.nodes import emission, node
from warpath.engine.blender.export.geometry.cage import Cage
from warpath.engine.blender.snapshot import snapshot
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.tessellation import finishing
from warpath.engine.scene.equality import same
from warpath.engine.scene.geometry import Domain

pytestmark = [
    pytest.mark.usefixtures("scene"),
    pytest.mark.skipif(not hasattr(bpy.types.Object, "evaluated_geometry"), reason="needs Blender 4.5"),
]
LAYERS = {"on points": ("FLOAT_VECTOR", "POINT"), "on corners": ("FLOAT_COLOR", "CORNER"), "on faces": ("INT", "FACE")}


def shows(*outputs):
    total = outputs[0]
    for output in outputs[1:]:
        total = node("VectorMath", total, output)
    return emission(total)


def fill(made, name, kind, domain, choices=None):
    rng, layer = np.random.default_rng(len(name)), made.data.attributes.new(name, kind, domain)
    field, width = {"FLOAT_VECTOR": ("vector", 3), "FLOAT_COLOR": ("color", 4)}.get(kind, ("value", 1))
    layer.data.foreach_set(field, rng.choice(choices or [0, 1, 2], width * len(layer.data)).tolist())


def cage(shape="monkey", **settings):
    """Suzanne has triangles, holes, UV seams and a point with two faces. The cylinder has n-gons."""
    arguments = {"vertices": 7} if shape == "cylinder" else {}
    getattr(bpy.ops.mesh, f"primitive_{shape}_add")(**arguments)
    made = bpy.context.object
    made.data.shade_smooth()
    for point, shift in zip(made.data.vertices, np.random.default_rng(1).normal(0, 0.004, (999, 3)), strict=False):
        point.co = np.add(point.co, shift)
    for name, layout in LAYERS.items():
        fill(made, name, *layout)
    place = node("TexCoord")
    layers = (node("Attribute", attribute_name=name)["Vector"] for name in LAYERS)
    made.data.materials.append(shows(place["UV"], place["Generated"], node("NormalMap"), *layers))
    made.data.materials.append(emission((1, 0, 0)))
    fill(made, "material_index", "INT", "FACE", [0, 1])
    build.set_properties(made.modifiers.new("Smooth", "SUBSURF"), {"render_levels": 2, **settings})
    return made


def exported():
    if bpy.context.scene.camera is None:
        build.camera()
    return snapshot(bpy.context.scene, bpy.context.view_layer.name, Monitor()).meshes


def by_triangle(mesh):
    """All that a mesh has at each corner of each triangle."""
    corners = mesh.triangle_corners
    rows = {Domain.POINT: mesh.corner_points[corners], Domain.CORNER: corners, Domain.FACE: mesh.triangle_faces}
    found = {key: each.values[rows[each.domain]] for key, each in mesh.attributes.items()}
    found |= {(key, "map"): uvs[corners] for key, uvs in mesh.tangent_maps.items() if uvs is not None}
    found |= {"normals": mesh.normals.values[rows[mesh.normals.domain]]} if mesh.normals else {}
    found |= {"materials": mesh.face_materials[rows[Domain.FACE]], "smooth": mesh.face_smooth[rows[Domain.FACE]] * 1}
    if motion := mesh.deformation:
        found |= {"shifts": motion.positions[rows[Domain.POINT]], "turns": motion.normals[rows[mesh.normals.domain]]}
    return found | {"positions": mesh.positions[rows[Domain.POINT]]}


def assert_as_blenders(device, monkeypatch, must_have=frozenset()):
    (before,) = exported()
    assert before.subdivision
    (mesh,) = on_device(device, [before])
    monkeypatch.setattr(Cage, "of", lambda *_: None)
    ours, theirs = by_triangle(mesh), by_triangle(*on_device(device, exported()))
    assert ours.keys() == theirs.keys() and len(ours["positions"]) == len(theirs["positions"]) == before.triangle_count
    assert must_have <= ours.keys()
    tree = KDTree(before.triangle_count)
    for index, centre in enumerate(ours["positions"].mean(1)):
        tree.insert(centre, index)
    tree.balance()
    order = [tree.find(centre)[1] for centre in theirs["positions"].mean(1)]
    assert len(set(order)) == len(order)
    for key, values in theirs.items():
        # A normal turns by the error of its points over the length of an edge.
        allowed = 4e-3 if key in ("normals", "turns") else 2e-5
        np.testing.assert_allclose(ours[key][order], values, atol=allowed, rtol=0, err_msg=str(key))


def with_loose_edge(made):
    mesh = bmesh.new()
    mesh.from_mesh(made.data)
    mesh.edges.new((next(iter(mesh.verts)), mesh.verts.new((0, 0, 9))))
    mesh.to_mesh(made.data)


def mirrored_and_bent(made):
    made.modifiers.new("Bend", "SIMPLE_DEFORM")
    made.modifiers.new("Mirror", "MIRROR").mirror_object = build.add_object(None, (3, 0, 0))
    made.modifiers.move(0, 2)


def lasting_creases(made):
    fill(made, "crease_edge", "FLOAT", "EDGE", [0, 0, 0.4, 0.5, 0.6, 0.8])
    mesh = bmesh.new()
    mesh.from_mesh(made.data)
    for edge, crease in zip(mesh.edges, made.data.attributes["crease_edge"].data, strict=True):
        crease.value *= not any(point.is_boundary for point in edge.verts)


def simplified(made):
    made.modifiers[0].render_levels = 5
    build.set_properties(bpy.context.scene.render, {"use_simplify": True, "simplify_subdivision_render": 1})


FEATURES = {
    "nothing": lambda made: None,
    "flat faces": lambda made: made.data.shade_flat(),
    "some flat faces": lambda made: fill(made, "sharp_face", "BOOLEAN", "FACE", [False, False, True]),
    "sharp edges": lambda made: fill(made, "sharp_edge", "BOOLEAN", "EDGE", [False, False, True]),
    "full creases": lambda made: fill(made, "crease_edge", "FLOAT", "EDGE", [0, 0, 1.0]),
    "soft creases": lambda made: fill(made, "crease_edge", "FLOAT", "EDGE", [0, 0, 0.1, 0.2, 0.3, 1]),
    "lasting creases": lasting_creases,
    "creased points": lambda made: fill(made, "crease_vert", "FLOAT", "POINT", [0, 0, 0.2, 0.4, 0.5, 1]),
    "a loose edge": with_loose_edge,
    "earlier modifiers": mirrored_and_bent,
    "Simplify": simplified,
}
SETTINGS = [
    {"render_levels": 1},
    {"render_levels": 3},
    {"render_levels": 1, "quality": 1},
    {"render_levels": 2, "quality": 2},
    {"use_limit_surface": False},
    {"use_creases": False},
    {"boundary_smooth": "PRESERVE_CORNERS"},
    {"uv_smooth": "NONE"},
    {"uv_smooth": "PRESERVE_CORNERS"},
]


@pytest.mark.parametrize("shape", ["monkey", "cylinder", "grid"])
@pytest.mark.parametrize("feature", FEATURES)
def test_a_cage_gives_blenders_mesh(device, monkeypatch, shape, feature):
    FEATURES[feature](cage(shape))
    assert_as_blenders(device, monkeypatch)


@pytest.mark.parametrize("shape", ["monkey", "cylinder", "grid"])
@pytest.mark.parametrize("creases", ["nothing", "soft creases", "lasting creases"])
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_each_setting_gives_blenders_mesh(device, monkeypatch, shape, creases, settings):
    FEATURES[creases](cage(shape, **settings))
    assert_as_blenders(device, monkeypatch)


def reshaped(vertices, faces):
    def reshape(made):
        made.data.clear_geometry()
        made.data.from_pydata(vertices, [], faces)

    return reshape


def showing(output):
    return lambda made: made.data.materials.__setitem__(0, emission(output))


def with_byte_colors(made):
    made.data.attributes.remove(made.data.attributes["on corners"])
    made.data.attributes.new("on corners", "BYTE_COLOR", "CORNER")


POINTS = np.random.default_rng(2).normal(size=(7, 3)).tolist()
PYRAMID = [(0, 1, 2), (0, 2, 3), (0, 3, 1), (3, 2, 1)]
OBSTACLES = {
    "three faces on an edge": reshaped(POINTS, [(0, 1, 2), (1, 0, 3), (0, 1, 4)]),
    "a flipped face": reshaped(POINTS, [(0, 1, 2), (0, 1, 3)]),
    "faces that share only a point": reshaped(POINTS, [(0, 1, 2), (0, 3, 4)]),
    "solids that share only a point": reshaped(POINTS, PYRAMID + [[it and it + 3 for it in face] for face in PYRAMID]),
    "a huge face": reshaped([(np.cos(turn), np.sin(turn), 0) for turn in np.arange(300) / 50], [range(300)]),
    "custom normals": lambda made: made.data.normals_split_custom_set([(0, 0, 1)] * len(made.data.loops)),
    "lasting creases at full ones": lambda made: fill(made, "crease_edge", "FLOAT", "EDGE", [0.8, 1]),
    "low quality": lambda made: setattr(made.modifiers[0], "quality", 1),
    "Simple": lambda made: setattr(made.modifiers[0], "subdivision_type", "SIMPLE"),
    "another UV rule": lambda made: setattr(made.modifiers[0], "uv_smooth", "SMOOTH_ALL"),
    "a later modifier": lambda made: made.modifiers.new("Bend", "SIMPLE_DEFORM"),
    "a later one of no levels": lambda made: setattr(made.modifiers.new("None", "SUBSURF"), "render_levels", 0),
    "byte colours": with_byte_colors,
    "velocities": lambda made: fill(made, "velocity", "FLOAT_VECTOR", "POINT"),
    "Pointiness": showing(node("NewGeometry")["Pointiness"]),
    "Random Per Island": showing(node("NewGeometry")["Random Per Island"]),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_blender_subdivides_what_the_device_cannot(monkeypatch, obstacle):
    OBSTACLES[obstacle](cage("cylinder"))
    found = exported()
    monkeypatch.setattr(Cage, "of", lambda *_: None)
    assert same(found, exported())


def test_instances_share_a_cage():
    collection = hidden_collection(cage())
    for x in range(3):
        instance_of(collection, (x, 0, 0))
    (mesh,) = exported()
    assert mesh.subdivision


def test_cages_in_one_batch_give_what_each_gives_alone(device, monkeypatch):
    for shape in ("monkey", "cylinder", "grid", "cube"):
        cage(shape, boundary_smooth="PRESERVE_CORNERS" if shape == "grid" else "ALL")
    together = on_device(device, exported())
    monkeypatch.setattr(finishing, "BATCH_CORNERS", 1)
    assert len(together) == 4 and same(together, on_device(device, exported()))
    assert not device.ledger.used


def test_the_corners_of_a_point_agree_to_the_last_bit(device):
    """Or else their tangents would not be joined."""
    made = cage("grid")
    made.data.polygons[0].use_smooth = False
    (mesh,) = on_device(device, exported())
    uvs = next(iter(mesh.tangent_maps.values()))
    assert len(np.unique(uvs, axis=0)) == len(mesh.positions)
    smooth = slice(4 * 16, None)
    assert len(np.unique(mesh.normals.values[smooth], axis=0)) == len(np.unique(mesh.corner_points[smooth]))


def test_a_deforming_cage_moves_as_blenders_mesh_does(device, monkeypatch, scene):
    made = cage()
    bend = made.modifiers.new("Bend", "SIMPLE_DEFORM")
    made.modifiers.move(1, 0)
    for frame in (0, 2):
        bend.angle = frame
        bend.keyframe_insert("angle", frame=frame)
    scene.render.use_motion_blur = True
    assert_as_blenders(device, monkeypatch, must_have={"shifts", "turns"})
