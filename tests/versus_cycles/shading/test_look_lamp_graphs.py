"""Node trees on lamps, and IES profiles, against Cycles."""

import bpy

from support import build
from support.blender import empty_scene, render_pair
from support.cases import Chart
from support.compare import assert_same, differing_cells
from support.nodes import material, node, set_tree
from support.photometry import ies_text
from support.scenes.booth import booth, lamp

chart = Chart(cell_pixels=12, samples=96)
TURNED = {"rotation": (0.3, -0.2, 0.9), "scale": (1.3, 0.8, 1.1)}
SHAPES = {"POINT": {"shadow_soft_size": 0.05}, "SPOT": {"spot_size": 1.8}, "AREA": {"size": 0.5, "height": 0.15}}


def shaded(placed, color=1.0, strength=1.0):
    set_tree(placed.data, "OutputLight", Surface=node("Emission", Color=color, Strength=strength))
    return placed


def add_color(name, kind, color):
    def case(on):
        booth()
        placed = shaded(
            lamp(kind, **TURNED, **SHAPES[kind]), node("VectorMath", color, operation="ABSOLUTE") if on else 0.1
        )
        placed.color = (0.9, 0.5, 0.2, 1)

    chart.cases[f"{kind} {name}"] = case


for lamp_kind in SHAPES:
    for output in ("Normal", "UV"):
        add_color(output, lamp_kind, node("TexCoord")[output])
add_color("Object", "AREA", node("TexCoord")["Object"])
add_color("Generated", "AREA", node("TexCoord")["Generated"])
for output in ("Location", "Color", "Random"):
    add_color(output, "POINT", node("ObjectInfo")[output])


@chart.case
def linear_falloff(on):
    booth()
    shaded(lamp("POINT"), strength=node("LightFalloff", Strength=2)["Linear" if on else "Quadratic"])


def internal_profile(text):
    block = bpy.data.texts.new("Profile")
    block.write(text)
    return block


def add_profile(name, kind, vertical, horizontal):
    def case(on):
        booth()
        profile = internal_profile(ies_text(kind, vertical, horizontal, seed=on))
        shaded(lamp("POINT", 0.2, energy=0.5, **TURNED), strength=node("TexIES", ies=profile, Strength=0.2))

    chart.cases[f"IES {name}"] = case


DOWNWARDS = (0, 20, 45, 70, 90)
add_profile("round", 1, DOWNWARDS, (0,))
add_profile("quadrant", 1, DOWNWARDS, (0, 45, 90))
add_profile("half", 1, (0, 60, 120, 180), (90, 180, 270))
add_profile("open circle", 1, DOWNWARDS, (0, 90, 180, 270))
add_profile("type B", 2, (0, 40, 90), (-90, -40, 20, 90))
add_profile("type A", 3, (-90, -50, -20, 90), (0, 40, 90))


def test_lamp_graphs_look_as_in_cycles():
    chart.check()


def test_a_profile_is_read_from_a_file_and_a_sun_has_a_picture(tmp_path):
    empty_scene(16, 16, 32)
    build.camera(type="ORTHO", ortho_scale=1)
    build.plane(material(node("BsdfDiffuse")))
    path = tmp_path / "éclairage.ies"
    shaded(lamp("POINT", 0.2, energy=0.1), strength=node("TexIES", mode="EXTERNAL", filepath=str(path)))
    shaded(lamp("SUN", rotation=(1.3, 0, 0.5), angle=2.0, energy=10), node("TexCoord")["UV"])
    without_file = render_pair("CYCLES")
    path.write_bytes(ies_text(1, DOWNWARDS, (0, 90)).replace("\n", "\r\n").encode("latin-1"))
    reference = render_pair("CYCLES")
    assert differing_cells(without_file, reference)
    assert_same(render_pair(), reference)
