"""Each input of each common closure, against Cycles."""

from functools import partial

import bpy
import pytest

from support import build
from support.cases import Chart
from support.nodes import material, node, world
from support.scenes.studio import ORANGE, TEAL, Studio, ball, tilted_normal

pytestmark = pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other closures")

inside = partial(ball, inside_out=True)
DARK = {"Base_Color": 0.02, "Roughness": 0.4}


def test_principled():
    chart = Studio(samples=128)

    def vary(name, change, **inputs):
        chart.vary(name, "BsdfPrincipled", change, **({"Base_Color": ORANGE} | inputs))

    vary("rough", {"Roughness": 0.9}, **DARK)
    vary("smooth", {"Roughness": 0}, **DARK)
    vary("ior", {"IOR": 2.5}, **DARK)
    vary("ior_below_one", {"IOR": 0.7})
    vary("level", {"Specular_IOR_Level": 1}, **DARK)
    vary("specular_tint", {"Specular_Tint": TEAL}, IOR=2.5)
    vary("single_scattering", {"distribution": "GGX"}, Metallic=1, Roughness=0.9)
    vary("metal", {"Metallic": 1}, Roughness=0.8)
    vary("part_metal", {"Metallic": 0.5})
    vary("metal_tint", {"Specular_Tint": (0, 0.2, 1)}, Metallic=1, Roughness=0.3)
    vary("anisotropy", {"Anisotropic": 0.9}, Metallic=1)
    vary("rotation", {"Anisotropic_Rotation": 0.15}, Metallic=1, Anisotropic=0.9)
    vary("diffuse_roughness", {"Diffuse_Roughness": 1})
    vary("transmission", {"Transmission_Weight": 1}, Roughness=0.3)
    vary("rough_transmission", {"Roughness": 0.9}, Transmission_Weight=1)
    vary("transmission_from_within", {"IOR": 1.3}, Transmission_Weight=1, place=inside)
    vary("transmission_tint", {"Specular_Tint": TEAL}, Transmission_Weight=1, IOR=2.5)
    vary("coat", {"Coat_Weight": 1})
    vary("rough_coat", {"Coat_Roughness": 0.6}, Coat_Weight=1, Coat_IOR=2)
    vary("coat_tint", {"Coat_Tint": TEAL}, Coat_Weight=0.7)
    vary("coat_normal", {"Coat_Normal": tilted_normal()}, Coat_Weight=1, Coat_Roughness=0.3, **DARK)
    vary("emission_under_coat", {"Coat_Weight": 1}, Coat_Tint=TEAL, Emission_Color=ORANGE, Emission_Strength=1)
    vary("sheen", {"Sheen_Weight": 1}, **DARK)
    vary("sheen_tint", {"Sheen_Tint": TEAL}, Sheen_Weight=1, Sheen_Roughness=0.8)
    vary("alpha", {"Alpha": 0.4})
    vary("normal", {"Normal": tilted_normal()})
    vary("metal_normal", {"Normal": tilted_normal()}, Metallic=1, Roughness=0.3)
    chart.check()


def test_single_closures():
    chart = Studio(samples=128)
    bumped = {"Normal": tilted_normal()}
    chart.vary("oren_nayar", "BsdfDiffuse", {"Roughness": 0.7}, Color=ORANGE)
    for kind in ("Diffuse", "Translucent", "Anisotropic", "Sheen"):
        chart.vary(f"{kind}_normal", f"Bsdf{kind}", bumped, Color=ORANGE)
    chart.vary("transparent", "BsdfTransparent", {"Color": TEAL})
    for name in ("GGX", "MULTI_GGX", "BECKMANN", "ASHIKHMIN_SHIRLEY"):
        glossy = {"Color": ORANGE, "distribution": name}
        chart.vary(f"rough_{name}", "BsdfAnisotropic", {"Roughness": 0.85}, **glossy)
        chart.vary(f"stretched_{name}", "BsdfAnisotropic", {"Anisotropy": -0.6}, Rotation=0.1, **glossy)
    for name in ("GGX", "MULTI_GGX", "BECKMANN"):
        chart.vary(f"glass_{name}", "BsdfGlass", {"Roughness": 0.8}, Color=ORANGE, distribution=name)
    chart.vary("clear_glass", "BsdfGlass", {"IOR": 2})
    chart.vary("glass_from_within", "BsdfGlass", {"Roughness": 0.6}, inside)
    chart.vary("glass_normal", "BsdfGlass", bumped, Roughness=0.3)
    chart.vary("stretched_glass", "BsdfGlass", {"Anisotropy": 0.7}, Roughness=0.5)
    for name in ("GGX", "BECKMANN"):
        chart.vary(f"refraction_{name}", "BsdfRefraction", {"Roughness": 0.7}, distribution=name)
    chart.vary("refraction_from_within", "BsdfRefraction", {"Roughness": -0.4}, inside)
    for roughness in (0.1, 0.3, 1):
        chart.vary(f"sheen_{roughness}", "BsdfSheen", {"Roughness": roughness})
    chart.vary("velvet", "BsdfSheen", {"distribution": "ASHIKHMIN"})
    chart.vary("velvet_normal", "BsdfSheen", bumped, distribution="ASHIKHMIN", Roughness=0.8)

    @chart.case
    def mixed(on):
        ball(node("MixShader", 0.3 if on else 0.6, node("BsdfDiffuse", TEAL), node("BsdfAnisotropic", ORANGE)))

    @chart.case
    def added(on):
        ball(node("AddShader", node("BsdfDiffuse", TEAL), node("BsdfTranslucent", ORANGE) if on else None))

    @chart.case
    def without_bump_correction(on):
        ball(node("BsdfPrincipled", **bumped)).active_material.cycles.use_bump_map_correction = not on

    chart.check()


class Boxes(Chart):
    """Each case is a floor under a roof that only bounced rays see. The wrong picture has caustics."""

    def __init__(self, switch):
        super().__init__(cell_pixels=8, samples=128)
        self.switch = switch

    def build(self, on):
        grid = super().build(on)
        world(0.5).cycles.sampling_method = "NONE"
        setattr(bpy.context.scene.cycles, self.switch, not on)
        return grid

    def roof(self, name, surface):
        def case(on):
            build.plane(material(node("BsdfDiffuse")), size=0.5)
            build.plane(material(surface), (0, 0, 0.15), 0.9, rotation=(3.14159, 0, 0)).visible_camera = False

        self.cases[name] = case


@pytest.mark.parametrize("switch", ["caustics_reflective", "caustics_refractive"])
def test_caustics_switches(switch):
    chart = Boxes(switch)
    chart.roof("glass", node("BsdfGlass", Roughness=0.3, IOR=4))
    chart.roof("principled", node("BsdfPrincipled", ORANGE, 0.4, Transmission_Weight=0.7, Coat_Weight=1, Coat_IOR=2))
    chart.roof("plain", node("BsdfAnisotropic" if switch == "caustics_reflective" else "BsdfRefraction"))
    chart.check()
