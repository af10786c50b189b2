"""Holdouts, shadow catchers and Fast GI, against Cycles."""

import bpy
import numpy as np
import pytest

from support import build
from support.blender import render_pair
from support.compare import assert_same, differing_cells
from support.nodes import node, set_tree
from support.passes import layer_pairs, still_life


def holdout_objects(scene):
    scene.objects["Gold"].is_holdout = scene.objects["Veil"].is_holdout = True


def holdout_collection(scene):
    collection = bpy.data.collections.new("Held")
    scene.collection.children.link(collection)
    scene.collection.objects.unlink(glow := scene.objects["Glow"])
    collection.objects.link(glow)
    scene.view_layers[0].layer_collection.children["Held"].holdout = True


def holdout_shader(scene):
    mixed = node("MixShader", 0.4, node("Holdout"), node("BsdfDiffuse", Color=(0.7, 0.2, 0.1)))
    set_tree(bpy.data.materials["Plastic"], "OutputMaterial", Surface=mixed)


def holdouts(scene):
    for case in HOLDOUTS:
        case(scene)


def catcher_over_the_world(scene):
    scene.objects["Floor"].is_shadow_catcher = True


def catcher_on_clear_film(scene):
    catcher_over_the_world(scene)
    scene.objects["Plastic"].is_shadow_catcher = scene.render.film_transparent = True


def fast_gi(scene, method="REPLACE"):
    build.set_properties(scene.cycles, {"use_fast_gi": True, "fast_gi_method": method})
    build.set_properties(scene.world.light_settings, {"ao_factor": 0.4, "distance": 0.8})
    # A short ray misses its MIS share of a distant light, so the result would depend on how lights are chosen.
    bpy.data.materials["Glow"].cycles.emission_sampling = "NONE"


def fast_gi_added(scene):
    fast_gi(scene, "ADD")


HOLDOUTS = [holdout_objects, holdout_collection, holdout_shader]
CASES = [holdouts, catcher_over_the_world, catcher_on_clear_film, fast_gi, fast_gi_added]


@pytest.fixture(scope="module")
def plain_set():
    still_life(64, (48, 32))
    return render_pair("CYCLES")


@pytest.mark.parametrize("case", HOLDOUTS)
def test_each_holdout_shows(plain_set, case):
    case(still_life(16, (48, 32)))
    assert render_pair("CYCLES")[..., 3].min() < 0.7 < plain_set[..., 3].min()


@pytest.mark.parametrize("case", CASES)
def test_looks_as_in_cycles(plain_set, case):
    case(still_life(64, (48, 32)))
    reference = render_pair("CYCLES")
    assert differing_cells(plain_set, reference)
    assert_same(render_pair(), reference)


def test_shadow_catcher_pass_takes_the_shadows_out_of_combined():
    scene = still_life(64, (48, 32))
    catcher_on_clear_film(scene)
    scene.view_layers[0].cycles.use_pass_shadow_catcher = True
    scene.warpath.scheduler = "SPLIT"
    ours, reference = layer_pairs(), layer_pairs("CYCLES")
    assert differing_cells(np.ones_like(reference["Shadow Catcher"]), reference["Shadow Catcher"])
    for name in ("Combined", "Shadow Catcher"):
        assert_same(ours[name], reference[name])
