"""Adaptive subdivision against Cycles. Many cases are diced coarsely and shaded flat, so that each facet shows."""

import bpy
import numpy as np
import pytest
from mathutils import Vector

from support import build
from support.blender import render_pair
from support.cases import Chart
from support.compare import Grid, assert_same, differing_cells
from support.dicing import adaptive, prism, sheet, with_layer
from support.exporting import hidden_collection, instance_of
from support.nodes import emission, material, node
from support.passes import layer_pairs
from support.scenes.animation import FRAME, shaped
from support.variations import check_steps

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles dices differently")
chart = Chart(32, 16)
TILT = (0.5, 0.4, 0.2)
GEOMETRY, COORDINATES = node("NewGeometry"), node("TexCoord")
RANDOM = np.random.default_rng(2).random(97)


def shown(value=GEOMETRY["Normal"], method=None, frequency=6.0, height=0.3):
    emitted = node("Emission", node("VectorMath", value, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD"))
    if not method:
        return material(emitted)
    noise = node("TexNoise", COORDINATES["Object"], Scale=frequency, Detail=0.0)
    surface = material(emitted, Displacement=node("Displacement", Height=noise, Scale=height))
    return build.set_properties(surface, {"displacement_method": method})


def waves(value, frequency=14.0):
    """Shows a small shift of the value."""
    return shown(node("VectorMath", node("VectorMath", value, Scale=frequency, operation="SCALE"), operation="SINE"))


def rough(**keywords):
    return shown(method="DISPLACEMENT", **keywords)


def box(surface, smooth=True, size=0.7):
    added = build.cube(surface, size=size, rotation=TILT)
    return with_layer(added, "sharp_face", "BOOLEAN", "FACE", [not smooth])


def creased(added, edges=(0.0,), points=(0.0,)):
    return with_layer(with_layer(added, "crease_edge", "FLOAT", "EDGE", edges), "crease_vert", "FLOAT", "POINT", points)


@chart.case
def limit_surface(on):
    adaptive(box(shown()), use_adaptive_subdivision=on)


@chart.case
def polygons_and_triangles(on):
    adaptive(prism(shown(), smooth=True, rotation=(1.9, 0.3, 0)), use_adaptive_subdivision=on)


@chart.case
def facets(on):
    adaptive(box(rough(), smooth=False), 4 if on else 3)


@chart.case
def facets_of_polygons(on):
    adaptive(prism(rough(), rotation=(2.4, 0.3, 0)), 3 if on else 2, simple=True)


@chart.case
def slivers(on):
    adaptive(prism(rough(), sides=40, height=0.2, rotation=TILT, smooth=True), 0.5 if on else 6, simple=True)


@chart.case
def object_space(on):
    ground = build.plane(rough(frequency=3.0), size=2, scale=(0.4, 0.3, 1))
    adaptive(ground, simple=True, adaptive_space="OBJECT" if on else "PIXEL", adaptive_object_edge_length=0.3)


for boundary in ("ALL", "PRESERVE_CORNERS"):
    chart.cases[f"boundary {boundary}"] = lambda on, rule=boundary: adaptive(
        sheet(shown(), (2, 4), smooth=True), boundary_smooth=rule, use_adaptive_subdivision=on
    )

CREASES = {
    "full": {"edges": (1.0, 0.0, 0.0, 1.0, 1.0)},
    "soft": {"edges": (0.15,)},
    "uneven": {"edges": (0.0, 0.3, 0.7, 0.0, 0.45)},
    "points": {"points": (1.0, 0.0, 0.35)},
}
for name, weights in CREASES.items():
    chart.cases[f"creases, {name}"] = lambda on, weights=weights: adaptive(
        creased(box(shown(), size=0.6), **weights), use_creases=on
    )


@chart.case
def not_manifold(on):
    points = [(x, y, z) for y in (-0.4, 0, 0.4) for x, z in ((0, 0.1 - y * y), (-0.4, 0), (0.4, 0), (0.1, 0.3))]
    faces = [(row, row + leaf, row + leaf + 4, row + 4) for row in (0, 4) for leaf in (1, 2, 3)]
    adaptive(build.mesh(points, faces, shown(), smooth=True, rotation=(0, 0.3, 0)), use_adaptive_subdivision=on)


@chart.case
def displaced(on):
    adaptive(box(rough()), 1 if on else 6)


@chart.case
def also_bumped(on):
    adaptive(box(shown(method="BOTH" if on else "BUMP", height=0.12)))


for name, sharp in {"smooth": (False,), "flat": (True,), "partly flat": (True, False, False)}.items():
    chart.cases[f"simple, {name}"] = lambda on, sharp=sharp: adaptive(
        with_layer(box(rough(), size=0.5), "sharp_face", "BOOLEAN", "FACE", sharp), 1 if on else 6, simple=True
    )


@chart.case
def sharp_edges_count_for_nothing(on):
    added = with_layer(box(shown(), size=0.5), "sharp_edge", "BOOLEAN", "EDGE", (True, True, False))
    adaptive(added, simple=True, use_adaptive_subdivision=on)


@chart.case
def custom_normals(on):
    added = box(shown(), size=0.5)
    if on:
        added.data.normals_split_custom_set_from_vertices(
            [point.co + Vector((0.3, 0, 0)) for point in added.data.vertices]
        )
    adaptive(added, simple=True)


@chart.case
def loose_edges(on):
    added = sheet(shown(), smooth=True)
    added.data.edges.add(1)
    added.data.edges[-1].vertices = (0, 10)
    adaptive(added, use_adaptive_subdivision=on)


@chart.case
def materials_and_smooth_flags(on):
    added = with_layer(box(rough()), "material_index", "INT", "FACE", (0, 1, on))
    added.data.materials.append(shown(COORDINATES["Generated"]))
    adaptive(with_layer(added, "sharp_face", "BOOLEAN", "FACE", (True, False)), 3)


@chart.case
def generated(on):
    adaptive(box(waves(COORDINATES["Generated" if on else "Object"])))


def islands(surface):
    """With junctions, an island that lies around another's corner, and a seam that ends."""
    added = sheet(surface, smooth=True)
    points = np.array([corner.vertex_index for corner in added.data.loops])
    uvs = np.column_stack([points % 4, points // 4]) / 3 + (RANDOM[:32].reshape(16, 2)[points] - 0.5) / 3
    uvs += np.repeat([0, 0, 2, 0, 0, 2, 1, 0, 3], 4)[:, None] * 0.2
    uvs[1] += 0.3
    uvs[points == 10] += 0.3
    return with_layer(added, "UVMap", "FLOAT2", "CORNER", uvs)


UV_RULES = [item.identifier for item in bpy.types.SubsurfModifier.bl_rna.properties["uv_smooth"].enum_items]
for rule, other in zip(UV_RULES, np.roll(UV_RULES, 1), strict=True):
    chart.cases[f"UVs {rule}"] = lambda on, rules=(other, rule): adaptive(
        islands(waves(node("UVMap", uv_map="UVMap"))), uv_smooth=rules[on]
    )


@chart.case
def tangents(on):
    adaptive(box(shown(node("NormalMap", float(on), (0.9, 0.3, 0.7)), "DISPLACEMENT", 3.0)))


LAYERS = [("FLOAT_VECTOR", "POINT"), ("FLOAT_COLOR", "CORNER"), ("BYTE_COLOR", "CORNER"), ("BYTE_COLOR", "POINT")]
for kind, domain in [*LAYERS, ("FLOAT", "FACE")]:

    def attribute(on, kind=kind, domain=domain):
        added = prism(shown(node("Attribute", attribute_name="paint")), rotation=(1.9, 0.3, 0), smooth=True)
        adaptive(with_layer(added, "paint", kind, domain, (RANDOM if on else RANDOM[::-1]) ** 3))

    chart.cases[f"{kind} on {domain}"] = attribute


for name in ("N", "position"):
    chart.cases[f"attribute {name}"] = lambda on, name=name: adaptive(
        box(waves(node("Attribute", attribute_name=name * on), 4.0))
    )


@chart.case
def instances_are_diced_as_their_object(on):
    model = adaptive(box(rough(frequency=4.0), smooth=False), 4)
    model.scale = (1 if on else 2,) * 3
    collection = hidden_collection(model)
    for x, scale in ((-0.2, 0.7), (0.3, 0.4)):
        instance_of(collection, (x, 0, 0), (0, 0, 4 * x), (scale / model.scale.x,) * 3)


@chart.case
def with_particles(on):
    added = box(shown())
    added.modifiers.new("Dust", "PARTICLE_SYSTEM").particle_system.settings.render_type = "NONE"
    adaptive(added, use_adaptive_subdivision=on)


def test_patches_look_as_in_cycles():
    chart.check()


def test_ground_is_as_finely_diced_as_in_cycles(scene):
    """Thin lines on the edges show their density, from above."""
    build.set_properties(scene.render, {"resolution_x": 64, "resolution_y": 64})
    lines = emission(node("Wireframe", 0.01))
    lines.cycles.emission_sampling = "NONE"
    adaptive(build.plane(lines, (0, 8, 0), 24), simple=True)
    other = build.camera((-1, 3, 2), look_at=(1, 9, 0), lens=40, shift_x=0.2)
    other.name, scene.cycles.dicing_camera, scene.cycles.samples = "Other", other, 64
    build.camera((0, 8, 9), (0, 0, 0.3), type="ORTHO", ortho_scale=24)  # askew, or lines and samples would alias
    steps = [
        {"cycles.dicing_rate": 0.7},
        {"cycles.offscreen_dicing_scale": 1.5},
        {"cycles.max_subdivisions": 7},
        {"cycles.max_subdivisions": 12, "Other.data.type": "ORTHO", "Other.data.ortho_scale": 8},
        {"Other.data.type": "PANO", "Other.data.panorama_type": "EQUIRECTANGULAR", "cycles.dicing_rate": 0.3},
        {"Other.data.panorama_type": "FISHEYE_EQUISOLID"},
        {"Other.data.panorama_type": "MIRRORBALL"},
        {"Other.data.panorama_type": "FISHEYE_LENS_POLYNOMIAL"},
    ]
    check_steps(Grid(["ground"]), [{path: (value, "ground") for path, value in step.items()} for step in steps])


def test_deformation_blurs_and_has_vectors_as_in_cycles(scene):
    grid = Grid(["smooth", "simple", "displaced", "custom normals"])
    for name in grid.names:
        added = box(rough() if name == "displaced" else shown(), size=0.45)
        if name == "custom normals":
            added.data.normals_split_custom_set_from_vertices([point.co * 2 for point in added.data.vertices])
        shaped(added, lambda x, y, z: (x + 0.2, y * 0.5, z + x)).location = grid.centre(name)
        adaptive(added, simple=name in ("simple", "custom normals"))
    build.chart_camera(grid, 32)
    build.plane(shown(), (1, 1, -1), 3)
    scene.frame_set(FRAME)
    still = render_pair("CYCLES", samples=64)
    scene.render.use_motion_blur, scene.render.motion_blur_shutter = True, 2
    blurred = render_pair("CYCLES")
    assert set(differing_cells(still, blurred, grid)) == set(grid.names)
    assert_same(render_pair(), blurred, grid)
    scene.render.use_motion_blur, scene.view_layers[0].use_pass_vector = False, True
    ours, reference = layer_pairs()["Vector"], layer_pairs("CYCLES")["Vector"]
    assert set(differing_cells(0 * reference, reference, grid)) == set(grid.names)
    assert_same(ours, reference, grid)
