"""The kernels build for old, current and new GPUs. This needs NVRTC, but no GPU."""

import sys
from dataclasses import replace

import pytest

from support.plain import scene_of
from support.probes.probe import probe_unit
from support.scenes import gallery
from support.sources import units_of
from warpath.engine.device.errors import DeviceError
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.device.toolchain.nvrtc import Nvrtc, usable_compilers
from warpath.engine.device.toolchain.resources import kernel_resources
from warpath.engine.render.source import assemble
from warpath.engine.scene.branching import Branching

pytestmark = pytest.mark.usefixtures("shipped_kernels")

MAX_STACK_BYTES = 512


@pytest.fixture(scope="module")
def library():
    try:
        return usable_compilers(90)[0].library
    except DeviceError:
        pytest.skip("needs NVRTC")


def resources(compiler, units):
    if not compiler.target.startswith("sm_"):
        pytest.skip(f"{compiler.identity} is older than this architecture")
    binaries = compiler.compile(units)
    assert all(binary.code.startswith(b"\x7fELF") for binary in binaries)
    assert [binary.log for binary in binaries if "warning" in binary.log] == []
    return {name: each for binary in binaries for name, each in kernel_resources(binary).items()}


@pytest.mark.parametrize("architecture", [75, 90, 120])
@pytest.mark.parametrize("build", [scene_of, gallery.everything], ids=["minimal", "everything"])
def test_both_schedulers_build(library, build, architecture):
    kernels = resources(Nvrtc(architecture, library), units_of(build()))
    assert kernels.keys() >= {"collapse_level", "megakernel", "generate", "trace", "shade_hits", "shadow"}


@pytest.mark.parametrize(
    ("build", "budget"), [(gallery.one_ball, MAX_STACK_BYTES), (gallery.media, 2 * MAX_STACK_BYTES)]
)
def test_frames_are_small_with_either_scheduler_and_the_most_branching(library, build, budget):
    units = units_of(replace(build(), branching=Branching("BRANCHED_PATH", all_indirect_lights=True)))
    compiler = Nvrtc(90, library)
    frames = {
        f"{unit.name}/{name}": kernel.stack_bytes
        for unit, binary in zip(units, compiler.compile(units), strict=True)
        for name, kernel in kernel_resources(binary).items()
    }
    assert {"shade_branched/shade_hits", "megakernel_branched/megakernel"} <= frames.keys()
    assert 0 < max(frames.values()) <= budget, frames


def test_the_rare_closures_build(library):
    shade = [unit for unit in units_of(gallery.rare_lobes(), ["SPLIT"]) if unit.name.startswith("shade")]
    assert 0 < resources(Nvrtc(90, library), shade)["shade_hits"].stack_bytes <= 2 * MAX_STACK_BYTES


def test_the_rare_lights_build(library):
    units = [unit for unit in units_of(gallery.rare_lights(), ["SPLIT"]) if unit.name in ("shade", "shadow", "measure")]
    assert resources(Nvrtc(90, library), units)["shade_hits"].stack_bytes <= MAX_STACK_BYTES


def test_motion_builds(library):
    kernels = resources(Nvrtc(90, library), units_of(gallery.in_motion(gallery.one_ball())))
    assert kernels.keys() >= {"megakernel", "trace", "shade_hits"}
    assert max(kernel.stack_bytes for kernel in kernels.values()) <= MAX_STACK_BYTES


@pytest.mark.parametrize("architecture", [75, 90, 120])
def test_texture_fetches_hold_no_registers_beyond_their_own_code(library, architecture):
    def registers(count):
        cases = "".join(f"case {i}: sum += fetch<{i}>(textures[i], sum); break;" for i in range(count))
        text = f"""#include "util/texture.cuh"
            template <int N>
            DEVICE_CALL float4 fetch(Texture texture, float4 at) {{ return texture_fetch(texture, at.x + N, at.y); }}
            KERNEL fetches(const Texture* textures, float4* sums) {{
              float4 sum = {{}};
              for (uint i = thread_in_block(); textures[i].handle; i++) switch (textures[i].width) {{ {cases} }}
              sums[thread_in_block()] = sum;
            }}"""
        return resources(Nvrtc(architecture, library), [Unit("fetches", assemble(text, {}))])["fetches"].registers

    assert registers(16) < registers(2) + 8


def test_a_register_limit_binds(library):
    shade = [unit for unit in units_of(gallery.one_ball(), ["SPLIT"], register_limit=32) if unit.name == "shade"]
    limited = resources(Nvrtc(90, library), shade)["shade_hits"]
    assert limited.registers <= 32 and limited.spill_store_bytes > 0


def test_the_test_kernels_build(library):
    units = [probe_unit(name) for name in ("rays", "samplers", "lights", "phases")]
    assert resources(Nvrtc(90, library), units).keys() >= {"queue_nearest", "draw_lobe", "draw_lamp"}


def test_the_key_is_also_the_architecture_and_the_register_limit(library):
    unit = Unit("empty", "")
    keys = [
        Nvrtc(75, library).key(unit),
        Nvrtc(90, library).key(unit),
        Nvrtc(90, library).key(replace(unit, register_limit=64)),
    ]
    assert len(set(keys)) == 3


def test_a_gpu_newer_than_the_compiler_gets_ptx(library):
    (binary,) = Nvrtc(990, library).compile([Unit("empty", 'extern "C" __global__ void nothing() {}')])
    assert b".entry nothing" in binary.code


def test_a_gpu_older_than_the_compiler_is_refused(library):
    with pytest.raises(DeviceError, match="sm_30 is too old"):
        usable_compilers(30)


@pytest.mark.parametrize(("driver", "package"), [(12, "nvidia-cuda-nvrtc-cu12"), (13, "nvidia-cuda-nvrtc")])
def test_a_missing_nvrtc_names_the_package_for_the_driver(tmp_path, monkeypatch, driver, package):
    monkeypatch.setattr(sys, "path", [])
    monkeypatch.delenv("WARPATH_NVRTC_PATH", raising=False)
    monkeypatch.setenv("CUDA_PATH", str(tmp_path))
    with pytest.raises(DeviceError, match=f"install the Python package {package}$"):
        usable_compilers(90, 1000 * driver)
