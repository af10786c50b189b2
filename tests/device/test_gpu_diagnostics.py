"""The figures that Warpath shows, against the driver's. Run with -s to see them."""

import ctypes
import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.plain import render
from support.reports import Reporter, heavy_scene, reported, scene_bytes
from support.scenes import gallery
from warpath.engine.device.ledger import MIB, Category
from warpath.engine.device.occupancy import occupancy
from warpath.engine.device.select import open_device
from warpath.engine.device.toolchain.nvrtc import Nvrtc
from warpath.engine.device.toolchain.resources import kernel_resources
from warpath.engine.render import tuner
from warpath.engine.render.options import BLOCK_SIZES, DEFAULT_REGISTERS, LaunchConfig, Options
from warpath.engine.render.reports.text import tuning_rows, tuning_summary
from warpath.engine.scene.settings import Film, Sampling

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("shipped_kernels")]

HD = Film(1920, 1080)


@pytest.mark.parametrize("scheduler", ["MEGAKERNEL", "SPLIT"])
@pytest.mark.parametrize("limit", [0, 40, 255])
def test_kernels_obey_their_limits_and_the_calculator_equals_the_driver(scheduler, limit):
    monitor = Reporter()
    with open_device("cuda") as device:
        render(gallery.one_ball(), device, monitor, Options(scheduler, register_limit=limit))
        for module in device._modules:
            for name, loaded in module.resources().items():
                assembled = kernel_resources(module.binary)[name]
                assert (loaded.registers, loaded.stack_bytes) == (assembled.registers, assembled.stack_bytes), name
                for block in BLOCK_SIZES:
                    calculated = occupancy(device.architecture, loaded.registers, block, loaded.shared_bytes)
                    assert calculated.blocks == module.resident_blocks(name, block), (name, block, loaded)
    limited = [kernel for kernel in monitor.report.kernels.kernels if kernel.module in DEFAULT_REGISTERS]
    assert limited
    for kernel in limited:
        print(f"{kernel.name}: {kernel.registers} of {kernel.register_limit} registers, {kernel.occupancy:.0%}")
        assert kernel.registers <= kernel.register_limit == (limit or DEFAULT_REGISTERS[kernel.module])


@pytest.mark.parametrize(
    "bounds", [LaunchConfig(block=32), LaunchConfig(block=1024), LaunchConfig(inline_helpers=True)], ids=repr
)
def test_bounds_keep_the_picture(bounds):
    expected, _ = reported(gallery.one_ball(), "cuda")
    picture, _ = reported(gallery.one_ball(), "cuda", chosen=dict.fromkeys(DEFAULT_REGISTERS, bounds))
    assert np.isclose(picture, expected, rtol=1e-3, atol=1e-4).all(2).mean() > 0.97


def test_ptx_runs_and_obeys_its_limit():
    expected, monitor = reported(gallery.one_ball(), "cuda")[0], Reporter()
    with open_device("cuda") as device:
        library = device.compiler.library
        older = tuple(each for each in library.architectures if each < device.architecture)
        if not older:
            pytest.skip("the compiler knows no older architecture")
        device.compilers = [Nvrtc(device.architecture, replace(library, architectures=older))]
        picture = render(gallery.one_ball(), device, monitor, Options("SPLIT", register_limit=40))
    assert np.isclose(picture, expected, rtol=1e-3, atol=1e-4).all(2).mean() > 0.97
    (shade,) = [kernel for kernel in monitor.report.kernels.kernels if kernel.name == "shade"]
    assert 0 < shade.registers <= 40 and shade.spill_store_bytes is None


def measure_against_nvml():
    """For a process of its own, since only there is it known what the card held before the context."""
    nvml, card, memory = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p(), (ctypes.c_ulonglong * 3)()
    assert nvml.nvmlInit_v2() == nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(card)) == 0

    def used():
        assert nvml.nvmlDeviceGetMemoryInfo(card, memory) == 0
        return memory[2]

    idle, figures = used(), {}
    scenes = {
        "one ball": (replace(gallery.one_ball(), film=HD), "MEGAKERNEL"),
        "everything": (replace(gallery.everything(), film=HD), "SPLIT"),
        "heavy": (heavy_scene(1000, 6000, (3840, 2160)), "SPLIT"),
    }
    for name, (scene, scheduler) in scenes.items():
        monitor = Reporter()
        with open_device("cuda") as device:
            render(scene, device, monitor, Options(scheduler))
            during = used() - idle
        figures[name] = {"nvml": during, "after": used() - idle, "ledger": monitor.report.memory.used}
        figures[name] |= monitor.report.memory.categories
    print(json.dumps(figures))


