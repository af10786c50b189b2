"""Meshes, normals, attributes and instances, against Cycles."""

import math

import bpy
import numpy as np
from mathutils import Matrix

from support import build
from support.cases import Chart
from support.exporting import geometry_nodes, hidden_collection, instance_of
from support.nodes import emission, node

chart = Chart()
TILT = (0.5, 0.4, 0.2)
CORNERS = [(-0.25, -0.25, 0), (0.25, -0.25, 0), (0.25, 0.25, 0), (-0.25, 0.25, 0)]


def shows_vector(vector):
    return emission(node("VectorMath", vector, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD"))


def shows_normal():
    return shows_vector(node("NewGeometry")["Normal"])


def shows_attribute(name, kind="GEOMETRY"):
    return emission(node("Attribute", attribute_name=name, attribute_type=kind))


def shows_mapped_normal():
    return shows_vector(node("NormalMap", Color=(0.9, 0.2, 0.7)))


def shows_bump():
    return shows_vector(node("Bump", Height=node("SeparateXYZ", node("TexCoord")["Object"]), Distance=0.5))


def ball(material, **keywords):
    return build.sphere(material, **{"size": 0.9, "segments": 6, "rotation": TILT, **keywords})


def pebble(material=None):
    return build.cube(material or shows_normal(), size=0.2, rotation=TILT)


def fill(layer, field, width):
    values = np.random.default_rng(1).uniform(0, 1, len(layer.data) * width)
    layer.data.foreach_set(field, values.round().astype(int) if layer.data_type in ("INT", "BOOLEAN") else values)


@chart.case
def smooth(on):
    ball(shows_normal(), smooth=on)


@chart.case
def some_faces_flat(on):
    for face in ball(shows_normal()).data.polygons[:][::2]:
        face.use_smooth = not on


@chart.case
def sharp_edges(on):
    for edge in ball(shows_normal()).data.edges[:][::2]:
        edge.use_edge_sharp = on


@chart.case
def custom_normals(on):
    data = ball(shows_normal()).data
    if on:
        data.normals_split_custom_set_from_vertices([(it.normal + it.normal.zxy * 0.5)[:] for it in data.vertices])


def add_stretched(name, shader, scale, shared):
    def case(on):
        first = ball(shader(), scale=scale if on else (0.7, 0.7, 0.7))
        if shared:
            build.add_object(first.data, (0, 0, 100))  # behind the camera

    chart.cases[name] = case


for sharing, shared in (("single", False), ("shared", True)):
    add_stretched(f"stretched_normal_map_{sharing}", shows_mapped_normal, (1, 0.6, 0.3), shared)
    add_stretched(f"mirrored_normal_map_{sharing}", shows_mapped_normal, (-1, 0.8, 0.6), shared)
    add_stretched(f"mirrored_bump_{sharing}", shows_bump, (-1, 0.8, 0.6), shared)


@chart.case
def tangents_of_ngon(on):
    outline = [(0.45 * math.cos(step), 0.45 * math.sin(step), 0) for step in range(6)]
    data = build.mesh(outline, [range(6)], shows_mapped_normal()).data
    data.uv_layers.new().data.foreach_set("uv", np.array(outline)[:, [1, 0] if on else [0, 1]].ravel())


@chart.case
def tangents_without_uvs(on):
    data = ball(shows_vector(node("Tangent", direction_type="UV_MAP")), segments=12).data
    data.transform(Matrix.Translation((0.01, 0.02, 0)))  # on the polar axis, a vertex has no longitude
    if on:
        data.uv_layers.remove(data.uv_layers[0])
    else:
        fill(data.attributes["UVMap"], "vector", 2)


@chart.case
def uv_map_for_rendering(on):
    data = build.plane(emission(node("TexCoord")["UV"])).data
    fill(data.attributes[data.uv_layers.new().name], "vector", 2)
    data.uv_layers[1].active_render = on


@chart.case
def generated_before_deformation(on):
    twisted = build.cube(emission(node("TexCoord")["Generated"]), size=0.6, rotation=TILT)
    twisted.modifiers.new("Subdivide", "SUBSURF")
    twisted.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 3 * on


@chart.case
def texture_space(on):
    data = build.plane(emission(node("TexCoord")["Generated"])).data
    if on:
        data.use_auto_texspace, data.texspace_location, data.texspace_size = False, (-0.3, 0, 0), (1, 2, 1)


def add_layer(data_type, domain, field, width):
    def case(on):
        data = ball(shows_attribute("layer")).data
        fill(data.attributes.new("layer" if on else "other", data_type, domain), field, width)

    chart.cases[f"{data_type}_on_{domain}"] = case


add_layer("FLOAT", "POINT", "value", 1)
add_layer("FLOAT", "EDGE", "value", 1)
add_layer("INT", "FACE", "value", 1)
add_layer("BOOLEAN", "FACE", "value", 1)
add_layer("FLOAT2", "CORNER", "vector", 2)
add_layer("FLOAT_VECTOR", "POINT", "vector", 3)
add_layer("FLOAT_COLOR", "POINT", "color", 4)
add_layer("BYTE_COLOR", "CORNER", "color", 4)


@chart.case
def default_color_layer(on):
    data = ball(emission(node("VertexColor"))).data
    data.color_attributes.new("first", "FLOAT_COLOR", "POINT")
    fill(data.color_attributes.new("second", "BYTE_COLOR", "POINT"), "color", 4)
    data.color_attributes.render_color_index = int(on)


@chart.case
def slot_linked_to_object(on):
    first = build.plane(emission((1, 0, 0)), (-0.25, 0, 0), 0.4)
    slot = build.add_object(first.data, (0.25, 0, 0)).material_slots[0]
    if on:
        slot.link, slot.material = "OBJECT", emission((0, 1, 0))


@chart.case
def material_index_beyond_the_slots(on):
    data = build.plane(emission((1, 0, 0))).data
    data.materials.append(emission((0, 0, 1)))
    data.polygons[0].material_index = 7 * on


def add_curve(kind, create):
    def case(on):
        data = create()
        data.materials.append(shows_normal())
        build.add_object(data, (-0.2, -0.2, 0), TILT, (0.7,) * 3).hide_render = not on

    chart.cases[kind] = case


def tube():
    data = bpy.data.curves.new("Tube", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.15
    points = data.splines.new("POLY").points
    points.add(1)
    points[1].co = (0.7, 0.5, 0, 1)
    return data


def letter():
    return build.set_properties(bpy.data.curves.new("Letter", "FONT"), {"body": "W", "extrude": 0.1})


def blob():
    data = build.set_properties(bpy.data.metaballs.new("Blob"), {"render_resolution": 0.1})
    data.elements.new().radius = 0.6
    return data


add_curve("curve", tube)
add_curve("text", letter)
add_curve("metaball", blob)


@chart.case
def nested_and_mirrored_collections(on):
    inner = hidden_collection(build.cube(shows_normal(), (0.2, 0, 0), 0.2, rotation=TILT))
    outer = hidden_collection(instance_of(inner, (0, 0.2, 0)), instance_of(inner, (0, -0.2, 0), scale=(-1, 1, 1)))
    instance_of(outer, scale=(1, -1 if on else 1, 1))


@chart.case
def instancer_hidden(on):
    parent = build.mesh(CORNERS, [range(4)], emission(0.5))
    parent.instance_type, parent.show_instancer_for_render = "VERTS", not on
    pebble().parent = parent


@chart.case
def particles(on):
    emitter = build.plane(emission(0.1), size=0.6)
    settings = emitter.modifiers.new("Particles", "PARTICLE_SYSTEM").particle_system.settings
    model = ball(emission(node("ObjectInfo")["Random"]), size=0.25)
    hidden_collection(model)
    build.set_properties(settings, {"count": 8, "frame_start": 0, "frame_end": 0, "physics_type": "NO"})
    build.set_properties(settings, {"render_type": "OBJECT", "instance_object": model, "particle_size": 0.5 + 0.5 * on})


@chart.case
def several_meshes_on_points(on):
    models = hidden_collection(pebble(), ball(shows_normal(), size=0.3))
    parts = node("GeometryNodeCollectionInfo", models, Separate_Children=True)
    geometry_nodes(
        build.mesh(CORNERS, []),
        lambda points: node("GeometryNodeInstanceOnPoints", points, Instance=parts, Pick_Instance=on),
    )


def scatter_tinted(on, *, twice=False):
    def scatter(points):
        cube = node("GeometryNodeMeshCube", (0.4, 0.4, 0.4))
        painted = node("GeometryNodeSetMaterial", cube, Material=shows_attribute("tint", "INSTANCER"))
        numbered = node("GeometryNodeSetID", points, ID=node("FunctionNodeRandomValue", data_type="INT"))
        instances = node("GeometryNodeInstanceOnPoints", numbered, Instance=painted)
        tint = node("FunctionNodeRandomValue", data_type="FLOAT_VECTOR")
        settings = {"data_type": "FLOAT_VECTOR", "domain": "INSTANCE", "Name": "tint" if on else "other"}
        tinted = node("GeometryNodeStoreNamedAttribute", instances, Value=tint, **settings)
        return node("GeometryNodeInstanceOnPoints", points, Instance=tinted, Scale=(0.5,) * 3) if twice else tinted

    return geometry_nodes(build.mesh(CORNERS, []), scatter)


if bpy.app.version >= (4, 5):
    chart.cases["attribute_on_instances"] = scatter_tinted
    chart.cases["attribute_on_inner_instances"] = lambda on: scatter_tinted(on, twice=True)
    chart.cases["attribute_on_instances_in_a_collection"] = lambda on: instance_of(
        hidden_collection(build.add_object(None), scatter_tinted(on))
    )


@chart.case
def random_from_name(on):
    build.plane(emission(node("ObjectInfo")["Random"]), name="Würfel" if on else "Cube")


@chart.case
def color_of_instancer(on):
    empty = instance_of(hidden_collection(build.plane(emission(node("ObjectInfo")["Color"]))))
    empty.color = (0.2, 0.4, 0.6 * on, 1)


@chart.case
def custom_property(on):
    build.plane(shows_attribute("shade", "OBJECT")).data["shade"] = (0.7, 0.5 * on)


@chart.case
def property_of_instancer_comes_first(on):
    model = build.plane(shows_attribute("shade", "INSTANCER"))
    model["shade"] = 0.2
    instance_of(hidden_collection(model))["shade" if on else "other"] = 0.8


@chart.case
def uv_of_instancer(on):
    parent = build.plane(emission(0.0), size=0.1)
    parent.instance_type = "FACES"
    build.plane(emission(node("TexCoord", from_instancer=on)["UV"]), (0, 0, 0.1)).parent = parent


@chart.case
def vertex_is_nan(on):
    corner = math.nan if on else -0.25
    build.mesh([*CORNERS[:3], (corner, 0.25, 0)], [(0, 1, 2), (0, 2, 3)], emission(1.0))


@chart.case
def scale_is_zero(on):
    first = build.cube(emission(1.0), size=0.5, scale=(0, 0, 0) if on else (1, 1, 1))
    build.add_object(first.data, (0.3, 0.3, 0), scale=(0.3, 0.3, 0.3))


def test_geometry_looks_as_in_cycles():
    chart.check(changed="some_faces_flat|normal_map|tangents_without_uvs")
