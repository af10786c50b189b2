"""Graphs that are wired in unusual ways, or hold very many closures, against Cycles."""

from functools import reduce

from support import build
from support.cases import Chart
from support.nodes import emission, material, node, world

miswired, crowded = Chart(16, 16), Chart(8, 64)
BLUE = (0.2, 0.6, 1)
GLOWS = {
    "principled": node("BsdfPrincipled", Emission_Color=BLUE, Emission_Strength=1),
    "principled volume": node("VolumePrincipled", Density=0, Emission_Color=BLUE, Emission_Strength=1),
    "fire": node("VolumePrincipled", Density=0, Blackbody_Intensity=1, Temperature=1500),
    "background": node("Background", BLUE),
    "emission": node("Emission", BLUE),
}
NOISE = node("TexNoise", node("TexCoord")["Object"], Scale=4.0, Detail=0.0)
BUMP = node("Bump", Height=NOISE, Distance=1)
SLANT = node("VectorMath", BUMP, (1, 0.5, 0.2), operation="DOT_PRODUCT")["Value"]


def shown(normal):
    return node("Emission", node("VectorMath", normal, (0.5,) * 3, (0.5,) * 3, operation="MULTIPLY_ADD"))


def box(output, closure):
    surface = material(closure) if output == "Surface" else material(None, Volume=closure)
    surface.cycles.emission_sampling = "NONE"
    build.cube(surface, size=0.7).visible_diffuse = False


for name, output in (
    ("principled", "Volume"),
    ("background", "Volume"),
    ("principled volume", "Surface"),
    ("fire", "Surface"),
):

    def in_the_wrong_output(on, name=name, output=output):
        box(output, GLOWS[name if on else "emission"])

    miswired.cases[f"{name} as {output}"] = in_the_wrong_output


@miswired.case
def only_the_volume_of_a_mix_fills_the_inside(on):
    box("Volume", node("MixShader", 0.7, GLOWS["principled volume"], GLOWS["principled" if on else "emission"]))


@miswired.case
def a_surface_shader_in_both_outputs_is_cut_from_both(on):
    build.plane(emission(1.0), (0, 0, -1))
    black = node("BsdfDiffuse", 0.0)
    build.cube(material(black, Volume=black if on else node("BsdfDiffuse")), size=0.7)


@miswired.case
def bump_as_displacement(on):
    build.plane(material(shown(node("NewGeometry")["Normal"]), Displacement=BUMP if on else NOISE), size=0.8)


@miswired.case
def bump_in_a_displacement_and_on_the_surface(on):
    offset = node("Displacement", Height=SLANT if on else NOISE, Scale=0.5)
    build.plane(material(shown(BUMP), Displacement=offset), size=0.8)


@miswired.case
def bump_as_height(on):
    build.plane(material(shown(node("Bump", Height=SLANT if on else NOISE, Distance=1))), size=0.8)


def test_nodes_in_the_wrong_place():
    miswired.check()


@crowded.case
def forty_closures(on):
    lobes = [node("BsdfDiffuse", Color=(0.02, 0.001 * index, 0.01)) for index in range(40 if on else 16)]
    build.plane(material(reduce(lambda first, second: node("AddShader", first, second), lobes)))
    world()


def test_many_closures():
    crowded.check()
