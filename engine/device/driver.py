"""Calls the CUDA driver directly: for what CuPy lacks, and before CuPy has loaded."""

import ctypes
import functools
import sys
from dataclasses import dataclass

from . import nvml

MAJOR, MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_...


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


def driver_name(served: int) -> str:
    return f"{nvml.driver_version()} (CUDA {served // 1000}.{served % 1000 // 10})".lstrip()


@dataclass(frozen=True)
class GpuModel:
    """What a GPU's kernels depend on."""

    name: str
    architecture: int
    served: int  # the CUDA version that its driver serves: 12040 for 12.4


def first_gpu_model() -> GpuModel | None:
    """None if there is no GPU to use. It starts the driver, and makes no context."""
    try:
        cuda = library()
    except OSError:
        return None
    name, (gpu, major, minor, served) = ctypes.create_string_buffer(256), (ctypes.c_int() for _ in range(4))
    failed = (
        cuda.cuInit(0)
        or cuda.cuDeviceGet(ctypes.byref(gpu), 0)
        or cuda.cuDeviceGetName(name, len(name), gpu)
        or cuda.cuDeviceGetAttribute(ctypes.byref(major), MAJOR, gpu)
        or cuda.cuDeviceGetAttribute(ctypes.byref(minor), MINOR, gpu)
        or cuda.cuDriverGetVersion(ctypes.byref(served))
    )
    return None if failed else GpuModel(name.value.decode(), 10 * major.value + minor.value, served.value)
