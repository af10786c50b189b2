"""Metals, toons, thin films, thin walls and hair, against Cycles."""

import itertools
from functools import partial

import bpy
import pytest

from support import build
from support.blender import render_pair
from support.cases import Chart
from support.compare import differing_cells
from support.nodes import emission, material, node
from support.scenes.studio import ORANGE, TEAL, Studio, ball, hide_from_bounces, tilted_normal

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other closures")

inside = partial(ball, inside_out=True)
GOLD = {"fresnel_type": "PHYSICAL_CONDUCTOR", "IOR": (0.18, 0.42, 1.37), "Extinction": (3.4, 2.3, 1.8)}


def film(nanometres, ior=2.0):
    return {"Thin_Film_Thickness": nanometres, "Thin_Film_IOR": ior}


def test_metals_toons_and_films():
    chart = Studio()
    chart.vary("f82", "BsdfMetallic", {"Edge_Tint": (0, 0.2, 1)}, Roughness=0.3)
    chart.vary("f82_stretched", "BsdfMetallic", {"Anisotropy": 0.9}, Rotation=0.2, distribution="BECKMANN")
    chart.vary("conductor", "BsdfMetallic", GOLD, Roughness=0.2)
    chart.vary("rough_conductor", "BsdfMetallic", {"distribution": "GGX"}, Roughness=0.9, **GOLD)
    chart.vary("rough_multiscatter_conductor", "BsdfMetallic", {"Roughness": 0.9}, **GOLD)
    for component in ("DIFFUSE", "GLOSSY"):
        chart.vary(f"toon_{component}", "BsdfToon", {"Size": 0.2}, component=component)
        chart.vary(f"smooth_toon_{component}", "BsdfToon", {"Smooth": 0.7}, component=component)
    for nanometres in (120, 450, 900):
        chart.vary(f"film_{nanometres}", "BsdfPrincipled", film(nanometres, 2.5), Base_Color=0.1, Roughness=0.2)
    chart.vary("tinted_film", "BsdfPrincipled", film(300), Specular_Tint=TEAL)
    chart.vary("film_on_metal", "BsdfPrincipled", film(300), Metallic=1, Base_Color=ORANGE, Specular_Tint=TEAL)
    chart.vary("film_on_conductor", "BsdfMetallic", film(350, 1.5), **GOLD)
    chart.vary("film_on_glass", "BsdfGlass", film(400, 2.5), Roughness=0.3)
    chart.vary("film_from_within", "BsdfGlass", film(400, 3), inside)
    chart.vary("bubble", "BsdfGlass", film(500, 1.8), IOR=1)
    chart.check()


def test_thin_walls():
    chart = Studio()

    def vary(name, **inputs):
        chart.vary(name, "BsdfPrincipled", {"Thin_Wall": True}, Base_Color=ORANGE, **inputs)

    vary("pane", Transmission_Weight=1, Roughness=0)
    vary("frosted", Transmission_Weight=1, Roughness=0.7, Specular_Tint=TEAL, IOR=2)
    vary("coated_pane", Transmission_Weight=1, Roughness=0.3, **film(400))
    vary("leaf", Subsurface_Weight=1, Subsurface_Scale=0, Subsurface_Anisotropy=0.4)
    vary("paper", Subsurface_Weight=0.7, Subsurface_Scale=0, Diffuse_Roughness=1)

    @chart.case
    def chosen_by_texture(on):
        thin = node("TexChecker", Scale=2)["Fac"] if on else False
        ball(node("BsdfPrincipled", ORANGE, Transmission_Weight=1, Thin_Wall=thin))

    @chart.case
    def window_lets_light_in(on):
        hide_from_bounces(build.plane(material(node("BsdfDiffuse")), size=0.5))
        glass = material(node("BsdfPrincipled", TEAL, Transmission_Weight=1, Roughness=0, Thin_Wall=on))
        build.plane(glass, (0, 0, 0.02), 0.7).visible_camera = False

    chart.check()


def prism(surface, backing):
    """A wedge, through which the camera sees the edge of a light. Its red lies to one side, and its blue the other."""
    corners = [(x, y, z) for y in (-0.45, 0.45) for x, z in ((-0.45, 0), (0.45, 0), (-0.45, 0.3))]
    faces = [(0, 3, 4, 1), (1, 4, 5, 2), (2, 5, 3, 0), (0, 1, 2), (3, 5, 4)]
    build.mesh(corners, faces, material(surface)).visible_shadow = False
    build.plane(backing, (-0.25, 0, -0.5), scale=(0.4, 0.9, 1))


def test_dispersion():
    chart = Chart(samples=256)
    strong = {"Transmission_Dispersion_Scale": 1, "Transmission_Dispersion_Abbe_Number": 2}

    def glass(**inputs):
        return node("BsdfPrincipled", 1, **({"Transmission_Weight": 1, "Roughness": 0} | inputs))

    def case(name, surface):
        chart.cases[name] = lambda on: prism(surface(strong if on else {}), emission(1.0))

    case("prism", lambda inputs: glass(**inputs))
    case("rough", lambda inputs: glass(Roughness=0.15, **inputs))
    case("scaled", lambda inputs: glass(**strong | {"Transmission_Dispersion_Scale": 0.4 if inputs else 1}))
    case("among_other_lobes", lambda inputs: node("MixShader", 0.3, glass(**inputs), node("BsdfTransparent", TEAL)))
    chart.check()


