"""Branched path tracing: the plain integrator's picture, with less noise where the counts go."""

import itertools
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
from warpath.engine.render.integrator.pilot import best_counts, camera_samples
from warpath.engine.render.monitor import Monitor, RenderError
from warpath.engine.render.options import Options
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.passes import Pass, PassKind
from warpath.engine.scene.settings import Film, Sampling

BRANCHED = Branching("BRANCHED_PATH")
UNEVEN = replace(BRANCHED, diffuse=3, glossy=2, transmission=2, subsurface=2, volume=3, mesh_light=2)


def pair(scene, device, branching, samples, scheduler="MEGAKERNEL", seeds=(1, 2), monitor=None):
    scenes = (replace(scene, branching=branching, sampling=Sampling(samples, seed)) for seed in seeds)
    return np.stack([picture_of(each, device, scheduler, monitor) for each in scenes])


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
    for branching in (everywhere, chosen, Branching("AUTO")):
        assert_same(pair(scene, device, branching, 128), plain)
    assert bool(differing_cells(pair(unclamped, device, everywhere, 48), plain)) == bool(clamp)


@pytest.mark.parametrize(
    "branching", [replace(UNEVEN, all_indirect_lights=True), Branching("AUTO")], ids=["manual", "auto"]
)
def test_both_schedulers_branch_alike_even_in_a_small_pool(device, branching):
    scene = replace(
        gallery.media(),
        film=Film(16, 16),
        branching=branching,
        sampling=Sampling(128 if branching.integrator == "AUTO" else 2),
    )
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


class Choices(Monitor):
    def __init__(self):
        self.made = []

    def chose(self, branching):
        self.made.append(branching)


def test_auto_spends_its_rays_where_the_noise_is(device):
    def choice(component, samples=1024):
        monitor = Choices()
        pair(noisy_by(component), device, Branching("AUTO"), samples, seeds=(1, 1), monitor=monitor)
        assert monitor.made[0] == monitor.made[1]
        return monitor.made[0]

    lit, seen_through = choice("lamp"), choice("transmission")
    assert lit.integrator == "BRANCHED_PATH" and lit.chosen_lights > lit.diffuse
    assert seen_through.chosen_lights <= seen_through.transmission


def test_auto_does_not_branch_for_noise_that_only_camera_samples_cure():
    assert best_counts((10, 1, 1), (1, 1, 1), 4096).integrator == "PATH"
    assert best_counts((0, 0, 1), (1, 1, 0.5), 4096).diffuse == 4


def test_auto_branches_only_for_a_clear_gain_and_never_for_much_more_noise():
    assert best_counts((0.12, 0.11, 0.77), (0.49, 0.11, 0.4), 4096).integrator == "PATH"
    assert best_counts((0.02, 0.98, 0), (0.8, 0.2, 0), 4096).chosen_lights == 4
    assert best_counts((0.15, 0.85, 0), (0.99, 0.01, 0), 4096).chosen_lights == 2  # four would be the most efficient


def test_auto_branches_less_where_the_pilots_samples_would_weigh_much():
    chosen = [best_counts((0.001, 1, 0), (0.95, 0.05, 0), samples).chosen_lights for samples in (64, 256, 1024)]
    assert chosen == [1, 2, 4]


def test_auto_pays_for_its_branches_out_of_the_samples(device):
    scene, monitor = noisy_by("lamp"), Choices()
    counted = replace(scene, film=replace(scene.film, passes=(Pass(PassKind.SAMPLE_COUNT, "Count"),)))
    automatic = pair(counted, device, Branching("AUTO"), 1024, monitor=monitor)
    plain, chosen = pair(scene, device, Branching("PATH"), 1024), monitor.made[-1]
    assert chosen.chosen_lights > 1 and (automatic[-1, ..., 4] * max(chosen.chosen_lights, chosen.diffuse) == 1).all()
    assert_same(automatic[..., :4], plain)


@pytest.mark.parametrize("cuts", [(0, 64), (0, 3, 4, 30, 64), (0, 5, 6, 9, 64)])
def test_subsets_share_the_camera_rays_out_and_none_goes_without(cuts):
    subsets = [range(*each) for each in itertools.pairwise(cuts)]
    rays = [
        [ray for sample in each for ray in camera_samples(range(sample, sample + 1), each, 64, 4)] for each in subsets
    ]
    every = [ray for each in rays for ray in each]
    assert all(rays) and len(set(every)) == len(every) and [ray for ray in every if ray < 64] == list(range(16))


def test_a_count_past_the_limit_is_refused(device):
    with pytest.raises(RenderError, match="from 1 to 64"):
        render(replace(gallery.one_ball(), branching=replace(BRANCHED, glossy=65)), device, Monitor(), Options())
