"""No launch comes near the two seconds after which a display's driver resets the GPU."""

import itertools
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from support import plain
from support.plain import SCHEDULERS, SQUARE, Thing, ball, camera_at, picture_of, scene_of, soup
from support.scenes import gallery
from warpath.engine.device import watchdog
from warpath.engine.device.cpu import CpuModule
from warpath.engine.device.select import open_device
from warpath.engine.device.watchdog import LaunchPacer
from warpath.engine.render.branching import evenly
from warpath.engine.render.codegen.plan import Target, plan_render, uses_megakernel
from warpath.engine.render.integrator import batches, megakernel, split
from warpath.engine.render.monitor import Monitor
from warpath.engine.render.options import Options
from warpath.engine.render.structs.paths import PATH
from warpath.engine.scene.branching import MAX_BRANCHES
from warpath.engine.scene.settings import Film, LightPaths, Sampling

PROBE_THREADS = 256


@pytest.fixture
def clock(monkeypatch):
    """Time passes only as the test says."""
    clock, ticks = SimpleNamespace(now=0.0), itertools.count()
    for module in (watchdog, split, batches):
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=lambda: clock.now + 1e-9 * next(ticks)))
    return clock


@pytest.mark.parametrize("item_seconds", [1e-9, 1e-6, 1e-3])
def test_launches_start_small_and_settle_at_their_time(clock, item_seconds):
    parts = []

    def launch(part):
        parts.append(part)
        clock.now += 1e-5 + item_seconds * len(part)
        return part.stop

    items = range(7, 7 + round(1 / item_seconds))
    LaunchPacer(10, 1 << 32).run(items, launch)
    assert [part.start for part in parts] == [items.start, *(part.stop for part in parts[:-1])]
    assert (len(parts[0]), parts[-1].stop) == (10, items.stop)
    assert max(map(len, parts)) * item_seconds < 0.06 and len(parts) < 35


def on_the_cpu(scene, scheduler, probe_threads=0):
    with open_device("cpu") as device:
        device.probe_threads = probe_threads
        return picture_of(scene, device, scheduler)


def split_rounds(monkeypatch, clock, scene, path_seconds):
    """The picture and each round's seconds, on a device where `path_seconds` of (row, bounced) is a path's cost."""
    rounds, launch = [], CpuModule.launch

    def timed(module, kernel, threads, *arguments, **keywords):
        launch(module, kernel, threads, *arguments, **keywords)
        if kernel == "trace":
            _, paths, *_, counts = arguments
            size = paths.size // len(device.download(arguments[3]).view(np.uint64))
            live = device.download(paths).reshape(-1, size)[: device.download(counts)["live"][0], : PATH.dtype.itemsize]
            live = np.ascontiguousarray(live).view(PATH.dtype)
            costs = path_seconds(live["pixel"] >> 16, live["bounces"] != 0) + np.zeros(live.shape)
            # It runs as many paths at once as a probe has.
            rounds.append(1e-4 + max(costs.sum(), costs.max(initial=0) * PROBE_THREADS))
            clock.now += rounds[-1]

    with monkeypatch.context() as patch, open_device("cpu") as device:
        patch.setattr(CpuModule, "launch", timed)
        device.probe_threads = PROBE_THREADS
        return picture_of(scene, device, "SPLIT"), rounds


@pytest.mark.parametrize(
    "path_seconds",
    [lambda row, bounced: 3e-4, lambda row, bounced: 3e-4 * (row >= 64), lambda row, bounced: 3e-4 * bounced],
    ids=["everywhere", "in the last rows", "after a bounce"],
)
def test_dear_paths_get_a_small_pool_and_the_same_picture(monkeypatch, clock, path_seconds):
    """A full pool of them would take seconds."""
    scene = replace(gallery.one_ball(), film=Film(128, 128), sampling=Sampling(2))
    picture, rounds = split_rounds(monkeypatch, clock, scene, path_seconds)
    assert sum(rounds) > 2 and max(rounds) < 0.2
    np.testing.assert_allclose(picture, on_the_cpu(scene, "SPLIT"), rtol=1e-4, atol=1e-5)


def test_cheap_paths_are_probed_once(monkeypatch, clock):
    probes, probe = [], split.Split._probe
    monkeypatch.setattr(split.Split, "_probe", lambda *given: probes.append(probe(*given)) or probes[-1])
    scene = replace(gallery.one_ball(), film=Film(128, 128), sampling=Sampling(24))
    split_rounds(monkeypatch, clock, scene, lambda row, bounced: 1e-7)
    assert probes == [split.CPU_POOL_PATHS]


def test_branches_fit_a_pool_that_is_kept_small(monkeypatch):
    scene = replace(gallery.one_ball(), film=Film(8, 8), sampling=Sampling(1), branching=evenly(4))
    monkeypatch.setattr(split, "ROUND_SECONDS", 0)
    np.testing.assert_allclose(on_the_cpu(scene, "SPLIT", 3), on_the_cpu(scene, "SPLIT"), rtol=1e-4, atol=1e-5)