def test_portals_and_holdouts():
    chart = Studio()
    chart.vary("tinted_portal", "BsdfRayPortal", {"Color": TEAL})
    chart.vary("turning_portal", "BsdfRayPortal", {"Direction": tilted_normal((0, 0, 2))})

    @chart.case
    def moving_portal(on):
        build.plane(emission(ORANGE), (0, 0, -2), 0.5)
        ball(node("BsdfRayPortal", Position=node("VectorMath", node("NewGeometry"), (0.2 * on, 0, -1))))

    @chart.case
    def portal_among_lobes(on):
        ball(node("MixShader", 0.3, node("BsdfDiffuse"), node("BsdfRayPortal", ORANGE) if on else None))

    @chart.case
    def shadow_of_a_portal(on):
        hide_from_bounces(build.plane(material(node("BsdfDiffuse")), size=0.5))
        build.plane(material(node("BsdfRayPortal", TEAL) if on else None), (0, 0, 0.02), 0.7).visible_camera = False

    @chart.case
    def holdout(on):
        ball(node("MixShader", 0.6, node("BsdfDiffuse"), node("Holdout") if on else None))

    chart.check()


def hairs(surface, count=1):
    """Slanted hairs, side by side, that together are nearly as wide as a cell."""
    curves = bpy.data.hair_curves.new("Hair")
    curves.add_curves([2] * count)
    places = [(index + 0.5) / count * 0.8 - 0.4 for index in range(count)]
    ends = [(x, y, y * 0.6) for x in places for y in (-0.4, 0.4)]
    curves.attributes["position"].data.foreach_set("vector", [number for end in ends for number in end])
    curves.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", [0.38 / count] * len(ends))
    curves.materials.append(material(surface))
    return hide_from_bounces(build.add_object(curves))


def test_hair():
    chart = Studio(samples=128)
    several = partial(hairs, count=4)

    def vary(name, change, place=hairs, **inputs):
        chart.vary(name, "BsdfHairPrincipled", change, place, **inputs)

    vary("color", {"Color": ORANGE})
    vary("roughness", {"Roughness": 0.8}, Color=ORANGE)
    vary("radial_roughness", {"Radial_Roughness": 0.9}, Color=ORANGE)
    vary("coat", {"Coat": 0.8}, Color=0.01, Roughness=0.7, IOR=2.5)
    vary("tilt", {"Offset": -0.2}, Color=ORANGE)
    vary("ior", {"IOR": 2.5}, Color=ORANGE)
    vary("absorption", {"Absorption_Coefficient": TEAL}, parametrization="ABSORPTION")
    vary("melanin", {"Melanin": 0.3, "Melanin_Redness": 0.5}, parametrization="MELANIN")
    vary("dye", {"Tint": TEAL}, parametrization="MELANIN", Melanin=0.1)
    vary("random_color", {"Random_Color": 1}, several, parametrization="MELANIN", Melanin=0.5)
    vary("random_roughness", {"Random_Roughness": 1}, several, Color=ORANGE, Roughness=0.5)
    vary("on_a_mesh", {"Color": ORANGE}, ball)
    huang = {"model": "HUANG", "Color": ORANGE}
    vary("huang", {"model": "HUANG"}, Color=ORANGE, Aspect_Ratio=1)
    vary("huang_far", {"Roughness": 0.6}, partial(hairs, count=16), Aspect_Ratio=1, **huang)
    vary("huang_flat", {"Aspect_Ratio": 0.4}, **huang)
    vary("huang_lobes", {"R_lobe": 0.3, "TT_lobe": 0}, IOR=2, Offset=0.1, **huang)
    for component, narrow in (("Reflection", 0.3), ("Transmission", 0.1)):
        chart.vary(component, "BsdfHair", {"Offset": 0.3}, hairs, component=component, RoughnessV=narrow)
        chart.vary(f"{component}_on_a_mesh", "BsdfHair", {"RoughnessU": 0.6}, component=component, RoughnessV=0.6)
    chart.check()


class Backlit(Studio):
    """Only the sun from behind, so that there is no lamp to choose."""

    def build(self, on):
        grid = super().build(on)
        for sun in (each for each in bpy.context.scene.objects if each.type == "LIGHT"):
            sun.hide_render = sun.location.z > 0
        return grid


def wide_hair_lobes(chart):
    narrow = {"Offset": 0.3, "RoughnessV": 0.3}
    for component, width in itertools.product(("Reflection", "Transmission"), (0.6, 1)):
        chart.vary(f"{component}_{width}", "BsdfHair", {"RoughnessV": width}, hairs, component=component, **narrow)
    return chart


def test_wide_lobes_of_the_hair_bsdf():
    wide_hair_lobes(Backlit(samples=128)).check()


def test_with_several_lamps_those_lobes_have_no_one_brightness_in_cycles():
    """They draw directions in which light samples count for nothing, so what MIS leaves to those is lost."""
    grid = wide_hair_lobes(Studio()).build(True)
    with_tree = render_pair("CYCLES")
    bpy.context.scene.cycles.use_light_tree = False
    assert set(differing_cells(render_pair("CYCLES"), with_tree, grid)) == set(grid.names)
