"""Every pass against Cycles, from one render of one set."""

import json

import bpy
import numpy as np
import pytest

from support import build
from support.blender import render_pair
from support.compare import assert_same, differing_cells
from support.nodes import material, node
from support.passes import layer_pairs, render_layers, set_with_every_pass, still_life
from warpath.engine.blender.export.settings.passes import shown_passes
from warpath.engine.render.film.passes import DIVISORS
from warpath.engine.scene.passes import CRYPTOMATTES, PassKind

VOLUME_KINDS = [kind for kind in PassKind if kind.name.startswith("VOLUME")]
MOTION_KINDS = (PassKind.VECTOR, PassKind.DENOISING_BACKWARD_MOTION, PassKind.DENOISING_SPECULAR_MOTION)
ELSEWHERE = (
    *CRYPTOMATTES,
    *VOLUME_KINDS,
    *MOTION_KINDS,
    *(PassKind.SHADOW_CATCHER, PassKind.SAMPLE_COUNT, PassKind.RENDER_TIME),
)


def recolored(pairs, passes):
    """Multiply the light passes by their colours, as a compositor does. The quotient alone has unbounded noise where a
    sample or two graze a surface."""
    names = {each.kind: each.name for each in passes}
    return pairs | {names[kind]: pairs[names[kind]] * pairs[names[color]] for kind, color in DIVISORS.items()}


@pytest.fixture(scope="module")
def renders():
    passes = shown_passes(set_with_every_pass().view_layers[0])
    reference, ours = (recolored(layer_pairs(engine), passes) for engine in ("CYCLES", "WARPATH"))
    bpy.context.scene.cycles.samples = 1
    return passes, ours, reference, [render_layers(engine)[1] for engine in ("WARPATH", "CYCLES")]


def test_file_has_the_layers_and_channels_of_cycles(renders):
    _, ours, reference, _ = renders
    assert {name: each.shape for name, each in ours.items()} == {name: each.shape for name, each in reference.items()}
    assert_same(ours["Combined"], reference["Combined"])


@pytest.mark.parametrize("kind", [kind for kind in PassKind if kind not in ELSEWHERE], ids=lambda kind: kind.name)
def test_pass_looks_as_in_cycles(renders, kind):
    passes, ours, reference, _ = renders
    if kind.name.startswith("DENOISING") and bpy.app.version < (5, 3):
        pytest.skip("older versions of Cycles have other guides")
    names = [each.name for each in passes if each.kind is kind]
    assert names
    for name in names:
        assert differing_cells(np.zeros_like(reference[name]), reference[name])
        assert_same(ours[name], reference[name])


def manifest(header, layer):
    prefix = next(key for key, value in header.items() if value == f"ViewLayer.{layer}" and key.endswith("/name"))
    return prefix, json.loads(header[prefix.replace("/name", "/manifest")])


def ranks(pairs, layer):
    return np.concatenate([pairs[f"{layer}{number:02}"] for number in range(3)], -1)


def matte(pairs, layer, hashed):
    ranked = ranks(pairs, layer)
    return (ranked[..., 1::2] * (ranked[..., ::2].view(np.uint32) == int(hashed, 16))).sum(-1, keepdims=True)


@pytest.mark.parametrize("layer", ["CryptoObject", "CryptoMaterial", "CryptoAsset"])
def test_cryptomatte_finds_the_same_mattes_by_name(renders, layer):
    _, ours, reference, headers = renders
    (key, names), (expected_key, expected_names) = (manifest(header, layer) for header in headers)
    assert key == expected_key
    assert (np.diff(ranks(ours, layer)[..., 1::2]) <= 0).all()
    for name in ("Floor", "Plastic", "Glass", "Veil", "Glow"):
        expected = matte(reference, layer, expected_names[name])
        assert expected.max() > 0.25
        assert_same(matte(ours, layer, names[name]), expected)


@pytest.mark.parametrize("scheduler", [pytest.param("SPLIT", marks=pytest.mark.gpu), "MEGAKERNEL"])
def test_branches_count_for_their_share_in_every_pass(renders, scheduler):
    passes, _, reference, _ = renders
    settings = {"scheduler": scheduler, "integrator": "BRANCHED_PATH", "diffuse_samples": 2, "transmission_samples": 3}
    scene = set_with_every_pass()
    build.set_properties(scene.warpath, settings)
    scene.cycles.samples = 64
    ours = recolored(layer_pairs(), passes)
    for each in passes:
        if each.kind not in ELSEWHERE and (bpy.app.version >= (5, 3) or not each.name.startswith("Denoising")):
            assert not differing_cells(ours[each.name], reference[each.name]), each.name


def test_volume_passes_look_as_in_cycles():
    scene = still_life(size=(32, 24))
    scene.cycles.volume_bounces = 2
    build.cube(material(None, Volume=node("VolumeScatter", Density=0.6)), (0, -1, 1.1), 2)
    layer = scene.view_layers[0]
    names = ("direct", "indirect", "scatter", "transmit", "majorant")
    build.set_properties(layer.cycles, {f"use_pass_volume_{name}": True for name in names})
    ours, reference = layer_pairs(), layer_pairs("CYCLES")
    for each in (each for each in shown_passes(layer) if each.name in reference):  # the last three came with 5.0
        assert differing_cells(np.zeros_like(reference[each.name]), reference[each.name])
        assert_same(ours[each.name], reference[each.name])


def compositor_tree(scene):
    """The scene's tree, its Render Layers node, and the socket that takes the result."""
    if bpy.app.version < (5, 0):
        scene.use_nodes = True
        tree = scene.node_tree
        return tree, tree.nodes["Render Layers"], tree.nodes["Composite"].inputs[0]
    tree = scene.compositing_node_group = bpy.data.node_groups.new("Compositor", "CompositorNodeTree")
    tree.interface.new_socket("Image", in_out="OUTPUT", socket_type="NodeSocketColor")
    return tree, tree.nodes.new("CompositorNodeRLayers"), tree.nodes.new("NodeGroupOutput").inputs[0]


def test_compositor_tree_made_for_cycles_keeps_working():
    scene = set_with_every_pass()
    scene.render.engine, scene.render.use_compositing, scene.cycles.samples = "CYCLES", True, 16
    tree, layers, result = compositor_tree(scene)
    sockets = [(each.name, each.type) for each in layers.outputs if each.enabled]
    tree.links.new(layers.outputs["Mist"], result)
    reference, ours = render_pair("CYCLES"), render_pair()
    assert sorted((each.name, each.type) for each in layers.outputs if each.enabled) == sorted(sockets)
    assert (ours[..., 0] == ours[..., 2]).all()
    assert_same(ours, reference)
