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
    lamp,
    material,
    mix,
    picture_of,
    placed,
    principled,
    render,
    scene_of,
)
from support.same_paths import with_another_seed
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.pilot import choice, guide, small_render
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


def test_general_kernels_guide_too(device):
    scene = tiles(2048)
    pair = [
        render(each, device, Monitor(), Options(specialization="GENERAL")) for each in (scene, with_another_seed(scene))
    ]
    plain_mean, plain_variance = mean_and_variance(tiles(2048, 0), device)
    assert (np.abs(by_tile(sum(pair)) / 2 - plain_mean) < 4 * np.sqrt(plain_variance) / SIDE).all()
    assert (by_tile((pair[0] - pair[1]) ** 2) / 2 < plain_variance / 2).all()


def floor_under(things, lamps, samples, guiding_samples=128, **light_paths):
    """The camera sees a small floor, and nothing else."""
    floor = Thing(SQUARE, transform=placed(scale=0.2))
    camera = camera_at((0, 0, 0.5), half_width=0.15, orthographic=True)
    scene = scene_of([floor, *things], lamps, camera=camera, size=(len(SURFACES) * SIDE, SIDE))
    sampling, paths = Sampling(samples, guiding_samples=guiding_samples), LightPaths(**light_paths)
    return replace(scene, sampling=sampling, light_paths=paths, branching=Branching("PATH"))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_photons_lead_bounces_to_a_lamp_in_a_mirror(device, monkeypatch, scheduler):
    """It lights the floor as its mirror image would."""
    mirror = Thing(SQUARE, material(bsdf("Glossy", Roughness=0)), placed((0.5, 0, 2), 0.5, (0, 0, -1)))
    below, image = (lamp("AREA", (1, 0, 2 + side), 50, (0, 0, side), size=(0.05, 0.05)) for side in (-1, 1))
    expected, _ = mean_and_variance(floor_under([], [image], 16, 0), device)
    scene = floor_under([mirror], [below], 1024, clamp_indirect=0, filter_glossy=0)
    monkeypatch.setattr(choice, "TRAINING_PATHS", (1 << 19, 1 << 19))
    mean, variance = mean_and_variance(scene, device, scheduler)
    error = np.sqrt(variance / (2 * SIDE**2))
    assert (error < 0.01 * expected).all() and (np.abs(mean - expected) < 4 * error).all()
    monkeypatch.setattr(guide, "PHOTON_SHARE", 0)
    assert variance.mean() < mean_and_variance(scene, device, scheduler)[1].mean() / 5


@pytest.mark.parametrize("light_tree", [True, False], ids=["tree", "flat"])
@pytest.mark.parametrize("clamp", [0, 0.3], ids=["unclamped", "clamped"])
def test_light_samples_learn_which_lamps_are_hidden(device, monkeypatch, clamp, light_tree):
    shade = Thing(SQUARE, material(bsdf("Diffuse", (0, 0, 0))), placed((-1, 0, 1), 0.9))
    panel = Thing(SQUARE, material(emission(strength=1)), placed((1, 1, 1), 0.1))
    lamps = [lamp("POINT", (-2, y, 2), 400, radius=0.1) for y in (-1, 0, 1)]
    lamps += [lamp("AREA", (1, 0, 1), 10, size=(0.2, 0.2)), lamp("POINT", (1, -1, 1), 10)]
    scenes = (
        floor_under([shade, panel], lamps, 200, most, clamp_direct=clamp, light_tree=light_tree) for most in (128, 0)
    )
    monkeypatch.setattr(choice, "TRAINING_PATHS", (1 << 16, 1 << 16))
    (mean, variance), (plain_mean, plain_variance) = (mean_and_variance(each, device) for each in scenes)
    error = np.sqrt((variance + plain_variance) / (2 * SIDE**2))
    assert (error < 0.01 * plain_mean).all() and (np.abs(mean - plain_mean) < 4 * error).all()
    assert variance.mean() < plain_variance.mean() / (1.25 if clamp else 4)  # clamped lamps differ less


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
    small = choice.training_scene(scene)
    pixels = small.film.width * small.film.height
    assert pixels <= small_render.PASS_PATHS and 0.95 * paths < pixels * small.sampling.samples <= paths
