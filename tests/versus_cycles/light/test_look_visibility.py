"""Which rays see an object, mirrored emitters, and surfaces without a material, against Cycles."""

import math

import bpy

from support import build
from support.cases import Chart
from support.exporting import hidden_collection, instance_of
from support.nodes import emission, material, node

chart = Chart(cell_pixels=12, samples=128)


def booth(floor="BsdfDiffuse"):
    """Black walls, which keep a case's light from its neighbours. Returns the floor."""
    rim = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
    walls = [(side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4) for side in range(4)]
    build.mesh([(x * 0.99, y * 0.99, z) for z in (-1, 2) for x, y in rim], walls, emission(0.0))
    return build.plane(material(node(floor)), size=0.98)


def panel(height=0.4, **placement):
    glowing = build.plane(emission(2.0), (0, 0, height), 0.5, **placement)
    glowing.visible_camera = False
    return glowing


def bulb():
    return build.light("POINT", (0, 0, 0.6), energy=5, shadow_soft_size=0.05)


@chart.case
def hidden_from_camera(on):
    booth()
    panel().visible_camera = not on


def add_hidden_from(ray, floor, height):
    def case(on):
        booth(floor)
        setattr(panel(height), f"visible_{ray}", not on)

    chart.cases[f"hidden_from_{ray}"] = case


add_hidden_from("diffuse", "BsdfDiffuse", 0.4)
add_hidden_from("glossy", "BsdfAnisotropic", 0.4)
add_hidden_from("transmission", "BsdfRefraction", -0.4)


@chart.case
def casts_no_shadow(on):
    booth()
    bulb()
    build.plane(emission(0.0), (0, 0, 0.4), 0.2).visible_shadow = not on


@chart.case
def hidden_by_instancer(on):
    booth()
    instance_of(hidden_collection(build.plane(emission(2.0), (0, 0, 0.4), 0.5))).visible_camera = not on


@chart.case
def indirect_only(on):
    booth()
    collection = hidden_collection(build.plane(emission(2.0), (0, 0, 0.4), 0.5))
    bpy.context.scene.collection.children.link(collection)
    bpy.context.view_layer.layer_collection.children[collection.name].indirect_only = on


def add_mirrored(scale):
    def mesh_case(on):
        booth()
        glowing = panel(scale=scale, rotation=(0, 0 if on else math.pi, 0))
        glowing.active_material.cycles.emission_sampling = "FRONT_BACK"
        tree = glowing.active_material.node_tree
        tree.links.new(tree.nodes.new("ShaderNodeNewGeometry").outputs["Backfacing"], tree.nodes["Emission"].inputs[1])

    def lamp_case(on):
        booth()
        lamp = build.light("AREA", (0, 0, 0.4), (0, math.pi * ((scale[2] < 0) == on), 0), energy=2, size=0.4)
        lamp.scale, lamp.visible_camera = scale, False

    chart.cases[f"mesh_light_scaled_{scale}"] = mesh_case
    chart.cases[f"area_lamp_scaled_{scale}"] = lamp_case


for mirroring in ((-1, 1, 1), (-1, -1, 1), (-1, -1, -1)):
    add_mirrored(mirroring)


@chart.case
def instanced_lamp(on):
    booth()
    instance_of(hidden_collection(bulb()), (0.3 * on, 0, 0))


if bpy.app.version >= (4, 5):

    @chart.case
    def lamp_temperature_and_exposure(on):
        booth()
        build.set_properties(bulb().data, {"use_temperature": on, "temperature": 3000, "exposure": 0.5 * on})


@chart.case
def empty_slot(on):
    bulb()
    booth().data.materials[0] = None if on else material(node("BsdfDiffuse", 0.5))


@chart.case
def no_slots(on):
    bulb()
    floor = booth()
    floor.active_material.node_tree.nodes["Diffuse BSDF"].inputs[0].default_value = (0.5, 0.5, 0.5, 1)
    if on:
        floor.data.materials.clear()


def add_terminator(kind):
    def case(on):
        booth()
        bulb().location = (0.45, 0, 0.45)
        corners = [(x, y, z) for x, z in ((-0.45, 0), (0.1, 0.35), (0.45, 0)) for y in (-0.45, 0.45)]
        ridge = build.mesh(corners, [(0, 2, 3, 1), (2, 4, 5, 3)], material(node("BsdfDiffuse")), smooth=True)
        offsets = {"geometry": 0, "shading": 0, kind: 0.9 * on}
        build.set_properties(ridge, {f"shadow_terminator_{name}_offset": value for name, value in offsets.items()})

    chart.cases[f"terminator_{kind}_offset"] = case


if bpy.app.version >= (4, 5):
    add_terminator("geometry")
    add_terminator("shading")


def test_visibility_looks_as_in_cycles():
    chart.check(changed="slot")
