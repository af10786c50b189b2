"""The modes of subsurface and volume nodes that the other charts leave out, and the sky as a light."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import empty_scene, render_pair
from support.cases import Chart
from support.compare import assert_same, differing_cells
from support.nodes import material, node, world
from support.scenes.booth import booth, lamp
from support.scenes.media import SKIN, filled, lit_from_side_and_below

chart = Chart(cell_pixels=12, samples=192)
PHASES = ("FOURNIER_FORAND", "DRAINE", "RAYLEIGH", "MIE")


def add_method(method):
    def case(on):
        inputs = {"Base_Color": SKIN, "Subsurface_Weight": 1, "Subsurface_Scale": 1.5 if on else 0.001}
        inputs |= {"Subsurface_Radius": (1, 1, 1), "Specular_IOR_Level": 0}
        lit_from_side_and_below(node("BsdfPrincipled", subsurface_method=method, **inputs))

    chart.cases[method] = case


def add_phase(kind, phase, **inputs):
    def case(on):
        booth(Color=0.0)
        lamp("POINT", 0.02, energy=3, shadow_soft_size=0.01)
        wrong = {"phase": "HENYEY_GREENSTEIN", "Anisotropy": -0.7}
        filled(node(kind, **inputs | ({"phase": phase} if on else wrong)))

    chart.cases[f"{kind} {phase}"] = case


for subsurface_method in ("BURLEY", "RANDOM_WALK_SKIN", "RANDOM_WALK_LEGACY"):
    add_method(subsurface_method)
for phase_function in PHASES:
    add_phase("VolumeCoefficients", phase_function, Absorption_Coefficients=(0, 0, 0), Diameter=1.0)
for phase_function in PHASES[:2]:
    add_phase("VolumeScatter", phase_function)


@pytest.mark.skipif(bpy.app.version < (5, 3), reason="older Cycles has other closures")
def test_modes_look_as_in_cycles():
    chart.check()


def turned(sky):
    sky.texture_mapping.rotation = (0.2, 0, 0.5)


@pytest.mark.skipif(bpy.app.version < (5, 0), reason="multiple scattering came with Blender 5.0")
def test_the_sun_disc_lights_a_scene_with_no_more_noise_than_in_cycles():
    empty_scene(24, 24, 32)
    build.camera(type="ORTHO", ortho_scale=1)
    build.plane(material(node("BsdfDiffuse")))
    build.cube(material(node("BsdfDiffuse")), (0, 0, 0.15), 0.3)
    settings = {"sky_type": "MULTIPLE_SCATTERING", "sun_elevation": 0.7, "sun_rotation": 2.0, "configure": turned}
    world(node("TexSky", sun_disc=False, **settings), 0.02)
    without_disc = render_pair("CYCLES")
    world(node("TexSky", **settings), 0.02)
    reference, ours = render_pair("CYCLES"), render_pair()
    assert differing_cells(without_disc, reference)
    assert_same(ours, reference)
    noise, allowed = (np.abs(pair[0] - pair[1]).mean() for pair in (ours, reference))
    assert noise < 1.5 * allowed
