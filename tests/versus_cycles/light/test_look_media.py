"""Subsurface scattering and volumes against Cycles."""

import bpy
import pytest

from support import build
from support.blender import render_pair
from support.cases import Chart
from support.compare import assert_same, differing_cells
from support.nodes import connect, material, node, world
from support.scenes.booth import booth, lamp
from support.scenes.media import SKIN, filled, lit_from_side_and_below

beneath = Chart(cell_pixels=16, samples=256)
inside = Chart(cell_pixels=12, samples=256)


def add_subsurface(name, right, wrong):
    def case(on):
        inputs = {"Color": SKIN, "Scale": 0.3, "Radius": (1, 0.4, 0.2), "falloff": "RANDOM_WALK"}
        lit_from_side_and_below(node("SubsurfaceScattering", **inputs | right | ({} if on else wrong)))

    beneath.cases[name] = case


for falloff in bpy.types.ShaderNodeSubsurfaceScattering.bl_rna.properties["falloff"].enum_items.keys():  # noqa: SIM118
    add_subsurface(falloff, {"falloff": falloff, "Scale": 0.8 if falloff == "BURLEY" else 0.3}, {"Scale": 0.001})
add_subsurface("forward", {"Anisotropy": 0.8}, {"Anisotropy": 0})
add_subsurface("forward skin", {"falloff": "RANDOM_WALK_SKIN", "Anisotropy": 0.7, "Scale": 0.3}, {"Scale": 0.02})
add_subsurface("smooth entry", {"Roughness": 0.05, "IOR": 1.05}, {"Roughness": 1, "IOR": 3})
add_subsurface("a channel without radius", {"Radius": (1, 0, 0.5)}, {"Radius": (1, 1, 0.5)})


@beneath.case
def principled(on):
    inputs = {"Base_Color": SKIN, "Subsurface_Scale": 0.3, "subsurface_method": "RANDOM_WALK"}
    lit_from_side_and_below(node("BsdfPrincipled", Subsurface_Weight=0.7 if on else 0.01, **inputs))


@beneath.case
def bumped(on):
    lamp("POINT", 1.2, energy=30).location.y = 0.45
    ripples = node("Bump", Height=node("TexNoise", Scale=2.5, Detail=0), Distance=0.8, Strength=1 if on else 0.01)
    lit_from_side_and_below(node("SubsurfaceScattering", Color=SKIN, Scale=0.02, Normal=ripples, falloff="RANDOM_WALK"))


@beneath.case
def other_objects_are_no_way_out(on):
    ball = lit_from_side_and_below(node("SubsurfaceScattering", Color=SKIN, Scale=0.6, falloff="RANDOM_WALK"))
    core = build.sphere(ball.active_material, ball.location, 0.6, segments=16, scale=ball.scale)
    if not on:
        with bpy.context.temp_override(active_object=ball, selected_editable_objects=[ball, core]):
            bpy.ops.object.join()


def test_subsurface_scattering_looks_as_in_cycles():
    beneath.check(changed=".")


def add_volume(name, kind, right, wrong, lamp_height=1.2):
    def case(on):
        booth()
        lamp("POINT", lamp_height, energy=12 * lamp_height, shadow_soft_size=0.08).location.x = 0.2
        filled(node(kind, **right | ({} if on else wrong)))

    inside.cases[name] = case


def clouds(scale):
    pattern = node("TexNoise", Vector=node("TexCoord")["Object"], Scale=4, Detail=0)
    return node("MapRange", pattern, 0.45, 0.7, 0, scale)


