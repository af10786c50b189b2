"""The memory report, and what a render does when memory is short."""

import functools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from support.pilot import pilot_small_frames
from support.plain import Thing, ball, emission, material, placed, render, scene_of
from support.reports import Reporter, heavy_scene, limit_for, reported, scene_bytes
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes.noisy import noisy_in_one_corner
from warpath.engine.device.cpu import CpuDevice
from warpath.engine.device.dry_run import DryRunDevice
from warpath.engine.device.errors import OutOfMemoryError
from warpath.engine.device.footprint import buffer_footprint
from warpath.engine.device.gpus import own_card
from warpath.engine.device.ledger import MIB, Category
from warpath.engine.device.select import open_device
from warpath.engine.render.accel import bvh
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.diagnosis.forecast import forecast
from warpath.engine.render.memo import Memo
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.render.upload import memory_budget
from warpath.engine.render.upload.memory_budget import compacted, set_budget
from warpath.engine.scene.settings import Adaptive, Film, Region, Sampling

each_device = pytest.mark.parametrize("choice", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])


@functools.cache
def scene_for(choice):
    """A GPU allocates in pages of 2 MiB, so there the scene must be larger for a limit to mean the same."""
    return heavy_scene() if choice == "cpu" else heavy_scene(700, 4096)


@functools.cache
def unlimited(choice):
    return reported(scene_for(choice), choice)


def assert_same_picture(picture, expected):
    """Only the order in which the film adds the samples up may differ."""
    assert expected[..., :3].std() > 0.05
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


def test_an_object_is_charged_for_its_instances():
    rock, tuft = Thing(ball(4)), ball(0)
    tufts = [Thing(tuft, transform=placed((x, y, -2), 0.1)) for x in range(100) for y in range(100)]
    shared = SchedulerParameters(flatten_triangles=0)
    fewer, more = (
        reported(scene_of([rock, *tufts[:count]]), "cpu", tuning=shared)[1].report.memory for count in (2, 10_000)
    )
    assert more.largest[0].copies == 10_000
    assert more.largest[0].bytes == pytest.approx(scene_bytes(more) - scene_bytes(fewer), rel=0.1)


@each_device
def test_the_report_adds_up_and_names_the_largest(choice):
    monitor = unlimited(choice)[1]
    memory, rock = monitor.report.memory, scene_for(choice).materials[0].graph.nodes[0].properties["image"].pixels
    assert sum(memory.categories.values()) == memory.used == monitor.progresses[-1].used_bytes
    assert memory.categories["build scratch"] == 0 < memory.peak_scratch < memory.peak
    assert [each.name for each in memory.largest] == ["hills", "rock", "paint", "wall"]
    assert memory.largest[1].bytes == pytest.approx(rock.nbytes, rel=0.05)
    assert sum(each.bytes for each in memory.largest) == pytest.approx(scene_bytes(memory), rel=0.01)
    assert not (memory.measures or memory.moved_to_host or monitor.warnings)


@each_device
def test_the_shares_of_the_kernels_make_up_the_render(choice):
    kernels = {kernel.name: kernel for kernel in unlimited(choice)[1].report.kernels.kernels}
    assert sum(kernel.share for kernel in kernels.values()) == pytest.approx(1)
    assert min(kernels[name].share for name in ("trace", "shade")) > 0


def foretold(choice, **options):
    card = own_card() if choice == "cuda" else None
    with open_device(choice) as device:
        plan = plan_render(scene_for(choice), Target.of(device), Reporter(), Options("SPLIT", **options))
    return forecast(compacted(plan, DryRunDevice(card), Reporter(), Memo()), card, Reporter()).memory


@each_device
def test_the_forecast_is_near_what_the_render_takes(choice):
    actual, estimate = unlimited(choice)[1].report.memory, foretold(choice)
    for name in ("BVH", "geometry", "textures", "film", "path state", "stack reservation"):
        assert estimate.categories[name] == pytest.approx(actual.categories[name], rel=0.05), name
    assert estimate.used == pytest.approx(actual.used, rel=0.05)
    assert estimate.peak == pytest.approx(actual.peak, rel=0.1)
    assert estimate.peak_scratch == pytest.approx(actual.peak_scratch, rel=0.1)
    assert [each.name for each in estimate.largest] == [each.name for each in actual.largest]


@each_device
@pytest.mark.parametrize("part", [3, 0.9, 0.6, 0.5, 0.45, 0.4, 0.35, 0.3, 0.2, 0.12])
def test_the_forecast_says_what_will_move_to_host_memory(choice, part):
    limit = limit_for(part, unlimited(choice)[1].report.memory)
    actual = reported(scene_for(choice), choice, memory_limit=limit)[1].report.memory.moved_to_host
    moved = foretold(choice, memory_limit=limit).moved_to_host
    for name in ("textures", "geometry", "BVH"):
        assert moved.get(name, 0) == pytest.approx(actual.get(name, 0), abs=0.1 * limit), name
    assert bool(moved) == bool(actual) == (part < 3)


