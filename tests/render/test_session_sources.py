"""Kernels hold what the scene uses and no more, and depend on no number in it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    GREY,
    SQUARE,
    Thing,
    bsdf,
    camera_at,
    emission,
    image_texture,
    lamp,
    material,
    placed,
    principled,
    scene_of,
)
from support.scenes import gallery
from support.scenes.noisy import noisy_in_one_corner
from support.sources import analysed, units_of
from warpath.engine.scene.material import EmissionSampling
from warpath.engine.scene.settings import Film, LightPaths, Sampling


def flags_of(scene):
    """Those that are on in any module."""
    return {flag for unit in units_of(scene) for flag in re.findall(r"^#define HAS_(\w+) 1$", unit.source, re.M)}


def of_surface(surface, **settings):
    return scene_of([Thing(SQUARE, material(surface, **settings))])


CAUSES = {
    "empty": (scene_of(), ""),
    "diffuse": (scene_of([Thing(SQUARE)], world=material(emission())), ""),
    "instances": (scene_of([Thing(SQUARE)] * 2), "INSTANCING"),
    "shading offset": (scene_of([Thing(SQUARE, terminator_offsets=(0, 0.1))]), "SHADING_OFFSET"),
    "hidden glass": (scene_of([Thing(SQUARE, material(bsdf("Glass")), visibility=0)]), ""),
    "principled": (of_surface(principled()), "MICROFACET"),
    "metal": (of_surface(principled(Metallic=1, Anisotropic=0.5)), "MICROFACET ANISOTROPY"),
    "glass": (of_surface(bsdf("Glass", distribution="BECKMANN")), "MICROFACET REFRACTION BECKMANN"),
    "transparent": (of_surface(bsdf("Transparent")), "TRANSPARENCY TRANSPARENT_SHADOWS"),
    "opaque shadows": (of_surface(bsdf("Transparent"), transparent_shadows=False), "TRANSPARENCY"),
    "emitter": (of_surface(emission()), "EMISSION EMITTERS LIGHTS"),
    "unsampled emitter": (of_surface(emission(), emission_sampling=EmissionSampling.NONE), "EMISSION"),
    "sky": (scene_of(world=gallery.sky()), "WORLD_MAP LIGHTS"),
    "lamp graph": (
        scene_of(lamps=[lamp("SUN", material=material(emission()))]),
        "LIGHTS LAMPS SUN_LAMPS LAMP_GRAPHS",
    ),
    **{kind: (scene_of(lamps=[lamp(kind)]), f"LIGHTS LAMPS {kind}_LAMPS") for kind in ("POINT", "SPOT", "AREA", "SUN")},
}


@pytest.mark.parametrize("name", CAUSES)
def test_only_what_the_scene_uses_is_switched_on(name):
    scene, flags = CAUSES[name]
    assert flags_of(scene) == set(flags.split())


def test_the_gallery_has_all_of_these_at_once():
    others = {"OREN_NAYAR", "TRANSLUCENT", "SHEEN", "VELVET", "ASHIKHMIN_SHIRLEY"}
    assert flags_of(gallery.everything()) >= others.union(*(flags.split() for _, flags in CAUSES.values()))


def sources(scene):
    return [unit.source for unit in units_of(scene)]


def test_colours_and_numbers_change_no_source():
    def build(x, dtype):
        textured = principled(Base_Color=image_texture(gallery.noise_image(dtype)), Roughness=x, Coat_Weight=x, Alpha=x)
        surfaces = [
            material(textured),
            material(emission((x, 1, 0), 9 * x)),
            material(bsdf("Glass", Roughness=x, IOR=1 + x)),
        ]
        things = [Thing(gallery.BALL, each, placed((x, 0, 0))) for each in surfaces]
        lamps = [lamp("SPOT", (0, x, 2), x, radius=x, angle=x)] * int(10 * x)
        scene = scene_of(things[:: 1 if x < 0.5 else -1], lamps, material(emission(strength=x)), camera_at((x, 3, 3)))
        numbers = {"sampling": Sampling(int(99 * x), int(9 * x)), "light_paths": LightPaths(int(9 * x), clamp_direct=x)}
        return replace(scene, film=Film(int(99 * x), 8, exposure=x), **numbers)

    assert sources(build(0.2, np.uint8)) == sources(build(0.7, np.float32))


def test_a_test_render_compiles_for_the_final_one():
    scene = noisy_in_one_corner()
    assert units_of(replace(scene, sampling=Sampling(1))) == units_of(replace(scene, sampling=Sampling(4096)))


def test_a_hundred_materials_of_one_topology_share_their_code():
    def build(count):
        return scene_of([Thing(SQUARE, material(principled(Base_Color=(i / 100, 0.5, 0.5)))) for i in range(count)])

    assert sources(build(100)) == sources(build(1))
    assert len(analysed(build(100)).materials.materials) == 100


def test_a_new_topology_recompiles_the_shading_alone():
    before, after = (units_of(scene_of([Thing(SQUARE, each)])) for each in (GREY, material(principled())))
    assert {unit.name for unit in after if unit not in before} == {"megakernel", "shade"}
