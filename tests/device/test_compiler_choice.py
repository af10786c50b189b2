"""Which NVRTC serves which GPU and driver, and what is read from its log."""

import pytest

from warpath.engine.device.errors import DeviceError
from warpath.engine.device.toolchain import nvrtc
from warpath.engine.device.toolchain.cache import KernelCache
from warpath.engine.device.toolchain.compiler import Unit
from warpath.engine.device.toolchain.nvrtc import Library, Nvrtc, usable_compilers
from warpath.engine.device.toolchain.resources import kernel_resources

SOURCE = """
template <int N> __device__ __noinline__ float pick(const float* from, int at) {
  float held[N];
  for (int i = 0; i < N; i++) held[i] = from[i] * from[at + i];
  return held[at];
}
extern "C" __global__ void caller(float* data, int at) { data[0] = pick<40>(data, at); }
extern "C" __global__ void sharer(float* data) {
  __shared__ float common[100];
  common[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = common[99 - threadIdx.x];
}
"""
needs_nvrtc = pytest.mark.skipif(not nvrtc.installed_libraries(), reason="needs NVRTC")


@pytest.fixture
def install(monkeypatch, tmp_path):
    known = {"13.0": Library(tmp_path, 13, 0, (75, 90, 120)), "12.6": Library(tmp_path, 12, 6, (50, 61, 75, 90))}
    return lambda *versions: monkeypatch.setattr(nvrtc, "installed_libraries", lambda: [known[v] for v in versions])


@pytest.mark.parametrize(
    ("architecture", "driver", "expected"),
    [
        (90, 13000, ["12.6 sm_90", "13.0 sm_90"]),
        (90, 12020, ["12.6 sm_90"]),
        (61, 13000, ["12.6 sm_61"]),
        (120, 13000, ["13.0 sm_120", "12.6 compute_90"]),
        (120, 12080, ["12.6 compute_90"]),
    ],
)
def test_compilers_that_suit(install, architecture, driver, expected):
    install("12.6", "13.0")
    assert [f"{each.version} {each.target}" for each in usable_compilers(architecture, driver)] == expected


@pytest.mark.parametrize(
    ("version", "architecture", "driver", "message"),
    [
        ("13.0", 90, 12040, "needs NVIDIA driver 580 or newer, and this driver only serves CUDA 12.4.*cuda12 extra"),
        ("12.6", 90, 11080, "needs NVIDIA driver 525 or newer, .* 11.8: update the driver$"),
        ("12.6", 120, 12040, "needs a driver that serves CUDA 12.6"),
        ("13.0", 61, 13000, "sm_61: install the Python package nvidia-cuda-nvrtc-cu12"),
    ],
)
def test_what_is_missing_is_named(install, version, architecture, driver, message):
    install(version)
    with pytest.raises(DeviceError, match=message):
        usable_compilers(architecture, driver)


@needs_nvrtc
def test_the_log_gives_kernels_and_the_functions_they_call():
    compiler, unit = Nvrtc(90), Unit("sample", SOURCE)
    (binary,) = compiler.compile([unit])
    caller, sharer = (kernel_resources(binary)[name] for name in ("caller", "sharer"))
    assert [function.name for function in caller.functions] == ["pick"] and not sharer.functions
    assert sorted(binary.entries()) == ["caller", "sharer"]
    assert caller.stack_bytes >= 160 and sharer.stack_bytes == 0
    assert (caller.shared_bytes, sharer.shared_bytes) == (0, 400)
    assert KernelCache().load(compiler.key(unit)).seconds == pytest.approx(binary.seconds, abs=1e-3)


@needs_nvrtc
def test_ptx_carries_the_register_limit():
    (binary,) = Nvrtc(990).compile([Unit("sample", SOURCE, register_limit=40)])
    assert binary.entries() == ["caller", "sharer"]
    assert binary.code.count(b")\n.maxnreg 40\n") == 2