@each_device
@pytest.mark.parametrize(
    ("part", "moved"),
    [(3, set()), (0.9, {"textures"}), (0.4, {"textures", "geometry"}), (0.12, {"textures", "geometry", "BVH"})],
)
def test_a_limit_moves_the_least_used_data_first_and_keeps_the_picture(choice, part, moved):
    expected, ample = unlimited(choice)
    limit, monitor = limit_for(part, ample.report.memory), Reporter()
    with open_device(choice) as device:
        picture = render(scene_for(choice), device, monitor, Options("SPLIT", memory_limit=limit))
    assert device.ledger.peak <= limit
    assert_same_picture(picture, expected)
    assert monitor.report.memory.moved_to_host.keys() - {"lights"} >= moved
    assert moved or not monitor.report.memory.moved_to_host
    assert "BVH" not in monitor.report.memory.moved_to_host or part < 0.4
    assert any('of textures to host memory: "rock"' in warning for warning in monitor.warnings) == bool(moved)
    assert not any(device.ledger.on_host.values())


def test_a_buffer_that_just_fills_its_share_stays_on_the_device(monkeypatch):
    """With a GPU's rounding, the nodes and the normals have 8 and 16 MiB, and there is room for just those."""
    monkeypatch.setattr(CpuDevice, "footprint", lambda device, size: buffer_footprint(size))
    monkeypatch.setattr(memory_budget, "LEAST_PACKING_GAIN", np.inf)
    with open_device("cpu") as device:
        render(heavy_scene(700), device, Reporter(), Options("SPLIT", memory_limit=36 * MIB))
        kept = {entry.owner for entry in device.ledger.entries if not entry.on_host}
    assert kept >= {"nodes", "normals"} and "primitives" not in kept


def test_pieces_bound_the_scratch_of_a_build(monkeypatch):
    expected, whole = unlimited("cpu")
    monkeypatch.setattr(bvh, "PIECE_LEAVES", 3000)
    picture, monitor = reported(scene_for("cpu"), "cpu")
    memory = monitor.report.memory
    assert_same_picture(picture, expected)
    assert memory.peak_scratch < 0.5 * whole.report.memory.peak_scratch
    assert memory.categories["BVH"] == pytest.approx(whole.report.memory.categories["BVH"], rel=0.02)
    assert foretold("cpu").peak_scratch == pytest.approx(memory.peak_scratch, rel=0.1)