add_volume("absorption", "VolumeAbsorption", {"Color": SKIN, "Density": 3}, {"Density": 1})
add_volume("scatter", "VolumeScatter", {"Color": SKIN, "Density": 4}, {"Density": 1})
add_volume("dense", "VolumeScatter", {"Color": 0.9, "Density": 200}, {"Density": 4})
add_volume("backward", "VolumeScatter", {"Density": 4, "Anisotropy": -0.6}, {"Anisotropy": 0})
add_volume("lamp within", "VolumeScatter", {"Density": 2}, {"Density": 0.3}, lamp_height=0.4)
add_volume("Rayleigh", "VolumeScatter", {"Density": 4, "phase": "RAYLEIGH"}, {"Density": 2})
add_volume("Mie", "VolumeScatter", {"Density": 4, "phase": "MIE", "Diameter": 0.5}, {"phase": "RAYLEIGH"})
add_volume("principled", "VolumePrincipled", {"Color": SKIN, "Density": 4}, {"Absorption_Color": 0.9})
add_volume("glow", "VolumePrincipled", {"Density": 2, "Emission_Strength": 1}, {"Emission_Strength": 0.5})
add_volume("emission", "Emission", {"Color": SKIN, "Strength": 1}, {"Strength": 0.5})
add_volume("textured", "VolumeScatter", {"Color": SKIN, "Density": clouds(25)}, {"Density": 5})
add_volume("textured emission", "Emission", {"Strength": clouds(4)}, {"Strength": 1})
if hasattr(bpy.types, "ShaderNodeVolumeCoefficients"):
    coefficients = {"Absorption_Coefficients": (0.2, 1, 3), "Scatter_Coefficients": (4, 2, 1)}
    add_volume("coefficients", "VolumeCoefficients", coefficients, {"Scatter_Coefficients": (1, 2, 4)})


@inside.case
def overlapping(on):
    booth()
    lamp("POINT", 1.2, energy=15)
    filled(node("VolumeAbsorption", Color=(1, 0.2, 0.2), Density=4 if on else 0.1), (-0.1, -0.1, 0.35), 0.5)
    filled(node("VolumeScatter", Color=SKIN, Density=clouds(15)), (0.1, 0.1, 0.5), 0.55)


@inside.case
def inside_glass(on):
    booth()
    lamp("AREA", 1.5, energy=6, size=0.9)
    ink = node("VolumeAbsorption", Color=(0.1, 0.5, 0.9), Density=3 if on else 0.5)
    filled(ink, surface=node("BsdfGlass", IOR=1.2, Roughness=0))


@inside.case
def behind_a_veil(on):
    booth()
    lamp("POINT", 1.2, energy=15)
    filled(node("VolumeScatter", Density=3 if on else 0.5), surface=node("BsdfTransparent", Color=(1, 0.8, 0.8)))


@inside.case
def around_the_camera(on):
    booth()
    lamp("POINT", 0.5, energy=4)
    ink = material(None, Volume=node("VolumeAbsorption", Color=(0.1, 0.5, 0.9), Density=0.3 if on else 0.05))
    build.cube(ink, (0, 0, 4.5), scale=(0.8, 0.8, 4))


@inside.case
def lamp_seen_through(on):
    booth(Color=0.0)
    lamp("AREA", 0.4, (3.1416, 0, 0), energy=0.5, size=0.4).visible_camera = True
    filled(node("VolumeAbsorption", Color=SKIN, Density=4 if on else 1))


@pytest.mark.parametrize("bounces", [0, 6])
def test_volumes_look_as_in_cycles(bounces, monkeypatch):
    def build_with_bounces(on, build_chart=inside.build):
        grid = build_chart(on)
        settings = bpy.context.scene.cycles
        # Marching spares Cycles an octree for each textured volume, which takes it many seconds.
        settings.volume_bounces, settings.volume_biased, settings.volume_step_rate = bounces, True, 0.3
        return grid

    monkeypatch.setattr(inside, "build", build_with_bounces)
    inside.check(changed=".")


@pytest.mark.parametrize(("density", "clip_end"), [(0.2, 1000), (0.02, 15)])
def test_a_world_volume_looks_as_in_cycles(scene, density, clip_end):
    scene.cycles.samples, scene.cycles.volume_bounces = 256, 2
    build.plane(material(node("BsdfDiffuse")), size=8)
    build.light("SPOT", (0, 0, 3), energy=300, spot_size=0.6)
    build.camera((0, -5, 1.5), look_at=(0, 0, 1.2), clip_end=clip_end)
    tree = world(0.1).node_tree
    clear = render_pair("CYCLES")
    connect(tree, node("VolumeScatter", Color=SKIN, Density=density), tree.get_output_node("ALL").inputs["Volume"])
    reference = render_pair("CYCLES")
    assert differing_cells(clear, reference)
    assert_same(render_pair(), reference)
