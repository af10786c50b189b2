"""The GPU gives the CPU's picture, and gives its memory back."""

import functools
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.plain import SCHEDULERS, picture_of
from support.same_paths import assert_same_paths
from support.scenes import gallery
from warpath.engine.device.select import open_device
from warpath.engine.render.branching import evenly
from warpath.engine.scene.settings import Film

pytestmark = pytest.mark.gpu

TILE = 16  # pixels: about one material of the gallery
FILTER_PRECISION = 2**-8  # texture units keep this much of a texel's fraction
MIB = 1 << 20


def rendered(scene, choice, scheduler="MEGAKERNEL", **tuning):
    with open_device(choice) as device:
        return picture_of(scene, device, scheduler, flatten_triangles=0, **tuning)


@functools.cache
def on_cpu(build, seed=0):
    scene = build()
    return rendered(replace(scene, sampling=replace(scene.sampling, seed=seed)), "cpu")


def free_bytes():
    import cupy

    return cupy.cuda.runtime.memGetInfo()[0]


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize(
    "build",
    [
        gallery.lobes,
        gallery.rare_lobes,
        gallery.lights,
        gallery.rare_lights,
        gallery.textures,
        gallery.media,
        gallery.in_motion,
    ],
)
def test_gpu_takes_the_paths_that_the_cpu_takes(build, scheduler):
    """Rounding sends only a few paths elsewhere, so the two are far closer than two seeds are."""
    picture, expected = rendered(build(), "cuda", scheduler), on_cpu(build)
    assert_same_paths(picture, expected, on_cpu(build, seed=1), FILTER_PRECISION / 4, TILE)
    np.testing.assert_allclose(picture.mean((0, 1)), expected.mean((0, 1)), rtol=2e-3)


def branching_media():
    scene = gallery.media()
    return replace(scene, branching=evenly(2), sampling=replace(scene.sampling, samples=2))


@pytest.mark.parametrize("scheduler", SCHEDULERS)
@pytest.mark.parametrize("build", [gallery.everything, branching_media])
def test_sanitize_a_tiny_render(build, scheduler):
    """Small enough for compute-sanitizer. The pool is small too, so that it is refilled."""
    picture, expected = rendered(build(), "cuda", scheduler, pool_paths=1000), on_cpu(build)
    assert_same_paths(picture, expected, on_cpu(build, seed=1), FILTER_PRECISION / 4)


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_memory_is_given_back(scheduler):
    scene = replace(gallery.everything(), film=Film(2048, 1024))
    rendered(scene, "cuda", scheduler)  # the first render also loads the libraries that stay
    before = free_bytes()
    for _ in range(3):
        with open_device("cuda") as device:
            picture_of(scene, device, scheduler, flatten_triangles=0)
            assert free_bytes() < before - 16 * MIB
    assert free_bytes() > before - 4 * MIB


def test_the_callers_stream_device_and_stack_limit_stay():
    import cupy
    from cupy.cuda import runtime

    expected, last = rendered(gallery.lobes(), "cuda"), runtime.getDeviceCount() - 1
    runtime.deviceSetLimit(runtime.cudaLimitStackSize, 1536)
    try:
        with cupy.cuda.Device(last), cupy.cuda.Stream(non_blocking=True) as stream:
            np.testing.assert_allclose(rendered(gallery.lobes(), "cuda"), expected, rtol=1e-4, atol=1e-5)
            assert runtime.getDevice() == last and cupy.cuda.get_current_stream() is stream
        first, second = open_device("cuda"), open_device("cuda")
        first.close()
        assert runtime.deviceGetLimit(runtime.cudaLimitStackSize) < 1536
        second.close()
        assert runtime.deviceGetLimit(runtime.cudaLimitStackSize) == 1536
    finally:
        runtime.deviceSetLimit(runtime.cudaLimitStackSize, 0)


def test_cupy_compiles_nothing(tmp_path):
    """Its compiler cannot open its headers under a path with an accent."""
    code = (
        "from device.test_gpu import gallery, rendered; rendered(gallery.everything(), 'cuda', 'SPLIT');"
        "rendered(gallery.textures(), 'cuda')"
    )
    environment = os.environ | {"CUPY_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], env=environment, check=True)
    assert not list(tmp_path.iterdir())
