"""A render from end to end: one picture however the work is divided, clean stops, and kernels that fit the scene."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pytest

from support.plain import (
    GREY,
    SCHEDULERS,
    SQUARE,
    Thing,
    bsdf,
    camera_at,
    emission,
    material,
    picture_of,
    placed,
    scene_of,
    soup,
)
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes import gallery
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.ledger import Category
from warpath.engine.device.toolchain.compiler import Compilation
from warpath.engine.render.codegen.analysis import Analysis
from warpath.engine.render.codegen.modules import DEFAULT_STACK_DEPTH
from warpath.engine.render.final import worker
from warpath.engine.render.materials import shade_modules
from warpath.engine.render.monitor import Cancelled, Monitor, RenderError
from warpath.engine.render.upload import loader, specialisation
from warpath.engine.scene.settings import Film, Region, Sampling

each_scheduler = pytest.mark.parametrize("scheduler", SCHEDULERS)


def assert_same_sums(picture, expected):
    """Only the order in which the film adds the samples up may differ."""
    assert expected[..., :3].std() > 0.01
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("transparent", [False, True])
def test_both_schedulers_give_one_picture(device, transparent):
    scene = gallery.everything()
    scene = replace(scene, film=replace(scene.film, transparent=transparent), camera=camera_at((0, -4, 1)))
    megakernel, split = (picture_of(scene, device, each, flatten_triangles=0) for each in SCHEDULERS)
    assert_same_paths(split, megakernel, picture_of(with_another_seed(scene), device, flatten_triangles=0))
    assert (split[..., 3].min() < 0.5) == transparent


def test_several_shade_modules_give_the_megakernels_picture(device, monkeypatch):
    scene = gallery.one_ball()
    surfaces = [bsdf("Translucent"), bsdf("Glossy", Roughness=0.3), emission(), bsdf("Transparent", gallery.ORANGE)]
    things = [Thing(gallery.BALL, material(each), placed((x - 1.5, 0, 0), 0.45)) for x, each in enumerate(surfaces)]
    scene = scene_of(
        [*things, gallery.FLOOR], scene.lamps.models, material(emission()), camera_at((0, -4, 1)), (27, 21)
    )
    expected, reseeded = picture_of(scene, device), picture_of(with_another_seed(scene), device)
    monkeypatch.setattr(shade_modules, "LINES_OF_ONE_MODULE", 4)
    assert len(Analysis.of(scene, 0, Monitor()).materials.modules) >= 3
    assert_same_paths(picture_of(scene, device, "SPLIT"), expected, reseeded)


class Recorder(Monitor):
    """Cancels from the given question on, or once that many batches are done."""

    def __init__(self, questions=np.inf, batches=np.inf):
        self.questions, self.batches, self.stages, self.reports, self.warnings = questions, batches, [], [], []

    def stage(self, description):
        self.stages.append(description)

    def warn(self, message):
        self.warnings.append(message)

    def progress(self, progress, picture):
        self.reports.append((progress, picture()))

    def cancelled(self):
        self.questions -= 1
        return self.questions < 0 or len(self.reports) >= self.batches


@each_scheduler
def test_one_seed_gives_one_picture_whatever_the_batches(device, scheduler, monkeypatch):
    scene = replace(gallery.one_ball(), sampling=Sampling(samples=80, seed=3))
    expected = picture_of(scene, device, scheduler)
    assert_same_sums(picture_of(scene, device, scheduler, batch_samples=7, pools=3, pool_paths=1000), expected)
    monkeypatch.setattr(worker, "BATCH_SECONDS", 0)  # as on a device so slow that a batch is one strip
    monitor = Recorder()
    assert_same_sums(picture_of(scene, device, scheduler, monitor), expected)
    assert len(monitor.reports) > 20


def test_another_seed_gives_other_noise(device):
    first, second = (picture_of(replace(gallery.one_ball(), sampling=Sampling(8, seed)), device) for seed in (0, 1))
    assert (np.abs(first - second).max(2) > 1e-4).mean() > 0.5
    assert first.mean() == pytest.approx(second.mean(), rel=0.02)


@each_scheduler
@pytest.mark.parametrize("border", [Region(5, 3, 13, 17), Region(26, 0, 1, 21), Region(0, 9, 27, 1)])
def test_a_border_has_the_pixels_of_the_full_frame(device, scheduler, border):
    scene = gallery.one_ball()
    expected = picture_of(scene, device, scheduler)[border.y :, border.x :][: border.height, : border.width]
    assert_same_sums(picture_of(replace(scene, film=replace(scene.film, border=border)), device, scheduler), expected)


def test_the_far_corner_of_the_largest_frame(device):
    """Seen from above, the corner's pixels are one unit wide, and the lower half of them see a square."""
    side = 1 << 16
    square = Thing(SQUARE, material(emission()), placed((side - 4, side - 4, 0), (4, 2, 1)))
    camera = replace(camera_at((0, 0, 1)), window=(0, 0, side, side), orthographic=True)
    film = Film(side, side, Region(side - 4, side - 4, 4, 4), "BOX")
    picture = picture_of(replace(scene_of([square], camera=camera), film=film), device)
    np.testing.assert_array_equal(picture[..., 0], [[1] * 4] * 2 + [[0] * 4] * 2)


