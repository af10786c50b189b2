"""Branched path tracing: the plain integrator's picture, with less noise where the counts go."""

from dataclasses import replace

import numpy as np
import pytest

from support.compare import assert_same, differing_cells
from support.plain import (
    SCHEDULERS,
    lamps_of,
    picture_of,
    render,
)
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes import gallery
from support.scenes.noisy import noisy_by
from warpath.engine.render.monitor import Monitor, RenderError
from warpath.engine.render.options import Options
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.settings import Film, Sampling

BRANCHED = Branching("BRANCHED_PATH")
UNEVEN = replace(BRANCHED, diffuse=3, glossy=2, transmission=2, subsurface=2, volume=3, mesh_light=2)


def pair(scene, device, branching, samples, scheduler="MEGAKERNEL", seeds=(1, 2)):
    scenes = (replace(scene, branching=branching, sampling=Sampling(samples, seed)) for seed in seeds)
    return np.stack([picture_of(each, device, scheduler) for each in scenes])


@pytest.mark.parametrize("clamp", [0, 0.1])
def test_every_integrator_converges_to_one_picture_even_if_clamped(device, clamp):
    scene = replace(gallery.media(), film=Film(16, 16))
    unclamped = replace(scene, light_paths=replace(scene.light_paths, clamp_direct=0, clamp_indirect=0))
    scene = replace(scene, light_paths=replace(scene.light_paths, clamp_direct=10 * clamp, clamp_indirect=clamp))
    plain = pair(scene, device, Branching("PATH"), 256, seeds=(3, 4))
    everywhere, chosen = (
        replace(UNEVEN, all_indirect_lights=True),
        replace(UNEVEN, all_direct_lights=False, all_indirect_lights=True),
    )
    for branching in (everywhere, chosen):
        assert_same(pair(scene, device, branching, 128), plain)
    assert bool(differing_cells(pair(unclamped, device, everywhere, 48), plain)) == bool(clamp)


def test_both_schedulers_branch_alike_even_in_a_small_pool(device):
    branching = replace(UNEVEN, all_indirect_lights=True)
    scene = replace(gallery.media(), film=Film(16, 16), branching=branching, sampling=Sampling(2))
    megakernel, split = (picture_of(scene, device, each, pool_paths=1000) for each in SCHEDULERS)
    assert megakernel[..., :3].std() > 0.01
    assert_same_paths(split, megakernel, picture_of(with_another_seed(scene), device, pool_paths=1000))


def with_count(scene, component, count):
    if component == "lamp":
        return replace(scene, lamps=lamps_of([replace(scene.lamps.model(0), samples=count)])), BRANCHED
    if component == "world":
        return replace(scene, world=replace(scene.world, samples=count)), BRANCHED
    return scene, replace(BRANCHED, **{component: count})


@pytest.mark.parametrize(
    "component", ["diffuse", "glossy", "transmission", "subsurface", "volume", "mesh_light", "lamp", "world"]
)
def test_a_count_lowers_its_components_noise_and_leaves_its_mean(device, component):
    def measure(raised, count):
        scene, branching = with_count(noisy_by(component), raised, count)
        return pair(scene, device, branching, 8)

    def variance(pictures):
        return np.mean((pictures[0] - pictures[1]) ** 2)

    once, often = measure(component, 1), measure(component, 16)
    assert variance(often) < 0.75 * variance(once)
    assert_same(often, once, block=24)
    unrelated = "glossy" if component != "glossy" else "diffuse"
    assert variance(measure(unrelated, 16)) > 0.85 * variance(once)


def test_a_count_past_the_limit_is_refused(device):
    with pytest.raises(RenderError, match="from 1 to 64"):
        render(replace(gallery.one_ball(), branching=replace(BRANCHED, glossy=65)), device, Monitor(), Options())
