"""Where the Attribute node finds its values, against Cycles."""

from functools import partial

import bpy
import numpy as np
import pytest

from support import build
from support.cases import Chart
from support.exporting import geometry_nodes, hidden_collection, instance_of
from support.nodes import emission, node

CORNERS = [(x, y, 0) for x in (-0.25, 0.25) for y in (-0.25, 0.25)]
COLORS = [1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1]


def showing(name, on, kind="GEOMETRY"):
    """Lifted, so that negative values show too."""
    attribute = node("Attribute", attribute_name=name if on else "absent", attribute_type=kind)
    material = emission(node("VectorMath", attribute["Vector"], (1, 1, 1)))
    material.cycles.emission_sampling = "NONE"
    return material


def scatter(on, ids=None, gaps=False):
    """Four cards, which nodes place and colour. With `gaps`, the second instance is of nothing."""
    points = build.mesh(CORNERS, [])
    points.data.attributes.new("tint", "FLOAT_COLOR", "POINT").data.foreach_set("color", COLORS)
    if ids:
        points.data.attributes.new("id", "INT", "POINT").data.foreach_set("value", ids)
    grid = node("GeometryNodeMeshGrid", 0.5, 0.5)
    card = node("GeometryNodeSetMaterial", grid, Material=showing("tint", on, "INSTANCER"))
    choice = {}
    if gaps:
        card = node("GeometryNodeGeometryToInstance", card, configure=add_nothing)
        second = node("Math", node("GeometryNodeInputIndex"), 1, 0.1, operation="COMPARE")
        choice = {"Pick_Instance": True, "Instance_Index": node("Math", 1, second, operation="SUBTRACT")}
    return geometry_nodes(points, lambda own: node("GeometryNodeInstanceOnPoints", own, Instance=card, **choice))


def add_nothing(made):
    made.id_data.links.new(made.id_data.nodes.new("GeometryNodeJoinGeometry").outputs[0], made.inputs[0])


def under_parent(kind, on, shows_itself=True):
    parent = build.plane(size=0.01) if kind == "FACES" else build.mesh([(0, 0, 0)], [])
    parent.instance_type = kind
    build.plane(size=0.01).parent = parent
    build.set_properties(scatter(on), {"parent": parent, "show_instancer_for_render": shows_itself})


def in_collection_of_nodes(on):
    hidden = build.set_properties(build.plane(size=0.01), {"hide_render": True})
    collection = hidden_collection(hidden, build.plane(size=0.01), scatter(on))
    geometry_nodes(build.plane(), lambda _: node("GeometryNodeCollectionInfo", collection))


def nested(levels, on):
    """The outermost instance has the attribute. Without `on`, it is on the other side of Blender's limit."""
    card = node("GeometryNodeMeshGrid", 0.9, 0.9)
    card = node("GeometryNodeSetMaterial", card, Material=showing("tint", True, "INSTANCER"))
    for _ in range(levels if on else 9 - levels):
        card = node("GeometryNodeGeometryToInstance", card)
    stored = node("GeometryNodeStoreNamedAttribute", card, Name="tint", Value=0.7, domain="INSTANCE")
    geometry_nodes(build.plane(), lambda _: stored)


@pytest.mark.skipif(bpy.app.version < (4, 5), reason="the attributes of instances need Blender 4.5")
def test_instances_have_their_attributes_however_they_are_nested():
    chart = Chart(cell_pixels=8, samples=16)
    chart.cases = {
        "equal ids": partial(scatter, ids=(5, 5, 7, 5)),
        "equal ids, one of nothing": partial(scatter, ids=(5, 5, 5, 5), gaps=True),
        "equal ids, in a collection": lambda on: instance_of(hidden_collection(scatter(on, (3, 3, 3, -1)))),
        "on vertices": partial(under_parent, "VERTS"),
        "on vertices, hiding itself": partial(under_parent, "VERTS", shows_itself=False),
        "four deep": partial(nested, 4),
        "five deep": partial(nested, 5),
        "on faces": partial(under_parent, "FACES"),
        "in a collection that nodes instance": in_collection_of_nodes,
    }
    chart.check()


def with_layer(data, name, count):
    data.attributes.new(name, "FLOAT_VECTOR", "POINT").data.foreach_set("vector", [0.3, 0.6, 0.9] * count)


def ball(name, on, layer=False, copies=1):
    made = build.sphere(showing(name, on), segments=8, scale=(0.9, 0.7, 1), rotation=(0.5, 0.7, 0.2))
    if layer:
        with_layer(made.data, name, len(made.data.vertices))
    for _ in range(copies - 1):
        build.add_object(made.data, (0, 0, -2), scale=(0.1, 0.1, 0.1))


def hair(name, on, free=False):
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([4])
    curves.points.foreach_set("position", np.outer([-3, -1, 1, 3], (0.02, 0.1, 0.03)).ravel())
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.3] * 4)
    curves.materials.append(showing(name, on or free))
    if free:
        with_layer(curves, "custom_normal", 4)
        curves.attributes.new("normal_mode", "INT8", "CURVE").data[0].value = 2 * on
        curves.attributes.new("tilt", "FLOAT", "POINT").data.foreach_set("value", [0.7] * 4)
    build.add_object(curves)


def point(name, on):
    cloud = node("GeometryNodeSetMaterial", node("GeometryNodePoints", 1, (0, 0, 0), 0.45), Material=showing(name, on))
    geometry_nodes(build.cube(), lambda _: cloud)


def weighted(on, modifier=None, instanced=False):
    sheet = build.plane(showing("paint", on))
    sheet.vertex_groups.new(name="other").add([0], 1, "REPLACE")
    sheet.vertex_groups.new(name="paint").add([1, 2], 0.9, "REPLACE")
    if modifier:
        sheet.modifiers.new("Modifier", modifier)
    if instanced:
        geometry_nodes(sheet, lambda own: node("GeometryNodeGeometryToInstance", own))


def roof(on):
    """Two faces, whose edges meet but for rounding."""
    gap = 1e-7 if on else 1e-3
    sides = [(x * side + gap * (side > 0), y, -x) for side in (-1, 1) for x, y in ((0, -0.5), (0.5, -0.5), (0.5, 0.5))]
    sides += [(0, 0.5, 0), (gap, 0.5, 0)]
    steep = node("Math", node("Attribute", attribute_name="pointiness")["Fac"], 8, -3.5, operation="MULTIPLY_ADD")
    build.mesh(sides, [(0, 6, 2, 1), (3, 4, 5, 7)], emission(steep))


def test_vertex_groups_and_the_names_that_cycles_reserves():
    chart = Chart(cell_pixels=8, samples=64)
    chart.cases = {
        "vertex group": weighted,
        "vertex group, subdivided": partial(weighted, modifier="SUBSURF"),
        "vertex group, instanced": partial(weighted, instanced=True),
        "N of an instance": partial(ball, "N", copies=2),
        "free normals": partial(hair, "N", free=True),
        "pointiness at a seam": roof,
    }
    tangents = ("tangent", "tangent_sign", "UVMap.tangent", "undisplaced_tangent", "UVMap.undisplaced_tangent_sign")
    chart.cases |= {name: partial(ball, name) for name in ("N", *tangents)}
    chart.cases |= {f"layer named {name}": partial(ball, name, layer=True) for name in ("uv", "generated", "color")}
    chart.cases |= {name: partial(hair, name) for name in ("curve_intercept", "curve_length", "curve_random")}
    chart.cases |= {f"{name} of a point": partial(point, name) for name in ("point_random", "generated")}
    chart.check(changed="N|tangent|layer named|normals")