def test_a_tree_deeper_than_the_usual_stack_gets_a_deeper_one(device, monkeypatch):
    wait, traced = Compilation.wait, []

    def recording(compilation, units, waiting):
        traced.extend(unit.source for unit in units if unit.name == "megakernel")
        return wait(compilation, units, waiting)

    monkeypatch.setattr(Compilation, "wait", recording)
    shells, glow = soup(gallery.nested_shells()), material(emission(gallery.POSITION))
    scene = scene_of([Thing(shells, glow), Thing(shells, glow, placed(facing=(1, 2, 3)))], size=(8, 8))
    shared = picture_of(scene, device, flatten_triangles=0)
    assert int(re.search(r"#define STACK_DEPTH (\d+)", traced[-1])[1]) > DEFAULT_STACK_DEPTH
    assert_same_paths(shared, picture_of(scene, device), picture_of(with_another_seed(scene), device))


def test_a_deep_tree_starts_no_compiler_once_its_kernels_are_cached(device, monkeypatch):
    shells, surface = soup(gallery.nested_shells()), material(bsdf("Translucent", gallery.POSITION))
    scene = scene_of([Thing(shells, surface), Thing(shells, surface, placed(facing=(1, 2, 3)))], size=(8, 8))
    start, missing = Compilation.start, []
    monkeypatch.setattr(Compilation, "start", lambda it, urgency: missing.append(it.left) or start(it, urgency))
    picture_of(scene, device, flatten_triangles=0)
    missing.clear()
    picture_of(scene, device, flatten_triangles=0)
    assert set(missing) == {0}


def test_cancelling_at_any_point_of_the_set_up_raises_and_spares_the_device(device):
    scene = gallery.one_ball()
    expected, stopped_in = picture_of(scene, device), set()
    for questions in itertools.count():
        monitor = Recorder(questions)
        try:
            picture_of(scene, device, monitor=monitor)
            break
        except Cancelled:
            assert not monitor.reports
            stopped_in.add(monitor.stages[-1])
    assert monitor.reports
    assert stopped_in >= {"Analysing the scene", "Building the BVH", "Sampling"}
    assert_same_sums(picture_of(scene, device), expected)


@each_scheduler
def test_cancelling_while_sampling_returns_the_samples_so_far(device, scheduler):
    scene, monitor = replace(gallery.one_ball(), sampling=Sampling(1 << 20)), Recorder(batches=2)
    picture = picture_of(scene, device, scheduler, monitor)
    assert len(monitor.reports) == 2 and monitor.reports[-1][0].samples_done < 1 << 20
    np.testing.assert_array_equal(picture, monitor.reports[-1][1])
    assert picture.mean() == pytest.approx(picture_of(gallery.one_ball(), device, scheduler).mean(), rel=0.02)