def test_the_ledger_agrees_with_nvml_and_all_but_the_context_is_given_back():
    code = f"import device.{Path(__file__).stem} as module; module.measure_against_nvml()"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, check=True
    )
    figures = json.loads(done.stdout.splitlines()[-1])
    for name, sizes in figures.items():
        print(name, {key: round(size / MIB, 1) for key, size in sizes.items() if size})
    for sizes in figures.values():
        assert sizes["ledger"] == pytest.approx(sizes["nvml"], rel=0.05)
        assert sizes["after"] <= sizes["CUDA context"] + 16 * MIB


def test_half_the_scene_data_is_enough():
    scene = replace(heavy_scene(1000, 6000), film=HD, sampling=Sampling(16))
    start = time.perf_counter()
    expected, ample = reported(scene, "cuda")
    middle, limit = time.perf_counter(), scene_bytes(ample.report.memory) // 2
    picture, monitor = reported(scene, "cuda", memory_limit=limit)
    print(f"{middle - start:.2f} s; {time.perf_counter() - middle:.2f} s in {limit // MIB} MiB", monitor.warnings)
    assert "textures" in monitor.report.memory.moved_to_host
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


def test_every_kind_of_texture_reads_the_same_from_host_memory():
    expected, _ = reported(gallery.textures(), "cuda")
    with open_device("cuda") as device:
        admits = device.ledger.admits
        device.ledger.admits = lambda category, size: category is not Category.TEXTURES and admits(category, size)
        picture = render(gallery.textures(), device, Reporter(), Options("SPLIT"))
        assert device.ledger.on_host[Category.TEXTURES] > 0
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


def test_a_full_card_still_renders():
    from cupy.cuda import runtime

    scene = replace(heavy_scene(1000, 6000), film=HD)
    expected, ample = reported(scene, "cuda")
    room = ample.report.memory.categories["stack reservation"] + scene_bytes(ample.report.memory)
    ballast = runtime.malloc(runtime.memGetInfo()[0] - room)
    try:
        picture, monitor = reported(scene, "cuda")
    finally:
        runtime.free(ballast)
    print(monitor.warnings)
    assert monitor.report.memory.moved_to_host
    np.testing.assert_allclose(picture, expected, rtol=1e-4, atol=1e-5)


def test_timing_a_sample_of_the_launches_gives_the_shares_at_no_cost():
    scene, runs = replace(gallery.everything(), film=HD, sampling=Sampling(128)), {}
    for stride in (1, None, 1 << 30) * 3:
        monitor = Reporter()
        with open_device("cuda") as device:
            device.timing_stride = stride or device.timing_stride
            start = time.perf_counter()
            render(scene, device, monitor, Options("SPLIT"))
            runs.setdefault(stride, []).append((time.perf_counter() - start, monitor.report.kernels.kernels))
    seconds = {stride: min(each[0] for each in timed) for stride, timed in runs.items()}
    exact, sampled = ({each.name: round(each.share, 3) for each in runs[key][-1][1]} for key in (1, None))
    print(seconds, exact, sampled, sep="\n")
    assert sampled == pytest.approx(exact, abs=0.05)
    assert seconds[None] < 1.03 * seconds[1 << 30]


def test_the_tuner_finds_that_spilling_is_slow(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPATH_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tuner, "CHANGES", (LaunchConfig(), LaunchConfig(registers=24), LaunchConfig(block=64)))
    scene = replace(gallery.one_ball(), film=HD)
    outcome = tuner.Tuner(scene, lambda: open_device("cuda"), Reporter(), Options("SPLIT")).run()
    print(*tuning_rows(outcome), tuning_summary(outcome), sep="\n")
    (winner,) = [timing for timing in outcome.timings if timing.won and timing.kernel == "shade"]
    assert winner.bounds.registers > 24
    kernels = reported(scene, "cuda", use_tuned=True)[1].report.kernels.kernels
    assert [(each.limit_origin, each.block) for each in kernels if each.name == "shade"] == [
        ("tuned", winner.bounds.block)
    ]
