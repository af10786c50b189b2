"""What this machine has, what it lacks and how to mend that: for the preferences and for `warpath doctor`."""

import os
import platform
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ..device import nvml
from ..device.cores import core_count
from ..device.cupy_loader import load_cupy
from ..device.errors import DeviceError
from ..device.gpus import Gpu, list_gpus
from ..device.ledger import Category, size_text
from ..device.optix.library import function_table
from ..device.select import open_device
from ..device.toolchain.cache import KernelCache, cache_folder, is_writable
from ..device.toolchain.compiler import Unit
from ..device.toolchain.host_compiler import HostCompiler
from ..device.toolchain.nvrtc import installed_libraries, usable_compilers
from ..render.codegen.prepare import is_prepared
from ..render.film import oidn
from ..render.monitor import RenderError
from ..render.source import assemble
from .export.util.bundled import bundled_module
from .settings import device_choice, gpus_wanted, memory_limit

PROBE = '#include "util/platform.cuh"\nKERNEL twice(uint value, uint* result) { *result = 2 * value; }'
OTHER_VARIABLES = ("CUDA_VISIBLE_DEVICES", "CXX")
NOT_PREPARED = "No general kernels are built for it yet, so first pictures wait for the compiler (`warpath prepare`)"
OFFICIAL_BUILD = "The builds from blender.org have it"


@dataclass(frozen=True)
class Check:
    """The result of one check of this machine."""

    name: str
    passed: bool
    text: str


def _check(name: str, examine: Callable[[], str]) -> Check:
    try:
        return Check(name, True, examine())
    except (DeviceError, RenderError) as error:
        return Check(name, False, str(error))


def _settings() -> str:
    device_choice()
    gpus_wanted()
    memory_limit()
    names = sorted(name for name in os.environ if name.startswith("WARPATH_") or name in OTHER_VARIABLES)
    return " ".join(f"{name}={os.environ[name]}" for name in names) or "No environment variable overrides them"


def _cupy() -> str:
    cupy = load_cupy()
    return f"{cupy.__version__}, in {Path(str(cupy.__file__)).parent}"


def _nvrtc() -> str:
    if not installed_libraries():
        raise DeviceError("None found: install Warpath's cuda12 or cuda13 extra or zip")
    return "\n".join(
        f"{each.version}, for sm_{min(each.architectures)} to sm_{max(each.architectures)}, in {each.path.parent}"
        for each in installed_libraries()
    )


def _run_kernel(choice: str) -> str:
    with open_device(choice) as device:
        module = device.load(*device.compiler.compile([Unit("probe", assemble(PROBE, {}))]))
        result = device.zeros(np.uint32, 1, Category.TABLES, "probe")
        module.launch("twice", 1, 21, result)
        if device.download(result)[0] != 42:
            raise DeviceError(f"A kernel gave a wrong result on {device.name}")
        card = device.free_and_total()
    return f"; a kernel compiles and runs{f', with {size_text(card[0])} free' if card else ''}"


def _gpu(gpu: Gpu, run_kernel: bool) -> str:
    text = f"{gpu.name}, sm_{gpu.architecture}, {size_text(gpu.memory)}"
    try:
        compiler = usable_compilers(gpu.architecture, gpu.served)[0]
    except DeviceError as error:
        raise DeviceError(f"{text}. {error}") from error
    driver = nvml.driver_version() or f"for CUDA {gpu.served // 1000}"
    text += f", driver {driver}, {compiler.name}{_run_kernel('cuda') if run_kernel else ''}"
    return text if is_prepared(compiler) else f"{text}\n{NOT_PREPARED}"


def _gpu_checks(run_kernel: bool) -> list[Check]:
    try:
        gpus = list_gpus()
    except DeviceError as error:
        return [Check("GPU", False, str(error))]
    return [_check(f"GPU {index}", partial(_gpu, gpu, run_kernel and index == 0)) for index, gpu in enumerate(gpus)]


def _optix(run_kernel: bool) -> str:
    try:
        function_table()
        if not run_kernel:
            return "The driver has it"
        with open_device("cuda") as device:
            has_rt_cores = device.optix().has_rt_cores
    except DeviceError as error:
        raise DeviceError(f"{error}. Renders use the software tracer") from error
    return f"It starts, and {device.name} has {'RT cores' if has_rt_cores else 'no RT cores'}"


def _cpu(run_kernel: bool) -> str:
    compiler = " ".join(HostCompiler().program)
    return f"{core_count()} threads, {compiler}{_run_kernel('cpu') if run_kernel else ''}"


def _denoiser() -> str:
    try:
        oidn.library()
    except oidn.DenoiserError as error:
        raise RenderError(f"No OpenImageDenoise, so pictures stay noisy. {OFFICIAL_BUILD}") from error
    return "OpenImageDenoise"


def _volumes() -> str:
    if not (bundled_module("openvdb") or bundled_module("pyopenvdb")):
        raise RenderError(f"No Python module for OpenVDB, so Volume objects are left out. {OFFICIAL_BUILD}")
    return "OpenVDB"


def _cache() -> str:
    if not is_writable(KernelCache().folder):
        raise RenderError(f"Cannot write {cache_folder()}, so every render compiles: set WARPATH_CACHE_DIR")
    return str(cache_folder())


def cache_size_text() -> str:
    count, size = KernelCache().usage()
    return f"The cache holds {count:,} compiled module{'' if count == 1 else 's'}, {size_text(size)}."


def check_machine(run_kernels: bool) -> Iterator[Check]:
    """Running a kernel on a GPU makes a CUDA context there, whose memory stays with the process."""
    yield from _gpu_checks(run_kernels)
    yield _check("CPU", partial(_cpu, run_kernels))
    yield _check("CuPy", _cupy)
    yield _check("NVRTC", _nvrtc)
    yield Check(
        "Blender", True, f"{bpy.app.version_string}, Python {platform.python_version()}, NumPy {np.__version__}"
    )
    yield _check("OptiX", partial(_optix, run_kernels))
    yield _check("Denoiser", _denoiser)
    yield _check("Volumes", _volumes)
    yield _check("Settings", _settings)
    yield _check("Cache", _cache)


def verdict(checks: list[Check]) -> str | None:
    """Where renders will run. None if they cannot."""
    passed = {check.name for check in checks if check.passed}
    if "Settings" not in passed:
        return None
    if "GPU 0" in passed and device_choice() != "cpu":
        return "Renders will use the GPU."
    return "Renders will use the CPU." if "CPU" in passed and device_choice() != "cuda" else None
