"""The AUTO integrator: the plain picture with less noise for no more work, or else plain paths."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from support.compare import assert_same, differing_cells
from support.pilot import BALLAST, pilot_small_frames
from support.plain import (
    SCHEDULERS,
    SQUARE,
    Thing,
    ball,
    bsdf,
    emission,
    fog,
    lamp,
    material,
    mix,
    passes,
    picture_of,
    placed,
    render,
    scene_of,
    subsurface,
)
from support.same_paths import with_another_seed
from support.scenes import gallery
from support.scenes.noisy import noisy_in_one_corner
from warpath.engine.device.errors import OutOfMemoryError
from warpath.engine.render.codegen.plan import analyse
from warpath.engine.render.final import worker
from warpath.engine.render.integrator.batches import camera_samples
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.pilot import choice as pilot
from warpath.engine.render.pilot.trials import Trial, trial_scene
from warpath.engine.render.report import AutoChoice
from warpath.engine.scene.branching import Branching
from warpath.engine.scene.settings import Adaptive, Film, LightPaths, Sampling

AUTO, PATH = Branching("AUTO"), Branching("PATH")


class Listener(Monitor):
    def __init__(self):
        self.choices, self.warnings = [], []

    def chose(self, choice):
        self.choices.append(choice)

    def warn(self, message):
        self.warnings.append(message)


def pair(scene, device, branching, scheduler="MEGAKERNEL", monitor=None):
    scene = replace(scene, branching=branching)
    return np.stack([picture_of(each, device, scheduler, monitor) for each in (scene, with_another_seed(scene))])


def eventful_room(samples, clamp=0.0):
    """Walls that bounce much light, around a veil, glass, wax and an emitter."""
    looks = (
        mix(0.5, bsdf("Transparent"), bsdf("Diffuse")),
        bsdf("Glass", Roughness=0.1, IOR=1.5),
        subsurface(gallery.ORANGE),
        emission(strength=2),
    )
    places = itertools.product((-0.8, 0.8), repeat=2)
    things = [
        Thing(gallery.BALL, material(each), placed((*at, 0), 0.6)) for each, at in zip(looks, places, strict=True)
    ]
    things += [Thing(gallery.BALL, transform=placed(scale=5)), BALLAST]
    paths = LightPaths(diffuse_bounces=8, clamp_direct=3 * clamp, clamp_indirect=clamp)
    scene = scene_of(things, [lamp("POINT", (0, 0, 2), 200, radius=0.3)], samples=samples, light_paths=paths)
    return replace(scene, branching=AUTO, film=Film(16, 16, passes=passes("DENOISING_ALBEDO", "DIFFUSE_INDIRECT")))


def guided(scene):
    return replace(scene, sampling=replace(scene.sampling, guiding_samples=128))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_a_glowing_furnace_has_its_radiance_however_it_is_guided(device, scheduler):
    """Walls that emit 1 and reflect 0.75 are as bright as 4. So little training leaves a guide full of noise."""
    walls = material(mix(0.25, bsdf("Diffuse"), emission(strength=4)))
    paths = LightPaths(*[200] * 6, clamp_indirect=0)
    scene = scene_of([Thing(ball(smooth=False), walls, placed(scale=5))], samples=256, light_paths=paths)
    picture = picture_of(guided(scene), device, scheduler)[..., 0]
    error = picture.std() / np.sqrt(picture.size)
    assert 0 < error < 0.01 and abs(picture.mean() - 4) < 4 * error


@pytest.mark.parametrize("clamp", [0, 0.2], ids=["unclamped", "clamped"])
def test_guided_paths_converge_to_the_plain_picture(device, clamp):
    steered, plain = (pair(each(eventful_room(512, clamp)), device, AUTO) for each in (guided, replace))
    assert_same(steered[..., :4], plain[..., :4])
    np.testing.assert_allclose(steered.mean((0, 1, 2)), plain.mean((0, 1, 2)), rtol=0.01)
    assert bool(differing_cells(pair(eventful_room(64), device, AUTO)[..., :4], plain[..., :4])) == bool(clamp)


@pytest.mark.parametrize(
    "options",
    [Options("MEGAKERNEL"), Options("SPLIT"), Options(specialization="GENERAL")],
    ids=["MEGAKERNEL", "SPLIT", "GENERAL"],
)
def test_it_guides_where_that_lowers_the_noise_and_pays_out_of_the_samples(device, monkeypatch, options):
    pilot_small_frames(monkeypatch)
    scene, monitor = noisy_in_one_corner(), Listener()
    counted = replace(scene, film=replace(scene.film, passes=passes("SAMPLE_COUNT")))
    steered = np.stack([render(each, device, monitor, options) for each in (counted, with_another_seed(counted))])
    plain, (choice, with_other_seed) = pair(scene, device, PATH), monitor.choices
    assert choice == with_other_seed and choice.work <= 1 and choice.camera_rays < 1
    np.testing.assert_allclose(steered[..., 4], choice.camera_rays, rtol=1e-6)
    assert steered[..., 0].var(0).mean() < 0.7 * plain[..., 0].var(0).mean()
    assert_same(steered[..., :4], plain, block=8)


@pytest.mark.parametrize("share", pilot.RAY_SHARES)
def test_guided_pixels_stop_at_the_noise_threshold(device, monkeypatch, share):
    pilot_small_frames(monkeypatch)
    monkeypatch.setattr(pilot, "within_time", lambda _: AutoChoice(share))
    scene = noisy_in_one_corner()
    film = replace(scene.film, adaptive=Adaptive(0.02), passes=passes("SAMPLE_COUNT"))
    steered = pair(replace(scene, film=film, sampling=Sampling(1024)), device, AUTO)
    rays = steered[..., 4] * 1024
    assert rays.min() < 64 and 4 * rays.min() < rays.max() <= 1024 * share and not (rays % 4).any()
    assert_same(steered[..., :4], pair(scene, device, PATH), block=8)


@pytest.mark.parametrize(
    ("things", "world"),
    [
        ([], 1),
        ([Thing(SQUARE)], 0),
        ([Thing(SQUARE, material(emission()), placed((x / 20, 0, 0), (0.002, 2, 1))) for x in range(-40, 40)], 0),
    ],
    ids=["no hits", "no light", "only edges"],
)
def test_where_guiding_cannot_pay_the_picture_is_paths(device, monkeypatch, things, world):
    pilot_small_frames(monkeypatch)
    scene, monitor = scene_of([*things, BALLAST], world=material(emission(strength=world)), samples=64), Listener()
    picture = picture_of(replace(scene, branching=AUTO), device, monitor=monitor)
    assert monitor.choices == [AutoChoice()]
    np.testing.assert_allclose(picture, picture_of(scene, device), rtol=1e-4, atol=1e-5)


def test_a_scene_in_direct_light_ends_the_pilot_after_one_pass(device, monkeypatch):
    pilot_small_frames(monkeypatch)
    monkeypatch.setattr(pilot, "Trials", None)
    scene, monitor = scene_of([Thing(SQUARE), BALLAST], [lamp("POINT", (0, 0, 2), 100)], samples=64), Listener()
    assert picture_of(replace(scene, branching=AUTO), device, monitor=monitor)[..., :3].any()
    assert monitor.choices == [AutoChoice()]


def test_a_pilot_that_does_not_fit_costs_no_picture(device, monkeypatch):
    def learn(*_):
        raise OutOfMemoryError("no room")

    pilot_small_frames(monkeypatch)
    monkeypatch.setattr(worker, "learn", learn)
    monitor = Listener()
    assert picture_of(noisy_in_one_corner(), device, monitor=monitor)[..., :3].any()
    assert monitor.choices == [AutoChoice()] and "not guided" in monitor.warnings[0]


@pytest.mark.parametrize(
    ("things", "film", "samples", "expected"),
    [
        ([BALLAST], Film(1920, 1080), 128, True),
        ([BALLAST], Film(1280, 720), 128, False),
        ([BALLAST], Film(960, 540), 4096, True),
        ([BALLAST], Film(960, 540, adaptive=Adaptive()), 4096, False),
        ([BALLAST], Film(7680, 4320), 32, False),
        ([BALLAST], Film(1280, 720, adaptive=Adaptive()), 4096, True),
        ([Thing(SQUARE)], Film(1920, 1080), 1024, False),
        ([BALLAST, Thing(gallery.BALL, material(None, fog()))], Film(1920, 1080), 1024, True),
    ],
)
def test_only_a_long_render_has_a_pilot(things, film, samples, expected):
    scene = replace(scene_of(things, samples=samples), film=film, branching=AUTO)
    assert analyse(scene, Options(), Monitor()).is_piloted == expected
    for sampling in (Sampling(samples, time_limit=5), Sampling(samples, holds_noise=True)):
        assert not analyse(replace(scene, sampling=sampling), Options(), Monitor()).is_piloted


@pytest.mark.parametrize(
    ("samples", "paths", "expected"), [(256, 1 << 21, 128), (4096, 1 << 24, 1024), (100, 1 << 24, 64)]
)
def test_a_trial_comes_as_near_to_the_frames_samples_as_its_paths_allow(samples, paths, expected):
    small = trial_scene(scene_of(size=(1920, 1080), samples=samples), paths)
    assert small.sampling.samples == expected
    assert 0.95 * paths < 2 * small.film.width * small.film.height * expected <= paths


@pytest.mark.parametrize(
    ("variance", "work", "share"),
    [
        (0.8, 0.9, 0.75),
        (0.2, 0.9, 0.5),
        (0.6, 1.2, 0.5),
        (0.2, 2, 0.25),
        (1.2, 0.5, None),
        (0.8, 1.2, None),
        (0.01, 4, None),
    ],
)
def test_a_guided_frame_is_neither_noisier_nor_dearer_than_plain_paths(variance, work, share):
    choice = pilot.within_time(AutoChoice(0.75, variance, work))
    assert (choice and choice.camera_rays) == share


@pytest.mark.parametrize(
    ("overall", "calm", "gains"),
    [(5, 0.2, True), (0.2, 5, True), (0.9, 0.9, True), (0.8, 1.3, False), (1.3, 0.8, False)],
)
def test_only_a_large_gain_by_one_measure_outweighs_a_loss_by_the_other(overall, calm, gains):
    assert (Trial(overall, calm, 1).variance_over(Trial(1, 1, 1)) < 1) == gains


@pytest.mark.parametrize("share", pilot.RAY_SHARES)
@pytest.mark.parametrize("cuts", [(0, 64), (0, 3, 4, 30, 64), (0, 5, 6, 9, 64)])
def test_subsets_share_the_camera_rays_out_and_none_goes_without(cuts, share):
    subsets = [Sampling(64, subset=range(*each)) for each in itertools.pairwise(cuts)]
    rays = [[ray for at in each.taken for ray in camera_samples(range(at, at + 1), each, share)] for each in subsets]
    every = [ray for each in rays for ray in each]
    assert (
        all(rays)
        and len(set(every)) == len(every)
        and [ray for ray in every if ray < 64] == list(range(int(64 * share)))
    )
