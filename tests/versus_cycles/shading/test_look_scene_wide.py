"""Nodes that depend on more than their own object and material, against Cycles."""

from functools import partial

import bpy
import pytest

from support import build
from support.cases import Chart
from support.dicing import adaptive
from support.nodes import emission, material, node

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="these came with, or changed in, Blender 5.3")
chart = Chart(8, 16)


def _with_height(made):
    made.sample_attribute_items.new("FLOAT", "height")
    made.inputs["height"].default_value = "height"


@chart.case
def cast_for_an_attribute_that_its_owner_does_not_read(on):
    heights = build.plane(emission(0.0), (0, 0, -0.1)).data.attributes.new("height", "FLOAT", "POINT")
    heights.data.foreach_set("value", [0.2 * on, 0.4 * on, 0.6 * on, on])
    build.plane(emission(node("Raycast", None, node("CombineXYZ", Z=-1), 0.3, configure=_with_height)["height"]))


for kind in ("BsdfGlass", "BsdfMetallic"):

    def film_in_a_wide_gamut(on, kind=kind):
        bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)
        film = node(kind, Roughness=0, Thin_Film_Thickness=270 if on else 200, Thin_Film_IOR=2.4)
        build.plane(material(film))
        build.plane(emission(1.0), (0, 0, 1)).visible_camera = False
        bpy.context.scene.cycles.samples = 512

    chart.cases[f"{kind} film in a wide gamut"] = film_in_a_wide_gamut


def byte_colors_in_a_wide_gamut(on, diced):
    bpy.ops.wm.set_working_color_space(working_space="ACEScg", convert_colors=False)
    painted = build.plane(emission(node("Attribute", attribute_name="paint")))
    layer = painted.data.attributes.new("paint", "BYTE_COLOR", "CORNER")
    layer.data.foreach_set("color_srgb", [1.0 * on, 0.1, 0.2, 1] * 4)
    if diced and bpy.app.version >= (5, 3):
        adaptive(painted, simple=True)


chart.cases["bytes in a wide gamut"] = partial(byte_colors_in_a_wide_gamut, diced=False)
chart.cases["diced bytes in a wide gamut"] = partial(byte_colors_in_a_wide_gamut, diced=True)


def test_nodes_see_the_whole_scene():
    chart.check()