def test_the_megakernel_goes_on_where_its_deadline_stopped_it(monkeypatch):
    scene = replace(gallery.one_ball(), film=Film(64, 64), sampling=Sampling(4))
    expected, kernels, launch = on_the_cpu(scene, "MEGAKERNEL"), [], CpuModule.launch
    monkeypatch.setattr(megakernel, "DEADLINE_KILOCYCLES", 0)
    monkeypatch.setattr("warpath.engine.device.cpu.core_count", lambda: 2)
    monkeypatch.setattr(CpuModule, "launch", lambda *given, **more: kernels.append(given[1]) or launch(*given, **more))
    np.testing.assert_allclose(on_the_cpu(scene, "MEGAKERNEL"), expected, rtol=1e-4, atol=1e-5)
    assert kernels.count("megakernel") == 64 * 64 * 4 // (2 * 128)  # one chunk for each thread


def most_branches():
    scene, branching = gallery.one_ball(), replace(evenly(MAX_BRANCHES), all_direct_lights=True)
    lamps = plain.lamps_of([replace(scene.lamps.model(0), samples=MAX_BRANCHES)])
    return replace(scene, film=Film(7680, 4320), lamps=lamps, branching=branching)


def veils_above_a_clear_sky():
    """The picture's upper half looks through a thousand transparent sheets, and so do the shadow rays from each."""
    veil = plain.material(plain.mix(0.998, plain.bsdf("Diffuse"), plain.bsdf("Transparent")))
    corners = plain.SQUARE.points[plain.SQUARE.triangles] * (4, 2, 0) + (0, 2, 0)
    sheets = plain.soup(np.concatenate([corners - (0, 0, depth / 1000) for depth in range(1000)]))
    things, lamps = [plain.Thing(sheets, veil)], [plain.lamp("POINT", (0, 1, -3), 100)]
    return plain.scene_of(things, lamps, size=(400, 400), samples=1, light_paths=LightPaths(*[1024] * 6))


def dense_fog():
    cloud = plain.Thing(plain.ball(), plain.material(None, plain.fog(density=300)), plain.placed((0, 1, 0)))
    lamps = [plain.lamp("POINT", (0, 0, 3), 100)]
    return plain.scene_of([cloud], lamps, size=(1920, 1080), samples=64, light_paths=LightPaths(*[1024] * 6))


def test_a_gpu_gets_the_megakernel_only_where_paths_end_at_once():
    def gets_it(scene):
        with open_device("cpu") as device:
            return uses_megakernel(
                plan_render(scene, Target.of(device), Monitor(), Options()).analysis, True, Options()
            )

    card, tetrahedron = Thing(SQUARE), Thing(soup([np.delete(9 * np.eye(4, 3) - 1, each, 0) for each in range(4)]))
    lone, endless = scene_of([card]), LightPaths(max_bounces=1024, transparent_bounces=1024)
    assert gets_it(lone) and gets_it(scene_of([tetrahedron], camera=camera_at((0, 0, 20))))
    assert not any(
        map(gets_it, [dense_fog(), scene_of([card, card]), scene_of([tetrahedron]), scene_of([Thing(ball())])])
    )
    assert not gets_it(replace(lone, light_paths=endless, branching=evenly(MAX_BRANCHES)))


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("build", "scheduler"),
    [*itertools.product([most_branches, dense_fog], SCHEDULERS), (veils_above_a_clear_sky, "AUTO")],
)
def test_no_launch_comes_near_two_seconds(monkeypatch, build, scheduler):
    from warpath.engine.device.cuda_module import CudaModule, runtime

    launches, ends, queue = [], [], CudaModule._queue

    def timed(module, kernel, *arguments, **keywords):
        start = time.perf_counter()
        queue(module, kernel, *arguments, **keywords)
        runtime.deviceSynchronize()
        launches.append((time.perf_counter() - start, kernel))

    class Impatient(Monitor):
        def progress(self, *_):
            ends.append(time.perf_counter())

        def cancelled(self):
            return len(ends) > 3

    monkeypatch.setattr(CudaModule, "_queue", timed)
    with open_device("cuda") as device:
        picture_of(build(), device, scheduler, Impatient())
    longest_batch = max((later - earlier for earlier, later in itertools.pairwise(ends)), default=0)
    print(f"\n{build.__name__}, {scheduler}: longest launch {max(launches)}, longest batch {longest_batch:.3f} s")
    assert max(launches)[0] < 0.5
    assert longest_batch < 1 or build is not most_branches  # so that cancelling is as quick


@pytest.mark.gpu
def test_slices_of_one_block_build_and_measure_the_same(monkeypatch):
    from warpath.engine.device import cuda_module

    def rendered():
        with open_device("cuda") as device:
            return picture_of(gallery.everything(), device, "SPLIT")

    expected, sliced, run = rendered(), set(), cuda_module.CudaModule._run_in_slices
    monkeypatch.setattr(cuda_module, "LaunchPacer", lambda least, most: LaunchPacer(1, 1))
    monkeypatch.setattr(cuda_module.CudaModule, "_run_in_slices", lambda *given: sliced.add(given[1]) or run(*given))
    np.testing.assert_allclose(rendered(), expected, rtol=1e-4, atol=1e-5)
    assert {"make_leaves", "find_partners", "measure"} <= sliced
