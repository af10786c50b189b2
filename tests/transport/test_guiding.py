"""Path guiding lowers the noise, leaves the converged picture alone, and is the same in every share of a frame."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    SCHEDULERS,
    SQUARE,
    Thing,
    bsdf,
    camera_at,
    emission,
    material,
    mix,
    picture_of,
    placed,
    principled,
    scene_of,
)
from support.same_paths import with_another_seed
from warpath.engine.render.guiding import small_render, training
from warpath.engine.render.guiding.tree import build_tree
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.material import EmissionSampling
from warpath.engine.scene.settings import Film, LightPaths, Region, Sampling

SURFACES = (
    bsdf("Diffuse", Roughness=0.7),
    principled(Roughness=0.6),
    mix(0.5, bsdf("Glossy", Roughness=0.5), bsdf("Glossy", Roughness=0.25)),  # only the first is guided
    mix(0.5, bsdf("Diffuse"), bsdf("Translucent")),
)
SIDE = 16  # pixels of each


def tiles(samples, guiding_samples=128, clamp=0.0):
    """A tile of each surface, between two small emitters that only bounces find."""
    glow = material(emission(strength=100), emission_sampling=EmissionSampling.NONE)
    things = [
        *(Thing(SQUARE, material(each), placed((x - 1.5, 0, 0), 0.5)) for x, each in enumerate(SURFACES)),
        *(Thing(SQUARE, glow, placed((0, 2, z), 0.4, (0, -2, -z))) for z in (3, -3)),
    ]
    camera = camera_at((0, 0, 1), half_width=2, half_height=0.5, orthographic=True)
    paths = LightPaths(clamp_direct=clamp, clamp_indirect=0, filter_glossy=0)
    scene = scene_of(things, camera=camera, light_paths=paths)
    film, sampling = Film(len(SURFACES) * SIDE, SIDE, filter="BOX"), Sampling(samples, guiding_samples=guiding_samples)
    return replace(scene, film=film, sampling=sampling, branching=Branching("PATH"))


def by_tile(values):
    return values[..., 0].reshape(SIDE, len(SURFACES), SIDE).mean((0, 2))


def mean_and_variance(scene, device, scheduler="MEGAKERNEL"):
    """Of a pixel, in each tile."""
    first, second = (picture_of(each, device, scheduler) for each in (scene, with_another_seed(scene)))
    return by_tile(first + second) / 2, by_tile((first - second) ** 2) / 2


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("clamp", [0, 20], ids=["unclamped", "clamped"])
def test_it_converges_to_the_plain_picture_with_less_noise(device, scheduler, clamp):
    mean, variance = mean_and_variance(tiles(2048, clamp=clamp), device, scheduler)
    plain_mean, plain_variance = mean_and_variance(tiles(2048, 0, clamp), device)
    error = np.sqrt((variance + plain_variance) / (2 * SIDE**2))
    assert (error < 0.01 * plain_mean).all() and (np.abs(mean - plain_mean) < 4 * error).all()
    assert (variance < plain_variance / 2).all()


def test_a_branched_path_is_guided_too(device):
    scene = replace(tiles(512), branching=Branching("BRANCHED_PATH", diffuse=2, glossy=2, transmission=2))
    mean, variance = mean_and_variance(scene, device)
    plain_mean, plain_variance = mean_and_variance(tiles(1024, 0), device)
    assert (np.abs(mean - plain_mean) < 4 * np.sqrt((variance + plain_variance) / (2 * SIDE**2))).all()
    assert (variance < plain_variance).all()


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_subsets_and_borders_learn_the_guide_of_the_whole_frame(device, scheduler):
    scene = tiles(256)
    whole = picture_of(scene, device, scheduler)
    halves = [replace(scene, sampling=replace(scene.sampling, subset=each)) for each in (range(128), range(128, 256))]
    np.testing.assert_allclose(sum(picture_of(each, device, scheduler) for each in halves) / 2, whole, 1e-4, 1e-5)
    part = replace(scene, film=replace(scene.film, border=Region(5, 3, 20, 9)))
    np.testing.assert_allclose(picture_of(part, device, scheduler), whole[3:12, 5:25], 1e-4, 1e-5)
    assert np.abs(whole - picture_of(tiles(256, 0), device)).mean() > 0.01


@pytest.mark.parametrize("things", [[], [Thing(SQUARE)]], ids=["no bounces", "no light"])
def test_a_scene_with_nothing_to_learn_renders(device, things):
    picture = picture_of(replace(scene_of(things), sampling=Sampling(1, guiding_samples=1)), device)
    assert not picture[..., :3].any() and picture[..., 3].any()


@pytest.mark.parametrize(
    ("size", "samples", "most", "paths"),
    [
        ((1920, 1080), 4096, 128, 1 << 24),
        ((1920, 1080), 32, 128, 2 * 1920 * 1080),
        ((1920, 1080), 4096, 1, 1920 * 1080),
        ((65536, 1), 1024, 128, 64 * 65536),
    ],
)
def test_training_keeps_to_its_share_of_the_paths(size, samples, most, paths):
    scene = replace(scene_of(), film=Film(*size), sampling=Sampling(samples, guiding_samples=most))
    small = training.training_scene(scene)
    pixels = small.film.width * small.film.height
    assert pixels <= small_render.PASS_PATHS and 0.95 * paths < pixels * small.sampling.samples <= paths


def test_the_tree_parts_the_two_sides_of_a_sheet_and_points_that_coincide_stay_together():
    positions = np.random.default_rng(0).random((400, 3), np.float32) * np.float32([1, 1, 0])
    normals = np.float32([[0, 0, 1], [0, 0, -1]] * 200)
    tree = build_tree(positions, normals, 30)
    assert tree.nodes["link"][0] & 7 == 5 and 400 / 30 < tree.is_leaf.sum() < 400 / 10
    assert build_tree(0 * positions, 0 * normals, 30).is_leaf.tolist() == [True]


def test_a_point_that_has_gone_elsewhere_moves_few_planes():
    def planes(positions):
        return set(build_tree(positions, 0 * positions, 12).nodes["split"].tolist())

    positions = np.random.default_rng(0).random((4000, 3), np.float32)
    assert len(planes(positions) ^ planes(positions[3:])) < 0.05 * len(planes(positions))
