"""Hair and point clouds, against Cycles."""

import bpy
import numpy as np
import pytest

from support import build
from support.cases import Chart
from support.exporting import Recorder, export, geometry_nodes, hidden_collection, instance_of
from support.nodes import emission, material, node
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.geometry.curves import subsegment_count

# The ends are level: on the CPU, but not on the GPU, Cycles sees into the open end of a round hair.
ARC = [(-0.35, -0.2, 0.1), (-0.1, 0.2, 0.1), (0.15, 0.25, -0.1), (0.35, -0.2, -0.1)]
BELOW = [(-0.3, -0.4, 0), (0, -0.2, 0), (0.2, -0.38, 0)]
RADII = [0.08, 0.06, 0.09, 0.03, 0.05, 0.06, 0.04]
DOTS = [(-0.2, -0.2, 0), (0.2, -0.1, 0.1), (0, 0.22, 0)]
INFO = node("HairInfo")

shapes, shading, beneath = Chart(24, 32), Chart(24, 32), Chart(12, 128)


def shows(value):
    return emission(node("VectorMath", value, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD"))


def shows_attribute(name="paint"):
    return shows(node("Attribute", attribute_name=name))


def shows_normal():
    return shows(node("NewGeometry")["Normal"])


def veil():
    return material(node("MixShader", 0.5, node("BsdfTransparent"), node("Emission")))


def store(data, name, kind, domain, values):
    field = {"FLOAT_VECTOR": "vector", "FLOAT2": "vector"}.get(kind, "value")
    (data.attributes.get(name) or data.attributes.new(name, kind, domain)).data.foreach_set(field, np.ravel(values))


def hair(surface, radii=RADII, curves=(ARC, BELOW), **placement):
    data = bpy.data.hair_curves.new("Hair")
    data.add_curves([len(curve) for curve in curves])
    store(data, "position", "FLOAT_VECTOR", "POINT", np.concatenate(curves))
    if radii is not None:
        store(data, "radius", "FLOAT", "POINT", radii)
    data.materials.append(surface)
    return build.add_object(data, **placement)


def cloud(surface, radius=0.18, **placement):
    def points(mesh):
        dots = node("GeometryNodeMeshToPoints", mesh, Radius=radius)
        return node("GeometryNodeSetMaterial", dots, Material=surface)

    return geometry_nodes(build.mesh(DOTS, [], **placement), points)


def coat(surface, **settings):
    """Particle hair that grows sideways from a hidden square."""
    skin = build.plane(surface, (-0.35, 0, 0), size=0.7, rotation=(0, 1.5, 0))
    skin.show_instancer_for_render = False
    defaults = {"type": "HAIR", "count": 6, "hair_length": 0.7, "radius_scale": 0.12, "tip_radius": 0.4}
    build.set_properties(skin.modifiers.new("Coat", "PARTICLE_SYSTEM").particle_system.settings, defaults | settings)
    return skin


def lit(floor_height=-0.3):
    """A lamp that reaches only this cell."""
    build.plane(material(node("BsdfDiffuse")), (0, 0, floor_height))
    build.light("SPOT", (0.3, 0, 1.5), look_at=(0, 0, 0), energy=60, spot_size=0.5, spot_blend=0)


@shapes.case
def normals(on):
    hair(shows_normal() if on else shows(node("NewGeometry")["Incoming"]))


@shapes.case
def scaled(on):
    hair(shows_normal(), scale=(0.7 if on else 1,) * 3)


@shapes.case
def stretched(on):
    hair(shows_normal(), scale=(1, 0.5 if on else 1, 2), rotation=(0.3, 0, 0.2))


@shapes.case
def each_joint_is_crossed_once(on):
    wave = [(x, 0.05 * (-1) ** step, 0) for step, x in enumerate(np.linspace(-0.4, 0.4, 4))]
    hair(veil() if on else emission(0.75), [0.08] * 4, [wave])


@shapes.case
def lit_and_casting_shadows(on):
    hair(material(node("BsdfDiffuse", Color=(0.9, 0.5, 0.2))), np.multiply(RADII, 0.6)).visible_shadow = on
    lit()


@shapes.case
def poly_curves_are_linear(on):
    hair(shows_normal(), np.multiply(RADII, 1.3)).data.set_types(type="POLY" if on else "CATMULL_ROM")
    if not on:
        build.plane(emission(1.0), size=0.2)


@shapes.case
def particle_hair(on):
    coat(shows_normal(), shape=0.6 if on else -0.6)


for output in ("Is Strand", "Intercept", "Length", "Thickness", "Tangent Normal", "Random"):

    def curves_info(on, output=output):
        hair(shows(INFO[output] if on else (0, 0, 0)), scale=(0.9,) * 3)

    shading.cases[output] = curves_info


@shading.case
def tangent(on):
    hair(shows(node("NewGeometry")["Tangent" if on else "Normal"]))


@shading.case
def position(on):
    hair(shows(node("TexCoord")["Generated" if on else "UV"]))


@shading.case
def default_radius(on):
    hair(emission(1.0), None if on else [0.01] * 7)


@shading.case
def curve_of_one_point(on):
    hair(emission(1.0), [0.1] * (5 if on else 6), [BELOW[: 1 if on else 2], ARC])


@shading.case
def attribute_of_points(on):
    store(hair(shows_attribute()).data, "paint" if on else "other", "FLOAT_VECTOR", "POINT", np.linspace(-1, 1, 21))


@shading.case
def uv_of_curves(on):
    store(hair(shows(node("TexCoord")["UV"])).data, "surface_uv", "FLOAT2", "CURVE", [0.2, 0.9, on, 0.3])


@shading.case
def instanced(on):
    collection = hidden_collection(hair(shows_normal()))
    for x in (-0.2, 0.2):
        instance_of(collection, (x, 0, 0), (0, 0, x * 4 * on), (0.4, 0.6, 0.4))


@shading.case
def from_geometry_nodes(on):
    def grow(_):
        line = node("GeometryNodeCurvePrimitiveLine", (-0.3, -0.2, 0), (0.3, 0.2, 0.2))
        thick = node("GeometryNodeSetCurveRadius", line, Radius=0.12 if on else 0.05)
        return node("GeometryNodeSetMaterial", thick, Material=shows_normal())

    geometry_nodes(hair(None), grow)


@shading.case
def particle_children(on):
    coat(
        shows(INFO["Random"]), count=2, child_type="SIMPLE" if on else "NONE", rendered_child_count=4, child_radius=0.2
    )


@shading.case
def particle_uv(on):
    coat(shows(node("TexCoord")["UV" if on else "Generated"]))


@shading.case
def particle_generated(on):
    coat(shows(node("TexCoord")["Generated" if on else "UV"]))


@shading.case
def particle_color(on):
    colors = coat(shows_attribute()).data.attributes.new("paint" if on else "other", "BYTE_COLOR", "CORNER")
    colors.data.foreach_set("color", np.random.default_rng(1).random(16))


@shading.case
def particle_hair_beside_its_skin(on):
    skin = coat(shows(INFO["Is Strand"]))
    skin.show_instancer_for_render, skin.rotation_euler.y = on, 1.0


@shading.case
def spheres(on):
    cloud(shows_normal(), 0.18 if on else 0.12)


@shading.case
def stretched_spheres(on):
    cloud(shows_normal(), scale=(1, 0.5 if on else 1, 1.5))


@shading.case
def spheres_have_no_inside(on):
    cloud(veil() if on else emission(0.75))


@shading.case
def lit_spheres(on):
    cloud(material(node("BsdfDiffuse", Color=(0.9, 0.5, 0.2)))).visible_shadow = on
    lit()


for output in ("Position", "Radius", "Random"):

    def point_info(on, output=output):
        cloud(shows(node("PointInfo")[output] if on else (0, 0, 0)), scale=(0.9,) * 3)

    shading.cases[f"point {output}"] = point_info


def wax(method):
    return material(node("SubsurfaceScattering", Scale=0.03, falloff=method))


@beneath.case
def diffusion_in_a_sphere(on):
    cloud(wax("BURLEY") if on else emission(0.0), 0.12).visible_diffuse = False
    build.light("SUN", energy=1)  # Cycles lets the light out two units off the sphere, where a spot would miss it


@beneath.case
def random_walk_in_a_sphere(on):
    cloud(wax("RANDOM_WALK" if on else "BURLEY")).visible_diffuse = False
    build.light("SPOT", (0, 0, -4), (np.pi, 0, 0), energy=500, spot_size=0.25, spot_blend=0, use_shadow=False)


@beneath.case
def random_walk_in_hair(on):
    bpy.context.scene.cycles_curves.shape = "THICK"
    hair(wax("RANDOM_WALK") if on else material(node("BsdfDiffuse")))


def test_subsurface_looks_as_in_cycles():
    beneath.check(changed="walk")


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="linear curves came with Blender 5.0")
@pytest.mark.parametrize("shape", ["RIBBONS", "THICK", "THICK_LINEAR"])
def test_shapes_look_as_in_cycles(shape):
    def normals_in_this_shape(on):
        bpy.context.scene.cycles_curves.shape = shape
        normals(on)

    shapes.cases["normals"] = normals_in_this_shape
    shapes.check()


@pytest.mark.parametrize(("subdivisions", "pieces"), [(0, 1), (3, 8), (24, 16)])
def test_ribbons_have_as_many_pieces_as_in_cycles_on_a_gpu(scene, subdivisions, pieces):
    scene.cycles_curves.subdivisions = subdivisions
    hair(None)
    assert subsegment_count(export().meshes[0].curves) == 5 * pieces


def test_a_curve_with_a_wild_point_is_left_out(scene):
    hair(None, curves=(ARC, [*BELOW[:2], (np.nan, 0, 0)]))
    (kept,) = Analysis.of(export(), 0, recorder := Recorder()).placed.meshes
    assert kept.curves.segment_points.tolist() == [0, 1, 2]
    assert '"Hair"' in recorder.warnings[0]


def test_attributes_and_sources_look_as_in_cycles():
    shading.check(changed="from_geometry_nodes|Random")