def test_instances_share_their_mesh_again_before_anything_moves():
    rock = ball(4)
    things = [Thing(rock, transform=placed((x % 10 - 4.5, x // 10 - 4.5, -8), 0.4)) for x in range(100)]
    scene = scene_of(things, world=material(emission()))
    (expected, ample), (picture, short) = (reported(scene, "cpu", memory_limit=limit) for limit in (0, 8 << 20))
    assert short.report.memory.categories["BVH"] < ample.report.memory.categories["BVH"] / 50
    assert not short.report.memory.moved_to_host
    assert_same_paths(picture, expected, reported(with_another_seed(scene), "cpu")[0])


def test_a_smaller_pool_comes_before_all_else():
    scene = heavy_scene(size=(80, 80))
    expected, ample = reported(scene, "cpu")
    memory = ample.report.memory
    picture, monitor = reported(scene, "cpu", memory_limit=memory.used - memory.categories["path state"] // 3)
    assert_same_picture(picture, expected)
    (measure,) = monitor.report.memory.measures
    assert measure.startswith("shrank the pool of paths")


@each_device
@pytest.mark.parametrize("adaptive", [None, Adaptive(0.1, 0)], ids=["uniform", "adaptive"])
def test_tiles_make_the_same_picture(choice, adaptive):
    film = Film(200, 131, Region(7, 5, 190, 123), adaptive=adaptive)
    scene = replace(heavy_scene(8, 16), film=film, sampling=Sampling(48 if adaptive else 2))
    expected, ample = reported(scene, choice, scheduler="MEGAKERNEL")
    sizes = ample.report.memory.categories
    fixed = scene_bytes(ample.report.memory) + sizes["tables"] + sizes["materials"]
    picture, monitor = reported(scene, choice, scheduler="MEGAKERNEL", memory_limit=fixed + sizes["film"] * 3 // 4)
    assert any("tiles" in warning for warning in monitor.warnings)
    assert_same_picture(picture, expected)
    done = [progress.samples_done for progress in monitor.progresses]
    assert done == sorted(done) and done[-1] == scene.sampling.samples


def test_cancelling_between_tiles_returns_the_finished_ones():
    class Impatient(Reporter):
        def cancelled(self):
            return any(progress.samples_done for progress in self.progresses)

    scene = replace(heavy_scene(8, 16), film=Film(256, 256), sampling=Sampling(4))
    limit = reported(scene, "cpu", scheduler="MEGAKERNEL")[1].report.memory.used - MIB // 4
    picture, _ = reported(scene, "cpu", Impatient(), "MEGAKERNEL", memory_limit=limit)
    assert picture.shape[:2] == (256, 256)
    assert picture[:8].mean() > 0.2 and not picture[-8:].any()


@each_device
def test_what_cannot_fit_is_named_and_the_next_render_works(choice):
    scene = replace(scene_for(choice), film=Film(65536, 64))
    with pytest.raises(OutOfMemoryError, match=r'8.0 MiB for "Combined" \(film\) do not fit .* of 6.0 MiB'):
        reported(scene, choice, memory_limit=6 * MIB)
    assert_same_picture(reported(scene_for(choice), choice)[0], unlimited(choice)[0])


def test_a_full_device_is_treated_like_a_limit(monkeypatch):
    with open_device("cpu") as device:
        allocate = device._allocate

        def scarce(size, on_host):
            if not on_host and device.ledger.used + size > MIB:
                raise MemoryError
            return allocate(size, on_host)

        monkeypatch.setattr(device, "_allocate", scarce)
        assert not device.zeros(np.uint8, MIB, Category.GEOMETRY, "first").entry.on_host
        assert device.zeros(np.uint8, 1, Category.GEOMETRY, "second").entry.on_host
        with pytest.raises(OutOfMemoryError, match='"third"'):
            device.zeros(np.uint8, 1, Category.FILM, "third")


def test_auto_guides_alike_in_all_tiles(monkeypatch):
    pilot_small_frames(monkeypatch)
    scene = replace(noisy_in_one_corner(), film=Film(32, 128), sampling=Sampling(64))
    expected, _ = reported(scene, "cpu", scheduler="MEGAKERNEL")
    monkeypatch.setattr("warpath.engine.render.final.worker.divisions", lambda _ledger, _film, paths: [(16, paths)])
    picture, monitor = reported(scene, "cpu", scheduler="MEGAKERNEL")
    assert any("tiles" in measure for measure in monitor.report.memory.measures)
    assert_same_picture(picture, expected)


def test_the_budget_leaves_room_for_the_display(monkeypatch):
    with open_device("cpu") as device:
        monkeypatch.setattr(device, "free_and_total", lambda: (2048 * MIB, 8192 * MIB))
        set_budget(device, 0, 0)
        alone, device.display_reserve = device.ledger.budget.limit, 256 * MIB
        set_budget(device, 0, 0)
        assert device.room() == device.ledger.budget.limit == alone - 256 * MIB
        set_budget(device, 0, 100 * MIB)
        device.empty(np.uint8, MIB, Category.FILM, "film")
        assert device.room() == 99 * MIB
        monkeypatch.setattr(device, "free_and_total", lambda: (64 * MIB, 8192 * MIB))  # another program has begun
        assert 0 < device.room() < 32 * MIB


@each_device
def test_pinned_memory_has_a_cap(choice, monkeypatch):
    with open_device(choice) as device:
        if device.is_gpu:
            monkeypatch.setattr("warpath.engine.device.cuda.physical_bytes", lambda: 12 * MIB)
        else:
            monkeypatch.setattr(device, "_pinnable", lambda: 6 * MIB - device.ledger.on_host.total())
        set_budget(device, 0, MIB)
        assert device.empty(np.uint8, 4 * MIB, Category.GEOMETRY, "first").entry.on_host
        with pytest.raises(OutOfMemoryError, match=r'"second".*host memory that can be pinned'):
            device.empty(np.uint8, 4 * MIB, Category.GEOMETRY, "second")


@pytest.mark.gpu
def test_the_systems_budget_holds_where_the_driver_would_page():
    """As on Windows, where CUDA goes on allocating."""
    expected, ample = unlimited("cuda")
    memory, monitor = ample.report.memory, Reporter()
    allowed = memory.categories["stack reservation"] + scene_bytes(memory)
    with open_device("cuda") as device:
        device._adapter = SimpleNamespace(free_bytes=lambda: allowed - device.ledger.used)
        assert device.empty(np.uint8, allowed + 1, Category.GEOMETRY, "too large").entry.on_host
        picture = render(scene_for("cuda"), device, monitor, Options("SPLIT"))
    assert device.ledger.peak < allowed and monitor.report.memory.measures
    assert_same_picture(picture, expected)
