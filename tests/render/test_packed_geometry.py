"""Packed geometry loses nothing, and is what a render turns to before it moves geometry to the host."""

from dataclasses import replace

import numpy as np
import pytest

from support.plain import picture_of, render
from support.reports import Reporter, heavy_scene, limit_for, reported
from support.same_paths import assert_same_paths, with_another_seed
from support.scenes import gallery
from warpath.engine.device.ledger import Category
from warpath.engine.device.select import open_device
from warpath.engine.render.accel.bvh import BvhBuilder
from warpath.engine.render.codegen.modules import builder_unit
from warpath.engine.render.codegen.plan import Target, plan_render
from warpath.engine.render.diagnosis.forecast import forecast
from warpath.engine.render.geometry import palettes
from warpath.engine.render.options import Options, SchedulerParameters
from warpath.engine.render.structs.geometry import PALETTE_RECORDS
from warpath.engine.render.upload import memory_budget
from warpath.engine.render.upload.loader import persistent_loader

PACKED = SchedulerParameters(packed_geometry=True)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("choices", [1, 3, 1 << 32], ids=["all equal", "some equal", "all different"])
def test_records_come_back_from_their_palettes(device, width, choices):
    """In two pieces, of which the last ends within a block."""
    items = np.random.default_rng(0).integers(0, choices, (3 * PALETTE_RECORDS + 5, 4, width), np.uint32)
    (binary,) = device.compiler.compile([builder_unit()])
    packed = palettes.PackedRecords(device, device.load(binary), width)
    for piece in np.split(items, [2 * PALETTE_RECORDS]):
        packed.append(device.upload(piece, Category.SCRATCH, "items"), len(piece))
    firsts, indices, words = (np.concatenate(packed.arrays[name]) for name in ("firsts", "indices", "items"))
    places = firsts.repeat(PALETTE_RECORDS)[: len(items), None] + indices.view(np.uint8).reshape(-1, 4)
    np.testing.assert_array_equal(words.reshape(-1, width)[places], items)
    blocks = np.split(items.reshape(-1, width), range(4 * PALETTE_RECORDS, 4 * len(items), 4 * PALETTE_RECORDS))
    assert len(words) == sum(np.unique(block, axis=0).size for block in blocks)


def test_every_stage_reads_packed_geometry(device, monkeypatch):
    monkeypatch.setattr(palettes, "PIECE_RECORDS", 2 * PALETTE_RECORDS)
    scene = gallery.media()
    plain, other = (picture_of(each, device, "SPLIT") for each in (scene, with_another_seed(scene)))
    assert_same_paths(picture_of(scene, device, "SPLIT", packed_geometry=True), plain, other)


def test_geometry_is_packed_before_it_moves():
    scene = heavy_scene(150, 8)
    expected, ample = reported(scene, "cpu")
    picture, short = reported(scene, "cpu", memory_limit=limit_for(1, ample.report.memory))
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)
    assert "PACKED_GEOMETRY" in short.report.kernels.features
    assert not short.report.memory.moved_to_host
    assert short.report.memory.categories["BVH"] < 0.5 * ample.report.memory.categories["BVH"]


def test_a_build_that_overflows_the_device_still_leaves_the_trees_there_in_one_go(monkeypatch):
    scene, builds, build = heavy_scene(300, 8), [], BvhBuilder.build
    limit = limit_for(1.4, reported(scene, "cpu", tuning=PACKED)[1].report.memory)
    monkeypatch.setattr(BvhBuilder, "build", lambda *arguments: builds.append(1) or build(*arguments))
    memory = reported(scene, "cpu", memory_limit=limit)[1].report.memory
    assert memory.peak_scratch > limit and not memory.moved_to_host and len(builds) == 1


def test_little_geometry_is_not_packed_for_the_sake_of_large_textures():
    report = reported(heavy_scene(8), "cpu", memory_limit=1 << 20)[1].report
    assert report.memory.moved_to_host and "PACKED_GEOMETRY" not in report.kernels.features


def test_general_kernels_read_packed_geometry(device):
    scene = gallery.lights()
    scene = replace(scene, sampling=replace(scene.sampling, samples=4))
    plain, other = (picture_of(each, device, "SPLIT") for each in (scene, with_another_seed(scene)))
    monitor = Reporter()
    assert_same_paths(render(scene, device, monitor, Options(tuning=PACKED, specialization="GENERAL")), plain, other)
    assert "PACKED_GEOMETRY" in monitor.report.kernels.features and monitor.report.kernels.began_general


def test_a_very_large_scene_is_packed_unless_it_is_kept(monkeypatch):
    def is_packed(device):
        render(heavy_scene(20, 8), device, monitor := Reporter(), Options("SPLIT"))
        return "PACKED_GEOMETRY" in monitor.report.kernels.features

    with open_device("cpu") as device:
        assert not is_packed(device)
        monkeypatch.setattr(memory_budget, "SURE_PACKING_GAIN", 1 << 10)
        assert is_packed(device)
        with persistent_loader(device):
            assert not is_packed(device)


@pytest.mark.parametrize("smooth", [False, True])
def test_the_forecast_of_packed_geometry_is_near(smooth):
    scene = heavy_scene(150, 8)
    meshes = tuple(replace(mesh, face_smooth=np.full_like(mesh.face_smooth, smooth)) for mesh in scene.meshes)
    scene = replace(scene, meshes=meshes)
    actual = reported(scene, "cpu", tuning=PACKED)[1].report.memory
    with open_device("cpu") as device:
        plan = plan_render(scene, Target.of(device), Reporter(), Options("SPLIT", tuning=PACKED))
    estimate = forecast(plan, None, Reporter()).memory
    for name in ("BVH", "geometry"):
        assert estimate.categories[name] == pytest.approx(actual.categories[name], rel=0.1), name
    assert estimate.peak == pytest.approx(actual.peak, rel=0.1)