def test_a_time_limit_ends_on_a_whole_pass(device, monkeypatch):
    monkeypatch.setattr(worker, "FIRST_BATCH_PATHS", {True: 1, False: 1})
    monitor = Recorder()
    picture = picture_of(
        replace(gallery.one_ball(), sampling=Sampling(1 << 20, time_limit=1e-9)), device, monitor=monitor
    )
    assert [progress.samples_done for progress, _ in monitor.reports][-2:] == [0, 1]
    assert picture[..., 0].mean(1).min() > 0.05


def test_progress_counts_up_to_all_the_samples(device):
    monitor = Recorder()
    picture_of(gallery.one_ball(), device, monitor=monitor, batch_samples=3)
    done, last = [progress.samples_done for progress, _ in monitor.reports], monitor.reports[-1][0]
    assert done == sorted(done) and done[0] == 3 and done[-1] == last.samples == 8
    assert last.seconds_left == 0 and 0 < last.used_bytes <= last.peak_bytes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"film": Film(65537, 4)}, "at most 65,536 pixels a side"),
        ({"film": Film(40000, 40000)}, "1,073,741,824 in all"),
        ({"sampling": Sampling(0)}, "from 1 to 16,777,216 samples"),
        ({"sampling": Sampling((1 << 24) + 1)}, "from 1 to 16,777,216 samples"),
        ({"camera": camera_at((0, 0, 4), half_width=np.inf)}, "camera's transform or lens is degenerate"),
        (
            {"camera": replace(camera_at((0, 0, 4)), transform=placed(scale=0))},
            "camera's transform or lens is degenerate",
        ),
    ],
)
def test_limits_are_refused(device, change, message):
    with pytest.raises(RenderError, match=message):
        picture_of(replace(gallery.one_ball(), **change), device)


def test_too_wide_an_image_is_refused_by_name(device):
    image = gallery.noise_image(np.uint8, 1, (1, device.largest_texture + 1))
    with pytest.raises(DeviceError, match=f'"noise" has more than the {device.largest_texture} pixels a side'):
        device.upload_pixels(image.pixels, Category.TEXTURES, image.name)


def test_wild_geometry_is_left_out_with_a_warning(device):
    scene, monitor = gallery.one_ball(), Recorder()
    wild = [Thing(soup(np.full((1, 3, 3), np.nan))), Thing(SQUARE, GREY, placed((np.inf, 0, 0)))]
    things = [Thing(gallery.BALL, scene.materials[0], placed(scale=0.5)), gallery.FLOOR, *wild]
    spoiled = scene_of(things, scene.lamps.models, scene.materials[-1], scene.camera, (27, 21), 8)
    assert_same_sums(picture_of(spoiled, device, monitor=monitor), picture_of(scene, device))
    assert len(monitor.warnings) == 2 and all('"shape"' in warning for warning in monitor.warnings)


@each_scheduler
def test_the_ledger_holds_no_scratch_while_sampling_and_nothing_afterwards(device, scheduler):
    picture_of(gallery.everything(), device, scheduler, flatten_triangles=0)
    absent = {Category.SCRATCH, Category.DENOISER, Category.VOLUMES, Category.CONTEXT, Category.STACK, Category.CODE}
    assert set(+device.ledger.on_device) == set(Category) - absent - {Category.OPTIX}
    assert device.ledger.on_device.total() == device.ledger.used
    device.close()
    assert device.ledger.used == 0 and not device.ledger.entries


def test_the_scene_is_uploaded_while_the_integrator_compiles(device, monkeypatch):
    def waiting(compilation, units, progress):
        events.extend(unit.name for unit in units)
        return wait(compilation, units, progress)

    events, wait, upload = [], Compilation.wait, loader.upload_scene
    monkeypatch.setattr(Compilation, "wait", waiting)
    monkeypatch.setattr(Compilation, "left", 1)
    monkeypatch.setattr(loader, "upload_scene", lambda *all: events.append("upload") or upload(*all))
    scene = scene_of([Thing(SQUARE, material(emission()))])
    picture_of(scene, device)
    assert events.index("BVH build") < events.index("upload") < events.index("megakernel")
    events.clear()
    loader.loader_of(device).modules.loaded.clear()
    monkeypatch.setattr(specialisation, "fits_easily", lambda *_: False)
    picture_of(scene, device)
    assert events.index("megakernel") < events.index("upload")
